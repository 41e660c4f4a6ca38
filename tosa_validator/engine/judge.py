"""The engine's entry point."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

from tosa_rules import Target
from tosa_validator.core.findings import Finding, Location
from tosa_validator.engine.context import Context
from tosa_validator.engine.graph_walk import GraphWalk
from tosa_validator.graph.nodes import Graph


@dataclass(eq=False)
class Judgement:
    """How one graph stands against one target.

    `findings` begin with the graph's own. `requires` is a smallest target of the same version at which the graph
    conforms, if there is one, and `needs` says who is responsible for each of its profiles and extensions.
    """

    findings: list[Finding]
    requires: Target | None
    needs: dict[str, list[Location]]


def judge(graph: Graph, target: Target, accepted: Container[str] = (), for_device: bool = False) -> Judgement:
    """Judges a graph by the rules of a target.

    A finding of an `accepted` rule will not count, so it does not hide others with the same cause.

    The hints `for_device` offer no other target.
    """
    reported = {finding.location for finding in graph.findings if finding.severity == "error"}
    context = Context(target, damaged=bool(reported))
    walk = GraphWalk(context)
    walk.run(graph)
    findings = [*graph.findings, *walk.findings.without_repeats(reported, accepted, for_device)]
    level = context.levels.strictest()
    if reported or level is None or walk.findings.has_fatal():
        return Judgement(findings, None, {})
    requires = Target(target.version, walk.demands.smallest_features(target), level)
    return Judgement(findings, requires, walk.demands.responsible(requires))
