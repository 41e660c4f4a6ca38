"""Every node of a graph, with the place that findings about it name."""

from __future__ import annotations

from tosa_validator.findings import Location
from tosa_validator.graph import Region

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tosa_validator.graph import Graph, Node


def located_nodes(graph: Graph) -> Iterator[tuple[Node, Location]]:
    """Each node once, however many operators share its region."""
    regions = list(graph.entries)
    seen = set(regions)
    for node in graph.variables:
        if node.origin and node.origin.index is not None:
            yield node, node.origin
    for scope, region in enumerate(regions):
        for index, node in enumerate(region.nodes):
            yield node, node.origin or Location(index, node.op, node.outputs[0].name if node.outputs else None, scope)
            for value in node.attributes.values():
                if isinstance(value, Region) and value not in seen:
                    seen.add(value)
                    regions.append(value)
