"""The engine's entry point, and what it returns."""

from __future__ import annotations

from tosa_validator.engine.court import Court
from tosa_validator.engine.regions import Walk

TYPE_CHECKING = False
if TYPE_CHECKING:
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


def assess(graph: Graph, target: Target) -> Assessment:
    reported = {finding.location for finding in graph.findings if finding.severity == "error"}
    court = Court(target, bool(reported))
    Walk(court).judge(graph)
    requires = court.smallest_target()
    needs = court.responsible(requires) if requires else {}
    return Assessment([*graph.findings, *court.findings(reported)], requires, needs)
