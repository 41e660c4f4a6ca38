"""Pools, and ARGMAX."""

from math import prod

import numpy as np

from tosa_validator.graph.packing import integer_range
from tosa_validator.interpreter.accumulator import Accumulator
from tosa_validator.interpreter.arithmetic import (
    extreme_along,
    greater_of,
    is_float,
    magnitude,
    require_fit,
    zero_point,
)
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.binding import Call
from tosa_validator.interpreter.registry import Shape, computes
from tosa_validator.interpreter.scaling import Scale
from tosa_validator.interpreter.windows import sliding, taps


@computes("ARGMAX")
def argmax(input: Array, axis: int, nan_mode: str, out_t: str) -> Array:
    # Both numpy and TOSA take the first of equal values, and the first NaN if they do not ignore it.
    candidates = input == extreme_along(np.maximum, input, axis, nan_mode) if nan_mode == "IGNORE" else input
    output = np.asarray(candidates.argmax(axis))
    require_fit(output, out_t, "an index")
    return output


@computes("AVG_POOL2D", "AVG_POOL2D_ADAPTIVE")
def avg_pool2d(input: Array, kernel: Shape, stride: Shape, pad: Shape, call: Call) -> Array:
    input_zp = zero_point(call.input_zp, "input_zp", call.in_out_t)
    output_zp = zero_point(call.output_zp, "output_zp", call.in_out_t)
    y, x = axes = sliding(input.shape, kernel, pad, stride, (1, 1))
    value = input if is_float(input) else input.astype(np.int32) - input_zp
    reach = 0 if is_float(input) else magnitude(value) * prod(kernel)
    acc = Accumulator((len(input), y.windows, x.windows, input.shape[3]), call.acc_t, reach)
    count = np.zeros((1, y.windows, x.windows, 1), np.int64)
    for tap in taps(axes):
        acc.add(tap.windows, value[tap.elements])
        count[tap.windows] += 1
    if is_float(input):
        return acc.total() / count
    # This is the specification's reciprocal of the count, as a multiplier and a shift.
    k = np.frexp(count - 1)[1].astype(np.int64)
    scale, total = Scale((((1 << 30) + 1) << k) // count, 30 + k), acc.total().astype(np.int64)
    scale.require_range(total)
    return np.clip(scale.apply(total) + output_zp, *integer_range(call.in_out_t))


@computes("MAX_POOL2D", "MAX_POOL2D_ADAPTIVE")
def max_pool2d(input: Array, kernel: Shape, stride: Shape, pad: Shape, nan_mode: str) -> Array:
    y, x = axes = sliding(input.shape, kernel, pad, stride, (1, 1))
    start = (np.nan if nan_mode == "IGNORE" else -np.inf) if is_float(input) else np.iinfo(input.dtype).min
    output = np.full((len(input), y.windows, x.windows, input.shape[3]), start, input.dtype)
    for tap in taps(axes):
        output[tap.windows] = greater_of(output[tap.windows], input[tap.elements], nan_mode)
    return output
