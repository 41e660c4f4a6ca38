"""StableHLO's elementwise operators. Their integers wrap, and have no scale."""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.stablehlo.common import (
    as_builtin,
    check_quantized_alike,
    check_unquantized,
    number_of,
    stored_as,
)
from tosa_validator.mapping.refusals import NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps import floats
from tosa_validator.mapping.shared_steps.conversions import WIDE_UNSIGNED
from tosa_validator.mapping.shared_steps.remainders import floor_remainder

_UNARY = {
    "STABLEHLO_ABS": "ABS",
    "STABLEHLO_COSINE": "COS",
    "STABLEHLO_EXPONENTIAL": "EXP",
    "STABLEHLO_FLOOR": "FLOOR",
    "STABLEHLO_LOG": "LOG",
    "STABLEHLO_LOGISTIC": "SIGMOID",
    "STABLEHLO_NEGATE": "NEGATE",
    "STABLEHLO_RSQRT": "RSQRT",
    "STABLEHLO_TANH": "TANH",
}
# TOSA's operator for numbers, and for bools.
_BINARY = {
    "STABLEHLO_ADD": ("ADD", "LOGICAL_OR"),
    "STABLEHLO_AND": ("BITWISE_AND", "LOGICAL_AND"),
    "STABLEHLO_MAXIMUM": ("MAXIMUM", "LOGICAL_OR"),
    "STABLEHLO_MINIMUM": ("MINIMUM", "LOGICAL_AND"),
    "STABLEHLO_MULTIPLY": ("MUL", "LOGICAL_AND"),
    "STABLEHLO_OR": ("BITWISE_OR", "LOGICAL_OR"),
    "STABLEHLO_SUBTRACT": ("SUB", "LOGICAL_XOR"),
}
_COMPARISONS = {
    "EQ": "EQUAL", "NE": "NOT_EQUAL", "GE": "GREATER_EQUAL", "GT": "GREATER", "LE": "LESS_EQUAL", "LT": "LESS",
}  # fmt: skip


def combine(g: Builder, operator: str, a: Tensor, b: Tensor) -> Tensor:
    """One of StableHLO's plain binary operators, on what `number_of` gives."""
    name = _BINARY[operator][a.dtype == "bool"]
    return g.mul(a, b) if name == "MUL" else g.binary(name, a, b)


def _numbers(op: Call, g: Builder) -> list[Tensor]:
    check_unquantized(op)
    return [number_of(g, x) for x in op.operands()]


@maps(*_UNARY)
def unary(op: Call, g: Builder) -> Tensor:
    """TOSA's operator for the same function."""
    return stored_as(g, g.unary(_UNARY[op.type], *_numbers(op, g)), op.output)


@maps(*_BINARY)
def binary(op: Call, g: Builder) -> Tensor:
    """TOSA's operator for the same function."""
    a, b = _numbers(op, g)
    if op.output.is_float and op.type in ("STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"):
        return floats.extreme(g, _BINARY[op.type][0], b, a)
    return stored_as(g, combine(g, op.type, a, b), op.output)


@maps("STABLEHLO_CBRT")
def cube_root(op: Call, g: Builder) -> Tensor:
    """EXP of a third of the LOG of the magnitude, with the sign put back."""
    [x] = _numbers(op, g)
    magnitude = g.unary("EXP", g.mul(g.unary("LOG", g.unary("ABS", x)), 1 / 3))
    return floats.negate_where(g, floats.is_negative(g, x), magnitude)


@maps("STABLEHLO_DIVIDE")
def divide(op: Call, g: Builder) -> Tensor:
    """INTDIV, or for floats, RECIPROCAL and MUL."""
    a, b = _numbers(op, g)
    return floats.divide(g, a, b) if op.output.is_float else stored_as(g, g.binary("INTDIV", a, b), op.output)


@maps("STABLEHLO_REMAINDER")
def remainder(op: Call, g: Builder) -> Tensor:
    """What INTDIV leaves, or for floats, FLOOR_MOD of the magnitudes."""
    a, b = _numbers(op, g)
    if not op.output.is_float:
        return stored_as(g, g.sub(a, g.mul(g.binary("INTDIV", a, b), b)), op.output)
    magnitude = floor_remainder(g, *(g.cast(g.unary("ABS", x), "fp32") for x in (a, b)))
    return floats.negate_where(g, floats.is_negative(g, a), g.cast(magnitude, a.dtype))


@maps("STABLEHLO_POWER")
def power(op: Call, g: Builder) -> Tensor:
    """As POW, for floats."""
    if not op.output.is_float:
        raise NotMapped("StableHLO's power of integers")
    return as_builtin("POW", op)


@maps("STABLEHLO_SHIFT_LEFT")
def shift_left(op: Call, g: Builder) -> Tensor:
    """LOGICAL_LEFT_SHIFT. An amount that is out of range gives 0."""
    x, amount = _numbers(op, g)
    allowed = g.clamp(amount, 0, BITS[x.dtype] - 1)
    shifted = g.select(g.binary("EQUAL", allowed, amount), g.binary("LOGICAL_LEFT_SHIFT", x, allowed), 0)
    return stored_as(g, shifted, op.output)


@maps("STABLEHLO_CLAMP", narrow=True)
def clamp(op: Call, g: Builder) -> Tensor:
    """MAXIMUM and MINIMUM."""
    check_quantized_alike([*op.operands(), op.output])
    low, x, high = (number_of(g, operand) for operand in op.operands(3))
    return stored_as(g, g.binary("MINIMUM", g.binary("MAXIMUM", x, low), high), op.output)


@maps("STABLEHLO_SELECT", narrow=True, also=WIDE_UNSIGNED)
def select(op: Call, g: Builder) -> Tensor:
    """SELECT."""
    check_quantized_alike([*op.operands(), op.output])
    return g.select(*(operand.value for operand in op.operands(3)))


@maps("STABLEHLO_COMPARE", narrow=True)
def compare(op: Call, g: Builder) -> Tensor:
    """EQUAL, GREATER or GREATER_EQUAL, perhaps negated."""
    check_quantized_alike(op.operands())
    if op.options["compare_type"].endswith("TOTAL_ORDER"):
        raise NotMapped("a comparison that puts NaN and -0 in order", "Use the ordinary comparison of floats.")
    direction = op.options["comparison_direction"].rpartition("_")[2]
    a, b = (x.value if x.is_float or x.dtype == "i64" else g.cast(x.value, "i32") for x in op.operands(2))
    return g.compare(_COMPARISONS[direction], a, b)


@maps("STABLEHLO_CONVERT", narrow=True, also=WIDE_UNSIGNED)
def convert(op: Call, g: Builder) -> Tensor:
    """As CAST."""
    check_unquantized(op)
    return as_builtin("CAST", op)
