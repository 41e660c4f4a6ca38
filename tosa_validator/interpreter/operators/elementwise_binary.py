"""Elementwise binary operators. numpy broadcasts as TOSA does."""

import numpy as np

from tosa_validator.graph.packing import integer_range
from tosa_validator.interpreter import rules
from tosa_validator.interpreter.arithmetic import (
    checked_add,
    greater_of,
    is_float,
    lesser_of,
    require,
    require_fit,
    require_within,
    unsigned,
)
from tosa_validator.interpreter.arrays import DTYPES, Array
from tosa_validator.interpreter.registry import computes


# One sum, difference or product is rounded rightly in its own type, so these three need no float64.
@computes("ADD", widens=False)
def add(input1: Array, input2: Array) -> Array:
    return checked_add(input1, input2)


@computes("SUB", widens=False)
def sub(input1: Array, input2: Array, in_out_t: str) -> Array:
    result = input1 - input2
    if not is_float(input1):
        fits = (input1 ^ input2) & (input1 ^ result) >= 0
        require(fits, rules.OVERFLOW, f"{{}} - {{}} does not fit {in_out_t}", input1, input2)
    return result


@computes("MUL", widens=False)
def mul(input1: Array, input2: Array, shift: Array, in_t: str, out_t: str) -> Array:
    most, places = 63 if in_t == "i32" else 0, shift.item()
    require_within(shift, (0, most), rules.SHIFT_RANGE, f"the shift is {{}}, and {in_t} allows 0 to {most}")
    if is_float(input1):
        return input1 * input2
    if places == 0:
        return np.multiply(input1, input2, dtype=DTYPES[out_t])
    # Shifting in two steps rounds alike, and cannot overflow.
    product = ((np.multiply(input1, input2, dtype=np.int64) >> (places - 1)) + 1) >> 1
    require_fit(product, out_t, "a shifted product")
    return product


@computes("INTDIV")
def intdiv(input1: Array, input2: Array, in_out_t: str) -> Array:
    require(input2 != 0, rules.DIVISOR, "a divisor is 0")
    fits = (input1 != integer_range(in_out_t)[0]) | (input2 != -1)
    require(fits, rules.OVERFLOW, f"{{}} / -1 does not fit {in_out_t}", input1)
    return (input1 - np.fmod(input1, input2)) // input2


@computes("POW")
def pow_(input1: Array, input2: Array) -> Array:
    is_defined = np.isfinite(input1) & np.isfinite(input2) & ((input1 > 0) | (input1 == 0) & (input2 > 0))
    require(is_defined, rules.POWER_DOMAIN, "{} is raised to the power {}", input1, input2)
    return np.power(input1, input2)


@computes("MAXIMUM", widens=False)
def maximum(input1: Array, input2: Array, nan_mode: str) -> Array:
    return greater_of(input1, input2, nan_mode)


@computes("MINIMUM", widens=False)
def minimum(input1: Array, input2: Array, nan_mode: str) -> Array:
    return lesser_of(input1, input2, nan_mode)


@computes("BITWISE_AND", "LOGICAL_AND")
def and_(input1: Array, input2: Array) -> Array:
    return input1 & input2


@computes("BITWISE_OR", "LOGICAL_OR")
def or_(input1: Array, input2: Array) -> Array:
    return input1 | input2


@computes("BITWISE_XOR", "LOGICAL_XOR")
def xor(input1: Array, input2: Array) -> Array:
    return input1 ^ input2


@computes("ARITHMETIC_RIGHT_SHIFT")
def arithmetic_right_shift(input1: Array, input2: Array, round: bool) -> Array:
    result = input1 >> _amounts(input2)
    return result + ((input2 > 0) & (input1 >> np.maximum(input2 - 1, 0))) if round else result


@computes("LOGICAL_LEFT_SHIFT")
def logical_left_shift(input1: Array, input2: Array) -> Array:
    return unsigned(input1) << unsigned(_amounts(input2))


@computes("LOGICAL_RIGHT_SHIFT")
def logical_right_shift(input1: Array, input2: Array) -> Array:
    return unsigned(input1) >> unsigned(_amounts(input2))


@computes("TABLE")
def table_(input1: Array, table: Array, in_t: str) -> Array:
    value = input1.astype(np.intp)
    if in_t == "i8":
        return table.take(value + 128)
    entries, index = table.astype(np.int32), (value + 32768) >> 7
    slope = np.diff(entries).take(index)
    require_within(slope, integer_range("i16"), rules.TABLE_SLOPE, "an input falls between entries that differ by {}")
    return (entries.take(index) << 7) + slope * (value & 127)


def _amounts(input2: Array) -> Array:
    most = 8 * input2.itemsize - 1
    require_within(input2, (0, most), rules.SHIFT_RANGE, f"a shift is {{}}, and must be from 0 to {most}")
    return input2
