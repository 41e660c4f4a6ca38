"""Puts one TABLE in place of nodes that together are a function of one 8-bit tensor, such as `x * logistic(x)`."""

from __future__ import annotations

from functools import partial

from tosa_validator.graph.nodes import Node, Region, Tensor
from tosa_validator.mapping.building.builder import Builder

# `chain_values.py` computes each of these.
_ELEMENTWISE = frozenset({
    "ABS", "ADD", "ARITHMETIC_RIGHT_SHIFT", "BITWISE_AND", "BITWISE_NOT", "BITWISE_OR", "BITWISE_XOR", "CAST", "CLAMP",
    "EQUAL", "GREATER", "GREATER_EQUAL", "LOGICAL_AND", "LOGICAL_NOT", "LOGICAL_OR", "LOGICAL_XOR", "MAXIMUM",
    "MINIMUM", "MUL", "NEGATE", "RESCALE", "SELECT", "SUB", "TABLE",
})  # fmt: skip
_TYPES = ("bool", "i8", "i16", "i32")


class _Link:
    """How a tensor follows from the 8-bit `root`, and whether a table would be better than that."""

    __slots__ = ("node", "root", "is_worse")

    def __init__(self, node: Node, root: Tensor, is_worse: bool) -> None:
        self.node = node
        self.root = root
        self.is_worse = is_worse


def tabulate_chains(g: Builder, region: Region) -> None:
    links = _links(g, region)
    needed, kept = set(region.outputs), []
    for node in reversed(region.nodes):
        link = links.get(node.outputs[0]) if node.outputs else None
        if link is not None:
            result = node.outputs[0]
            if result not in needed:
                continue
            if link.is_worse and result.dtype == "i8":
                entries = g.computed("i8", (256,), partial(_entries, links, result))
                table = Node("TABLE", (link.root, entries), (result,), {}, node.origin)
                node = table if g.device.takes([table]) else node
        needed.update(node.inputs)
        kept.append(node)
    region.nodes[:] = reversed(kept)


def _links(g: Builder, region: Region) -> dict[Tensor, _Link]:
    links: dict[Tensor, _Link] = {}
    for node in region.nodes:
        if node.op not in _ELEMENTWISE or not _can_be_computed(node):
            continue
        variables = [x for x in node.inputs if x.data is None]
        roots = {links[x].root if x in links else x for x in variables}
        earlier = [links[x] for x in variables if x in links]
        # A first CLAMP is part of the operator before it, and costs nothing there.
        if len(roots) == 1 and (root := roots.pop()).dtype == "i8" and (earlier or node.op != "CLAMP"):
            is_worse = any(g.device.fast or link.is_worse for link in earlier) or not g.device.takes([node])
            links[node.outputs[0]] = _Link(node, root, is_worse)
    return links


def _can_be_computed(node: Node) -> bool:
    """What might break one of TOSA's rules is left for them to judge."""
    if any(x.dtype not in _TYPES for x in (*node.inputs, *node.outputs)):
        return False
    constants = [x.data for x in node.inputs if x.data is not None]
    if node.op == "TABLE":
        return node.inputs[0].dtype == "i8" and node.inputs[1].data is not None
    if any(data.count != 1 for data in constants):
        return False
    if node.op == "RESCALE":
        unsigned = node.attributes["input_unsigned"] or node.attributes["output_unsigned"]
        return not unsigned and all(2 <= shift <= 62 for shift in constants[-3].values())
    return node.op != "ARITHMETIC_RIGHT_SHIFT" or node.inputs[1].data is not None


def _entries(links: dict[Tensor, _Link], result: Tensor) -> list[int]:
    from tosa_validator.mapping.device_forms.chain_values import for_every_input

    return for_every_input(result, lambda tensor: links[tensor].node if tensor in links else None)
