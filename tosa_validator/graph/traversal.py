"""The regions and nodes of a graph, for those who list them rather than judge them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tosa_validator.core.findings import Location
from tosa_validator.graph.nodes import Graph, Node, Region


def held_regions(node: Node) -> list[Region]:
    return [value for value in node.attributes.values() if isinstance(value, Region)]


def regions_within(entries: Iterable[Region]) -> Iterator[Region]:
    """The entries, and then each region inside them once, however many operators share it."""
    regions = list(entries)
    seen = set(regions)
    for region in regions:
        yield region
        # Many nodes share their attributes.
        for attributes in {id(node.attributes): node.attributes for node in region.nodes}.values():
            for inner in attributes.values():
                if isinstance(inner, Region) and inner not in seen:
                    seen.add(inner)
                    regions.append(inner)


def located_nodes(graph: Graph) -> Iterator[tuple[Node, Location]]:
    """Each node, with the place that findings about it name."""
    for node in graph.variables:
        if node.origin and node.origin.index is not None:
            yield node, node.origin
    for scope, region in enumerate(regions_within(graph.entries)):
        for index, node in enumerate(region.nodes):
            yield node, node.origin or location_of(node, index, scope)


def location_of(node: Node, index: int, scope: int) -> Location:
    """Makes a location for a node that has no origin, as in a graph that was built by hand."""
    return Location(index, node.op, node.outputs[0].name if node.outputs else None, scope)


def is_opaque(node: Node) -> bool:
    """Whether TOSA's rules cannot judge the node. Readers mark such an operator with a dot in its name."""
    return "." in node.op
