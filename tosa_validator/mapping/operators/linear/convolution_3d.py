"""Convolutions over three axes."""

from __future__ import annotations

from typing import Any

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.products import Product, convolve
from tosa_validator.mapping.shared_steps.rescaling import activate
from tosa_validator.mapping.shared_steps.windows import Window


@maps("CONV_3D")
def conv_3d(op: Call, g: Builder) -> Tensor:
    """CONV3D, then CLAMP."""
    x, weight = op.operands(2)
    batch, *sizes, depth = x.shape_of_rank(5, "the input")
    *kernel, weight_depth, channels = weight.shape_of_rank(5, "the filter")
    if weight_depth != depth:
        raise Invalid(f"a filter of the shape {list(weight.shape)} does not fit {depth} input channels")
    product = Product(g, (x, weight, op.optional(2)), channels, op.output)
    window = _window(op, sizes, kernel)
    filters = g.transpose(product.weight, (4, 0, 1, 2, 3))
    shape = (batch, *window.output, channels)
    operands = window.crop(g, product.x), filters
    return _convolve(op, g, product, operands, shape, pad=window.pad, stride=window.stride, dilation=window.dilation)


@maps("CONV_3D_TRANSPOSE")
def conv_3d_transpose(op: Call, g: Builder) -> Tensor:
    """CONV3D with the filter reversed, over the input spread out with zeros."""
    wanted, weight, x = op.operands(3)
    shape = tuple(wanted.values("the shape of the result"))
    batch, *sizes, depth = x.shape_of_rank(5, "the input")
    *kernel, channels, weight_depth = weight.shape_of_rank(5, "the filter")
    misfit = f"an input of {list(x.shape)} and a filter of {list(weight.shape)} cannot give the shape {list(shape)}"
    if len(shape) != 5 or (shape[0], shape[4], weight_depth) != (batch, channels, depth):
        raise Invalid(misfit)
    # The convolution that this one is the gradient of.
    forward = _window(op, list(shape[1:4]), kernel)
    if list(forward.output) != sizes:
        raise Invalid(misfit)
    product = Product(g, (x, weight, op.optional(3)), channels, op.output)
    spread, filters = product.x, g.transpose(product.weight, (3, 0, 1, 2, 4))
    pad: list[int] = []
    for axis in range(3):
        spread, filters = g.spread(spread, axis + 1, forward.stride[axis]), g.reverse(filters, axis + 1)
        reach, before = (kernel[axis] - 1) * forward.dilation[axis], forward.pad[2 * axis]
        pad += reach - before, shape[axis + 1] - spread.shape[axis + 1] + before
    return _convolve(
        op, g, product, (spread, filters), shape, pad=tuple(pad), stride=(1, 1, 1), dilation=forward.dilation
    )


def _window(op: Call, sizes: list[int], kernel: list[int]) -> Window:
    stride = tuple(op.options[f"stride_{axis}"] for axis in "dhw")
    dilation = tuple(op.options[f"dilation_{axis}_factor"] for axis in "dhw")
    return Window(sizes, kernel, stride, dilation, op.options["padding"])


def _convolve(
    op: Call, g: Builder, product: Product, operands: tuple[Tensor, Tensor], shape: tuple[int, ...], **window: Any
) -> Tensor:
    """A CONV3D of an input and its filters, with `window` as its attributes, and then the fused activation."""
    sums = convolve(g, "CONV3D", (*operands, product.bias), product.zero_points, shape, **window)
    return activate(g, product.requantize(g, sums), op.options["fused_activation_function"], op.output)
