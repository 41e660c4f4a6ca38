"""Bit fields, and the NPU's scaling. Values are int64 arrays, which hold every accumulator."""

from enum import Enum, auto
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

_LARGEST = (1 << 62) - 1


def field(word: int, low: int, count: int = 1) -> int:
    return (word >> low) % (1 << count)


def signed(word: int, count: int) -> int:
    """Reads the low bits of a word as two's complement."""
    sign = 1 << count - 1
    return (word + sign) % (2 * sign) - sign


def wrapped(values: Array, count: int) -> Array:
    """Reads the low bits of each value as two's complement."""
    return (values << 64 - count) >> 64 - count


def clamped(values: Array, low: int, high: int) -> Array:
    # On the small arrays of streaming models, np.clip spends most of its time checking its arguments.
    result: Array = np.minimum(np.maximum(values, low), high)
    return result


class Rounding(Enum):
    """The double roundings round twice, as TFLite does. They differ in where the first takes a negative tie."""

    DOUBLE_SYMMETRIC = auto()
    DOUBLE_ASYMMETRIC = auto()
    TIES_UP = auto()
    TIES_OUTWARD = auto()
    TO_ZERO = auto()
    DOWN = auto()


class Scale:
    """A multiplication and a rounding right shift, by numbers or by arrays that broadcast.

    A double rounding first rounds at bit `31 - early`.
    """

    def __init__(self, multiplier: int | Array, shift: int | Array, rounding: Rounding, early: int = 0) -> None:
        self.multiplier, self.shift, self.rounding, self.early = multiplier, shift, rounding, early
        half = (shift > 0) * (1 << shift - (shift > 0))
        first = (shift > 31 - early) * (1 << 30 >> early)
        # What is added before the shift, and what is added besides to a negative product.
        self._offset: Any = half
        self._below_zero: Any = 0
        if rounding is Rounding.DOUBLE_SYMMETRIC:
            self._offset, self._below_zero = half + first, -2 * first
        elif rounding is Rounding.DOUBLE_ASYMMETRIC:
            self._offset = half + first
        elif rounding is Rounding.TIES_OUTWARD:
            self._below_zero = -1 * (shift > 0)
        elif rounding is Rounding.TO_ZERO:
            self._offset, self._below_zero = 0, half - (shift > 0) + half
        elif rounding is Rounding.DOWN:
            self._offset = 0
        self._heeds_sign = bool(_largest(abs(self._below_zero)))
        self.is_unit = isinstance(multiplier, int) and isinstance(shift, int) and (multiplier, shift) == (1, 0)
        self._safe = ((1 << 63) - 1 - _largest(self._offset)) // max(_largest(multiplier), 1)

    def __call__(self, values: Array) -> Array:
        if self.is_unit:
            return values
        if max(int(values.max()), -int(values.min())) <= self._safe:
            return self._applied(values)
        # Python's integers keep a product past 64 bits exact.
        return clamped(self._applied(values.astype(object)), -_LARGEST, _LARGEST).astype(np.int64)

    def _applied(self, values: Array) -> Array:
        product: Array = values * self.multiplier + self._offset
        if self._heeds_sign:
            product += (values >> 63) & self._below_zero
        product >>= self.shift
        return product


def _largest(numbers: int | Array) -> int:
    return numbers if isinstance(numbers, int) else int(numbers.max())


UNIT = Scale(1, 0, Rounding.DOWN)
