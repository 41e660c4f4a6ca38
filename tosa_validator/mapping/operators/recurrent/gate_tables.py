"""The logistic and tanh of LiteRT's integer LSTM at every int16, computed in 16-bit fixed point as it does.

Neither is close enough to the true function, or to a line between 513 points, for TABLE to match it.
An argument has `bits` integer bits, and a result has none.
"""

from __future__ import annotations

from math import exp

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.int64]

_LEAST, _ONE = -(1 << 15), (1 << 15) - 1


def logistic(bits: int) -> bytes:
    x = _every_int16()
    above_half = _shift_left(_twice_the_reciprocal_of_one_plus(_exp(-np.abs(x), bits)), 1)
    return _packed(np.select([x > 0, x < 0], [above_half, _ONE - above_half], 1 << 14))


def tanh(bits: int) -> bytes:
    x = _every_int16()
    # With one more integer bit, the same integer stands for 2x.
    magnitude = _shift_left(_twice_the_reciprocal_of_one_plus(_exp(-np.abs(x), bits + 1)) - _fixed(1, 2), 2)
    return _packed(np.sign(x) * magnitude)


def _every_int16() -> Values:
    return np.arange(_LEAST, _ONE + 1, dtype=np.int64)


def _packed(values: Values) -> bytes:
    return values.astype("<i2").tobytes()


def _fixed(value: float, bits: int = 0) -> int:
    return round(value * (1 << (15 - bits)))


def _times(a: Values | int, b: Values | int) -> Values:
    return np.asarray(np.minimum((a * b + (1 << 14)) >> 15, _ONE))


def _shift_left(x: Values, amount: int) -> Values:
    return np.clip(x << amount, _LEAST, _ONE)


def _shift_right(x: Values, amount: int) -> Values:
    """Halves go away from zero."""
    return np.asarray((x - (x < 0) + (1 << (amount - 1))) >> amount)


def _exp(x: Values, bits: int) -> Values:
    """For x <= 0: a series on its last quarter, times a constant for each of its higher bits."""
    quarter = _fixed(1 / 4, bits)
    fraction = (x & (quarter - 1)) - quarter
    result = _exp_near_minus_an_eighth(_shift_left(fraction, bits))
    for exponent in range(-2, min(bits, 5)):
        result = np.where(
            (fraction - x) & _fixed(2**exponent, bits), _times(result, _fixed(exp(-(2**exponent)))), result
        )
    return np.select([x == 0, x < _fixed(-32, bits)], [_ONE, 0], result)


def _exp_near_minus_an_eighth(x: Values) -> Values:
    offset, centre = x + _fixed(1 / 8), _fixed(exp(-1 / 8))
    square = _times(offset, offset)
    higher = _times(_shift_right(_times(square, square), 2) + _times(square, offset), _fixed(1 / 3))
    return np.minimum(centre + _times(centre, offset + _shift_right(higher + square, 1)), _ONE)


def _twice_the_reciprocal_of_one_plus(x: Values) -> Values:
    """Three steps of Newton's method. The result has two integer bits."""
    half_sum = (x + _ONE + 1) >> 1
    estimate = _fixed(48 / 17, 2) + _times(half_sum, _fixed(-32 / 17, 2))
    for _ in range(3):
        estimate = estimate + _shift_left(_times(estimate, _fixed(1, 2) - _times(half_sum, estimate)), 2)
    return estimate
