"""ADD, SUB and MUL."""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.conversions import join_parts, part
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right_away
from tosa_validator.mapping.shared_steps.quantized import (
    align,
    common_scale,
    exponent_of,
    is_quantized,
    reach_of,
    require_one_scale,
    require_symmetric,
    scale_of,
    to_output,
)
from tosa_validator.mapping.shared_steps.rescaling import activate, centre, rescale_by, saturate

# The bits that a kernel adds below each operand before it brings the two to one scale.
HEADROOM = {"i8": 20, "i16": 15}
SUM_REACH = {"i8": 1 << 28, "i16": 1 << 30}


@maps("ADD", "SUB")
def add_or_subtract(op: Call, g: Builder) -> Tensor:
    """ADD or SUB. Quantized operands are brought to one scale with RESCALE, and the result is scaled back."""
    a, b, output = op.operand(0), op.operand(1), op.output
    require_symmetric(a, b, output)
    if is_quantized(a) or is_quantized(output):
        result = _quantized_sum(op, g, a, b, output)
    else:
        result = g.cast(g.binary(op.type, g.promote(a.value), g.promote(b.value)), a.dtype)
    return activate(g, result, op.options["fused_activation_function"], output)


def _quantized_sum(op: Call, g: Builder, a: Operand, b: Operand, output: Result) -> Tensor:
    require_one_scale(a, b, output)
    if shifts := power_of_two_shifts(op):
        return _add_shifted(g, op.type, (a, b), shifts)
    headroom, scale = HEADROOM[a.dtype], common_scale(a, b)
    total = g.binary(op.type, align(g, a, a.scale / scale, headroom), align(g, b, b.scale / scale, headroom))
    return to_output(g, total, scale / (scale_of(output) * (1 << headroom)), SUM_REACH[a.dtype], output)


def power_of_two_shifts(op: Call) -> tuple[int, int] | None:
    """The right shifts that bring both operands to the output's scale, if int16's simpler kernel applies."""
    if op.operand(0).dtype != "i16" or not op.options["pot_scale_int16"]:
        return None
    wanted, first, second = (exponent_of(x.scale) for x in (op.output, *op.operands(2)))
    if wanted is None or first is None or second is None or max(first, second) != wanted:
        return None
    return min(wanted - first, 31), min(wanted - second, 31)


def _add_shifted(g: Builder, name: str, operands: tuple[Operand, Operand], shifts: tuple[int, int]) -> Tensor:
    wide = [g.cast(x.value, "i32") for x in operands]
    a, b = (shift_right_away(g, x, shift) if shift else x for x, shift in zip(wide, shifts, strict=True))
    return saturate(g, g.binary(name, a, b), "i16")


@maps("MUL", also=("UINT32", "COMPLEX64"))
def multiply(op: Call, g: Builder) -> Tensor:
    """MUL, then RESCALE if it is quantized. Complex numbers take four products."""
    a, b, output = op.operand(0), op.operand(1), op.output
    activation = op.options["fused_activation_function"]
    if a.type == "COMPLEX64":
        if activation != "NONE":
            raise Invalid(f"complex numbers cannot have the activation {activation}", "Convert the model again.")
        return _complex_product(g, a.value, b.value)
    quantized = is_quantized(a) or is_quantized(output)
    result = _quantized_product(g, a, b, output) if quantized else g.cast(g.mul(a.value, b.value), a.dtype)
    if a.type == "UINT32" and activation != "NONE":
        return _activate_unsigned(g, result, activation, output)
    return activate(g, result, activation, output)


def _quantized_product(g: Builder, a: Operand, b: Operand, output: Result) -> Tensor:
    require_one_scale(a, b, output)
    if a.dtype != output.dtype:
        # From int16 to 8 bits, the kernel ignores the scales: it drops 15 bits, and then 8.
        return rescale_by(g, g.mul(a.value, b.value), (1 << 16, 39), output.dtype, (0, output.zero_point))
    product = g.mul(centre(g, a.value, a.zero_point), centre(g, b.value, b.zero_point))
    return to_output(g, product, a.scale * b.scale / scale_of(output), reach_of(a) * reach_of(b), output)


def _activate_unsigned(g: Builder, x: Tensor, activation: str, output: Result) -> Tensor:
    """Apply a fused activation to unsigned values, of which those that read as negative are above any upper bound."""
    if activation == "RELU":
        return x
    if activation == "RELU_N1_TO_1":
        detail = "LiteRT takes the bound -1 for the largest uint32, and so always gives 1. The graph gives 0 for 0"
        g.warn(rules.KERNEL_FAULT, detail, "Follow a plain MUL with MINIMUM.")
    return activate(g, g.select(g.binary("GREATER_EQUAL", x, 0), x, (1 << 31) - 1), activation, output)


def _complex_product(g: Builder, first: Tensor, second: Tensor) -> Tensor:
    a, b, c, d = (part(g, pairs, which) for pairs in (first, second) for which in (0, 1))
    return join_parts(g, g.sub(g.mul(a, c), g.mul(b, d)), g.add(g.mul(a, d), g.mul(b, c)))
