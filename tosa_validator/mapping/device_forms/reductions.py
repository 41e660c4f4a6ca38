"""Other forms of MEAN, SUM, ARG_MAX and ARG_MIN."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.layout import replaced
from tosa_validator.mapping.device_forms.choosing import cheaper_form, fallback_form
from tosa_validator.mapping.device_forms.convolutions import window_sums
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.reduction.reductions import Reduction
from tosa_validator.mapping.shared_steps.quantized import is_quantized
from tosa_validator.mapping.shared_steps.rescaling import narrow, widen


@cheaper_form("MEAN", "SUM")
def by_convolution(op: Call, g: Builder) -> Tensor | None:
    """MEAN or SUM as a convolution with ones, since REDUCE_SUM needs 32-bit values and often a transposition."""
    reduction = Reduction(op)
    x = reduction.x
    axes = [axis for axis in reduction.axes if x.shape[axis] > 1]
    if not is_quantized(x) or not axes:
        return None
    first = end = axes[0]
    while end < len(x.shape) and (end in axes or x.shape[end] == 1):
        end += 1
    outer, run, inner = prod(x.shape[:first]), prod(x.shape[first:end]), prod(x.shape[end:])
    sums: Tensor | None
    if inner == 1:
        sums = g.reduce("REDUCE_SUM", widen(g, g.reshape(x.value, (1, outer, run)), x.zero_point), (2,))
    else:
        kernel = (x.shape[first], run // x.shape[first]) if outer == 1 else (1, run)
        image = g.reshape(x.value, (1, outer * kernel[0], kernel[1], inner))
        sums = window_sums(g, image, x.zero_point, g.full("i8", (*kernel, inner, 1), 1))
    if sums is None:
        return None
    if rest := [axis for axis in axes if axis >= end]:
        sums = g.reduce("REDUCE_SUM", g.reshape(sums, (*x.shape[:first], *[1] * (end - first), *x.shape[end:])), rest)
    scaled = reduction.mean_from(g, sums, op.output) if op.type == "MEAN" else reduction.total_from(g, sums, op.output)
    return g.reshape(scaled, reduction.shape)


@fallback_form("ARG_MAX", "ARG_MIN")
def search_in_rows(op: Call, g: Builder) -> Tensor | None:
    """ARG_MAX or ARG_MIN along the last axis of a matrix."""
    x = op.operand(0)
    if x.dtype != "i8":
        return None
    axis = x.axis(op.operand(1).scalar("the axis"))
    rows = g.reshape(g.transpose(g.around(x.value, axis), (0, 2, 1)), (prod(replaced(x.shape, axis, 1)), x.shape[axis]))
    if op.type == "ARG_MIN":
        rows = narrow(g, g.subtract_from(-1, widen(g, rows)), "i8")
    positions = g.op("ARGMAX", (rows,), "i32", rows.shape[:1], axis=1, nan_mode="IGNORE")
    return g.reshape(positions, x.shape[:axis] + x.shape[axis + 1 :])
