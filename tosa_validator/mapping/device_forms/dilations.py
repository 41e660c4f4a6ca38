"""Dilated convolutions, with zeros between their weights. A compiler makes a long dilation into many convolutions."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.calls import Call
from tosa_validator.mapping.registry import map_changed

_OPTIONS = "dilation_h_factor", "dilation_w_factor"
# An accelerator splits a longer kernel, and an export should not be many times the size of its model.
_LONGEST_KERNEL = 64
_MOST_GROWTH = 64


def at_most_two(op: Call, g: Builder) -> Tensor | None:
    return _with_dilations(op, g, [2 - op.options[name] % 2 for name in _OPTIONS])


def none(op: Call, g: Builder) -> Tensor | None:
    return _with_dilations(op, g, [1, 1])


def _with_dilations(op: Call, g: Builder, kept: list[int]) -> Tensor | None:
    weight = op.operand(1)
    steps = [op.options[name] // each for name, each in zip(_OPTIONS, kept, strict=True)]
    if steps == [1, 1] or not weight.is_constant:
        return None
    kernel = [(size - 1) * step + 1 for size, step in zip(weight.shape[1:3], steps, strict=True)]
    if max(kernel) > _LONGEST_KERNEL or prod(kernel) > _MOST_GROWTH * prod(weight.shape[1:3]):
        return None
    zero = weight.zero_point if weight.type == "UINT8" else 0
    spread = g.spread(g.spread(weight.value, 1, steps[0], zero), 2, steps[1], zero)
    if spread.data is None:
        return None
    return map_changed(op, g, 1, spread, dict(zip(_OPTIONS, kept, strict=True)))
