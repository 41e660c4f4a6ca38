"""Sliding windows: how a kernel covers a tensor, and the sums of a window that slides along one axis."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.refusals import Invalid


def slide(size: int, kernel: int, stride: int, dilation: int, padding: str) -> tuple[int, int, int]:
    """Along one axis: how many windows, and the padding before and after. Negative padding is never read."""
    if min(kernel, stride, dilation) < 1:
        raise Invalid(f"its kernel ({kernel}), stride ({stride}) and dilation ({dilation}) must be at least 1")
    span = (kernel - 1) * dilation + 1
    if padding == "SAME":
        count = (size + stride - 1) // stride
    elif padding == "VALID":
        count = (size - span) // stride + 1
    else:
        raise Invalid(f"its padding is {padding}, not SAME or VALID")
    if count < 1:
        raise Invalid(f"a window of {span} does not fit into {size} elements")
    total = (count - 1) * stride + span - size
    before = max(total, 0) // 2
    return count, before, total - before


class Window:
    """How a kernel covers the axes between a tensor's batch and its channels.

    TFLite ignores what is left over at the far edge and TOSA forbids it, so `crop` cuts that off.
    """

    __slots__ = ("stride", "dilation", "pad", "read", "output")

    def __init__(
        self,
        sizes: Sequence[int],
        kernel: Sequence[int],
        stride: tuple[int, ...],
        dilation: tuple[int, ...],
        padding: str,
    ) -> None:
        self.stride = stride
        self.dilation = dilation
        self.pad: tuple[int, ...] = ()
        self.read: tuple[int, ...] = ()
        self.output: tuple[int, ...] = ()
        for axis, size in enumerate(sizes):
            count, before, after = slide(size, kernel[axis], stride[axis], dilation[axis], padding)
            self.pad += (before, after) if after > 0 else (before, 0)
            self.read += (size if after > 0 else size + after,)
            self.output += (count,)

    def crop(self, g: Builder, x: Tensor) -> Tensor:
        shape = (x.shape[0], *self.read, x.shape[-1])
        return x if shape == x.shape else g.slice(x, (0,) * len(shape), shape)


def delayed(g: Builder, x: Tensor, axis: int, steps: int) -> Tensor:
    """`x` moved along an axis, with zeros coming in."""
    return g.slice_axis(g.pad_axis(x, axis, steps, 0), axis, 0, x.shape[axis])


def trailing_sums(g: Builder, x: Tensor, axis: int, length: int) -> Tensor:
    """Each element plus the `length - 1` before it, in a number of nodes that grows with the log of `length`."""
    if length <= 1:
        return x
    halves = trailing_sums(g, x, axis, length // 2)
    sums = g.add(halves, delayed(g, halves, axis, length // 2))
    return g.add(x, delayed(g, sums, axis, 1)) if length % 2 else sums
