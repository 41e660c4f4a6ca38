"""The positions of a kernel that slides over the spatial axes of a tensor, between its batch and its channels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from tosa_validator.interpreter.limits import check_time


class Tap(NamedTuple):
    """One position in the kernel, the windows in which it falls on the tensor, and the elements that it falls on."""

    kernel: tuple[int, ...]
    windows: tuple[slice, ...]
    elements: tuple[slice, ...]


class Axis(NamedTuple):
    """An axis of `size` elements, with so many `windows`. The first starts `before` elements ahead of the axis."""

    size: int
    windows: int
    kernel: int
    before: int
    stride: int
    dilation: int = 1


def sliding(
    shape: Sequence[int], kernel: Sequence[int], pad: Sequence[int], stride: Sequence[int], dilation: Sequence[int]
) -> list[Axis]:
    """Returns the axes of a convolution or a pool over a tensor of this shape."""
    return [
        Axis(size, (size - 1 + before + after - (length - 1) * spread) // step + 1, length, before, step, spread)
        for size, length, before, after, step, spread in zip(
            shape[1:-1], kernel, pad[::2], pad[1::2], stride, dilation, strict=True
        )
    ]


def taps(axes: Sequence[Axis]) -> Iterator[Tap]:
    """Yields the kernel's positions in row-major order. Padding is never made, and is never multiplied."""
    for each in product(*map(_taps_along, axes)):
        check_time()
        kernel, windows, elements = zip(*each, strict=True)
        yield Tap(kernel, (slice(None), *windows), (slice(None), *elements))


def _taps_along(axis: Axis) -> Iterator[tuple[int, slice, slice]]:
    size, count, kernel, before, stride, dilation = axis
    k = 0
    while k < kernel:
        check_time()
        offset = k * dilation - before
        first, last = max(0, -(offset // stride)), min(count - 1, (size - 1 - offset) // stride)
        if first <= last:
            yield k, slice(first, last + 1), slice(first * stride + offset, last * stride + offset + 1, stride)
            k += 1
        elif last < 0:
            return
        else:
            # Only padding lies here, so go on to where the last window that has not passed the tensor reaches it.
            k -= (last * stride + offset) // dilation
