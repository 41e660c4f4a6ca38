"""Writing at indices, where what meets at one place is combined."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import check_shape, finite_range
from tosa_validator.mapping.carriers import MOVABLE_TYPES, UINT8_OFFSET
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.indexing.accumulating import combine_rows
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.indexing import (
    as_index,
    counting,
    dynamic_update,
    flat_positions,
    gather,
    index_type,
)
from tosa_validator.mapping.shared_steps.rescaling import centre


@maps("DYNAMIC_UPDATE_SLICE", narrow=True, also=MOVABLE_TYPES)
def dynamic_update_slice(op: Call, g: Builder) -> Tensor:
    """SCATTER, or SLICE and CONCAT for a constant start."""
    x, update, starts = op.operands(3)
    starts.check_count("the start", len(x.shape))
    return dynamic_update(g, x.value, update.value, starts.value)


@maps("SCATTER_ND")
def scatter_nd(op: Call, g: Builder) -> Tensor:
    """GATHER for constant indices and SELECT for others, with sums where they repeat. The shape must be constant."""
    indices, updates, given = op.operands(3)
    shape = tuple(given.per_axis("the shape"))
    check_shape(shape)
    *leading, depth = indices.shape or (len(shape) + 1,)
    if depth > len(shape) or updates.shape != (*leading, *shape[depth:]):
        raise Invalid(f"indices {list(indices.shape)} cannot put updates {list(updates.shape)} into {list(shape)}")
    rows = g.reshape(updates.value, (prod(leading), prod(shape[depth:])))
    ids, count = flat_positions(g, indices.value, shape[:depth]), prod(shape[:depth])
    if updates.dtype != "i8":
        return g.reshape(combine_rows(g, "LOGICAL_OR" if rows.dtype == "bool" else "ADD", rows, ids, count, 0), shape)
    # The stored bytes are added, and wrap.
    offset = UINT8_OFFSET if updates.type == "UINT8" else 0
    sums = combine_rows(g, "ADD", centre(g, rows, -offset), ids, count, 0)
    return g.reshape(g.cast(centre(g, sums, offset), "i8"), shape)


@maps("SPARSE_TO_DENSE", narrow=True)
def sparse_to_dense(op: Call, g: Builder) -> Tensor:
    """GATHER of the last value given for each place. The shape must be constant."""
    indices, given, values, default = op.operands(4)
    shape = tuple(given.per_axis("the shape"))
    check_shape(shape)
    count, depth = indices.shape if len(indices.shape) == 2 else (prod(indices.shape), 1)
    if len(indices.shape) > 2 or depth != len(shape) or values.shape not in ((), (count,)):
        raise Invalid(f"indices {list(indices.shape)} cannot put values {list(values.shape)} into {list(shape)}")
    default.check_count("the default value", 1)
    coordinates = g.reshape(as_index(g, indices.value, prod(shape)), (count, depth))
    ids = flat_positions(g, coordinates, shape)
    # Each place takes the highest number that is written to it, and 0 stands for the default.
    numbers = g.reshape(counting(range(1, count + 1), index_type(g, count)), (count, 1))
    latest = combine_rows(g, "MAXIMUM", numbers, ids, prod(shape), 0)
    choices = g.concat((g.reshape(default.value, (1,)), g.broadcast_to(values.value, (count,))), 0)
    return g.reshape(gather(g, choices, latest, 0), shape)


@maps("SEGMENT_SUM")
def segment_sum(op: Call, g: Builder) -> Tensor:
    """GATHER and REDUCE_SUM. The segment ids must be constant, since they give the result's shape."""
    x, ids = op.operands(2)
    ids.shape_of_rank(1, "the list of segment ids")
    numbers = ids.values("the list of segment ids")
    if any(numbers[:1]) or not set(map(int.__sub__, numbers[1:], numbers)) <= {0, 1}:
        raise Invalid("the segment ids must start at 0 and rise by 0 or 1")
    return _by_segment(g, "ADD", x.value, ids.value, max(numbers, default=-1) + 1, 0)


@maps("UNSORTED_SEGMENT_SUM", "UNSORTED_SEGMENT_PROD")
def unsorted_segment_total(op: Call, g: Builder) -> Tensor:
    """GATHER for constant ids and SELECT for others, then a reduction. The number of segments must be constant."""
    x, ids, count = op.operands(3)
    combine, initial = ("ADD", 0) if op.type == "UNSORTED_SEGMENT_SUM" else ("MUL", 1)
    return _by_segment(g, combine, x.value, ids.value, count.scalar("the number of segments"), initial)


@maps("UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_MIN")
def unsorted_segment_extreme(op: Call, g: Builder) -> Tensor:
    """GATHER for constant ids and SELECT for others, then a reduction. The number of segments must be constant."""
    x, ids, count = op.operands(3)
    least, most = finite_range(x.dtype)
    combine, initial = ("MAXIMUM", least) if op.type == "UNSORTED_SEGMENT_MAX" else ("MINIMUM", most)
    values = x.value
    if x.is_float:
        # LiteRT starts from the last finite value, and passes over a NaN.
        bound = g.like(values, initial)
        beats = g.binary("GREATER", values, bound) if combine == "MAXIMUM" else g.binary("GREATER", bound, values)
        values = g.select(beats, values, bound)
    return _by_segment(g, combine, values, ids.value, count.scalar("the number of segments"), initial)


def _by_segment(g: Builder, combine: str, values: Tensor, ids: Tensor, count: int, initial: float) -> Tensor:
    total, rest = prod(ids.shape), values.shape[len(ids.shape) :]
    if values.shape[: len(ids.shape)] != ids.shape or count < 0:
        raise Invalid(f"ids of shape {list(ids.shape)} cannot sort {list(values.shape)} into {count} segments")
    rows, flat = g.reshape(values, (total, prod(rest))), g.reshape(as_index(g, ids, count), (total,))
    return g.reshape(combine_rows(g, combine, rows, flat, count, initial), (count, *rest))
