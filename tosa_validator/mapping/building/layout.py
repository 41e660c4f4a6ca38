"""The builder's data movement. Each method takes any rank and any number of parts, and keeps within the limits."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tosa_rules import Target
from tosa_validator.core import limits
from tosa_validator.graph.constants import Listed, Packed
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.abilities import LONGEST_QUICK_STRIDE
from tosa_validator.mapping.building.emitter import Emitter, check_shape
from tosa_validator.mapping.refusals import Invalid


def replaced(shape: Sequence[int], axis: int, size: int) -> tuple[int, ...]:
    return (*shape[:axis], size, *shape[axis + 1 :])


def _is_index_vector(dtype: str, shape: tuple[int, ...]) -> bool:
    """Whether a tensor could hold a shape or a position."""
    return dtype in ("i32", "i64") and len(shape) == 1 and shape[0] <= limits.MAX_RANK


def _values_at_hand(x: Tensor) -> Sequence[int] | None:
    """The values of a short constant index vector, which shape arithmetic can use without numpy."""
    return x.data.values() if isinstance(x.data, Listed | Packed) and _is_index_vector(x.dtype, x.shape) else None


class Layout(Emitter):
    def __init__(self, target: Target, rounding: str | None, node_budget: int) -> None:
        super().__init__(target, rounding, node_budget)
        # What each index vector was joined from, since some of its parts may be constant.
        self._parts: dict[Tensor, Sequence[Tensor]] = {}

    def known_values(self, vector: Tensor) -> list[int | None]:
        """The elements of a short vector, with None for each that is computed at run time."""
        return [
            value
            for part in self._parts.get(vector, (vector,))
            for value in ([None] * prod(part.shape) if part.data is None else part.data.values())
        ]

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        shape = tuple(shape)
        if shape == x.shape:
            return x
        check_shape(shape)
        if prod(shape) != prod(x.shape):
            raise Invalid(f"the shape {list(x.shape)} cannot become {list(shape)}")
        if x.data is not None:
            return Tensor(x.dtype, shape, x.data, x.name)
        base = self._views.get(x, x)
        if shape == base.shape:
            return base
        if len(shape) > self.max_rank:
            view = Tensor(x.dtype, shape)
            self._views[view] = base
            return view
        return self.op("RESHAPE", (base, self.shape_value(shape)), x.dtype, shape)

    def around(self, x: Tensor, axis: int) -> Tensor:
        """`x` at rank 3: all that is before `axis`, the axis, and all that is after it."""
        return self.reshape(x, (prod(x.shape[:axis]), x.shape[axis], prod(x.shape[axis + 1 :])))

    def _restored(self, result: Tensor, x: Tensor, axis: int) -> Tensor:
        """Undo `around(x, axis)` for a result whose middle axis may have changed."""
        return self.reshape(result, replaced(x.shape, axis, result.shape[1]))

    def transpose(self, x: Tensor, order: Sequence[int]) -> Tensor:
        if sorted(order) != list(range(len(x.shape))):
            raise Invalid(f"{list(order)} is not an order of the axes of {list(x.shape)}")
        shape = tuple(x.shape[axis] for axis in order)
        moved = [axis for axis in order if x.shape[axis] != 1]
        if moved == sorted(moved) or 0 in shape:
            return self.reshape(x, shape)
        if len(shape) <= self.max_rank:
            return self.op("TRANSPOSE", (x,), x.dtype, shape, perms=tuple(order))
        sizes, waiting = x.shape, sorted(moved)
        for axis in moved:
            # Bring one axis at a time to the front of those that are not yet in place.
            at = waiting.index(axis)
            if at:
                passed, after = prod(sizes[a] for a in waiting[:at]), prod(sizes[a] for a in waiting[at + 1 :])
                placed = prod(sizes[a] for a in moved if a not in waiting)
                x = self.transpose(self.reshape(x, (placed, passed, sizes[axis], after)), (0, 2, 1, 3))
            waiting.remove(axis)
        return self.reshape(x, shape)

    def slice(self, x: Tensor, start: Sequence[int], size: Sequence[int]) -> Tensor:
        size = tuple(size)
        if not len(start) == len(size) == len(x.shape) or any(
            first < 0 or count < 0 or first + count > whole
            for first, count, whole in zip(start, size, x.shape, strict=True)
        ):
            raise Invalid(f"a slice of {list(size)} from {list(start)} does not fit the shape {list(x.shape)}")
        if size == x.shape:
            return x
        if 0 in size:
            return self.const(x.dtype, size, ())
        if values := _values_at_hand(x):
            return self.const(x.dtype, size, values[start[0] : start[0] + size[0]])
        if len(size) <= self.max_rank:
            return self.op("SLICE", (x, self.shape_value(start), self.shape_value(size)), x.dtype, size)
        for axis, count in enumerate(size):
            if count != x.shape[axis]:
                x = self._restored(self.slice_axis(self.around(x, axis), 1, start[axis], count), x, axis)
        return x

    def slice_axis(self, x: Tensor, axis: int, start: int, size: int) -> Tensor:
        return self.slice(x, replaced((0,) * len(x.shape), axis, start), replaced(x.shape, axis, size))

    def take(self, x: Tensor, positions: Sequence[range]) -> Tensor:
        """A strided slice: the `positions` along each axis, which may run backwards."""
        if not all(positions):
            return self.const(x.dtype, tuple(map(len, positions)), ())
        starts = [min(along[0], along[-1]) for along in positions]
        x = self.slice(x, starts, [abs(along[-1] - along[0]) + 1 for along in positions])
        steps = [abs(along.step) if len(along) > 1 else 1 for along in positions]
        if self.device.fast and (pooled := self.attempt(lambda: self._thinned_by_pool(x, steps))):
            x, steps[-3:-1] = pooled, (1, 1)[: len(steps) - 1]
        for axis, along in enumerate(positions):
            x = self._thinned(x, axis, steps[axis])
            x = self.reverse(x, axis) if along.step < 0 else x
        return x

    def _thinned_by_pool(self, x: Tensor, steps: list[int]) -> Tensor | None:
        """Keep every so many rows and columns in one pass, as a MAX_POOL2D of one pixel with those strides."""
        stride = (1, 1, 1, *steps)[-3:-1]
        if x.data is not None or not 1 < max(stride) <= LONGEST_QUICK_STRIDE or x.dtype not in ("i8", "i16"):
            return None
        if not self.target.offers("MAX_POOL2D", x.dtype):
            return None
        image = self.reshape(x, (prod(x.shape[:-3]), *(1, *x.shape)[-3:]))
        batch, height, width, channels = image.shape
        shape = batch, (height - 1) // stride[0] + 1, (width - 1) // stride[1] + 1, channels
        window = {"kernel": (1, 1), "stride": stride, "pad": (0, 0, 0, 0), "nan_mode": "PROPAGATE"}
        pooled = self.op("MAX_POOL2D", (image,), x.dtype, shape, **window)
        return self.reshape(pooled, (*x.shape[:-3], *shape[1:])[-len(x.shape) :])

    def _thinned(self, x: Tensor, axis: int, step: int) -> Tensor:
        """Keep every `step`-th element along an axis."""
        if step == 1:
            return x
        count, inner = x.shape[axis] // step + 1, prod(x.shape[axis + 1 :])
        groups = self.reshape(self.pad_axis(x, axis, 0, step - 1), (prod(x.shape[:axis]) * count, step, inner))
        return self.reshape(self.slice_axis(groups, 1, 0, 1), replaced(x.shape, axis, count))

    def pad(self, x: Tensor, padding: Sequence[tuple[int, int]], value: Tensor | float = 0) -> Tensor:
        """Pad each axis by its (before, after) in `padding`. A `value` that is a tensor has one element."""
        amounts = [amount for pair in padding for amount in pair]
        if len(padding) != len(x.shape) or min(amounts, default=0) < 0:
            raise Invalid(f"the shape {list(x.shape)} cannot be padded by {amounts}")
        shape = tuple(size + sum(pair) for size, pair in zip(x.shape, padding, strict=True))
        if shape == x.shape:
            return x
        check_shape(shape)
        filler = self.reshape(value, (1,)) if isinstance(value, Tensor) else self.scalar(x.dtype, value)
        if 0 in x.shape:
            return self.broadcast_to(filler, shape)
        if len(shape) <= self.max_rank and filler.data is not None:
            return self.op("PAD", (x, self.shape_value(amounts), filler), x.dtype, shape)
        for axis, pair in enumerate(padding):
            if any(pair):
                x = self._restored(self._padded_rows(self.around(x, axis), *pair, filler), x, axis)
        return x

    def _padded_rows(self, x: Tensor, before: int, after: int, filler: Tensor) -> Tensor:
        if filler.data is not None:
            return self.pad_axis(x, 1, before, after, filler)
        # PAD takes only a constant.
        head, tail = (self.broadcast_to(filler, replaced(x.shape, 1, count)) for count in (before, after))
        return self.concat((head, x, tail), 1)

    def pad_axis(self, x: Tensor, axis: int, before: int, after: int, value: Tensor | float = 0) -> Tensor:
        return self.pad(x, [(before, after) if at == axis else (0, 0) for at in range(len(x.shape))], value)

    def concat(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        first = parts[0]
        for part in parts:
            if len(part.shape) != len(first.shape) or replaced(part.shape, axis, 0) != replaced(first.shape, axis, 0):
                raise Invalid(f"{list(first.shape)} and {list(part.shape)} cannot be joined along axis {axis}")
        parts = [part for part in parts if part.shape[axis]] or [first]
        if len(parts) == 1:
            return parts[0]
        shape = replaced(first.shape, axis, sum(part.shape[axis] for part in parts))
        check_shape(shape)
        if 0 in shape:
            return self.const(first.dtype, shape, ())
        if len(shape) > self.max_rank:
            return self.reshape(self.concat([self.around(part, axis) for part in parts], 1), shape)
        longest = self.limits["MAX_TENSOR_LIST_SIZE"]
        if len(parts) > longest:
            groups = [self.concat(parts[at : at + longest], axis) for at in range(0, len(parts), longest)]
            return self.concat(groups, axis)
        if _is_index_vector(first.dtype, shape):
            return self._joined_vectors(parts, shape)
        if self.needs_widening("CONCAT", first.dtype):
            wide = [self.op("CAST", (part,), "i32", part.shape) for part in parts]
            return self.op("CAST", (self.concat(wide, axis),), first.dtype, shape)
        return self.op("CONCAT", parts, first.dtype, shape, axis=axis)

    def _joined_vectors(self, parts: Sequence[Tensor], shape: tuple[int, ...]) -> Tensor:
        values = [value for part in parts for value in _values_at_hand(part) or ()]
        if len(values) == shape[0]:
            return self.const(parts[0].dtype, shape, values)
        vector = self.op("CONCAT", parts, parts[0].dtype, shape, axis=0)
        self._parts[vector] = parts
        return vector

    def stack(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        """Join along a new axis."""
        return self.concat([self.reshape(part, (*part.shape[:axis], 1, *part.shape[axis:])) for part in parts], axis)

    def tile(self, x: Tensor, multiples: Sequence[int]) -> Tensor:
        if len(multiples) != len(x.shape) or min(multiples, default=0) < 0:
            raise Invalid(f"the shape {list(x.shape)} cannot be tiled by {list(multiples)}")
        shape = tuple(size * multiple for size, multiple in zip(x.shape, multiples, strict=True))
        if shape == x.shape:
            return x
        check_shape(shape)
        if 0 in shape:
            return self.const(x.dtype, shape, ())
        if x.data is not None and x.data.known and x.data.count == 1:
            return self.full(x.dtype, shape, x.data.values()[0])
        if len(shape) <= self.max_rank:
            return self.op("TILE", (x, self.shape_value(multiples)), x.dtype, shape)
        for axis, multiple in enumerate(multiples):
            if multiple != 1:
                x = self._restored(self.tile(self.around(x, axis), (1, multiple, 1)), x, axis)
        return x

    def broadcast_to(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        sizes = (1,) * (len(shape) - len(x.shape)) + x.shape
        if len(sizes) != len(shape) or any(size not in (1, want) for size, want in zip(sizes, shape, strict=True)):
            raise Invalid(f"the shape {list(x.shape)} does not broadcast to {list(shape)}")
        multiples = [want if size == 1 else 1 for size, want in zip(sizes, shape, strict=True)]
        return self.tile(self.reshape(x, sizes), multiples)

    def reverse(self, x: Tensor, axis: int) -> Tensor:
        if x.shape[axis] == 1 or 0 in x.shape:
            return x
        if len(x.shape) > self.max_rank:
            return self._restored(self.reverse(self.around(x, axis), 1), x, axis)
        return self.either(
            lambda: self.op("REVERSE", (x,), x.dtype, x.shape, axis=axis), lambda: self._reversed_rows(x, axis)
        )

    def _reversed_rows(self, x: Tensor, axis: int) -> Tensor:
        rows = self.around(x, axis)
        return self.reshape(self.op("REVERSE", (rows,), x.dtype, rows.shape, axis=1), x.shape)

    def spread(self, x: Tensor, axis: int, step: int, value: Tensor | float = 0) -> Tensor:
        """Put `step - 1` copies of `value` between the neighbours along an axis."""
        count = x.shape[axis]
        if step == 1 or count <= 1:
            return x
        columns = self.reshape(x, (prod(x.shape[: axis + 1]), 1, prod(x.shape[axis + 1 :])))
        padded = self.reshape(self.pad_axis(columns, 1, 0, step - 1, value), replaced(x.shape, axis, count * step))
        return self.slice_axis(padded, axis, 0, (count - 1) * step + 1)

    def needs_widening(self, op: str, dtype: str) -> bool:
        """Whether the target lacks `op` for this integer type, but could do it in i32."""
        return dtype in ("i8", "i16") and not self.target.offers(op, dtype) and self.target.offers(op, "i32")
