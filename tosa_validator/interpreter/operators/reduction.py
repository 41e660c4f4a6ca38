"""Reductions."""

import numpy as np

from tosa_validator.graph.packing import integer_range
from tosa_validator.interpreter.arithmetic import checked_add, extreme_along, is_float, magnitude
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.registry import computes


@computes("REDUCE_ALL")
def reduce_all(input: Array, axis: int) -> Array:
    return np.logical_and.reduce(input, axis, keepdims=True)


@computes("REDUCE_ANY")
def reduce_any(input: Array, axis: int) -> Array:
    return np.logical_or.reduce(input, axis, keepdims=True)


@computes("REDUCE_MAX")
def reduce_max(input: Array, axis: int, nan_mode: str) -> Array:
    return extreme_along(np.maximum, input, axis, nan_mode)


@computes("REDUCE_MIN")
def reduce_min(input: Array, axis: int, nan_mode: str) -> Array:
    return extreme_along(np.minimum, input, axis, nan_mode)


@computes("REDUCE_PRODUCT")
def reduce_product(input: Array, axis: int) -> Array:
    return np.multiply.reduce(input, axis, keepdims=True)


@computes("REDUCE_SUM")
def reduce_sum(input: Array, axis: int, in_out_t: str) -> Array:
    if not is_float(input) and magnitude(input) * input.shape[axis] > integer_range(in_out_t)[1]:
        # Every partial sum must fit, and not only the total.
        checked_add(input.cumsum(axis, input.dtype) - input, input)
    return np.add.reduce(input, axis, keepdims=True, initial=0)
