"""Convolutions and pools with other strides, dilations or weights, for a device that refuses or slows the usual."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS, integer_range
from tosa_validator.mapping.building.abilities import LONGEST_QUICK_STRIDE
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import VALUES_PER_NODE
from tosa_validator.mapping.carriers import UINT8_OFFSET
from tosa_validator.mapping.device_forms.choosing import cheaper_form, fallback_form
from tosa_validator.mapping.device_forms.separating import SPARE_TAPS
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.linear.convolution import window_of
from tosa_validator.mapping.registry import map_changed
from tosa_validator.mapping.shared_steps.products import convolve
from tosa_validator.mapping.shared_steps.rescaling import activate, narrow, rescale
from tosa_validator.mapping.shared_steps.windows import Window

Pair = tuple[int, ...]
# Bounds the search for a stride that divides a longer one.
_LONGEST_PART = 16
# An accelerator may round a product twice if it is shifted by more.
_LONGEST_PLAIN_SHIFT = 31
_DILATIONS = "dilation_h_factor", "dilation_w_factor"
# An accelerator splits a longer kernel, and an export should not be many times the size of its model.
_LONGEST_KERNEL = 64
_MOST_GROWTH = 64
# For fewer, rearranging the input costs more than it saves.
_MANY_WINDOWS = 16
# The weights that repeat channels grow with the square of their number.
_MOST_REPEATED = 256


def window_sums(
    g: Builder, x: Tensor, zero_point: int, weights: Tensor, stride: Pair = (1, 1), pad: Pair = (0, 0, 0, 0)
) -> Tensor | None:
    """The weighted i32 sum of each window of each channel, less the zero point, as one DEPTHWISE_CONV2D."""
    (batch, *sizes, channels), kernel = x.shape, weights.shape[:2]
    if max(kernel) > g.limits["MAX_KERNEL"] or not g.target.offers("DEPTHWISE_CONV2D", x.dtype):
        return None
    counts = [(sizes[at] + sum(pad[2 * at : 2 * at + 2]) - kernel[at]) // stride[at] + 1 for at in range(2)]
    shape = (batch, *counts, channels)
    sums = convolve(
        g, "DEPTHWISE_CONV2D", (x, weights, None), (zero_point, 0), shape, pad=pad, stride=stride, dilation=(1, 1)
    )
    return sums if sums.dtype == "i32" else rescale(g, sums, 1.0, "i32")


@fallback_form("AVERAGE_POOL_2D", "CONV_2D", "DEPTHWISE_CONV_2D", "MAX_POOL_2D")
def with_shorter_strides(op: Call, g: Builder) -> Tensor | None:
    """Pads the input beforehand. If that is not enough, takes a shorter stride and drops the surplus results."""
    x, (window, _) = op.operand(0), _window(op)
    if op.type == "AVERAGE_POOL_2D" and any(window.pad):
        return None
    filler = integer_range(x.dtype)[0] if op.type == "MAX_POOL_2D" else x.zero_point

    def form(stride: Pair) -> Tensor | None:
        padded = g.pad(window.crop(g, x.value), [(0, 0), _pair(window.pad, 0), _pair(window.pad, 1), (0, 0)], filler)
        result = map_changed(op, g, {0: padded}, {"padding": "VALID", "stride_h": stride[0], "stride_w": stride[1]})
        return result and _thinned(g, result, window, stride)

    return g.first_taken(partial(form, stride) for stride in _divisors(window.stride))


@fallback_form("AVERAGE_POOL_2D")
def average_by_convolution(op: Call, g: Builder) -> Tensor | None:
    """Sums each window, and multiplies by a little more than the reciprocal of its count to round halves outward."""
    x, (window, kernel) = op.operand(0), _window(op)
    counts = [
        [min(start + kernel[at], window.read[at]) - max(start, 0) for start in _starts(window, at)] for at in range(2)
    ]
    g.spend(sum(window.output) // VALUES_PER_NODE)
    shift = 29 + (min(counts[0]) * min(counts[1])).bit_length()
    needed = (((kernel[0] * kernel[1]) ** 2 << (BITS[x.dtype] + 1)) - 1).bit_length()
    if needed > shift:
        return None
    shift = min(shift, max(needed, _LONGEST_PLAIN_SHIFT))
    zero_point = -UINT8_OFFSET if x.type == "UINT8" else 0
    shape = (1, *window.output, 1)
    shares = g.computed("i32", shape, lambda: [(1 << shift) // (a * b) + 1 for a in counts[0] for b in counts[1]])

    def form(stride: Pair) -> Tensor | None:
        ones = g.full("i8", (*kernel, x.shape[3], 1), 1)
        sums = window_sums(g, window.crop(g, x.value), zero_point, ones, stride, window.pad)
        return sums and narrow(g, g.mul(_thinned(g, sums, window, stride), shares, shift), x.dtype, zero_point)

    result = g.first_taken(partial(form, stride) for stride in _divisors(window.stride))
    return result and activate(g, result, op.options["fused_activation_function"], op.output)


def _window(op: Call) -> tuple[Window, Pair]:
    """The window of a convolution or a pool, and the size of its kernel."""
    if "POOL" not in op.type:
        return window_of(op, *op.operands(2)), op.operand(1).shape[1:3]
    options = op.options
    kernel, stride = (options["filter_height"], options["filter_width"]), (options["stride_h"], options["stride_w"])
    return Window(op.operand(0).shape[1:3], kernel, stride, (1, 1), options["padding"]), kernel


def _pair(pad: Pair, at: int) -> tuple[int, int]:
    return pad[2 * at], pad[2 * at + 1]


def _starts(window: Window, at: int) -> Iterator[int]:
    return (count * window.stride[at] - window.pad[2 * at] for count in range(window.output[at]))


def _divisors(stride: Pair) -> list[Pair]:
    """The stride itself, and then the shorter strides that divide it, longest first."""
    shorter = (
        tuple(max(part for part in range(1, longest + 1) if whole % part == 0) for whole in stride)
        for longest in range(_LONGEST_PART, 0, -1)
    )
    return list(dict.fromkeys((stride, *shorter)))


def _thinned(g: Builder, x: Tensor, window: Window, stride: Pair) -> Tensor:
    """Pick the results at the window's own stride from those that were computed at a shorter one."""
    steps = (1, window.stride[0] // stride[0], window.stride[1] // stride[1], 1)
    return g.take(x, [range(0, size, step) for size, step in zip(x.shape, steps, strict=True)])


@cheaper_form("CONV_2D", "DEPTHWISE_CONV_2D")
def with_short_dilations(op: Call, g: Builder) -> Tensor | None:
    """A convolution with a dilation of 1 or 2, and zeros between its weights for the rest."""
    return _with_dilations(op, g, [2 - op.options[name] % 2 for name in _DILATIONS])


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


@fallback_form("CONV_2D")
def with_spare_taps(op: Call, g: Builder) -> Tensor | None:
    """Adds a few rows or columns of zero weights, since a compiler picks its method by the number of taps."""
    x, weight = op.operands(2)
    window = window_of(op, x, weight)

    def form(spare: tuple[int, int]) -> Tensor | None:
        weights = g.pad(weight.value, [(0, 0), (0, spare[0]), (0, spare[1]), (0, 0)], _zero(weight))
        edges = [(window.pad[2 * at], window.pad[2 * at + 1] + spare[at] * window.dilation[at]) for at in range(2)]
        image = g.pad(window.crop(g, x.value), [(0, 0), *edges, (0, 0)], x.zero_point)
        return map_changed(op, g, {0: image, 1: weights}, {"padding": "VALID"}) if weights.data else None

    return g.first_taken(partial(form, spare) for spare in SPARE_TAPS) if weight.is_constant else None


@fallback_form("CONV_2D", "DEPTHWISE_CONV_2D")
def undilated(op: Call, g: Builder) -> Tensor | None:
    return _with_dilations(op, g, [1, 1])


@cheaper_form("CONV_2D")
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


@fallback_form("DEPTHWISE_CONV_2D")
def with_repeated_channels(op: Call, g: Builder) -> Tensor | None:
    """A depthwise convolution with a multiplier of 1, after a pointwise one that repeats each channel."""
    x, weight = op.operands(2)
    depth, channels = x.shape[3], weight.shape[3]
    if not depth < channels <= _MOST_REPEATED:
        return None
    picks = [int(at // (channels // depth) == source) for at in range(channels) for source in range(depth)]
    weights, shape = g.const("i8", (channels, 1, 1, depth), picks), (*x.shape[:3], channels)
    sums = convolve(
        g, "CONV2D", (x.value, weights, None), (0, 0), shape, pad=(0, 0, 0, 0), stride=(1, 1), dilation=(1, 1)
    )
    return map_changed(op, g, {0: rescale(g, sums, 1.0, x.dtype)}, {"depth_multiplier": 1})


def _zero(weight: Operand) -> int:
    """The stored value of a zero weight. The kernels ignore the zero point of signed weights."""
    return weight.zero_point if weight.type == "UINT8" else 0
