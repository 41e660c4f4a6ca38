"""Keeps an operator apart from its neighbour, where a device's compiler would join the two and then fail or go wrong.

A compiler joins a RESCALE most readily if its scale is exactly 1, and the next scale up changes no
result of up to 16 bits, at no cost. A TILE by ones is a plain copy, which stands between any two operators. Rows or
columns of zeros make a convolution's weights differ from those of another.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from tosa_validator.graph.nodes import Node, Region, Tensor
from tosa_validator.mapping.building.builder import Builder

_SHIFT = 30
_ONE = 1 << _SHIFT
# Separating one pair can expose another, since the compiler then joins each of them to something else.
_MOST_ROUNDS = 4
# The axis of each convolution's weights that runs down the kernel. The next one runs across it.
KERNEL_AXIS = {"CONV2D": 1, "DEPTHWISE_CONV2D": 0}
# How many rows and columns of zero weights to try adding, the fewest first.
SPARE_TAPS = (0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1), (2, 2)


class _Change:
    """Gives a `node` other operands or results, with new nodes `before` and `after` it. It can be undone."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.before: list[Node] = []
        self.after: list[Node] = []
        self._original = node.inputs, node.outputs, node.attributes

    def undo(self) -> None:
        self.node.inputs, self.node.outputs, self.node.attributes = self._original


# Ways to find the nodes to change for a refused one, and what to do with them.
Remedy = tuple[Sequence[Callable[[Node], Node | None]], Callable[[Node], _Change | None]]


def separate(g: Builder, region: Region) -> None:
    """Each node that breaks a separable limit gets the cheapest changes after which it breaks fewer."""
    for _ in range(_MOST_ROUNDS):
        broken = g.device.too_close(region, region.nodes)
        has_changed = False
        for remedy in _remedies(g, region) if broken else ():
            if broken:
                has_changed |= _try(g, region, remedy, broken)
        if not has_changed:
            return


def _remedies(g: Builder, region: Region) -> list[Remedy]:
    writers = {x: node for node in region.nodes for x in node.outputs}
    readers = {x: node for node in region.nodes for x in node.inputs}

    def beside(forward: bool, node: Node | None) -> Node | None:
        while node and (tensors := node.outputs if forward else node.inputs):
            node = (readers if forward else writers).get(tensors[0])
            if node is None or node.op != "RESHAPE":
                return node
        return None

    def itself(node: Node) -> Node:
        return node

    def narrowing(node: Node) -> Node | None:
        """The RESCALE of wide sums, whose result is the smaller one to copy."""
        reader = beside(True, node)
        return reader if reader and reader.op == "RESCALE" and reader.inputs[0].dtype in ("i32", "i48") else None

    before, after = partial(beside, False), partial(beside, True)
    return [
        *((places, partial(_nudge, g)) for places in ([itself], [before], [after], [before, after])),
        *(([itself], partial(_copy_operand, g, position)) for position in (0, 1, 2)),
        *(([place], partial(_copy_result, g)) for place in (narrowing, itself, before)),
        *(([itself], partial(_add_zero_taps, g, spare)) for spare in SPARE_TAPS),
    ]


def _try(g: Builder, region: Region, remedy: Remedy, broken: dict[Node, set[str]]) -> bool:
    """Applies a remedy to all the nodes at once, keeps it where it helps, and brings `broken` up to date."""
    finders, apply = remedy
    served: dict[Node, list[Node]] = {}
    for node in broken:
        for place in filter(None, (find(node) for find in finders)):
            served.setdefault(place, []).append(node)
    changes = list(filter(None, map(apply, served)))
    if not changes:
        return False
    nodes = region.nodes[:]
    region.nodes[:] = _with_changes(nodes, changes)
    left = g.device.too_close(region, broken)
    kept = []
    for change in changes:
        if any(left.get(node, set()) < broken[node] for node in served[change.node]):
            kept.append(change)
        else:
            change.undo()
    region.nodes[:] = _with_changes(nodes, kept)
    if kept:
        left = g.device.too_close(region, broken)
        broken.clear()
        broken.update(left)
    return bool(kept)


def _with_changes(nodes: Sequence[Node], changes: Sequence[_Change]) -> list[Node]:
    around = {change.node: [*change.before, change.node, *change.after] for change in changes}
    return [each for node in nodes for each in around.get(node, (node,))]


def _nudge(g: Builder, node: Node) -> _Change | None:
    if node.op != "RESCALE" or node.attributes["per_channel"]:
        return None
    factor = [list(each.data.values()) for each in node.inputs[1:3] if each.data]
    if factor != [[_ONE], [_SHIFT]] or node.inputs[0].dtype == node.outputs[0].dtype == "i32":
        return None
    change = _Change(node)
    node.inputs = (node.inputs[0], g.scalar("i32", _ONE + 1), *node.inputs[2:])
    return change


def _add_zero_taps(g: Builder, spare: tuple[int, int], node: Node) -> _Change | None:
    if node.op not in KERNEL_AXIS:
        return None
    x, weight, bias, input_zp, weight_zp = node.inputs
    first, pad, dilation = KERNEL_AXIS[node.op], node.attributes["pad"], node.attributes["dilation"]
    g.nodes = []
    weights = g.pad(weight, [(0, spare[at - first] if 0 <= at - first < 2 else 0) for at in range(4)], weight_zp)
    if weights.data is None:
        return None
    change = _Change(node)
    node.inputs = x, weights, bias, input_zp, weight_zp
    wider = pad[0], pad[1] + spare[0] * dilation[0], pad[2], pad[3] + spare[1] * dilation[1]
    node.attributes = node.attributes | {"pad": wider}
    return change


def _copy_operand(g: Builder, position: int, node: Node) -> _Change | None:
    if position >= len(node.inputs) or not (copy := _copy(g, node.inputs[position], node)):
        return None
    change, original = _Change(node), node.inputs[position]
    change.before = copy
    node.inputs = [copy[-1].outputs[0] if x is original else x for x in node.inputs]
    return change


def _copy_result(g: Builder, node: Node) -> _Change | None:
    if len(node.outputs) != 1:
        return None
    fresh = Tensor(node.outputs[0].dtype, node.outputs[0].shape)
    if not (copy := _copy(g, fresh, node)):
        return None
    change = _Change(node)
    change.after = copy
    node.outputs, copy[-1].outputs = (fresh,), node.outputs
    return change


def _copy(g: Builder, x: Tensor, beside: Node) -> list[Node]:
    """The nodes that copy a tensor, or none if the device cannot make a copy."""
    if x.data is not None or not g.target.offers("TILE", x.dtype):
        return []
    g.nodes, g.origin = [], beside.origin
    source = g.reshape(x, x.shape or (1,))
    g.reshape(g.op("TILE", (source, g.shape_value((1,) * len(source.shape))), x.dtype, source.shape), x.shape)
    return g.nodes if g.device.takes(g.nodes) else []
