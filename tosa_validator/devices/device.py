"""A device: a TOSA target, and limits on top of it. A plain target is a device with no limits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tosa_rules import Target
from tosa_validator.core.findings import Finding, Location, key_of
from tosa_validator.core.rules import Fault, Rule
from tosa_validator.graph.nodes import Graph, Node
from tosa_validator.graph.traversal import is_opaque, located_nodes


class Limit:
    """Something that a device refuses although its TOSA target allows it."""

    rule: Rule

    def fault(self, node: Node, location: Location) -> Fault | None:
        """What it has against a node that has passed TOSA's rules."""
        raise NotImplementedError


class Device:
    """A plain target has no `name`."""

    __slots__ = ("target", "name", "limits")

    def __init__(self, target: Target, name: str | None = None, limits: Sequence[Limit] = ()) -> None:
        self.target = target
        self.name = name
        self.limits = tuple(limits)

    def with_limits(self, limits: Iterable[Limit]) -> Device:
        return Device(self.target, self.name, (*self.limits, *limits))

    def breaches(self, graph: Graph, earlier: Iterable[Finding]) -> list[Finding]:
        """At most one finding for each limit and operator. Operators that have failed already may be malformed."""
        if not self.limits:
            return []
        failed = {key_of(each.location) for each in earlier if each.severity == "error" and each.location}
        found: dict[tuple[Limit, Location], Finding] = {}
        for node, location in located_nodes(graph):
            if key_of(location) not in failed and not is_opaque(node):
                for limit in self.limits:
                    if (limit, location) not in found and (fault := limit.fault(node, location)):
                        found[limit, location] = fault.at(location)
        return list(found.values())
