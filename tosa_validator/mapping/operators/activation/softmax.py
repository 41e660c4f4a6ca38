"""SOFTMAX and LOG_SOFTMAX, along the last axis."""

from __future__ import annotations

from math import log

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS, integer_range
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.exponentials import ON_NUMBERS, exp_of_negated, half_reciprocal
from tosa_validator.mapping.shared_steps.fixed_arithmetic import normalize, shift_right
from tosa_validator.mapping.shared_steps.lookups import interpolate, interpolate_int16, look_up
from tosa_validator.mapping.shared_steps.quantized import scale_to
from tosa_validator.mapping.shared_steps.rescaling import centre, fixed_point, narrow, rescale_by, saturate
from tosa_validator.mapping.shared_steps.scalar_kernels import scaled

# The 8-bit kernels hold an input's distance from the largest in Q5.26, and the sum of exponentials in Q12.19.
_DISTANCE_BITS = 26
_SUM_INTEGER_BITS = 12


@maps("SOFTMAX")
def softmax(op: Call, g: Builder) -> Tensor:
    """EXP, REDUCE_SUM and RECIPROCAL. Quantized, it is TFLite's fixed-point method, and needs no EXT-INT16."""
    x, beta = op.operand(0), op.options["beta"]
    last = (x.axis(-1),)
    if x.dtype == "fp16" and beta < 0:
        detail = "with a negative beta, LiteRT's exponentials can overflow float16. The graph's are float32"
        g.warn(rules.KERNEL_FAULT, detail, "Negate the input, and give it a positive beta.")
    if x.is_float:
        logits = _below_largest(g, g.cast(x.value, "fp32"), last)
        exponentials = g.unary("EXP", logits if beta == 1 else g.mul(logits, beta))
        return g.cast(g.mul(exponentials, g.unary("RECIPROCAL", g.reduce("REDUCE_SUM", exponentials, last))), x.dtype)
    if x.dtype == "i16":
        return _softmax_int16(g, x, beta, last)
    exponentials, total, spare_bits = _Distances(g, x, beta, last).exponentials()
    quotients = g.mul(exponentials, half_reciprocal(g, total), 31)
    fractions = shift_right(g, quotients, g.subtract_from(_SUM_INTEGER_BITS - 1, spare_bits))
    # The kernel spreads the result over the whole of its type, whatever the output's scale says.
    dtype = op.output.dtype
    return rescale_by(g, fractions, (1 << 30, 61 - BITS[dtype]), dtype, (0, integer_range(dtype)[0]), once=True)


@maps("LOG_SOFTMAX")
def log_softmax(op: Call, g: Builder) -> Tensor:
    """EXP, REDUCE_SUM and LOG. Quantized, it looks these up with GATHER, and may be a step from TFLite's result."""
    x = op.operand(0)
    last = (x.axis(-1),)
    if x.is_float:
        logits = _below_largest(g, x.value, last)
        return g.sub(logits, g.unary("LOG", g.reduce("REDUCE_SUM", g.unary("EXP", logits), last)))
    g.warn(
        rules.APPROXIMATE,
        "a quantized LOG_SOFTMAX takes its logarithm from a table, and may differ from TFLite by a step",
        "Check the accuracy of the exported graph if a step matters.",
    )
    distances = _Distances(g, x, 1.0, last)
    _, total, spare_bits = distances.exponentials()
    octaves = g.mul(g.subtract_from(_SUM_INTEGER_BITS - 1, spare_bits), round(log(2) * (1 << _DISTANCE_BITS)))
    log_total = g.add(octaves, interpolate(g, g.sub(total, 1 << 30), 22, 256, _logarithms))
    # The result is in sixteenths, down from the top of its type.
    sixteenths = shift_right(g, g.add(distances.real(), log_total), _DISTANCE_BITS - 4, rounding=True)
    return saturate(g, g.subtract_from(127, sixteenths), "i8")


def _logarithms() -> list[int]:
    """The logarithms of 257 evenly spaced values from 1 to 2, in Q5.26."""
    return [round(log(1 + at / 256) * (1 << _DISTANCE_BITS)) for at in range(257)]


def _below_largest(g: Builder, x: Tensor, last: tuple[int]) -> Tensor:
    return g.sub(x, g.reduce("REDUCE_MAX", x, last))


class _Distances:
    """How far each 8-bit value is below the largest of its row. There are 256 such, so their functions are tables."""

    def __init__(self, g: Builder, x: Operand, beta: float, last: tuple[int]) -> None:
        self.g = g
        self.last = last
        self.factor = fixed_point(min(beta * x.scale * (1 << _DISTANCE_BITS), (1 << 31) - 1))
        self.steps = g.sub(centre(g, g.reduce("REDUCE_MAX", x.value, last), 0), centre(g, x.value, 0))

    def exponentials(self) -> tuple[Tensor, Tensor, Tensor]:
        """`exp(-distance)` in Q0.31; the sum of each row, normalized; and the shift that normalized it."""
        g = self.g
        exponentials = look_up(g, self.steps, "i32", 256, self._exponential_entries)
        terms = shift_right(g, exponentials, _SUM_INTEGER_BITS, rounding=True)
        return exponentials, *normalize(g, g.reduce("REDUCE_SUM", terms, self.last))

    def real(self) -> Tensor:
        """The distances in Q5.26, up to 16."""
        far = 16 << _DISTANCE_BITS
        return look_up(self.g, self.steps, "i32", 256, lambda: _padded([min(x, far) for x in self._near()], far))

    def _exponential_entries(self) -> list[int]:
        integer_bits, almost_one = 31 - _DISTANCE_BITS, (1 << 31) - 1
        return _padded([exp_of_negated(ON_NUMBERS, x, integer_bits, 31) if x else almost_one for x in self._near()], 0)

    def _near(self) -> list[int]:
        """The distances that the kernel does not take for infinite."""
        multiplier, shift = self.factor
        radius = (31 << _DISTANCE_BITS) >> max(31 - shift, 0)
        return [-scaled(-steps, multiplier, shift) for steps in range(min(radius, 255) + 1)]


def _padded(entries: list[int], filler: int) -> list[int]:
    return entries + [filler] * (256 - len(entries))


def _softmax_int16(g: Builder, x: Operand, beta: float, last: tuple[int]) -> Tensor:
    # The table of exponentials spreads -10 to 0 over all of int16.
    factor = fixed_point(x.scale * beta / (10 / 65535))
    below = g.sub(centre(g, x.value, 0), centre(g, g.reduce("REDUCE_MAX", x.value, last), 0))
    exponentials = interpolate_int16(g, scale_to(g, below, factor, 65535, "i16", (0, 32767)), _int16_exponentials)
    total, spare_bits = normalize(g, g.reduce("REDUCE_SUM", centre(g, exponentials, 0), last))
    fraction = narrow(g, g.sub(shift_right(g, total, 14, rounding=True), 3 << 15), "i16")
    reciprocal = interpolate_int16(g, fraction, _int16_reciprocals)
    quotients = shift_right(g, g.mul(exponentials, reciprocal), g.subtract_from(30, spare_bits), rounding=True)
    return narrow(g, quotients, "i16")


def _int16_exponentials() -> list[int]:
    from tosa_validator.mapping.shared_steps.curves import softmax_exponentials  # Imports numpy.

    return softmax_exponentials()


def _int16_reciprocals() -> list[int]:
    from tosa_validator.mapping.shared_steps.curves import softmax_reciprocals  # Imports numpy.

    return softmax_reciprocals()
