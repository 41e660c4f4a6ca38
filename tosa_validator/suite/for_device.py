"""Holds graphs that are legal in TOSA to a device's limits. Unlike TOSA's rules, those are known only by asking."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from tosa_validator.core.findings import Finding
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.graph.nodes import Graph
from tosa_validator.suite.case import Case
from tosa_validator.suite.contents import Entry

# What a device has against a graph.
Objections = Callable[[Graph], Sequence[Finding]]


def entries_for(entries: Iterable[Entry], objections: Objections) -> Iterator[Entry]:
    """A graph that the device refuses moves to the illegal side, and one that it cannot settle is left out."""
    for entry in entries:
        found = () if entry.kind else objections(read_graph(entry.data))
        errors = [each for each in found if each.severity == "error"]
        rules = sorted({each.rule for each in errors})
        if not errors:
            yield entry
        elif all(each.kind != "undecided" for each in errors):
            first = errors[0]
            also = tuple(rule for rule in rules if rule != first.rule)
            yield Entry(f"{entry.name}.device", entry.data, first.rule, first.message, first.kind, also)


def case_for(case: Case, objections: Objections, device: str, rule: str | None) -> Case | None:
    """A legal case, if the device takes it. With a `rule`, the case as an illegal one, if it breaks that."""
    broken = {each.rule for each in objections(case.graph) if each.severity == "error"}
    if rule is None:
        return None if broken else case
    return Case(case.graph, device, rule, frozenset(broken - {rule})) if rule in broken else None
