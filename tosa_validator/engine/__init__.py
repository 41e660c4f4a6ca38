"""Judges a graph by the generated rules of a target, and finds the smallest target that it needs."""

from __future__ import annotations

from tosa_validator.engine.court import Court
from tosa_validator.engine.regions import Walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from tosa_rules import Target
    from tosa_validator.findings import Finding, Location
    from tosa_validator.graph import Graph


class Assessment:
    """`findings` begin with the graph's own. `requires` is a smallest target of the same version at which the graph
    conforms, if there is one, and `needs` says who is responsible for each of its profiles and extensions."""

    __slots__ = ("findings", "requires", "needs")

    def __init__(self, findings: list[Finding], requires: Target | None, needs: dict[str, list[Location]]) -> None:
        self.findings = findings
        self.requires = requires
        self.needs = needs


def assess(graph: Graph, target: Target, accepted: Container[str] = ()) -> Assessment:
    """A finding of an `accepted` rule will not count, so it does not stand for others with the same cause."""
    reported = {finding.location for finding in graph.findings if finding.severity == "error"}
    court = Court(target, bool(reported))
    Walk(court).judge(graph)
    requires = court.smallest_target()
    needs = court.responsible(requires) if requires else {}
    return Assessment([*graph.findings, *court.findings(reported, accepted)], requires, needs)
