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


def zero_point(zp: Array, name: str, dtype: str, is_unsigned: bool = False) -> int:
    """Returns the zero point of data of a type. Only i8 may have one, apart from 32768 for unsigned i16."""
    value = (unsigned(zp) if is_unsigned else zp).item()
    if value != 0 and dtype != "i8" and not (is_unsigned and value == 1 << 15):
        raise FaultError(rules.OPERAND_VALUE, f"{name} is {value}, which {dtype} may not have as a zero point")
    return int(value)


def greater_of(a: Array, b: Array, nan_mode: str) -> Array:
    """Takes the maximum. Of two zeros, the specification takes the first."""
    return _chosen(np.maximum, a, b, nan_mode)


def lesser_of(a: Array, b: Array, nan_mode: str) -> Array:
    """Takes the minimum. Of two zeros, the specification takes the second."""
    return _chosen(np.minimum, b, a, nan_mode)


def _chosen(choose: np.ufunc, first: Array, second: Array, nan_mode: str) -> Array:
    result = np.asarray(choose(first, second))
    if is_float(first):
        if (is_tie := first == second).any():
            np.copyto(result, first, where=is_tie)
        # numpy's fmax and fmin do not always ignore a signalling NaN.
        if nan_mode == "IGNORE":
            np.copyto(result, first, where=np.isnan(second))
            np.copyto(result, second, where=np.isnan(first))
    return result


def extreme_along(choose: np.ufunc, values: Array, axis: int, nan_mode: str) -> Array:
    """Reduces an axis to its `np.maximum` or its `np.minimum`. If NaNs are ignored, only all NaNs give one."""
    if nan_mode != "IGNORE" or not is_float(values):
        return np.asarray(choose.reduce(values, axis, keepdims=True))
    is_number, start = ~np.isnan(values), -choose(-np.inf, np.inf)
    extreme = choose.reduce(values, axis, keepdims=True, where=is_number, initial=start)
    return np.where(is_number.any(axis, keepdims=True), extreme, np.nan)
