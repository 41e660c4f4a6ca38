"""The builder with which mappings make nodes. This file adds arithmetic and broadcasting to its base classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from math import inf, prod
from typing import Any

from tosa_validator.graph import operator_types
from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.building.layout import Layout, replaced
from tosa_validator.mapping.refusals import Invalid

_CONVERSES = {"LESS": "GREATER", "LESS_EQUAL": "GREATER_EQUAL"}
# For fewer, a transposition costs more than it saves.
_MANY_ROWS = 16


def broadcast_shape(shapes: Sequence[tuple[int, ...]]) -> tuple[int, ...]:
    rank = max(map(len, shapes))
    result = [1] * rank
    for shape in shapes:
        for axis, size in enumerate(shape, rank - len(shape)):
            if result[axis] == 1:
                result[axis] = size
            elif size not in (1, result[axis]):
                raise Invalid(f"the shapes {' and '.join(str(list(each)) for each in shapes)} do not broadcast")
    return tuple(result)


class Builder(Layout):
    """Makes TOSA nodes. A number given for a `Tensor | float` stands for a constant of the other operand's type."""

    def elementwise(
        self, op: str, operands: Sequence[Tensor], dtype: str, fixed: Sequence[Tensor] = (), **attributes: Any
    ) -> Tensor:
        """An operator whose `operands` broadcast, followed by `fixed` ones such as a table or a zero point."""
        shape = operands[0].shape
        if len(operands) > 1 and any(operand.shape != shape for operand in operands):
            shape = broadcast_shape([operand.shape for operand in operands])
            operands = [self.reshape(x, (1,) * (len(shape) - len(x.shape)) + x.shape) for x in operands]
        if len(shape) > self.max_rank:
            return self._on_merged_axes(op, operands, dtype, fixed, attributes)
        usual = partial(self.op, op, (*operands, *fixed), dtype, shape, **attributes)
        if operands[0].shape != shape and len(shape) > 1 and prod(operands[0].shape) == 1:
            # A device may broadcast a single first operand only at a lower rank.
            return self.either(usual, partial(self._on_merged_axes, op, operands, dtype, fixed, attributes))
        return usual()

    def _on_merged_axes(
        self, op: str, operands: Sequence[Tensor], dtype: str, fixed: Sequence[Tensor], attributes: dict[str, Any]
    ) -> Tensor:
        shape = broadcast_shape([operand.shape for operand in operands])
        return self.reshape(self.elementwise(op, self._merge_axes(operands, shape), dtype, fixed, **attributes), shape)

    def _merge_axes(self, operands: Sequence[Tensor], shape: tuple[int, ...]) -> list[Tensor]:
        """Join neighbouring axes that broadcast alike. If too many remain, broadcast by copying."""
        runs: list[list[int]] = []
        previous = None
        for axis, size in enumerate(shape):
            if size != 1:
                stretched = [operand.shape[axis] == 1 for operand in operands]
                if stretched != previous:
                    runs.append([])
                runs[-1].append(axis)
                previous = stretched
        if len(runs) > self.max_rank:
            return [self.reshape(self.broadcast_to(operand, shape), (prod(shape),)) for operand in operands]
        return [self.reshape(x, [prod(x.shape[axis] for axis in run) for run in runs]) for x in operands]

    def result_type(self, op: str, dtype: str) -> str:
        return operator_types.result_type(self.target.version, op, dtype)

    def accumulator(self, op: str, dtype: str) -> str:
        return operator_types.accumulator(self.target.version, op, dtype)

    def default_modes(self, op: str) -> Mapping[str, Any]:
        return operator_types.default_modes(self.target.version, op)

    def like(self, x: Tensor, value: Tensor | float) -> Tensor:
        return value if isinstance(value, Tensor) else self.scalar(x.dtype, value, len(x.shape))

    def unary(self, op: str, x: Tensor) -> Tensor:
        zero_points = (self.scalar(x.dtype, 0),) * 2 if op == "NEGATE" else ()
        return self.elementwise(op, (x,), x.dtype, zero_points)

    def binary(self, op: str, a: Tensor, b: Tensor | float, **attributes: Any) -> Tensor:
        attributes = {**self.default_modes(op), **attributes}
        return self.elementwise(op, (a, self.like(a, b)), self.result_type(op, a.dtype), **attributes)

    def add(self, a: Tensor, b: Tensor | float) -> Tensor:
        return self.elementwise("ADD", (a, self.like(a, b)), a.dtype)

    def sub(self, a: Tensor, b: Tensor | float) -> Tensor:
        return self.elementwise("SUB", (a, self.like(a, b)), a.dtype)

    def subtract_from(self, minuend: float, x: Tensor) -> Tensor:
        return self.sub(self.like(x, minuend), x)

    def mul(self, a: Tensor, b: Tensor | float, shift: int = 0) -> Tensor:
        """A product of i8 or i16 is an i32. One of i32 can be shifted right, rounding halves up."""
        dtype = self.result_type("MUL", a.dtype)
        return self.elementwise("MUL", (a, self.like(a, b)), dtype, (self.scalar("i8", shift),))

    def sqrt(self, x: Tensor) -> Tensor:
        return self.unary("RECIPROCAL", self.unary("RSQRT", x))

    def compare(self, relation: str, a: Tensor, b: Tensor) -> Tensor:
        """Any of TFLite's six comparisons, of which TOSA has three."""
        if relation == "NOT_EQUAL":
            return self.unary("LOGICAL_NOT", self.binary("EQUAL", a, b))
        return self.binary(_CONVERSES[relation], b, a) if relation in _CONVERSES else self.binary(relation, a, b)

    def select(self, condition: Tensor, chosen: Tensor, otherwise: Tensor | float) -> Tensor:
        return self.elementwise("SELECT", (condition, chosen, self.like(chosen, otherwise)), chosen.dtype)

    def cast(self, x: Tensor, dtype: str) -> Tensor:
        """TOSA's CAST: from float it rounds to even and saturates, and between integers it wraps."""
        return x if x.dtype == dtype else self.elementwise("CAST", (x,), dtype)

    def promote(self, x: Tensor) -> Tensor:
        """An i8 or an i16 as an i32, the narrowest integer that TOSA has arithmetic for. Other types stay."""
        return self.cast(x, "i32") if x.dtype in ("i8", "i16") else x

    def table(self, x: Tensor, entries: Tensor) -> Tensor:
        return self.elementwise("TABLE", (x,), self.result_type("TABLE", x.dtype), (entries,))

    def clamp(self, x: Tensor, low: float, high: float) -> Tensor:
        """Clamp to a range, either end of which may be infinite or beyond the type."""
        if x.dtype[0] != "i":
            if (low, high) == (-inf, inf):
                return x
            return self.elementwise("CLAMP", (x,), x.dtype, min_val=low, max_val=high, **self.default_modes("CLAMP"))
        least, most = integer_range(x.dtype)
        low, high = int(min(max(low, least), most)), int(max(min(high, most), least))
        if (low, high) == (least, most):
            return x
        if x.dtype == "i8" or self.target.offers("CLAMP", x.dtype):
            return self.elementwise("CLAMP", (x,), x.dtype, min_val=low, max_val=high, **self.default_modes("CLAMP"))
        result = self.promote(x)
        if low > least:
            result = self.binary("MAXIMUM", result, low)
        if high < most:
            result = self.binary("MINIMUM", result, high)
        return self.cast(result, x.dtype)

    def reduce(self, op: str, x: Tensor, axes: Sequence[int], **modes: str) -> Tensor:
        """Reduce along each of `axes`, which stay in the result with size 1."""
        for axis in axes:
            shape = replaced(x.shape, axis, 1)
            if len(shape) > self.max_rank:
                x = self.reshape(self.reduce(op, self.around(x, axis), (1,), **modes), shape)
            elif shape != x.shape:
                across = op == "REDUCE_MAX" and self.device.fast and self.attempt(partial(self._across, x, axis))
                x = across or self.op(op, (x,), x.dtype, shape, axis=axis, **{**self.default_modes(op), **modes})
        return x

    def _across(self, x: Tensor, axis: int) -> Tensor | None:
        """The greatest of each row, with the rows as channels, since an accelerator compares many channels at once."""
        rows = prod(x.shape[:-1])
        if axis < len(x.shape) - 1 or rows < _MANY_ROWS or x.dtype not in ("i8", "i16") or x.data is not None:
            return None
        columns = self.transpose(self.reshape(x, (1, rows, x.shape[-1])), (0, 2, 1))
        return self.reshape(self.reduce("REDUCE_MAX", columns, (1,)), replaced(x.shape, axis, 1))
