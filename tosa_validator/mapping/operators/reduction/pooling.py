"""Pools. TFLite pools the stored integers and ignores their scales, and so do these."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import UINT8_OFFSET
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.rescaling import activate
from tosa_validator.mapping.shared_steps.windows import Window


@maps("MAX_POOL_2D")
def max_pool_2d(op: Call, g: Builder) -> Tensor:
    """MAX_POOL2D, then CLAMP."""
    x = op.operand(0)
    # The kernel passes over a NaN.
    modes = {"nan_mode": "IGNORE"} if x.is_float else g.default_modes("MAX_POOL2D")
    return _activated(op, g, _pool(op, g, "MAX_POOL2D", x.value, (), **modes))


@maps("AVERAGE_POOL_2D")
def average_pool_2d(op: Call, g: Builder) -> Tensor:
    """AVG_POOL2D, then CLAMP."""
    x = op.operand(0)
    # Halves round away from zero, which for a uint8 is always up.
    return _activated(op, g, _average(op, g, x.value, -UINT8_OFFSET if x.type == "UINT8" else 0))


@maps("L2_POOL_2D")
def l2_pool_2d(op: Call, g: Builder) -> Tensor:
    """The square root of an AVG_POOL2D of the squares."""
    x = op.operand(0).value
    return _activated(op, g, g.sqrt(_average(op, g, g.mul(x, x), 0)))


def _activated(op: Call, g: Builder, x: Tensor) -> Tensor:
    return activate(g, x, op.options["fused_activation_function"], op.output)


def _average(op: Call, g: Builder, x: Tensor, zero_point: int) -> Tensor:
    zero_points = (g.scalar(x.dtype, zero_point),) * 2
    return _pool(op, g, "AVG_POOL2D", x, zero_points, acc_type=g.accumulator("AVG_POOL2D", x.dtype))


def _pool(op: Call, g: Builder, name: str, x: Tensor, zero_points: Sequence[Tensor], **attributes: str) -> Tensor:
    options = op.options
    batch, height, width, channels = op.operand(0).shape_of_rank(4, "the input")
    kernel, stride = (options["filter_height"], options["filter_width"]), (options["stride_h"], options["stride_w"])
    window = Window((height, width), kernel, stride, (1, 1), options["padding"])
    shape = (batch, *window.output, channels)
    inputs = (window.crop(g, x), *zero_points)
    return g.op(name, inputs, x.dtype, shape, kernel=kernel, stride=stride, pad=window.pad, **attributes)
