"""Constants for a graph that is built in memory."""

from collections.abc import Iterable, Sequence
from math import prod
from numbers import Integral, Real

from tosa_rules.language import fits, is_integer
from tosa_validator.constants import Listed
from tosa_validator.errors import UsageError
from tosa_validator.graph import Tensor
from tosa_validator.packing import BITS


def literal(dtype: str, shape: Sequence[int], values: Iterable[float]) -> Tensor:
    """A constant operand that needs no CONST node. `values` is flat; for a shape value, `dtype` is `shape`."""
    if dtype not in BITS:
        raise UsageError(f"{dtype!r} is not a type of TOSA's; they are {', '.join(BITS)}")
    listed = [_converted(value, dtype) for value in values]
    if len(listed) != prod(shape):
        raise UsageError(f"the shape {tuple(shape)} holds {prod(shape)} values, not {len(listed)}")
    return Tensor(dtype, tuple(shape), Listed(dtype, listed))


def _converted(value: object, dtype: str) -> float:
    if dtype == "bool":
        return bool(value)
    whole = "i64" if dtype == "shape" else dtype
    if is_integer(whole) and isinstance(value, Integral) and fits(int(value), whole):
        return int(value)
    if not is_integer(whole) and isinstance(value, Real):
        return float(value)
    raise UsageError(f"{value!r} is not a value of type {dtype}")
