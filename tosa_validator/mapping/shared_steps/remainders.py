"""Exact floor division and remainders of float32, by long division in digits so short that nothing is rounded.

Each digit times either half of the divisor fits in the 24 bits of a float, and so does what remains.
"""

from __future__ import annotations

from math import frexp

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.shared_steps import floats

_DIGIT_BITS = 11
# Enough for any quotient that float32 can hold.
_ALL_DIGITS = 12
# A quotient with more than these has lost its fraction long before.
_QUOTIENT_DIGITS = 3
# Operands above the first are multiplied by the second, so that no step overflows.
_HUGE, _SHRINK = 2.0**100, 2.0**-14
# Keeps a remainder just under half the divisor from being rounded up.
_JUST_UNDER_ONE = 1 - 2.0**-20


def floor_quotient(g: Builder, a: Tensor, b: Tensor) -> Tensor:
    rough = floats.divide(g, a, b)
    if _is_power_of_two(b):
        return g.unary("FLOOR", rough)
    digits, remainder = _long_division(g, a, b, _QUOTIENT_DIGITS)
    quotient = g.select(signs_differ(g, remainder, b), g.like(remainder, -1), 0)
    for digit in reversed(digits):
        quotient = g.add(quotient, digit)
    # The comparison is false for a NaN too, which is what a huge or infinite operand leaves.
    fits = g.binary("GREATER", g.like(quotient, 2.0 ** (_DIGIT_BITS * _QUOTIENT_DIGITS)), g.unary("ABS", quotient))
    return g.select(fits, quotient, g.unary("FLOOR", rough))


def floor_remainder(g: Builder, a: Tensor, b: Tensor) -> Tensor:
    """The remainder, with the divisor's sign. It is NaN where the quotient would overflow float32."""
    if _is_power_of_two(b):
        return g.sub(a, g.mul(floor_quotient(g, a, b), b))
    size_a, size_b = g.unary("ABS", a), g.unary("ABS", b)
    is_huge = g.binary("GREATER", g.binary("MAXIMUM", size_a, size_b), _HUGE)
    factor = g.select(is_huge, g.like(a, _SHRINK), 1)
    _, remainder = _long_division(g, g.mul(a, factor), g.mul(b, factor), _ALL_DIGITS)
    remainder = g.select(is_huge, g.mul(remainder, 1 / _SHRINK), remainder)
    remainder = g.select(g.binary("GREATER", size_b, size_a), a, remainder)
    return g.select(signs_differ(g, remainder, b), g.add(remainder, b), remainder)


def signs_differ(g: Builder, remainder: Tensor, divisor: Tensor) -> Tensor:
    """Whether a remainder is not zero and has the other sign than its divisor."""
    is_positive = g.binary("GREATER", remainder, 0)
    return g.select(g.binary("GREATER", divisor, 0), floats.is_negative(g, remainder), is_positive)


def _long_division(g: Builder, a: Tensor, b: Tensor, count: int) -> tuple[list[Tensor], Tensor]:
    """The parts of the nearest whole quotient, largest first, and what remains, which may have either sign."""
    inverse = g.mul(g.unary("RECIPROCAL", b), _JUST_UNDER_ONE)
    high = _upper_half(g, g.mul(b, 1 - 2.0**-12))
    low = g.sub(b, high)
    digits = []
    for place in reversed(range(count)):
        unit = 2.0 ** (_DIGIT_BITS * place)
        digit = g.mul(g.unary("FLOOR", g.add(g.mul(g.mul(a, inverse), 1 / unit), 0.5)), unit)
        a = g.sub(g.sub(a, g.mul(digit, high)), g.mul(digit, low))
        digits.append(digit)
    return digits, a


def _upper_half(g: Builder, x: Tensor) -> Tensor:
    """`x` rounded to 12 bits, by Veltkamp's splitting."""
    stretched = g.mul(x, 2.0**12 + 1)
    return g.sub(stretched, g.sub(stretched, x))


def _is_power_of_two(x: Tensor) -> bool:
    return x.data is not None and x.data.count == 1 and abs(frexp(x.data.values()[0])[0]) == 0.5
