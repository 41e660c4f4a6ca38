"""DIV, FLOOR_DIV and FLOOR_MOD."""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.folding import holds_least_integer
from tosa_validator.mapping.int64_narrowing import widened
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps import floats
from tosa_validator.mapping.shared_steps.exponentials import half_reciprocal
from tosa_validator.mapping.shared_steps.fixed_arithmetic import normalize, shift_left, shift_right, shift_right_away
from tosa_validator.mapping.shared_steps.quantized import is_quantized, scale_of
from tosa_validator.mapping.shared_steps.remainders import floor_quotient, floor_remainder, signs_differ
from tosa_validator.mapping.shared_steps.rescaling import activate, centre, fixed_point, saturate


@maps("DIV")
def divide(op: Call, g: Builder) -> Tensor:
    """RECIPROCAL and MUL, or INTDIV. Quantized, it is TFLite's fixed-point reciprocal."""
    (a, b), output = op.operands(2), op.output
    if a.is_float:
        # The reciprocal of a small fp16 would overflow.
        quotient = g.cast(floats.divide(g, g.cast(a.value, "fp32"), g.cast(b.value, "fp32")), a.dtype)
    elif is_quantized(a):
        quotient = _quantized_quotient(g, a, b, output)
    else:
        quotient = g.binary("INTDIV", a.value, b.value)
    return activate(g, quotient, op.options["fused_activation_function"], output)


def _quantized_quotient(g: Builder, a: Operand, b: Operand, output: Result) -> Tensor:
    multiplier, shift = fixed_point(a.scale / (scale_of(b) * scale_of(output)))
    divisor = centre(g, b.value, b.zero_point)
    dividend = floats.negate_where(g, floats.is_negative(g, divisor), centre(g, a.value, a.zero_point))
    divisor, divisor_bits = normalize(g, g.binary("MAXIMUM", g.unary("ABS", divisor), 1))
    # The bits that only repeat the sign.
    dividend_bits = g.sub(g.unary("CLZ", g.binary("BITWISE_XOR", dividend, shift_right(g, dividend, 31))), 1)
    fraction = g.mul(shift_left(g, dividend, dividend_bits), half_reciprocal(g, divisor), 31)
    excess = g.add(g.sub(dividend_bits, divisor_bits), shift - 1)
    # With less than one bit to drop, the result saturates either way.
    steps = shift_right_away(g, g.mul(fraction, multiplier, 31), g.clamp(excess, 1, 31))
    steps = g.select(g.binary("GREATER", excess, 31), g.like(steps, 0), steps)
    return saturate(g, steps, output.dtype, output.zero_point)


@maps("FLOOR_DIV", "FLOOR_MOD", narrow=True)
def floor_divide(op: Call, g: Builder) -> Tensor:
    """INTDIV, or for floats an exact long division, then a correction so that the remainder has the divisor's sign."""
    first, second = op.operands(2)
    a, b = g.promote(first.value), g.promote(second.value)
    if first.is_float:
        return floor_quotient(g, a, b) if op.type == "FLOOR_DIV" else floor_remainder(g, a, b)
    if first.type == "INT64" and a.data is not None and b.data is not None and holds_least_integer(a.data):
        # Operands that were narrowed to i32 could have a quotient that does not fit it.
        a, b = widened(g, a), widened(g, b)
    quotient = g.binary("INTDIV", a, b)
    remainder = g.sub(a, g.mul(quotient, b))
    too_far = signs_differ(g, remainder, b)
    if op.type == "FLOOR_DIV":
        result = g.sub(quotient, g.select(too_far, g.like(b, 1), 0))
    else:
        result = g.add(remainder, g.select(too_far, b, 0))
    return result if first.type == "INT64" else g.cast(result, first.dtype)
