"""Arithmetic on two or more operands, beyond ADD, SUB, MUL and division."""

from __future__ import annotations

from math import pi

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder, broadcast_shape
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps import floats
from tosa_validator.mapping.shared_steps.quantized import (
    align,
    common_scale,
    is_quantized,
    require_symmetric,
    scale_of,
    to_output,
)

# After one halving of the angle, this many terms of the arctangent's series are as exact as float32.
_ARCTANGENT_TERMS = 9
_LISTED_EXPONENTS = 4096


@maps("MAXIMUM", "MINIMUM", narrow=True)
def maximum_or_minimum(op: Call, g: Builder) -> Tensor:
    """MAXIMUM or MINIMUM, in 32 bits for narrower integers and never rescaled. Two floats take GREATER and SELECT."""
    a, b = op.operands(2)
    if a.is_float:
        return floats.extreme(g, op.type, a.value, b.value)
    return g.cast(g.binary(op.type, g.promote(a.value), g.promote(b.value)), a.dtype)


@maps("ADD_N")
def add_many(op: Call, g: Builder) -> Tensor:
    """A chain of ADDs, between RESCALEs if it is quantized."""
    first, operands = op.operand(0), op.operands()
    if any(x.shape != first.shape for x in operands):
        raise Invalid(f"its operands do not all have the shape {list(first.shape)}")
    if not is_quantized(first):
        return _sum(g, [x.value for x in operands])
    scale, headroom = common_scale(*operands), max(22 - len(operands).bit_length(), 1)
    total = _sum(g, [align(g, x, x.scale / scale, headroom) for x in operands])
    return to_output(g, total, scale / (scale_of(op.output) * (1 << headroom)), 1 << 29, op.output)


def _sum(g: Builder, terms: list[Tensor]) -> Tensor:
    total = terms[0]
    for term in terms[1:]:
        total = g.add(total, term)
    return total


@maps("SQUARED_DIFFERENCE")
def squared_difference(op: Call, g: Builder) -> Tensor:
    """SUB and MUL, between RESCALEs if it is quantized."""
    (a, b), output = op.operands(2), op.output
    if not is_quantized(a):
        difference = g.sub(a.value, b.value)
        return g.mul(difference, difference)
    require_symmetric(a, b, output)
    scale, headroom = common_scale(a, b), 7 if a.dtype == "i8" else 0
    difference = g.sub(align(g, a, a.scale / scale, headroom), align(g, b, b.scale / scale, headroom))
    step = scale / (1 << headroom)
    return to_output(g, g.mul(difference, difference), step * step / scale_of(output), 1 << 30, output)


@maps("POW")
def power(op: Call, g: Builder) -> Tensor:
    """MULs for integers and small constant exponents. Otherwise POW, with SELECTs for a base that is not positive."""
    base, exponent = op.operands(2)
    shape = broadcast_shape((base.shape, exponent.shape))
    data = exponent.value.data
    known = set(data.values()) if data is not None and data.count <= _LISTED_EXPONENTS else set()
    if not base.is_float and min(known, default=0) < 0:
        raise Invalid("an integer cannot be raised to a negative power", "Cast the operands to float32.")
    if len(known) == 1:
        raised = floats.constant_power if base.is_float else floats.multiplied_power
        return g.broadcast_to(raised(g, base.value, known.pop()), shape)
    if base.is_float:
        return floats.power(g, base.value, exponent.value)
    return _integer_power(g, base.value, exponent.value, max(known).bit_length() if known else 31)


def _integer_power(g: Builder, base: Tensor, exponent: Tensor, bits: int) -> Tensor:
    """One squaring for each bit of the exponent. Products wrap, so those that are not used do no harm."""
    result = g.like(base, 1)
    for bit in range(bits):
        if bit:
            base = g.mul(base, base)
        is_clear = g.binary("EQUAL", g.binary("BITWISE_AND", exponent, 1 << bit), 0)
        result = g.select(is_clear, result, g.mul(result, base))
    return result


@maps("ATAN2")
def atan2(op: Call, g: Builder) -> Tensor:
    """A polynomial for the first octant, and SELECTs for the others. It needs no table."""
    first, second = op.operands(2)
    if first.shape != second.shape:
        raise Invalid(f"its operands have the different shapes {list(first.shape)} and {list(second.shape)}")
    y, x = g.cast(first.value, "fp32"), g.cast(second.value, "fp32")
    rise, run = g.unary("ABS", y), g.unary("ABS", x)
    slope = floats.divide(g, g.binary("MINIMUM", rise, run), g.binary("MAXIMUM", rise, run))
    # Two zeros or two infinities have no quotient, yet they have an angle.
    slope = g.select(g.binary("EQUAL", rise, run), g.select(g.binary("GREATER", run, 0), g.like(x, 1), 0), slope)
    angle = _arctangent(g, slope)
    angle = g.select(g.binary("GREATER", rise, run), g.subtract_from(pi / 2, angle), angle)
    angle = g.select(_has_sign_bit(g, x), g.subtract_from(pi, angle), angle)
    return g.cast(floats.negate_where(g, _has_sign_bit(g, y), angle), first.dtype)


def _has_sign_bit(g: Builder, x: Tensor) -> Tensor:
    """Whether each value is negative or -0, which its reciprocal tells from 0."""
    return floats.is_negative(g, g.add(x, g.unary("RECIPROCAL", x)))


def _arctangent(g: Builder, slope: Tensor) -> Tensor:
    """The arctangent of slopes from 0 to 1."""
    halved = floats.divide(g, slope, g.add(g.sqrt(g.add(g.mul(slope, slope), 1)), 1))
    square = g.mul(halved, halved)
    coefficients = [2 * (-1) ** term / (2 * term + 1) for term in range(_ARCTANGENT_TERMS)]
    series = g.like(slope, coefficients.pop())
    for coefficient in reversed(coefficients):
        series = g.add(g.mul(series, square), coefficient)
    return g.mul(series, halved)
