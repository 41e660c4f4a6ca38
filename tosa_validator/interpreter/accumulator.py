"""Sums of products. Floats are summed in float64, and so are integers, which it holds exactly and BLAS multiplies."""

from __future__ import annotations

from typing import Any

import numpy as np

from tosa_validator.graph.packing import integer_range
from tosa_validator.interpreter.arithmetic import magnitude, require_fit
from tosa_validator.interpreter.arrays import DTYPES, FLOAT_TYPES, Array
from tosa_validator.interpreter.limits import check_time

# A float32 holds every whole number up to this.
_EXACT_IN_FLOAT32 = 1 << 24


class Accumulator:
    """An accumulator of type `acc_t` for each element of a result.

    `reach` bounds the magnitude of every partial sum of integers. Only if that might overflow are the terms added one
    at a time, in the specification's order, since an overflow on the way counts even if the total fits.
    """

    def __init__(self, shape: tuple[int, ...], acc_t: str, reach: float) -> None:
        self._acc_t, self._reach = acc_t, reach
        self._is_float = acc_t in FLOAT_TYPES
        self._may_overflow = not self._is_float and reach > integer_range(acc_t)[1]
        self.dtype = np.float32 if not self._is_float and reach <= _EXACT_IN_FLOAT32 else np.float64
        self._sums: Array = np.zeros(shape, self.dtype)
        self._is_zero = True

    def add(self, where: Any, terms: Array) -> None:
        """Adds one term to each of the accumulators that the index `where` picks."""
        check_time()
        self._is_zero = False
        sums = self._sums[where]
        sums += terms
        if self._may_overflow:
            require_fit(self._sums, self._acc_t, "a partial sum")

    def add_products(self, where: Any, left: Array, right: Array) -> None:
        """Adds the matrix product of `left` and `right`."""
        if self._may_overflow:
            for k in range(left.shape[-1]):
                self.add(where, left[..., k, None] * right[..., k, None, :])
            return
        rows = left.reshape(-1, left.shape[-1]) if right.ndim == 2 else left
        products = (rows @ right).reshape(*left.shape[:-1], -1)
        if self._is_zero and products.shape == self._sums.shape:
            self._sums, self._is_zero = products, False
        else:
            self.add(where, products)

    def total(self) -> Array:
        """Returns the sums, in float64 or as integers of type `acc_t`."""
        return self._sums if self._is_float else self._sums.astype(DTYPES[self._acc_t])

    def biased(self, bias: Array) -> Array:
        """Returns the sums with a bias added to each channel. For integers, the result's type is `acc_t`."""
        sums = self.total()
        if not self._is_float and self._reach + magnitude(bias) > integer_range(self._acc_t)[1]:
            require_fit(sums.astype(np.int64) + bias, self._acc_t, "a sum with its bias")
        sums += bias
        return sums
