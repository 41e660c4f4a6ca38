"""Floating-point functions that TOSA has no operator for. All need PRO-FP alone, and are defined for any input."""

from __future__ import annotations

from math import inf, isnan, nan

from tosa_validator.core import limits
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder

# Repeated squaring loses about a bit each time.
_LARGEST_MULTIPLIED_POWER = 8


def is_negative(g: Builder, x: Tensor) -> Tensor:
    return g.binary("GREATER", g.like(x, 0), x)


def negate_where(g: Builder, condition: Tensor, x: Tensor) -> Tensor:
    return g.select(condition, g.unary("NEGATE", x), x)


def divide(g: Builder, a: Tensor, b: Tensor) -> Tensor:
    return g.mul(a, g.unary("RECIPROCAL", b))


def extreme(g: Builder, op: str, a: Tensor, b: Tensor) -> Tensor:
    """MAXIMUM or MINIMUM as the kernels have it: where either operand is NaN, the result is `b`."""
    if _is_a_number(a) or _is_a_number(b):
        return g.binary(op, a, b, nan_mode="PROPAGATE" if _is_a_number(a) else "IGNORE")
    return g.select(g.compare("GREATER" if op == "MAXIMUM" else "LESS", a, b), a, b)


def _is_a_number(x: Tensor) -> bool:
    return x.data is not None and x.data.count <= limits.MAX_VALUES_READ and not any(map(isnan, x.data.values()))


def truncate(g: Builder, x: Tensor) -> Tensor:
    return g.select(is_negative(g, x), g.unary("CEIL", x), g.unary("FLOOR", x))


def round_half_away(g: Builder, x: Tensor) -> Tensor:
    magnitude = g.unary("ABS", x)
    below = g.unary("FLOOR", magnitude)
    rounded = g.select(g.binary("GREATER_EQUAL", g.sub(magnitude, below), 0.5), g.add(below, 1), below)
    return negate_where(g, is_negative(g, x), rounded)


def round_half_even(g: Builder, x: Tensor) -> Tensor:
    below = g.unary("FLOOR", x)
    excess = g.sub(x, below)
    up = g.select(_is_odd(g, below), g.binary("GREATER_EQUAL", excess, 0.5), g.binary("GREATER", excess, 0.5))
    return g.select(up, g.add(below, 1), below)


def _is_odd(g: Builder, whole: Tensor) -> Tensor:
    half = g.mul(whole, 0.5)
    return g.binary("GREATER", half, g.unary("FLOOR", half))


def multiplied_power(g: Builder, x: Tensor, exponent: int) -> Tensor:
    """`x` to a power that is not negative, by repeated squaring. It takes integers too."""
    if exponent < 2:
        return x if exponent else g.full(x.dtype, x.shape, 1)
    root = multiplied_power(g, x, exponent // 2)
    square = g.mul(root, root)
    return g.mul(square, x) if exponent % 2 else square


def constant_power(g: Builder, x: Tensor, exponent: float) -> Tensor:
    if abs(exponent) == 0.5:
        return g.sqrt(x) if exponent > 0 else g.unary("RSQRT", x)
    if abs(exponent) <= _LARGEST_MULTIPLIED_POWER and exponent == int(exponent):
        return multiplied_power(g, g.unary("RECIPROCAL", x) if exponent < 0 else x, abs(int(exponent)))
    return power(g, x, g.like(x, exponent))


def power(g: Builder, base: Tensor, exponent: Tensor) -> Tensor:
    """C's `pow`. A negative base needs a whole exponent, and gives NaN otherwise."""
    magnitude = _power_of_magnitude(g, g.unary("ABS", base), exponent)
    is_whole = g.binary("EQUAL", g.unary("FLOOR", exponent), exponent)
    of_negative = g.select(is_whole, negate_where(g, _is_odd(g, exponent), magnitude), nan)
    return g.select(is_negative(g, base), of_negative, magnitude)


def _power_of_magnitude(g: Builder, base: Tensor, exponent: Tensor) -> Tensor:
    """`pow` for a base that is not negative. Where POW is undefined, `exp(y * log(x))` gives the right limit."""
    finite = g.binary("GREATER", g.like(base, inf), g.binary("MAXIMUM", base, g.unary("ABS", exponent)))
    ordinary = g.binary("LOGICAL_AND", finite, g.binary("GREATER", base, 0))
    usual = g.binary("POW", g.select(ordinary, base, 1), g.select(ordinary, exponent, 1))
    limit = g.unary("EXP", g.mul(exponent, g.unary("LOG", base)))
    is_one = g.binary("LOGICAL_OR", g.binary("EQUAL", base, 1), g.binary("EQUAL", exponent, 0))
    return g.select(is_one, g.like(usual, 1), g.select(ordinary, usual, limit))
