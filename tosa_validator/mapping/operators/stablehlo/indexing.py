"""StableHLO's gather and scatter.

The axes that the starts run along are joined into one, so that a window is a set of rows of a matrix.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import prod

from tosa_validator.core import limits
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.int64_narrowing import widened
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.stablehlo.common import body_of, other_axes, per_axis, untranspose
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.indexing import (
    as_index,
    counting,
    flat_positions,
    gather,
    index_table,
    scatter,
)


class _Windows:
    """Windows of `sizes` in the first operand, one for each start in the second."""

    def __init__(self, op: Call, g: Builder, start_axes: Sequence[int], sizes: Sequence[int]) -> None:
        x, indices = op.operands(2)
        if 0 in x.shape or 0 in indices.shape or 0 in sizes:
            raise NotMapped("empty operands here")
        if any(size > whole for size, whole in zip(sizes, x.shape, strict=True)):
            raise Invalid(f"a window of {list(sizes)} does not fit the shape {list(x.shape)}")
        self.g = g
        unindexed = other_axes(start_axes, len(x.shape))
        # An axis that a window covers in part, with no start of its own, starts at 0.
        partial = [axis for axis in unindexed if sizes[axis] != x.shape[axis]]
        joined = [*start_axes, *partial]
        self.order = [*joined, *other_axes(joined, len(x.shape))]
        self.extents, self.sizes = [x.shape[axis] for axis in joined], [sizes[axis] for axis in joined]
        self.rows = g.reshape(
            g.transpose(x.value, self.order), (prod(self.extents), prod(x.shape) // prod(self.extents))
        )

        vector_axis = op.options["index_vector_dim"]
        shape = (*indices.shape, 1) if vector_axis == len(indices.shape) else indices.shape
        batch_axes = other_axes([vector_axis], len(shape))
        if shape[vector_axis] != len(start_axes):
            raise Invalid(f"its indices have {shape[vector_axis]} values each, for {len(start_axes)} axes")
        self.batch = [shape[axis] for axis in batch_axes]
        starts = g.reshape(as_index(g, indices.value, prod(x.shape)), shape)
        starts = g.reshape(g.transpose(starts, [*batch_axes, vector_axis]), (prod(self.batch), 1, len(start_axes)))
        self.starts = g.pad_axis(starts, 2, 0, len(partial))

    def clamped(self, coordinates: Tensor, least: Sequence[int], most: Sequence[int]) -> Tensor:
        g, dtype, shape = self.g, coordinates.dtype, (1, 1, len(most))
        return g.binary(
            "MINIMUM", g.binary("MAXIMUM", coordinates, g.const(dtype, shape, least)), g.const(dtype, shape, most)
        )

    def coordinates(self, starts: Tensor) -> Tensor:
        """The coordinates of each row of each window, in the shape [windows, rows, axes]."""
        count, sizes = prod(self.sizes), self.sizes

        def offsets() -> list[int]:
            return [offset for row in product(*map(range, sizes)) for offset in row]

        table = index_table(count * len(sizes), (0, max(sizes) - 1), offsets, starts.dtype)
        return self.g.add(starts, self.g.reshape(table, (1, count, len(sizes)))) if count > 1 else starts

    def places(self, window_axes: Sequence[int], dropped: Sequence[int], rank: int) -> list[int]:
        """Where each of the batch's axes, and then each of a window's in `order`, lies among `rank` axes."""
        kept = other_axes(dropped, len(self.order))
        if len(kept) != len(window_axes) or len(self.batch) + len(kept) != rank:
            raise Invalid(f"its window has {len(kept)} axes, which do not fit {list(window_axes)}")
        return [*other_axes(window_axes, rank), *(window_axes[kept.index(axis)] for axis in self.order if axis in kept)]


@maps("STABLEHLO_GATHER", narrow=True)
def stablehlo_gather(op: Call, g: Builder) -> Tensor:
    """GATHER, between TRANSPOSEs."""
    sizes = per_axis(op, "slice_sizes", len(op.operand(0).shape), least=0)
    offset_axes, collapsed = op.options["offset_dims"] or (), op.options["collapsed_slice_dims"] or ()
    windows = _Windows(op, g, op.options["start_index_map"] or (), sizes)
    places = windows.places(offset_axes, collapsed, len(windows.batch) + len(offset_axes))
    last_starts = [extent - size for extent, size in zip(windows.extents, windows.sizes, strict=True)]
    coordinates = windows.coordinates(windows.clamped(windows.starts, [0] * len(last_starts), last_starts))
    picked = gather(g, windows.rows, flat_positions(g, coordinates, windows.extents), 0)
    shape = [*windows.batch, *(sizes[axis] for axis in windows.order if axis not in collapsed)]
    return untranspose(g, g.reshape(picked, shape), places)


@maps("STABLEHLO_SCATTER", narrow=True)
def stablehlo_scatter(op: Call, g: Builder) -> Tensor:
    """GATHER, its body and SCATTER: once if the indices are unique, and otherwise for each index in turn."""
    x, _, updates = op.operands(3)
    window_axes, inserted = op.options["update_window_dims"] or (), op.options["inserted_window_dims"] or ()
    other_axes(window_axes, len(updates.shape))
    size_of = dict(zip(other_axes(inserted, len(x.shape)), (updates.shape[axis] for axis in window_axes), strict=False))
    sizes = [size_of.get(axis, 1) for axis in range(len(x.shape))]
    windows = _Windows(op, g, op.options["scatter_dims_to_operand_dims"] or (), sizes)
    ordered = g.transpose(updates.value, windows.places(window_axes, inserted, len(updates.shape)))
    if list(ordered.shape[: len(windows.batch)]) != windows.batch:
        raise Invalid(f"updates of the shape {list(updates.shape)} do not fit a batch of {windows.batch} indices")
    turns = 1 if op.options["unique_indices"] else prod(windows.batch)
    if turns > limits.MAX_UNROLLED_STEPS:
        raise NotMapped(f"{turns:,} indices that may repeat", "Mark the indices as unique, if they are.")

    (count, width), each = windows.rows.shape, prod(windows.batch) * prod(windows.sizes) // turns
    positions, new_rows = _destinations(g, windows, turns, each), g.reshape(ordered, (turns * each, width))
    body, rows = body_of(op, "update_computation_subgraph_index"), g.pad_axis(windows.rows, 0, 0, each)
    for first in range(0, turns * each, each):
        at = g.slice_axis(positions, 0, first, each)
        [combined] = body([gather(g, rows, at, 0)], [g.slice_axis(new_rows, 0, first, each)])
        rows = scatter(g, widened(g, rows) if combined.dtype != rows.dtype else rows, combined, at, 0)
    shape = [x.shape[axis] for axis in windows.order]
    return untranspose(g, g.reshape(g.slice_axis(rows, 0, 0, count), shape), windows.order)


def _destinations(g: Builder, windows: _Windows, turns: int, each: int) -> Tensor:
    """The row for each update. One that is out of bounds goes to one of `each` spare rows after the last."""
    extents, count = windows.extents, windows.rows.shape[0]
    coordinates = windows.coordinates(windows.clamped(windows.starts, [-size for size in windows.sizes], extents))
    inside = windows.clamped(coordinates, [0] * len(extents), [extent - 1 for extent in extents])
    is_inside = g.reshape(g.reduce("REDUCE_ALL", g.binary("EQUAL", inside, coordinates), (2,)), (turns * each,))
    positions = flat_positions(g, inside, extents)
    return g.select(is_inside, positions, g.tile(counting(range(count, count + each), positions.dtype), (turns,)))
