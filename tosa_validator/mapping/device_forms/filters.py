"""Convolutions with their weights laid out anew. A compiler makes a long dilation or stride into many operators."""

from __future__ import annotations

from functools import partial
from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.abilities import LONGEST_QUICK_STRIDE
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.linear.convolution import window_of
from tosa_validator.mapping.registry import map_changed
from tosa_validator.mapping.shared_steps.products import convolve
from tosa_validator.mapping.shared_steps.rescaling import rescale

_DILATIONS = "dilation_h_factor", "dilation_w_factor"
# An accelerator splits a longer kernel, and an export should not be many times the size of its model.
_LONGEST_KERNEL = 64
_MOST_GROWTH = 64
# For fewer, rearranging the input costs more than it saves.
_MANY_WINDOWS = 16
# The weights that repeat channels grow with the square of their number.
_MOST_REPEATED = 256
_SPARE_TAPS = (0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1), (2, 2)


def with_short_dilations(op: Call, g: Builder) -> Tensor | None:
    """Zeros between the weights leave a dilation of 1 or 2."""
    return _with_dilations(op, g, [2 - op.options[name] % 2 for name in _DILATIONS])


def undilated(op: Call, g: Builder) -> Tensor | None:
    return _with_dilations(op, g, [1, 1])


def _with_dilations(op: Call, g: Builder, kept: list[int]) -> Tensor | None:
    weight = op.operand(1)
    steps = [op.options[name] // each for name, each in zip(_DILATIONS, kept, strict=True)]
    if steps == [1, 1] or not weight.is_constant:
        return None
    kernel = [(size - 1) * step + 1 for size, step in zip(weight.shape[1:3], steps, strict=True)]
    if max(kernel) > _LONGEST_KERNEL or prod(kernel) > _MOST_GROWTH * prod(weight.shape[1:3]):
        return None
    spread = g.spread(g.spread(weight.value, 1, steps[0], _zero(weight)), 2, steps[1], _zero(weight))
    if spread.data is None:
        return None
    return map_changed(op, g, {1: spread}, dict(zip(_DILATIONS, kept, strict=True)))


def with_spare_taps(op: Call, g: Builder) -> Tensor | None:
    """Adds a few rows or columns of zero weights, since a compiler picks its method by the number of taps."""
    x, weight = op.operands(2)
    window = window_of(op, x, weight)

    def form(spare: tuple[int, int]) -> Tensor | None:
        weights = g.pad(weight.value, [(0, 0), (0, spare[0]), (0, spare[1]), (0, 0)], _zero(weight))
        edges = [(window.pad[2 * at], window.pad[2 * at + 1] + spare[at] * window.dilation[at]) for at in range(2)]
        image = g.pad(window.crop(g, x.value), [(0, 0), *edges, (0, 0)], x.zero_point)
        return map_changed(op, g, {0: image, 1: weights}, {"padding": "VALID"}) if weights.data else None

    return g.first_taken(partial(form, spare) for spare in _SPARE_TAPS) if weight.is_constant else None


def over_patches(op: Call, g: Builder) -> Tensor | None:
    """Each patch of pixels that a stride steps over becomes one pixel, in the input and in the weights alike."""
    if max(op.options["stride_h"], op.options["stride_w"]) <= LONGEST_QUICK_STRIDE:
        return None
    x, weight = op.operands(2)
    window, (_, *kernel, depth) = window_of(op, x, weight), weight.shape
    if window.dilation != (1, 1) or prod(window.output) < _MANY_WINDOWS or depth != x.shape[3]:
        return None
    spare = [-size % step for size, step in zip(kernel, window.stride, strict=True)]
    if not weight.is_constant or (kernel[0] + spare[0]) * (kernel[1] + spare[1]) > 4 * prod(kernel):
        return None
    weights = _in_patches(g, weight.value, [(0, each) for each in spare], _zero(weight), window.stride)
    if weights.data is None:
        return None
    padding = [(window.pad[2 * at], window.pad[2 * at + 1] + spare[at]) for at in range(2)]
    image = _in_patches(g, window.crop(g, x.value), padding, x.zero_point, window.stride)
    return map_changed(op, g, {0: image, 1: weights}, {"padding": "VALID", "stride_h": 1, "stride_w": 1})


def _in_patches(g: Builder, x: Tensor, padding: list[tuple[int, int]], zero: int, patch: tuple[int, ...]) -> Tensor:
    padded = g.pad(x, [(0, 0), *padding, (0, 0)], zero)
    batch, height, width, depth = padded.shape
    rows, columns = height // patch[0], width // patch[1]
    strips = g.reshape(padded, (batch * rows, patch[0], columns, patch[1] * depth))
    return g.reshape(g.transpose(strips, (0, 2, 1, 3)), (batch, rows, columns, prod(patch) * depth))


def with_repeated_channels(op: Call, g: Builder) -> Tensor | None:
    """A depthwise convolution with a multiplier of 1, after a pointwise one that repeats each channel."""
    x, weight = op.operands(2)
    depth, channels = x.shape[3], weight.shape[3]
    if not depth < channels <= _MOST_REPEATED:
        return None
    picks = [int(at // (channels // depth) == source) for at in range(channels) for source in range(depth)]
    weights, shape = g.const("i8", (channels, 1, 1, depth), picks), (*x.shape[:3], channels)
    sums = convolve(
        g, "CONV2D", x.value, weights, None, (0, 0), shape, pad=(0, 0, 0, 0), stride=(1, 1), dilation=(1, 1)
    )
    return map_changed(op, g, {0: rescale(g, sums, 1.0, x.dtype)}, {"depth_multiplier": 1})


def _zero(weight: Operand) -> int:
    """The kernels take signed weights for symmetric, whatever the file says."""
    return weight.zero_point if weight.type == "UINT8" else 0
