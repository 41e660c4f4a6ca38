"""Convolutions and pools whose stride, padding or size a device refuses."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS, integer_range
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import UINT8_OFFSET
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.registry import map_changed
from tosa_validator.mapping.shared_steps.products import convolve
from tosa_validator.mapping.shared_steps.rescaling import activate, narrow, rescale
from tosa_validator.mapping.shared_steps.windows import Window

Pair = tuple[int, ...]
# Bounds the search for a stride that divides a longer one.
_LONGEST_PART = 16
# An accelerator may round a product twice if it is shifted by more.
_LONGEST_PLAIN_SHIFT = 31


def window_sums(
    g: Builder, x: Tensor, zero_point: int, kernel: Pair, stride: Pair, pad: Pair, weights: Tensor | None = None
) -> Tensor | None:
    """The i32 sum of each window of each channel, less the zero point. The weights are ones unless they are given."""
    batch, *sizes, channels = x.shape
    if max(kernel) > g.limits["MAX_KERNEL"] or not g.target.offers("DEPTHWISE_CONV2D", x.dtype):
        return None
    counts = [(sizes[at] + sum(pad[2 * at : 2 * at + 2]) - kernel[at]) // stride[at] + 1 for at in range(2)]
    weights = weights or g.full("i8", (*kernel, channels, 1), 1)
    shape = (batch, *counts, channels)
    sums = convolve(
        g, "DEPTHWISE_CONV2D", x, weights, None, (zero_point, 0), shape, pad=pad, stride=stride, dilation=(1, 1)
    )
    return sums if sums.dtype == "i32" else rescale(g, sums, 1.0, "i32")


def with_shorter_strides(op: Call, g: Builder) -> Tensor | None:
    """The input is padded beforehand. If that is not enough, more windows are computed and some are dropped."""
    x, (window, _) = op.operand(0), _window(op)
    if op.type == "AVERAGE_POOL_2D" and any(window.pad):
        return None
    filler = integer_range(x.dtype)[0] if op.type == "MAX_POOL_2D" else x.zero_point

    def form(stride: Pair) -> Tensor | None:
        padded = g.pad(window.crop(g, x.value), [(0, 0), _pair(window.pad, 0), _pair(window.pad, 1), (0, 0)], filler)
        result = map_changed(op, g, {0: padded}, {"padding": "VALID", "stride_h": stride[0], "stride_w": stride[1]})
        return result and _thinned(g, result, window, stride)

    return g.first_taken(partial(form, stride) for stride in _divisors(window.stride))


def average_by_convolution(op: Call, g: Builder) -> Tensor | None:
    """Each sum is multiplied by a little more than the reciprocal of its count, so that halves go away from zero."""
    x, (window, kernel) = op.operand(0), _window(op)
    counts = [
        [min(start + kernel[at], window.read[at]) - max(start, 0) for start in _starts(window, at)] for at in range(2)
    ]
    g.spend(sum(window.output) >> 5)
    shift = 29 + (min(counts[0]) * min(counts[1])).bit_length()
    needed = (((kernel[0] * kernel[1]) ** 2 << (BITS[x.dtype] + 1)) - 1).bit_length()
    if needed > shift:
        return None
    shift = min(shift, max(needed, _LONGEST_PLAIN_SHIFT))
    zero_point = -UINT8_OFFSET if x.type == "UINT8" else 0
    shape = (1, *window.output, 1)
    shares = g.computed("i32", shape, lambda: [(1 << shift) // (a * b) + 1 for a in counts[0] for b in counts[1]])

    def form(stride: Pair) -> Tensor | None:
        sums = window_sums(g, window.crop(g, x.value), zero_point, kernel, stride, window.pad)
        return sums and narrow(g, g.mul(_thinned(g, sums, window, stride), shares, shift), x.dtype, zero_point)

    result = g.first_taken(partial(form, stride) for stride in _divisors(window.stride))
    return result and activate(g, result, op.options["fused_activation_function"], op.output)


def _window(op: Call) -> tuple[Window, Pair]:
    """With the kernel's size."""
    options = op.options
    if "POOL" in op.type:
        kernel, dilation = (options["filter_height"], options["filter_width"]), (1, 1)
    else:
        _, height, width, _ = op.operand(1).shape
        kernel, dilation = (height, width), (options["dilation_h_factor"], options["dilation_w_factor"])
    stride = options["stride_h"], options["stride_w"]
    return Window(op.operand(0).shape[1:3], kernel, stride, dilation, options["padding"]), kernel


def _pair(pad: Pair, at: int) -> tuple[int, int]:
    return pad[2 * at], pad[2 * at + 1]


def _starts(window: Window, at: int) -> Iterator[int]:
    return (count * window.stride[at] - window.pad[2 * at] for count in range(window.output[at]))


def _divisors(stride: Pair) -> list[Pair]:
    """The stride, and then shorter ones that reach all that it does."""
    shorter = (
        tuple(max(part for part in range(1, longest + 1) if whole % part == 0) for whole in stride)
        for longest in range(_LONGEST_PART, 0, -1)
    )
    return list(dict.fromkeys((stride, *shorter)))


def _thinned(g: Builder, x: Tensor, window: Window, stride: Pair) -> Tensor:
    """Of results at a shorter stride, those of the window's own."""
    steps = (1, window.stride[0] // stride[0], window.stride[1] // stride[1], 1)
    return g.take(x, [range(0, size, step) for size, step in zip(x.shape, steps, strict=True)])
