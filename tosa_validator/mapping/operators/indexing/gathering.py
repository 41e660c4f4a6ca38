"""Look-ups. A run-time index that is out of range is an error in LiteRT, and unpredictable in TOSA."""

from __future__ import annotations

from math import prod

from tosa_validator.core import limits
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import MOVABLE_TYPES, constant_of
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps import indexing
from tosa_validator.mapping.shared_steps.rescaling import flip_uint8


@maps("GATHER", narrow=True, also=MOVABLE_TYPES)
def gather(op: Call, g: Builder) -> Tensor:
    """GATHER, between TRANSPOSEs unless the axis is the first after the batch."""
    x, indices = op.operands(2)
    axis, batch_dims = x.axis(op.options["axis"]), op.options["batch_dims"]
    if batch_dims < 0:
        batch_dims += len(indices.shape)
    if not 0 <= batch_dims <= axis or x.shape[:batch_dims] != indices.shape[:batch_dims]:
        raise Invalid(f"{list(x.shape)} and {list(indices.shape)} do not share {batch_dims} axes before axis {axis}")
    return indexing.gather(g, x.value, indices.value, axis, batch_dims)


@maps("GATHER_ND", narrow=True, also=MOVABLE_TYPES)
def gather_nd(op: Call, g: Builder) -> Tensor:
    """GATHER, at flattened coordinates."""
    x, indices = op.operands(2)
    if not x.shape or not indices.shape or indices.shape[-1] > len(x.shape):
        raise Invalid(f"indices of shape {list(indices.shape)} cannot address the shape {list(x.shape)}")
    *leading, depth = indices.shape
    sizes, rest = x.shape[:depth], x.value.shape[depth:]
    positions = indexing.flat_positions(g, indices.value, sizes)
    rows = g.reshape(x.value, (prod(sizes), prod(rest)))
    return g.reshape(indexing.gather(g, rows, positions, 0), (*leading, *rest))


@maps("EMBEDDING_LOOKUP", narrow=True, also=MOVABLE_TYPES)
def embedding_lookup(op: Call, g: Builder) -> Tensor:
    """GATHER. A quantized table with a float result is scaled for the tensor, for each row or for each block."""
    ids, table = op.operands(2)
    ids.shape_of_rank(1, "the list of rows")
    if len(table.shape) < 2:
        raise Invalid(f"the table has the shape {list(table.shape)}, but must have rank 2 or more")
    if table.is_float or not op.output.is_float:
        rows = indexing.gather(g, table.value, ids.value, 0)
        return g.cast(rows, op.output.dtype) if table.is_float else rows
    if any(table.tensor.zero_points[:1]):
        raise Invalid("the table's zero point must be 0", "Quantize the table symmetrically.")
    rows = _scaled_rows(g, table, ids.value)
    return g.reshape(g.cast(rows, op.output.dtype), (*ids.shape, *table.shape[1:]))


def _scaled_rows(g: Builder, table: Operand, ids: Tensor) -> Tensor:
    """The dequantized rows of a table, which the kernel takes to be signed whatever its type."""
    scales = _scales(g, table)
    stored = flip_uint8(g, table.value, entering=False) if table.type == "UINT8" else table.value
    count, blocks = table.shape[0], scales.shape[1]
    stored = g.reshape(stored, (count, blocks, prod(table.shape[1:]) // max(blocks, 1)))
    if prod(table.shape) <= limits.MAX_FOLDED_ELEMENTS or not g.target.offers("GATHER", "i8"):
        return indexing.gather(g, g.mul(g.cast(stored, "fp32"), scales), ids, 0)
    # A large table stays as it is, and only the rows that are read become floats.
    factors = scales if scales.shape[0] == 1 else indexing.gather(g, scales, ids, 0)
    return g.mul(g.cast(indexing.gather(g, stored, ids, 0), "fp32"), factors)


def _scales(g: Builder, table: Operand) -> Tensor:
    """The table's scales, in the shape [rows or 1, blocks in a row, 1]."""
    tensor, count = table.tensor, table.shape[0]
    if tensor.blockwise is not None:
        scales = g.cast(constant_of(tensor.blockwise.scales), "fp32")
        return g.reshape(scales, (count, prod(scales.shape) // max(count, 1), 1))
    if not tensor.is_per_tensor and (tensor.channel_axis != 0 or len(tensor.scales) != count):
        raise Invalid("the table must have one scale, or one for each row", "Quantize the model again.")
    return g.const("fp32", (len(tensor.scales), 1, 1), tensor.scales)
