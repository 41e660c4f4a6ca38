"""The tensors and operators that the builder collects, and the tables that they become."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from tosa_validator.formats.tflite.model import SparseDimension, Sparsity
from tosa_validator.formats.tflite.schema import DIMENSION_TYPES, TENSOR_TYPES
from tosa_validator.formats.tflite.table_tree import Blob, Table, number, set_options


@dataclass(eq=False)
class TensorDraft:
    """What the builder's methods return, and take as operands."""

    index: int
    type: str | int
    shape: tuple[int, ...]
    name: str
    scale: npt.ArrayLike | None = None
    zero_point: npt.ArrayLike | None = None
    axis: int = 0
    signature: Sequence[int] | None = None
    variable: bool = False
    data: bytes | None = None
    sparsity: Sparsity | None = None
    blockwise: tuple[TensorDraft, TensorDraft | None, int] | None = None


@dataclass
class OperatorDraft:
    code: int
    inputs: Sequence[TensorDraft | None]
    outputs: Sequence[TensorDraft]
    intermediates: Sequence[TensorDraft] = ()
    table: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    custom_options: bytes | None = None


def indices(tensors: Sequence[TensorDraft | None]) -> list[int]:
    return [-1 if tensor is None else tensor.index for tensor in tensors]


def tensor_table(tensor: TensorDraft, buffers: list[Table]) -> Table:
    """Makes a tensor's table, and adds a constant's buffer to `buffers`."""
    if tensor.data is not None:
        buffers.append(Table("Buffer", data=Blob(tensor.data)))
    return Table(
        "Tensor",
        shape=tensor.shape,
        type=number(tensor.type, TENSOR_TYPES),
        buffer=None if tensor.data is None else len(buffers) - 1,
        name=tensor.name,
        quantization=_quantization(tensor),
        is_variable=tensor.variable,
        sparsity=tensor.sparsity and _sparsity(tensor.sparsity),
        shape_signature=tensor.signature,
        has_rank=True,
    )


def operator_table(op: OperatorDraft) -> Table:
    table = Table(
        "Operator",
        opcode_index=op.code,
        inputs=indices(op.inputs),
        outputs=indices(op.outputs),
        custom_options=None if op.custom_options is None else Blob(op.custom_options),
        intermediates=indices(op.intermediates) or None,
    )
    if op.table:
        set_options(table, op.table, op.options)
    return table


def _quantization(tensor: TensorDraft) -> Table | None:
    if tensor.blockwise:
        scales, zero_points, size = tensor.blockwise
        offsets = zero_points.index if zero_points else -1
        details = Table("BlockwiseQuantization", scales=scales.index, zero_points=offsets, block_size=size)
        return Table("QuantizationParameters", details=details)
    if tensor.scale is None:
        return None
    points = 0 if tensor.zero_point is None else tensor.zero_point
    points = points if np.ndim(points) else np.full(np.size(tensor.scale), points)
    return Table("QuantizationParameters", scale=tensor.scale, zero_point=points, quantized_dimension=tensor.axis)


def _sparsity(sparsity: Sparsity) -> Table:
    return Table(
        "SparsityParameters",
        traversal_order=sparsity.traversal_order,
        block_map=sparsity.block_map,
        dim_metadata=[_sparse_dimension(dimension) for dimension in sparsity.dimensions],
    )


def _sparse_dimension(dimension: SparseDimension) -> Table:
    if dimension.segments is None or dimension.indices is None:
        return Table("DimensionMetadata", format=DIMENSION_TYPES.index("DENSE"), dense_size=dimension.dense_size)
    return Table(
        "DimensionMetadata",
        format=DIMENSION_TYPES.index("SPARSE_CSR"),
        array_segments=Table("Int32Vector", values=dimension.segments),
        array_indices=Table("Int32Vector", values=dimension.indices),
    )
