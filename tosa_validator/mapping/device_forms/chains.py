"""Puts one TABLE in place of nodes that together are a function of one 8-bit tensor, such as `x * logistic(x)`."""

from __future__ import annotations

from functools import partial
from math import prod

from tosa_validator.graph.constants import Constant
from tosa_validator.graph.nodes import Node, Region, Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.folding import Folded

_ELEMENTWISE = frozenset({
    "ABS", "ADD", "ARITHMETIC_RIGHT_SHIFT", "BITWISE_AND", "BITWISE_NOT", "BITWISE_OR", "BITWISE_XOR", "CAST", "CLAMP",
    "EQUAL", "GREATER", "GREATER_EQUAL", "LOGICAL_AND", "LOGICAL_NOT", "LOGICAL_OR", "LOGICAL_XOR", "MAXIMUM",
    "MINIMUM", "MUL", "NEGATE", "RESCALE", "RESHAPE", "SELECT", "SUB", "TABLE",
})  # fmt: skip
_TYPES = ("bool", "i8", "i16", "i32")
# Loading a table takes about as long as one pass over this many.
_FEW_ELEMENTS = 1024
_MOST_COMPARED = 4096


class _Link:
    """How a tensor follows from the 8-bit `root`, or with none, from constants alone.

    `passes` counts the nodes on the longest way that a compiler cannot fuse into their neighbours.
    """

    __slots__ = ("node", "root", "passes")

    def __init__(self, node: Node, root: Tensor | None, earlier: list[_Link]) -> None:
        self.node = node
        self.root = root
        self.passes: int = max((link.passes for link in earlier), default=0) + (node.op not in ("RESCALE", "CLAMP"))


def tabulate_chains(g: Builder, region: Region, read_elsewhere: set[Tensor]) -> None:
    links = _links(region)
    refused = _refused(g, links)
    needed, kept = {*region.outputs, *read_elsewhere}, []
    for node in reversed(region.nodes):
        link = links.get(node.outputs[0]) if node.outputs else None
        if link is not None:
            result = node.outputs[0]
            if result not in needed:
                continue
            is_slower = g.device.fast and link.passes > (prod(result.shape) <= _FEW_ELEMENTS)
            if link.root and result.dtype == "i8" and (is_slower or result in refused):
                entries = g.computed("i8", (256,), partial(_entries, links, link.root, result))
                table = Node("TABLE", (link.root, entries), (result,), {}, node.origin)
                node = table if g.device.takes([table]) else node
        needed.update(node.inputs)
        kept.append(node)
    region.nodes[:] = reversed(kept)


def _refused(g: Builder, links: dict[Tensor, _Link]) -> set[Tensor]:
    """The tensors that follow from a node that the device refuses, among those that lead to 8 bits again."""
    leading: set[Tensor] = set()
    for result, link in reversed(links.items()):
        if result.dtype == "i8" or result in leading:
            leading.update((result, *link.node.inputs))
    refused: set[Tensor] = set()
    for result, link in links.items():
        if result in leading and not (refused.isdisjoint(link.node.inputs) and g.device.takes([link.node])):
            refused.add(result)
    return refused


def _links(region: Region) -> dict[Tensor, _Link]:
    links: dict[Tensor, _Link] = {}
    for node in region.nodes:
        if node.op not in _ELEMENTWISE or not _can_be_computed(node):
            continue
        variables = [x for x in node.inputs if x.data is None]
        roots = {links[x].root if x in links else x for x in variables} - {None}
        earlier = [links[x] for x in variables if x in links]
        root, result = roots.pop() if roots else None, node.outputs[0]
        # A first CLAMP is part of the operator before it, and costs nothing there.
        if roots or (node.op == "CLAMP" and not earlier):
            continue
        if root is None or (root.dtype, root.shape) == ("i8", result.shape):
            links[result] = _Link(node, root, earlier)
    return links


def _can_be_computed(node: Node) -> bool:
    """Whether a node can go into a table. One that might break a rule of TOSA stays, so that the rule sees it."""
    if node.op == "RESHAPE":
        return node.inputs[0].data is None
    if any(x.dtype not in _TYPES for x in (*node.inputs, *node.outputs)):
        return False
    constants = [x.data for x in node.inputs if x.data is not None]
    if node.op == "TABLE":
        return node.inputs[0].dtype == "i8" and node.inputs[0].data is None and node.inputs[1].data is not None
    if any(not _is_uniform(data) for data in constants):
        return False
    if node.op == "RESCALE":
        unsigned = node.attributes["input_unsigned"] or node.attributes["output_unsigned"]
        return not unsigned and all(2 <= shift <= 62 for shift in constants[-3].values())
    return node.op != "ARITHMETIC_RIGHT_SHIFT" or node.inputs[1].data is not None


def _is_uniform(data: Constant) -> bool:
    """Whether all of a constant's values are equal. A folded one counts as not, since it would have to be computed."""
    if data.count == 1:
        return True
    return 0 < data.count <= _MOST_COMPARED and not isinstance(data, Folded) and len(set(data.bounds())) == 1


def _entries(links: dict[Tensor, _Link], root: Tensor, result: Tensor) -> list[int]:
    from tosa_validator.mapping.building.constant_results import for_every_input  # Imports numpy.

    chain: dict[Tensor, Node] = {}
    pending = [result]
    while pending:
        node = links[pending[-1]].node
        if earlier := [x for x in node.inputs if x in links and x is not root and x not in chain]:
            pending += earlier
        else:
            chain[pending.pop()] = node
    return for_every_input(root, list(chain.values()))
