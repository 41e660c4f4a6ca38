"""Elementwise unary operators."""

import numpy as np

from tosa_validator.graph.packing import integer_range
from tosa_validator.interpreter.arithmetic import checked_negate, is_float, unsigned, zero_point
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.registry import computes


@computes("ABS", widens=False)
def abs_(input1: Array) -> Array:
    return np.abs(checked_negate(input1))


@computes("NEGATE", widens=False)
def negate(input1: Array, input1_zp: Array, output_zp: Array, in_out_t: str) -> Array:
    offset = zero_point(input1_zp, "input1_zp", in_out_t) + zero_point(output_zp, "output_zp", in_out_t)
    if is_float(input1) or in_out_t in ("i32", "i64"):
        return checked_negate(input1)
    return np.clip(offset - input1.astype(np.int32), *integer_range(in_out_t))


@computes("BITWISE_NOT", "LOGICAL_NOT")
def not_(input1: Array) -> Array:
    return ~input1


@computes("CLZ")
def clz(input1: Array) -> Array:
    # The exponent of a float64 is the length in bits of a number that it holds exactly, as it does each half.
    high, low = np.divmod(unsigned(input1).astype(np.uint64), np.uint64(1 << 32))
    return 8 * input1.itemsize - np.where(high, 32 + np.frexp(high)[1], np.frexp(low)[1])


@computes("CEIL")
def ceil(input1: Array) -> Array:
    return np.ceil(input1)


@computes("FLOOR")
def floor(input1: Array) -> Array:
    return np.floor(input1)


@computes("COS")
def cos(input1: Array) -> Array:
    return np.cos(input1)


@computes("SIN")
def sin(input1: Array) -> Array:
    return np.sin(input1)


@computes("EXP")
def exp(input1: Array) -> Array:
    return np.exp(input1)


@computes("LOG")
def log(input1: Array) -> Array:
    return np.log(input1)


@computes("RECIPROCAL")
def reciprocal(input1: Array) -> Array:
    return 1 / input1


@computes("RSQRT")
def rsqrt(input1: Array) -> Array:
    return 1 / np.sqrt(input1)
