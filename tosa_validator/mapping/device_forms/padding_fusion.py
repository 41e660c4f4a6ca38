"""Fuses the PAD or the crop before a convolution or a pool into that operator.

A PAD costs an accelerator a copy of the tensor. A crop of columns makes it hold the whole tensor at once, where it
could have worked on a few rows at a time.
"""

from __future__ import annotations

from functools import partial
from math import prod
from operator import mul

from tosa_validator.graph.nodes import Node, Region, Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.device_forms.separating import KERNEL_AXIS

_WINDOWS = (*KERNEL_AXIS, "MAX_POOL2D")
_EDGES = ("PAD", "SLICE")


def absorb_edges(g: Builder, region: Region, read_elsewhere: set[Tensor]) -> None:
    edges = {node.outputs[0]: node for node in region.nodes if node.op in _EDGES}
    if not edges:
        return
    largest = max(prod(x.shape) for node in region.nodes for x in node.outputs)
    # A device may take wide sums only together with the RESCALE that reads them.
    rescales = {node.inputs[0]: node for node in region.nodes if node.op == "RESCALE" and node.inputs[0].dtype == "i48"}
    g.nodes, passed = [], set()
    for node in region.nodes:
        if node.op in _WINDOWS and node.inputs[0] in edges:
            g.origin, window = node.origin, _Window(node, edges)
            # A wider kernel takes longer, which pays only where the tensor decides how much memory is needed.
            widenings = (True, False) if 2 * prod(window.x.shape) >= largest else (False,)
            after = [rescales[x] for x in node.outputs if x in rescales]
            if g.first_taken(partial(window.rebuilt, g, widen, after) for widen in widenings):
                del g.nodes[len(g.nodes) - len(after) :]
                passed.update(window.passed)
                continue
        g.nodes.append(node)
    needed, kept = {*region.outputs, *read_elsewhere}, []
    for node in reversed(g.nodes):
        if node not in passed or node.outputs[0] in needed:
            needed.update(node.inputs)
            kept.append(node)
    region.nodes[:] = reversed(kept)


class _Window:
    """A convolution or pool as it would be if it read `x`, the input of the PAD or crop nodes in `passed`.

    A negative amount in `pad` is a margin of `x` that is not read.
    """

    def __init__(self, node: Node, edges: dict[Tensor, Node]) -> None:
        self.node = node
        self.x = node.inputs[0]
        self.pad = list(node.attributes["pad"])
        self.passed: list[Node] = []
        self.is_padded = False
        if node.op in KERNEL_AXIS:
            kernel = node.inputs[1].shape[KERNEL_AXIS[node.op] :]
            self.spans = [(kernel[at] - 1) * step + 1 for at, step in enumerate(node.attributes["dilation"])]
        else:
            self.spans = list(node.attributes["kernel"])
        if (edge := edges[self.x]).op == "SLICE":
            self._pass_crop(edge)
        if self.x in edges and edges[self.x].op == "PAD":
            self._pass_pad(edges[self.x])

    def _pass_crop(self, crop: Node) -> None:
        starts, ends = _values(crop.inputs[1]), zip(crop.inputs[0].shape, self.x.shape, strict=True)
        cuts = [
            cut for start, (whole, kept) in zip(starts, ends, strict=False) for cut in (start, whole - start - kept)
        ]
        # Padding after a crop stands where the cropped values were.
        if cuts and not any(cuts[:2] + cuts[6:]) and not any(map(mul, cuts[2:6], self.pad)):
            self._pass(crop, [-cut for cut in cuts[2:6]])

    def _pass_pad(self, pad: Node) -> None:
        amounts, x = _values(pad.inputs[1]), pad.inputs[0]
        if x.dtype not in ("i8", "i16") or any(amounts[:2] + amounts[6:]):
            return
        neutral = _values(self.node.inputs[3]) if self.node.op in KERNEL_AXIS else [integer_range(x.dtype)[0]]
        # Every window must meet the tensor itself.
        meets = all(amounts[2 + at] + self.pad[at] < self.spans[at // 2] for at in range(4))
        if meets and _values(pad.inputs[2]) == neutral:
            self._pass(pad, amounts[2:6])
            self.is_padded = True

    def _pass(self, edge: Node, amounts: list[int]) -> None:
        self.x = edge.inputs[0]
        self.pad = [own + more for own, more in zip(self.pad, amounts, strict=True)]
        self.passed.append(edge)

    def rebuilt(self, g: Builder, widen: bool, after: list[Node]) -> Tensor | None:
        """Add the fused node, and the nodes `after` it. With `widen`, zero weights cover the unread columns."""
        node, operands = self.node, list(self.node.inputs[1:])
        top, bottom, left, right = (max(-amount, 0) for amount in self.pad)
        if widen:
            if node.op not in KERNEL_AXIS or node.attributes["dilation"][1] > 1:
                return None
            if not 0 < left + right <= min(self.spans[1], g.limits["MAX_KERNEL"] - self.spans[1]):
                return None
            operands[0] = g.pad_axis(operands[0], KERNEL_AXIS[node.op] + 1, left, right, node.inputs[4])
            left = right = 0
        if not (widen or self.is_padded) or (widen and operands[0].data is None):
            return None
        batch, height, width, depth = self.x.shape
        x = g.slice(self.x, (0, top, left, 0), (batch, height - top - bottom, width - left - right, depth))
        pad = tuple(max(amount, 0) for amount in self.pad)
        g.emit(node.op, (x, *operands), node.outputs, {**node.attributes, "pad": pad})
        g.nodes += after
        return node.outputs[0]


def _values(constant: Tensor) -> list[int]:
    return list(constant.data.values()) if constant.data else []
