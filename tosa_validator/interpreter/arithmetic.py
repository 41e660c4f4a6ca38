"""The arithmetic that several operators share, with the requirements that the specification puts on it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tosa_validator.core.rules import FaultError, Rule
from tosa_validator.graph.packing import integer_range
from tosa_validator.interpreter import rules
from tosa_validator.interpreter.arrays import Array


def require(holds: Any, rule: Rule, detail: str, *values: ArrayLike) -> None:
    """Raises FaultError unless `holds` is true throughout. `detail` is filled with `values` where it first is not."""
    holds = np.asarray(holds)
    if not holds.all():
        index = np.unravel_index(holds.argmin(), holds.shape)
        found = (np.broadcast_to(np.asarray(each), holds.shape)[index].item() for each in values)
        where = f", at {list(map(int, index))}" if holds.size > 1 else ""
        raise FaultError(rule, detail.format(*found) + where)


def require_within(values: Array, span: tuple[int, int], rule: Rule, detail: str) -> None:
    """Raises FaultError for the first whole number outside `span`, with that number put into `detail`."""
    if values.size and not span[0] <= int(values.min()) <= int(values.max()) <= span[1]:
        values = values.astype(np.int64)
        require((span[0] <= values) & (values <= span[1]), rule, detail, values)


def require_fit(values: Array, dtype: str, what: str) -> None:
    require_within(values, integer_range(dtype), rules.OVERFLOW, f"{what} is {{}}, which does not fit {dtype}")


def is_float(array: Array) -> bool:
    return array.dtype.kind not in "biu"


def magnitude(array: Array) -> int:
    """Returns the greatest magnitude among whole numbers."""
    return max(int(array.max(initial=0)), -int(array.min(initial=0)))


def checked_add(a: Array, b: Array) -> Array:
    """Adds floats, or integers of one numpy type, whose sum must fit it."""
    result: Array = a + b
    if not is_float(a):
        detail = f"{{}} + {{}} does not fit i{8 * a.itemsize}"
        require((a ^ result) & (b ^ result) >= 0, rules.OVERFLOW, detail, a, b)
    return result


def checked_negate(a: Array) -> Array:
    if not is_float(a):
        detail = f"the negation of {{}} does not fit i{8 * a.itemsize}"
        require(a != np.iinfo(a.dtype).min, rules.OVERFLOW, detail, a)
    return -a


def unsigned(array: Array) -> Array:
    """Reads the bits of integers as unsigned."""
    return array.view(f"u{array.itemsize}")


def zero_point(zp: Array, name: str, is_unsigned: bool = False) -> int:
    """Returns a zero point's value. Only 8-bit data may have one, apart from 32768 for unsigned 16-bit data."""
    value = (unsigned(zp) if is_unsigned else zp).item()
    if value != 0 and zp.dtype != np.int8 and not (is_unsigned and value == 1 << 15):
        raise FaultError(rules.OPERAND_VALUE, f"{name} is {value}, which its type may not have as a zero point")
    return int(value)


def greater_of(a: Array, b: Array, nan_mode: str) -> Array:
    """Takes the maximum. Of two zeros, the specification takes the first."""
    result = np.asarray((np.fmax if nan_mode == "IGNORE" else np.maximum)(a, b))
    if is_float(a):
        np.copyto(result, a, where=a == b)
    return result


def lesser_of(a: Array, b: Array, nan_mode: str) -> Array:
    """Takes the minimum. Of two zeros, the specification takes the second."""
    result = np.asarray((np.fmin if nan_mode == "IGNORE" else np.minimum)(a, b))
    if is_float(a):
        np.copyto(result, b, where=a == b)
    return result
