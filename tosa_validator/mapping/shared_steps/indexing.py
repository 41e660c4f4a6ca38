"""Reading and writing a tensor at positions that may be known only at run time.

TOSA 1.0's PRO-FP can index with i32 but can hardly do anything else with it. For a target without PRO-INT,
positions are therefore worked out in fp32, which holds them exactly.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import prod

from tosa_validator.core import limits
from tosa_validator.graph.constants import Bounded, Counting
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import VALUES_PER_NODE
from tosa_validator.mapping.building.layout import replaced
from tosa_validator.mapping.int64_narrowing import narrowed
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.shared_steps.rescaling import saturate

# fp32 holds every whole number up to this.
EXACT_IN_FP32 = 1 << 24
_MOST_SLICED_INDICES = 1 << 12
_MOST_SLICES = 64


def index_type(g: Builder, bound: int) -> str:
    """The type in which to work out positions of up to `bound`."""
    return "i32" if g.target.offers("RESHAPE", "i32") or bound > EXACT_IN_FP32 else "fp32"


def as_index(g: Builder, x: Tensor, bound: int) -> Tensor:
    """Positions, in a type that the target can compute with. One that is beyond `bound` stays beyond it."""
    if x.dtype == "i64":
        x = narrowed(x) or saturate(g, x, "i32")
    return g.cast(x, index_type(g, bound) if x.data is None else "i32")


def index_table(count: int, bounds: tuple[int, int], compute: Callable[[], list[int]], dtype: str = "i32") -> Tensor:
    """A constant vector that is computed only for export."""
    _check_table(count)
    return Tensor(dtype, (count,), Bounded(dtype, count, compute, bounds))


def counting(positions: range, dtype: str = "i32") -> Tensor:
    _check_table(len(positions))
    return Tensor(dtype, (len(positions),), Counting(dtype, positions))


def _check_table(count: int) -> None:
    if count > limits.MAX_INDEX_TABLE:
        raise NotMapped(f"a table of {count:,} positions")


def flat_positions(g: Builder, coordinates: Tensor, sizes: Sequence[int]) -> Tensor:
    """The row-major position, within `sizes`, of each vector along the last axis of `coordinates`."""
    count, depth = prod(coordinates.shape[:-1]), len(sizes)
    if not count or not depth:
        return g.full("i32", (count,), 0)
    if prod(sizes) >= 1 << 31:
        raise NotMapped(f"positions within {list(sizes)}, which do not fit in 32 bits")
    strides = [prod(sizes[axis + 1 :]) for axis in range(depth)]
    data = coordinates.data
    if data is not None and data.count <= limits.MAX_FOLDED_ELEMENTS:
        # A small model could name one long constant many times.
        g.spend(data.count // VALUES_PER_NODE)
        return _constant_positions(data.values(), sizes, strides)
    rows = g.reshape(as_index(g, coordinates, prod(sizes)), (count, depth))
    if depth > 1:
        rows = g.reduce("REDUCE_SUM", g.mul(rows, g.const(rows.dtype, (1, depth), strides)), (1,))
    return g.reshape(rows, (count,))


def _constant_positions(values: Sequence[int], sizes: Sequence[int], strides: Sequence[int]) -> Tensor:
    columns = [values[axis :: len(sizes)] for axis in range(len(sizes))]
    for column, size in zip(columns, sizes, strict=True):
        check_positions(min(column), max(column), size)

    def compute() -> list[int]:
        return [sum(map(int.__mul__, row, strides)) for row in zip(*columns, strict=True)]

    return index_table(len(columns[0]), (0, prod(sizes) - 1), compute)


def check_positions(least: int, most: int, size: int) -> None:
    if least < 0 or most >= size:
        raise Invalid(f"the index {least if least < 0 else most} is outside an axis of size {size}")


def gather(g: Builder, x: Tensor, indices: Tensor, axis: int, batch_dims: int = 0) -> Tensor:
    """Put the axes of `indices` in place of `axis`. Their first `batch_dims` are those of `x`, and appear once."""
    shape = (*x.shape[:axis], *indices.shape[batch_dims:], *x.shape[axis + 1 :])
    if 0 in shape:
        return g.full(x.dtype, shape, 0)
    if indices.data is not None and indices.data.count == 1:
        index = int(indices.data.values()[0])
        check_positions(index, index, x.shape[axis])
        return g.reshape(g.slice_axis(x, axis, index, 1), shape)
    return g.reshape(
        g.either(
            lambda: _gathered(g, x, indices, axis, batch_dims),
            lambda: None if batch_dims else _sliced(g, x, indices, axis),
            cheaper=True,
        ),
        shape,
    )


def _sliced(g: Builder, x: Tensor, indices: Tensor, axis: int) -> Tensor | None:
    """A SLICE for each run of constant indices, if there are few."""
    if indices.data is None or x.data is not None or indices.data.count > _MOST_SLICED_INDICES:
        return None
    g.spend(indices.data.count // VALUES_PER_NODE)
    positions = list(map(int, indices.data.values()))
    check_positions(min(positions), max(positions), x.shape[axis])
    starts = [at for at, position in enumerate(positions) if not at or position != positions[at - 1] + 1]
    if len(starts) > _MOST_SLICES:
        return None
    runs = pairwise([*starts, len(positions)])
    return g.concat([g.slice_axis(x, axis, positions[start], end - start) for start, end in runs], axis)


def _gathered(g: Builder, x: Tensor, indices: Tensor, axis: int, batch_dims: int) -> Tensor:
    rows = _as_rows(g, x, axis, batch_dims)
    batches, size, width = rows.shape
    picks = _as_picks(g, indices, batches, size, rows.dtype)
    picked = g.op("GATHER", (rows, picks), rows.dtype, (batches, picks.shape[1], width))
    return _from_rows(g, picked, x, axis, batch_dims)


def scatter(g: Builder, x: Tensor, update: Tensor, positions: Tensor, axis: int) -> Tensor:
    """Write the slices of `update` at `positions` along an axis, none of which may repeat."""
    rows = _as_rows(g, x, axis, 0)
    picks = _as_picks(g, positions, 1, x.shape[axis], rows.dtype)
    written = g.op("SCATTER", (rows, picks, _as_rows(g, update, axis, 0)), rows.dtype, rows.shape)
    return g.reshape(_from_rows(g, written, x, axis, 0), x.shape)


def _as_rows(g: Builder, x: Tensor, axis: int, batch_dims: int) -> Tensor:
    """`x` as GATHER and SCATTER take it: numbers, in the shape [batches, the axis, all the rest]."""
    if x.dtype == "bool":
        x = g.select(x, g.scalar(index_type(g, 1), 1), 0)
    batches, outer, inner = prod(x.shape[:batch_dims]), prod(x.shape[batch_dims:axis]), prod(x.shape[axis + 1 :])
    if outer > 1:
        x = g.transpose(g.reshape(x, (batches, outer, x.shape[axis], inner)), (0, 2, 1, 3))
        axis = 1
    return g.reshape(x, (batches, x.shape[axis], outer * inner))


def _from_rows(g: Builder, rows: Tensor, x: Tensor, axis: int, batch_dims: int) -> Tensor:
    """Give `rows` the type and the order of elements that `x` had before `_as_rows`."""
    outer, inner = prod(x.shape[batch_dims:axis]), prod(x.shape[axis + 1 :])
    if outer > 1:
        rows = g.transpose(g.reshape(rows, (*rows.shape[:2], outer, inner)), (0, 2, 1, 3))
    return g.binary("GREATER", rows, 0) if x.dtype == "bool" else rows


def _as_picks(g: Builder, indices: Tensor, batches: int, size: int, data_type: str) -> Tensor:
    shape = (batches, prod(indices.shape) // batches)
    if indices.dtype != "i32" or indices.shape != shape:
        indices = g.cast(g.reshape(as_index(g, indices, size), shape), "i32")
    return g.cast(indices, "i64") if data_type == "i64" else indices


def element(g: Builder, vector: Tensor, position: int, bound: int) -> Tensor:
    """One element of a vector, as an index of shape [1]."""
    return g.slice_axis(g.reshape(as_index(g, vector, bound), (prod(vector.shape),)), 0, position, 1)


def dynamic_slice(g: Builder, x: Tensor, starts: Tensor, sizes: Sequence[int]) -> Tensor:
    """A slice from the vector `starts`, which is clamped so that the slice fits. Axes that it lacks start at 0."""
    _check_window(x, sizes)
    for axis, size in enumerate(sizes):
        if size != x.shape[axis]:
            x = _read(g, x, axis, _window(g, starts, axis, size, x.shape[axis]))
    return x


def dynamic_update(g: Builder, x: Tensor, update: Tensor, starts: Tensor) -> Tensor:
    """`x` with `update` written over its `dynamic_slice`."""
    _check_window(x, update.shape)
    if 0 in update.shape:
        return x
    axis = next((axis for axis, size in enumerate(update.shape) if size != x.shape[axis]), None)
    if axis is None:
        return update
    size, whole = update.shape[axis], x.shape[axis]
    window = _window(g, starts, axis, size, whole)
    if update.shape != replaced(x.shape, axis, size):
        update = dynamic_update(g, _read(g, x, axis, window), update, starts)
    if isinstance(window, Tensor):
        return scatter(g, x, update, window, axis)
    before, after = _read(g, x, axis, range(window.start)), _read(g, x, axis, range(window.stop, whole))
    return g.concat((before, update, after), axis)


def _check_window(x: Tensor, sizes: Sequence[int]) -> None:
    if len(sizes) != len(x.shape) or not all(0 <= size <= whole for size, whole in zip(sizes, x.shape, strict=True)):
        raise Invalid(f"a slice of {list(sizes)} does not fit the shape {list(x.shape)}")


def _window(g: Builder, starts: Tensor, axis: int, size: int, whole: int) -> range | Tensor:
    """The positions that a dynamic slice covers along one axis."""
    known = g.known_values(starts)[axis]
    if known is not None:
        first = min(max(known, 0), whole - size)
        return range(first, first + size)
    return run_from(g, g.clamp(element(g, starts, axis, whole), 0, whole - size), range(size))


def run_from(g: Builder, start: Tensor, steps: range) -> Tensor:
    """The vector of positions `start + step`, for each of `steps`."""
    offsets = counting(steps, start.dtype)
    return g.add(start, offsets) if len(steps) > 1 else g.slice_axis(start, 0, 0, len(steps))


def _read(g: Builder, x: Tensor, axis: int, window: range | Tensor) -> Tensor:
    if isinstance(window, Tensor):
        return gather(g, x, window, axis)
    return g.slice_axis(x, axis, window.start, len(window))
