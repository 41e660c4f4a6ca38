"""Convolutions over two axes."""

from __future__ import annotations

from functools import lru_cache

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.products import Product, convolve, hybrid_input
from tosa_validator.mapping.shared_steps.rescaling import activate
from tosa_validator.mapping.shared_steps.windows import Window

_shared_window = lru_cache(Window)


@maps("CONV_2D")
def conv_2d(op: Call, g: Builder) -> Tensor:
    """CONV2D, once for each group, then RESCALE and CLAMP."""
    x, weight = op.operand(0), op.operand(1)
    channels, _, _, group_depth = weight.shape_of_rank(4, "the filter")
    window = window_of(op, x, weight)
    depth = x.shape[3]
    if not 0 < group_depth <= depth or depth % group_depth or channels % (depth // group_depth):
        raise Invalid(f"a filter of the shape {list(weight.shape)} does not fit {depth} input channels")
    product = Product(g, (x, weight, op.optional(2)), channels, op.output)
    asymmetric = x.is_float and (group_depth != depth or len(set(weight.tensor.scales)) > 1)
    cropped = window.crop(g, hybrid_input(g, product.x, weight, (1, 2, 3), asymmetric))
    if group_depth == depth:
        result = _finish(op, g, product, _slide(g, "CONV2D", (cropped, product.weight, product.bias), product, window))
    elif group_depth == 1:
        result = _depthwise(op, g, product, cropped, g.transpose(product.weight, (3, 1, 2, 0)), window)
    else:
        result = _by_group(op, g, product, cropped, window)
    return activate(g, result, op.options["fused_activation_function"], op.output)


@maps("DEPTHWISE_CONV_2D")
def depthwise_conv_2d(op: Call, g: Builder) -> Tensor:
    """DEPTHWISE_CONV2D, then RESCALE and CLAMP."""
    x, weight = op.operand(0), op.operand(1)
    one, _, _, channels = weight.shape_of_rank(4, "the filter")
    window = window_of(op, x, weight)
    if one != 1 or not x.shape[3] or channels % x.shape[3]:
        raise Invalid(f"a filter of the shape {list(weight.shape)} does not fit {x.shape[3]} input channels")
    _check_multiplier(g, op.options["depth_multiplier"], channels // x.shape[3])
    product = Product(g, (x, weight, op.optional(2)), channels, op.output)
    cropped = window.crop(g, hybrid_input(g, product.x, weight, (1, 2, 3), asymmetric=True))
    result = _depthwise(op, g, product, cropped, product.weight, window)
    return activate(g, result, op.options["fused_activation_function"], op.output)


def _check_multiplier(g: Builder, stated: int, actual: int) -> None:
    # Without the option, which LiteRT no longer reads, the model was not written for TFLite Micro.
    if stated not in (0, actual):
        detail = f"TFLite Micro goes by its depth_multiplier, {stated}, and LiteRT by its shapes, which give {actual}"
        g.warn(rules.RUNTIMES_DISAGREE, detail, "Convert the model again.")


def window_of(op: Call, x: Operand, weight: Operand) -> Window:
    options = op.options
    return _shared_window(
        x.shape_of_rank(4, "the input")[1:3],
        weight.shape[1:3],
        (options["stride_h"], options["stride_w"]),
        (options["dilation_h_factor"], options["dilation_w_factor"]),
        options["padding"],
    )


def _slide(
    g: Builder, name: str, operands: tuple[Tensor, Tensor, Tensor | None], product: Product, window: Window
) -> Tensor:
    x, weight, _ = operands
    channels = weight.shape[0] if name == "CONV2D" else weight.shape[2] * weight.shape[3]
    shape = (x.shape[0], *window.output, channels)
    return convolve(
        g, name, operands, product.zero_points, shape, pad=window.pad, stride=window.stride, dilation=window.dilation
    )


def _depthwise(op: Call, g: Builder, product: Product, x: Tensor, weight: Tensor, window: Window) -> Tensor:
    _, height, width, channels = weight.shape
    weight = g.reshape(weight, (height, width, x.shape[3], channels // x.shape[3]))
    return _finish(op, g, product, _slide(g, "DEPTHWISE_CONV2D", (x, weight, product.bias), product, window))


def _by_group(op: Call, g: Builder, product: Product, x: Tensor, window: Window) -> Tensor:
    depth = product.weight.shape[3]
    groups = x.shape[3] // depth
    channels = product.weight.shape[0] // groups
    parts = []
    for group in range(groups):
        first = group * channels
        weight = g.slice_axis(product.weight, 0, first, channels)
        bias = g.slice_axis(product.bias, 0, first, channels) if product.bias else None
        sums = _slide(g, "CONV2D", (g.slice_axis(x, 3, group * depth, depth), weight, bias), product, window)
        parts.append(_finish(op, g, product, sums, first))
    return g.concat(parts, 3)


def _finish(op: Call, g: Builder, product: Product, sums: Tensor, first_channel: int = 0) -> Tensor:
    return product.requantize(g, product.narrowed(g, sums) if op.type == "CONV_2D" else sums, first_channel)
