"""Functions of one operand, element by element."""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import MOVABLE_TYPES
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps import floats
from tosa_validator.mapping.shared_steps.conversions import convert
from tosa_validator.mapping.shared_steps.lookups import apply_curve
from tosa_validator.mapping.shared_steps.quantized import is_quantized, reach_of, scale_of, to_output
from tosa_validator.mapping.shared_steps.rescaling import centre


@maps("CEIL", "FLOOR", "SIN", "COS", "LOGICAL_NOT")
def same_operator(op: Call, g: Builder) -> Tensor:
    """The TOSA operator of the same name."""
    return g.unary(op.type, op.operand(0).value)


@maps("EXP", "LOG", "RSQRT")
def same_operator_or_table(op: Call, g: Builder) -> Tensor:
    """The TOSA operator of the same name, or a table if it is quantized."""
    x = op.operand(0)
    return g.unary(op.type, x.value) if x.is_float else apply_curve(g, op.type, x, op.output)


@maps("SQRT")
def square_root(op: Call, g: Builder) -> Tensor:
    """RSQRT and RECIPROCAL, or a table if it is quantized."""
    x = op.operand(0)
    return g.sqrt(x.value) if x.is_float else apply_curve(g, op.type, x, op.output)


@maps("SQUARE")
def square(op: Call, g: Builder) -> Tensor:
    """MUL."""
    x = op.operand(0).value
    return g.mul(x, x)


@maps("ABS")
def absolute(op: Call, g: Builder) -> Tensor:
    """ABS, then RESCALE if it is quantized."""
    x, output = op.operand(0), op.output
    if x.dtype not in ("i8", "i16"):
        return g.unary("ABS", x.value)
    magnitude = g.unary("ABS", centre(g, x.value, x.zero_point))
    if not is_quantized(x):
        return g.cast(magnitude, x.dtype)
    return to_output(g, magnitude, x.scale / scale_of(output), reach_of(x), output)


@maps("NEG")
def negate(op: Call, g: Builder) -> Tensor:
    """NEGATE, or SUB from zero for integers. As in TFLite, a zero point is ignored."""
    x = op.operand(0)
    if x.is_float:
        return g.unary("NEGATE", x.value)
    # NEGATE would saturate where TFLite wraps.
    return g.cast(g.subtract_from(0, g.promote(x.value)), x.dtype)


@maps("SIGN")
def sign(op: Call, g: Builder) -> Tensor:
    """GREATER and SELECT, or MAXIMUM and MINIMUM for integers."""
    operand = op.operand(0)
    x = operand.value
    if not operand.is_float:
        return g.clamp(x, -1, 1)
    return g.select(g.binary("GREATER", x, 0), g.like(x, 1), g.select(floats.is_negative(g, x), g.like(x, -1), x))


@maps("ROUND")
def round_to_even(op: Call, g: Builder) -> Tensor:
    """FLOOR, then comparisons and SELECT that round halves to even."""
    return floats.round_half_even(g, op.operand(0).value)


@maps("CAST", narrow=True, also=MOVABLE_TYPES)
def cast(op: Call, g: Builder) -> Tensor:
    """CAST, with C's meaning: floats are truncated, and integers wrap. Unsigned and complex types are converted too."""
    return convert(g, op.operand(0), op.output)
