"""StableHLO's matrix product and convolution."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.linear.matrix import matmul
from tosa_validator.mapping.operators.stablehlo.common import (
    as_builtin,
    check_unquantized,
    number_of,
    other_axes,
    pad_or_crop,
    per_axis,
    stored_as,
    untranspose,
)
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.registry import maps

Shape = tuple[int, ...]

# The builtins' names for the axes of their windows.
_WINDOW_AXES = "dhw"


@maps("STABLEHLO_DOT_GENERAL")
def dot_general(op: Call, g: Builder) -> Tensor:
    """TRANSPOSE, RESHAPE and MATMUL. Integers wider than int8 use MUL and REDUCE_SUM."""
    check_unquantized(op)
    left, right, output = *op.operands(2), op.output
    if "BOOL" in (left.type, right.type, output.type) or not left.is_float == right.is_float == output.is_float:
        raise NotMapped(f"a product of {left.type.lower()} and {right.type.lower()} that gives {output.type.lower()}")
    as_bytes = left.type == right.type == "INT8" and output.dtype != "i64"
    dtype = "i8" if as_bytes else output.dtype if output.is_float or output.dtype == "i64" else "i32"
    a, batch, rows, depth = _matrices(op, g, left, "lhs", dtype)
    b, right_batch, columns, right_depth = _matrices(op, g, right, "rhs", dtype)
    if (batch, depth) != (right_batch, right_depth):
        raise Invalid(f"the shapes {list(left.shape)} and {list(right.shape)} differ along the axes that it pairs")
    if as_bytes or output.is_float:
        sums, _ = matmul(g, a, g.transpose(b, (0, 2, 1)))
    else:
        products = g.mul(g.reshape(a, (*a.shape[:2], 1, a.shape[2])), g.reshape(b, (b.shape[0], 1, *b.shape[1:])))
        sums = g.reduce("REDUCE_SUM", products, (3,))
    return stored_as(g, g.reshape(sums, batch + rows + columns), output)


def _matrices(op: Call, g: Builder, x: Operand, side: str, dtype: str) -> tuple[Tensor, Shape, Shape, Shape]:
    """`x` as [batch, free, contracted], and the sizes that each of these joins."""
    batch, contracted = (op.options[f"{side}_{role}_dimensions"] or () for role in ("batching", "contracting"))
    free = other_axes([*batch, *contracted], len(x.shape))
    sizes = [tuple(x.shape[axis] for axis in axes) for axes in (batch, free, contracted)]
    value = x.value if dtype == "i8" else g.cast(number_of(g, x), dtype)
    value = g.reshape(g.transpose(value, [*batch, *free, *contracted]), [prod(each) for each in sizes])
    return value, sizes[0], sizes[1], sizes[2]


@maps("STABLEHLO_CONVOLUTION")
def convolution(op: Call, g: Builder) -> Tensor:
    """TRANSPOSE and PAD, then as CONV_2D or CONV_3D. For floats, over one to three axes."""
    x, kernel = op.operands(2)
    count = len(x.shape) - 2
    if not (x.is_float and x.type == kernel.type == op.output.type and 1 <= count <= 3):
        raise NotMapped("StableHLO's convolution, other than of one float type over one to three axes")
    if op.options["batch_group_count"] > 1:
        raise NotMapped("a convolution with groups of batches")
    value = g.transpose(x.value, _axes(op, "input", "batch", "feature"))
    weights = g.transpose(kernel.value, _axes(op, "kernel", "output_feature", "input_feature"))
    if value.shape[-1] != weights.shape[-1] * max(op.options["feature_group_count"], 1):
        raise Invalid(f"a kernel of the shape {list(kernel.shape)} does not fit {value.shape[-1]} input features")
    for axis, is_reversed in enumerate(per_axis(op, "window_reversal", count, default=False), 1):
        weights = g.reverse(weights, axis) if is_reversed else weights
    padding = [0, 0, *per_axis(op, "padding", 2 * count, default=0), 0, 0]
    steps, strides, dilations = (
        per_axis(op, option, count, default=1, least=1) for option in ("lhs_dilation", "window_strides", "rhs_dilation")
    )
    value = pad_or_crop(g, value, padding[::2], padding[1::2], [1, *steps, 1], 0)
    result = _slide(op, g, value, weights, strides, dilations)
    return untranspose(g, result, _axes(op, "output", "batch", "feature"))


def _axes(op: Call, tensor: str, first: str, last: str) -> list[int]:
    options, spatial = op.options, op.options[f"{tensor}_spatial_dimensions"] or ()
    if len(spatial) != len(op.operand(0).shape) - 2:
        raise Invalid(f"its {tensor} has {len(spatial)} spatial axes, for an input of {list(op.operand(0).shape)}")
    return [options[f"{tensor}_{first}_dimension"], *spatial, options[f"{tensor}_{last}_dimension"]]


def _slide(op: Call, g: Builder, x: Tensor, weights: Tensor, strides: Sequence[int], gaps: Sequence[int]) -> Tensor:
    """Convolve without padding. `x` has its channels last, and `weights` are [outputs, the window, inputs]."""
    if len(strides) == 1:
        x, weights = (g.reshape(each, (each.shape[0], 1, *each.shape[1:])) for each in (x, weights))
        result = _slide(op, g, x, weights, [1, *strides], [1, *gaps])
        return g.reshape(result, (result.shape[0], *result.shape[2:]))
    options: dict[str, int | str] = {"padding": "VALID"}
    for axis, stride, gap in zip(_WINDOW_AXES[-len(strides) :], strides, gaps, strict=True):
        options |= {f"stride_{axis}": stride, f"dilation_{axis}_factor": gap}
    if len(strides) == 2:
        return as_builtin("CONV_2D", op, [x, weights], **options)
    if x.shape[-1] != weights.shape[-1]:
        raise NotMapped("a convolution over three axes with groups of features")
    return as_builtin("CONV_3D", op, [x, g.transpose(weights, (1, 2, 3, 4, 0))], **options)
