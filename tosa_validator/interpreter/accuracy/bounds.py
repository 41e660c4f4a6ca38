"""The values that each element of a result may have."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tosa_validator.graph.element_types import ELEMENT_TYPES
from tosa_validator.graph.packing import BLOCK_SCALED
from tosa_validator.interpreter.arithmetic import is_float, unsigned
from tosa_validator.interpreter.arrays import MXINT8_ONE, Array, float_info, real_values

# An implementation may take a subnormal number of these types for zero.
FLUSHABLE_TYPES = ("bf16", "fp16", "fp32")


class FloatFormat(NamedTuple):
    """`eps` is a unit in the last place at 1, and `tiny` is the least normal number."""

    eps: float
    tiny: float
    lowest: float
    greatest: float
    has_nan: bool
    has_infinity: bool


@cache
def format_of(dtype: str) -> FloatFormat:
    """Describes a floating-point type, or the values of a block-scaled one."""
    each = ELEMENT_TYPES[BLOCK_SCALED.get(dtype, dtype)]
    if each.name == "mxint8":
        return FloatFormat(1, 1 / MXINT8_ONE, -128 / MXINT8_ONE, 127 / MXINT8_ONE, False, False)
    info = float_info(each.name)
    is_ieee = bool(each.code)
    limits = 2.0**-info.nmant, 2.0**info.minexp, -float(info.max), float(info.max)
    return FloatFormat(*limits, is_ieee or each.nan is not None, is_ieee or each.infinity)


def ulp(values: Array, dtype: str) -> Array:
    """Returns the type's unit in the last place at each value. There is none at zero, infinity or NaN."""
    form = format_of(dtype)
    if dtype == "mxint8":
        return np.full(values.shape, form.tiny)
    binade = np.maximum(np.ldexp(0.5, np.frexp(values)[1]), form.tiny)
    return np.where(np.isfinite(values) & (values != 0), binade * form.eps, 0)


@dataclass(frozen=True)
class Bounds:
    """The true result of each element, in float64 or as an integer, and the range from `low` to `high` around it.

    An element may also be `zero`, or `nan`, where those are true. Where it is `signed`, a zero must have the sign of
    the reference. With a `scale`, the range is for the values in blocks that have that scale.
    """

    reference: Array
    low: Array
    high: Array
    zero: ArrayLike = False
    nan: ArrayLike = False
    signed: ArrayLike = False
    scale: Array | None = None

    def numbers(self, values: Array) -> Array:
        """Returns what a result's elements stand for, in the terms of the range."""
        if self.scale is not None and values.dtype.names:
            values = values["value"]
        if is_float(values):
            return real_values(values)
        return unsigned(values) if self.reference.dtype.kind == "u" else values

    def allows(self, values: Array) -> Array:
        numbers = self.numbers(values)
        allowed = (self.low <= numbers) & (numbers <= self.high)
        if is_float(numbers):
            allowed = allowed | (numbers == 0) & self.zero | np.isnan(numbers) & self.nan
            has_other_sign = np.signbit(numbers) != np.signbit(self.reference)
            allowed = allowed & ~((numbers == 0) & self.signed & has_other_sign)
        if self.scale is not None and values.dtype.names:
            allowed = allowed & (values["scale"] == self.scale) | np.isnan(self.scale)
        return np.asarray(allowed)

    def unbounded(self, where: Array) -> Bounds:
        """Allows any value at some elements."""
        low, high = np.where(where, -np.inf, self.low), np.where(where, np.inf, self.high)
        return replace(self, low=low, high=high, nan=where | self.nan)

    def pinned(self, where: Array, value: float) -> Bounds:
        """Allows only one value at some elements."""
        reference, low, high = (np.where(where, value, each) for each in (self.reference, self.low, self.high))
        nan = np.where(where, np.isnan(value), self.nan)
        return Bounds(reference, low, high, ~where & self.zero, nan, where | self.signed)


def exactly(reference: Array, dtype: str) -> Bounds:
    """Allows one value. For floats, any NaN stands for a NaN, and either zero for a zero or a flushed subnormal."""
    if not is_float(reference):
        return Bounds(reference, reference, reference)
    real = real_values(reference)
    return within(real, dtype, 0) if dtype in FLUSHABLE_TYPES else Bounds(real, real, real, nan=np.isnan(real))


def within(reference: Array, dtype: str, error: ArrayLike, towards_zero: ArrayLike | None = None) -> Bounds:
    """Allows an error around a float64 result. A range that passes the end of the type overflows as the type does."""
    form, size, is_negative = format_of(dtype), np.abs(reference), reference < 0
    outer, inner = size + error, size - (error if towards_zero is None else towards_zero)
    end = np.where(is_negative, -form.lowest, form.greatest)
    overflow = np.inf if form.has_nan else end
    outer = np.where(outer > end, overflow, outer)
    inner = np.where(np.abs(inner) > end, np.copysign(overflow, inner), inner)
    is_nan = np.isnan(reference)
    bounds = Bounds(
        reference,
        np.where(is_negative, -outer, inner),
        np.where(is_negative, -inner, outer),
        zero=(inner < form.tiny) & (dtype in FLUSHABLE_TYPES),
        nan=is_nan | (outer == np.inf) & (not form.has_infinity),
    )
    return bounds.unbounded(np.where(is_nan, not form.has_nan, ~np.isfinite(error)))
