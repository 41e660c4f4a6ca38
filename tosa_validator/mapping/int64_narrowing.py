"""TOSA 1.0 has no int64, so an int64 that is known to fit is carried as i32 for as long as that is safe."""

from __future__ import annotations

from tosa_validator.core import limits
from tosa_validator.graph.constants import Computed, Constant, Listed, Splat
from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range, pack
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand

# More are not held in memory, since any number of operators may share one constant.
_LISTED_VALUES = 1024


def narrowed(x: Tensor) -> Tensor | None:
    """`x` as i32, if it is that already or a constant that fits."""
    data = x.data
    if x.dtype == "i32":
        return x
    if data is None or not data.known or data.count > limits.MAX_FOLDED_ELEMENTS:
        return None
    least, most = integer_range("i32")
    low, high = data.bounds() if data.count else (0, 0)
    if low < least or high > most:
        return None
    return _retyped(x, "i32")


def widened(g: Builder, x: Tensor) -> Tensor:
    if x.dtype == "i32" and x.data is not None and x.data.known and x.data.count <= limits.MAX_FOLDED_ELEMENTS:
        return _retyped(x, "i64")
    return g.cast(x, "i64")


def _retyped(x: Tensor, dtype: str) -> Tensor:
    data = x.data
    return Tensor(dtype, x.shape, data and _retyped_values(data, dtype), x.name)


def _retyped_values(data: Constant, dtype: str) -> Constant:
    if isinstance(data, Splat):
        return Splat(dtype, data.count, data.value)
    if data.count <= _LISTED_VALUES:
        return Listed(dtype, data.values())
    return Computed(dtype, data.count, lambda: pack(dtype, data.values()))


def same_width(g: Builder, operands: list[Operand | None], narrow: bool) -> list[Operand | None]:
    """Give all the int64 operands as i32 if the mapping allows and all fit, and otherwise as i64."""
    values = {at: operand.value for at, operand in enumerate(operands) if operand and operand.type == "INT64"}
    fitting = {at: fit for at, value in values.items() if narrow and (fit := narrowed(value)) is not None}
    values = fitting if len(fitting) == len(values) else {at: widened(g, value) for at, value in values.items()}
    return [Operand(old.tensor, values[at]) if old and at in values else old for at, old in enumerate(operands)]
