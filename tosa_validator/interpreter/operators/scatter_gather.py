"""Gathering and scattering rows."""

import numpy as np

from tosa_validator.core.rules import FaultError
from tosa_validator.graph.nodes import Tensor
from tosa_validator.interpreter import rules
from tosa_validator.interpreter.arithmetic import require, require_within
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.registry import computes


@computes("GATHER", widens=False)
def gather(values: Array, indices: Array) -> Array:
    return values[_rows(indices, values.shape[1] - 1)]


@computes("ROW_GATHER", widens=False)
def row_gather(values: Array, indices: Array, row_count: Array, outputs: list[Tensor]) -> Array:
    count, wanted = row_count.item(), outputs[0].shape[1]
    detail = f"row_count is {count}, and {indices.shape[1]} indices must give {wanted} rows"
    require(count * indices.shape[1] == wanted, rules.OPERAND_VALUE, detail)
    batch, first = _rows(indices, values.shape[1] - count)
    return values[batch, (first[..., None] + np.arange(count)).reshape(len(values), -1)]


@computes("ROW_GATHER_BLOCK_SCALED", widens=False)
def row_gather_block_scaled(
    values: list[Array], indices: Array, row_count: Array, outputs: list[Tensor]
) -> list[Array]:
    return [row_gather(each, indices, row_count, outputs) for each in values]


@computes("SCATTER", widens=False)
def scatter(values_in: Array, indices: Array, input: Array) -> Array:
    rows = _rows(indices, values_in.shape[1] - 1)
    ordered = np.sort(indices)
    if len(repeats := np.argwhere(np.diff(ordered) == 0)):
        batch, at = repeats[0]
        raise FaultError(rules.INDEX_REPEATED, f"the index {ordered[batch, at]} repeats in batch {batch}")
    values_out = values_in.copy()
    values_out[rows] = input
    return values_out


def _rows(indices: Array, greatest: int) -> tuple[Array, Array]:
    """Returns the numpy index that picks these rows from each batch."""
    require_within(indices, (0, greatest), rules.INDEX_RANGE, f"an index is {{}}, and must be from 0 to {greatest}")
    return np.arange(len(indices))[:, None], indices
