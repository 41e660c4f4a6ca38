"""StableHLO's operators that move data."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.layout import replaced
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.stablehlo.common import (
    check_quantized_alike,
    check_unquantized,
    other_axes,
    pad_or_crop,
    per_axis,
    stated_shape,
    stored_as,
    untranspose,
)
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.conversions import WIDE_UNSIGNED
from tosa_validator.mapping.shared_steps.indexing import as_index, counting, dynamic_slice, dynamic_update


@maps("STABLEHLO_RESHAPE", narrow=True, also=WIDE_UNSIGNED)
def reshape(op: Call, g: Builder) -> Tensor:
    """RESHAPE."""
    return g.reshape(op.operand(0).value, stated_shape(op.output))


@maps("STABLEHLO_TRANSPOSE", narrow=True, also=WIDE_UNSIGNED)
def transpose(op: Call, g: Builder) -> Tensor:
    """TRANSPOSE."""
    x = op.operand(0)
    return g.transpose(x.value, per_axis(op, "permutation", len(x.shape)))


@maps("STABLEHLO_BROADCAST_IN_DIM", narrow=True, also=WIDE_UNSIGNED)
def broadcast_in_dim(op: Call, g: Builder) -> Tensor:
    """TRANSPOSE, RESHAPE and TILE."""
    x, shape = op.operand(0), stated_shape(op.output)
    places = per_axis(op, "broadcast_dimensions", len(x.shape))
    added = other_axes(places, len(shape))
    return g.broadcast_to(untranspose(g, g.reshape(x.value, x.shape + (1,) * len(added)), [*places, *added]), shape)


@maps("STABLEHLO_CONCATENATE", narrow=True, also=WIDE_UNSIGNED)
def concatenate(op: Call, g: Builder) -> Tensor:
    """CONCAT."""
    check_quantized_alike([*op.operands(), op.output])
    return g.concat([x.value for x in op.operands()], op.operand(0).axis(op.options["dimension"]))


@maps("STABLEHLO_SLICE", narrow=True, also=WIDE_UNSIGNED)
def slice_(op: Call, g: Builder) -> Tensor:
    """SLICE, and for strides, PAD and RESHAPE."""
    x = op.operand(0)
    rank = len(x.shape)
    starts, ends = per_axis(op, "start_indices", rank), per_axis(op, "limit_indices", rank)
    if not all(0 <= start <= end <= size for start, end, size in zip(starts, ends, x.shape, strict=True)):
        raise Invalid(f"a slice from {list(starts)} to {list(ends)} does not fit the shape {list(x.shape)}")
    return g.take(x.value, list(map(range, starts, ends, per_axis(op, "strides", rank, default=1, least=1))))


@maps("STABLEHLO_PAD", narrow=True, also=WIDE_UNSIGNED)
def pad(op: Call, g: Builder) -> Tensor:
    """PAD, and SLICE for negative amounts."""
    x, value = op.operands(2)
    value.check_count("the padding value", 1)
    rank = len(x.shape)
    low, high = per_axis(op, "edge_padding_low", rank), per_axis(op, "edge_padding_high", rank)
    steps = [gap + 1 for gap in per_axis(op, "interior_padding", rank, least=0)]
    return pad_or_crop(g, x.value, low, high, steps, value.value)


@maps("STABLEHLO_IOTA")
def iota(op: Call, g: Builder) -> Tensor:
    """A constant, and TILE."""
    check_unquantized(op)
    output, shape, axis = op.output, stated_shape(op.output), op.options["iota_dimension"]
    other_axes([axis], len(shape))
    steps = counting(range(shape[axis]))
    steps = g.cast(steps, output.dtype) if output.is_float else stored_as(g, steps, output)
    return g.broadcast_to(g.reshape(steps, replaced((1,) * len(shape), axis, shape[axis])), shape)


@maps("STABLEHLO_DYNAMIC_SLICE", narrow=True)
def slice_at_run_time(op: Call, g: Builder) -> Tensor:
    """GATHER along each axis whose start is computed at run time, and otherwise SLICE."""
    x, *starts = op.operands()
    return dynamic_slice(g, x.value, _as_vector(g, starts, x), per_axis(op, "slice_sizes", len(x.shape)))


@maps("STABLEHLO_DYNAMIC_UPDATE_SLICE", narrow=True)
def update_slice(op: Call, g: Builder) -> Tensor:
    """As DYNAMIC_UPDATE_SLICE."""
    x, update, *starts = op.operands()
    check_quantized_alike([x, update, op.output])
    return dynamic_update(g, x.value, update.value, _as_vector(g, starts, x))


def _as_vector(g: Builder, starts: Sequence[Operand], x: Operand) -> Tensor:
    if not starts or len(starts) != len(x.shape) or any(prod(start.shape) != 1 for start in starts):
        raise Invalid(f"it needs one scalar start for each axis of {list(x.shape)}")
    parts = [as_index(g, start.value, max(x.shape)) for start in starts]
    # Constants come as i32, even where what is computed comes as floats.
    dtype = "fp32" if any(part.dtype == "fp32" for part in parts) else "i32"
    return g.concat([g.reshape(g.cast(part, dtype), (1,)) for part in parts], 0)
