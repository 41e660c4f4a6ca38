"""The one place where a check reads weights: for a layer so deep that its sums might not fit."""

from __future__ import annotations

import numpy as np

from tosa_validator.core import limits
from tosa_validator.graph.packing import BITS, integer_range
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand

# So many weights cost as much as one node.
_WEIGHTS_PER_NODE = 2048


def largest_sums(g: Builder, x: Operand, weight: Operand, bias: Operand | None, axis: int) -> list[float]:
    """The most that any input can make each channel's sum. Empty if the weights are unknown or too many to read."""
    data = weight.value.data
    if data is None or data.count > limits.MAX_INDEX_TABLE or g.nodes_left < limits.MAX_EXTRA_NODES // 2:
        return []
    g.spend(data.count // _WEIGHTS_PER_NODE + weight.shape[axis] // 16)
    stored = np.frombuffer(data.raw(), f"<i{BITS[weight.dtype] // 8}", data.count).reshape(weight.shape)
    centred = np.subtract(np.moveaxis(stored, axis, 0).reshape(weight.shape[axis], -1), weight.zero_point, dtype=int)
    gains, losses = centred.sum(1, where=centred > 0), -centred.sum(1, where=centred < 0)
    least, most = integer_range(x.dtype)
    up, down = most - x.zero_point, x.zero_point - least
    offsets = np.array(bias.value.data.values() if bias and bias.value.data else 0, float)
    sums: list[float] = np.maximum(gains * up + losses * down + offsets, gains * down + losses * up - offsets).tolist()
    return sums
