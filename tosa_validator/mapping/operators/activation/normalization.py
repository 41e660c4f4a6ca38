"""L2_NORMALIZATION, LOCAL_RESPONSE_NORMALIZATION and FAKE_QUANT."""

from __future__ import annotations

from math import inf
from typing import Any

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import as_float32
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps import floats
from tosa_validator.mapping.shared_steps.fixed_arithmetic import inverse_sqrt, shift_left, shift_right_away
from tosa_validator.mapping.shared_steps.rescaling import activate, centre, round_away, saturate
from tosa_validator.mapping.shared_steps.windows import trailing_sums

_LEAST_NORM = 1e-6
# A quantized unit vector has this many fractional bits.
_UNIT_BITS = 7


@maps("L2_NORMALIZATION")
def l2_normalization(op: Call, g: Builder) -> Tensor:
    """MUL, REDUCE_SUM and RSQRT. For 8-bit values, the root is TFLite's fixed-point one."""
    x = op.operand(0)
    last = (x.axis(-1),)
    if x.dtype == "i16":
        raise NotMapped("an int16 L2_NORMALIZATION, which no TFLite runtime has", "Quantize it to 8 bits.")
    value = x.value if x.is_float else centre(g, x.value, x.zero_point)
    squares = g.reduce("REDUCE_SUM", g.mul(value, value), last)
    if x.is_float:
        result = g.mul(value, g.unary("RSQRT", g.clamp(squares, _LEAST_NORM**2, inf)))
    else:
        multiplier, shift = inverse_sqrt(g, g.clamp(squares, 1, inf))
        net_shift = g.sub(shift, _UNIT_BITS)
        # The uint8 kernel shifts left in full and then right, where the int8 one shifts by the difference.
        right = g.clamp(shift if x.type == "UINT8" else net_shift, 0, inf)
        steps = shift_right_away(g, g.mul(shift_left(g, value, g.sub(right, net_shift)), multiplier, 31), right)
        result = saturate(g, steps, "i8")
    return activate(g, result, op.options["fused_activation_function"], op.output)


@maps("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(op: Call, g: Builder) -> Tensor:
    """The squares of neighbouring channels are summed with PAD, SLICE and ADD, and raised to a power."""
    x, options = op.operand(0), op.options
    channels = x.shape_of_rank(4, "the input")[3]
    if options["radius"] < 0:
        raise Invalid(f"its radius is {options['radius']}", "Convert the model again.")
    radius = min(options["radius"], channels)
    if radius < channels:
        g.warn(
            rules.APPROXIMATE,
            (
                "LOCAL_RESPONSE_NORMALIZATION follows LiteRT's reference kernel, whose window ends one channel "
                "before that of its optimized kernel and of TensorFlow"
            ),
        )
    sums = _window_sums(g, g.mul(x.value, x.value), radius)
    energy = g.add(g.mul(sums, options["alpha"]), options["bias"])
    return g.mul(x.value, floats.constant_power(g, energy, -options["beta"]))


def _window_sums(g: Builder, x: Tensor, radius: int) -> Tensor:
    """For each channel c, the sum of those from `c - radius` to `c + radius - 1`."""
    if not radius:
        return g.full(x.dtype, x.shape, 0)
    sums = trailing_sums(g, g.pad_axis(x, 3, 0, radius - 1), 3, 2 * radius)
    return g.slice_axis(sums, 3, radius - 1, x.shape[3])


@maps("FAKE_QUANT")
def fake_quantize(op: Call, g: Builder) -> Tensor:
    """CLAMP, then rounding to the nearest step, all in floating point."""
    low, high, step = _nudged_range(op.options)
    above_low = g.sub(g.clamp(op.operand(0).value, low, high), low)
    return g.add(g.mul(floats.round_half_away(g, g.mul(above_low, 1 / step)), step), low)


def _nudged_range(options: dict[str, Any]) -> tuple[float, float, float]:
    """The range, moved so that zero is one of its steps, and the size of a step."""
    low, high, bits = options["min"], options["max"], options["num_bits"]
    steps = (1 << bits) - 1 - options["narrow_range"] if 0 < bits <= 16 else 0
    step = as_float32(as_float32(high - low) / steps) if steps else 0.0
    if not 0 < step < inf:
        raise Invalid(f"{low:g} to {high:g} cannot be divided into steps of {bits} bits", "Convert the model again.")
    below_zero = round_away(min(max(as_float32(-low / step), 0), steps))
    return as_float32(-below_zero * step), as_float32((steps - below_zero) * step), step
