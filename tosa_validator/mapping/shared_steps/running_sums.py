"""Sums over a window that slides along an axis, in a number of nodes that grows with the log of its length."""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder


def delayed(g: Builder, x: Tensor, axis: int, steps: int) -> Tensor:
    """`x` moved along an axis, with zeros coming in."""
    return g.slice_axis(g.pad_axis(x, axis, steps, 0), axis, 0, x.shape[axis])


def trailing_sums(g: Builder, x: Tensor, axis: int, length: int) -> Tensor:
    """Each element, plus the `length - 1` that come before it."""
    if length <= 1:
        return x
    halves = trailing_sums(g, x, axis, length // 2)
    sums = g.add(halves, delayed(g, halves, axis, length // 2))
    return g.add(x, delayed(g, sums, axis, 1)) if length % 2 else sums
