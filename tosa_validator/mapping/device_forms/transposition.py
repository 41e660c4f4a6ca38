"""Another form of TRANSPOSE, for a device that limits its rank."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.device_forms.choosing import fallback_form
from tosa_validator.mapping.operator_call import Call


@fallback_form("TRANSPOSE")
def transpose_in_few_axes(op: Call, g: Builder) -> Tensor | None:
    """Drops the axes of size 1, and merges those that stay neighbours, before it transposes."""
    x, permutation = op.operands(2)
    order = [x.axis(axis) for axis in permutation.values("the order of the axes")]
    long = [axis for axis, size in enumerate(x.shape) if size > 1]
    runs: list[list[int]] = []
    for axis in filter(long.__contains__, order):
        if runs and long.index(axis) == long.index(runs[-1][-1]) + 1:
            runs[-1].append(axis)
        else:
            runs.append([axis])
    stored = sorted(runs)
    joined = g.reshape(x.value, [prod(x.shape[axis] for axis in run) for run in stored])
    return g.reshape(g.transpose(joined, [stored.index(run) for run in runs]), [x.shape[axis] for axis in order])
