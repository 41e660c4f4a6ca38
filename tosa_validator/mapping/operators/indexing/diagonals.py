"""Writing the diagonals of matrices."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import MOVABLE_TYPES, UINT8_OFFSET
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.indexing import counting, index_type


@maps("MATRIX_DIAG", narrow=True, also=MOVABLE_TYPES)
def matrix_diag(op: Call, g: Builder) -> Tensor:
    """PAD, RESHAPE and SLICE."""
    x = op.operand(0)
    axis = x.axis(-1)
    # The rest is stored zeros, whatever the zero point.
    flat = g.spread(x.value, axis, x.shape[axis] + 1, -UINT8_OFFSET if x.type == "UINT8" else 0)
    return g.reshape(flat, (*x.shape, x.shape[axis], *x.complex_pair))


@maps("MATRIX_SET_DIAG", narrow=True, also=MOVABLE_TYPES)
def matrix_set_diag(op: Call, g: Builder) -> Tensor:
    """SELECT, with a constant mask."""
    x, diagonal = op.operands(2)
    if len(x.shape) < 2 or prod(diagonal.shape) != prod(x.shape[:-2]) * min(x.shape[-2:]):
        raise Invalid(f"the shape {list(diagonal.shape)} is not that of the diagonals of {list(x.shape)}")
    batches, (rows, columns), pair = prod(x.shape[:-2]), x.shape[-2:], prod(x.complex_pair)
    dtype = index_type(g, max(rows, columns))
    row, column = counting(range(rows), dtype), counting(range(columns), dtype)
    on_diagonal = g.binary("EQUAL", g.reshape(row, (rows, 1, 1)), g.reshape(column, (columns, 1)))
    stretched = g.reshape(diagonal.value, (batches, rows, 1, pair) if rows <= columns else (batches, 1, columns, pair))
    matrices = g.reshape(x.value, (batches, rows, columns, pair))
    return g.reshape(g.select(on_diagonal, stretched, matrices), x.value.shape)
