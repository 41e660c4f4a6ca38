"""A copy of a graph whose shapes may be changed."""

from __future__ import annotations

from collections.abc import Iterable

from tosa_validator.graph.nodes import Graph, Node, Region, Tensor, is_dynamic
from tosa_validator.graph.traversal import regions_within


def copied(graph: Graph) -> tuple[Graph, dict[Tensor, Tensor]]:
    """The copy, and its tensor for each that has an unknown dimension. The others are shared with the original."""
    copies: dict[Tensor, Tensor] = {}

    def own(tensors: Iterable[Tensor]) -> list[Tensor]:
        for each in tensors:
            if each not in copies and is_dynamic(each):
                copies[each] = Tensor(each.dtype, each.shape, each.data, each.name, each.ranked)
        return [copies.get(each, each) for each in tensors]

    regions = {
        each: Region(each.name, own(each.inputs), [], own(each.outputs)) for each in regions_within(graph.entries)
    }
    for original, region in regions.items():
        for node in original.nodes:
            attributes = {
                name: regions[each] if isinstance(each, Region) else each for name, each in node.attributes.items()
            }
            region.nodes.append(Node(node.op, own(node.inputs), own(node.outputs), attributes, node.origin))
    entries = [regions[each] for each in graph.entries]
    return Graph(entries, graph.variables, graph.version, graph.target, list(graph.findings)), copies
