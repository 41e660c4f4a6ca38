"""TOSA 1.0 has no int64, so an int64 that is known to fit is carried as i32 for as long as that is safe."""

from __future__ import annotations

from tosa_validator.core import limits
from tosa_validator.graph.constants import Listed, Splat
from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand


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
    if data is not None:
        data = Splat(dtype, data.count, data.value) if isinstance(data, Splat) else Listed(dtype, data.values())
    return Tensor(dtype, x.shape, data, x.name)


def same_width(g: Builder, operands: list[Operand | None], narrow: bool) -> list[Operand | None]:
    """Give all the int64 operands as i32 if the mapping allows and all fit, and otherwise as i64."""
    values = {at: operand.value for at, operand in enumerate(operands) if operand and operand.type == "INT64"}
    fitting = {at: fit for at, value in values.items() if narrow and (fit := narrowed(value)) is not None}
    values = fitting if len(fitting) == len(values) else {at: widened(g, value) for at, value in values.items()}
    return [Operand(old.tensor, values[at]) if old and at in values else old for at, old in enumerate(operands)]
