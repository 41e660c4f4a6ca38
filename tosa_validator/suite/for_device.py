"""Holds graphs that are legal in TOSA to a device's limits. Unlike TOSA's rules, those are known only by asking."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from tosa_validator.core.findings import Finding
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.graph.nodes import Graph
from tosa_validator.suite.case import Case, Entry

# What a device has against a graph.
Objections = Callable[[Graph], Sequence[Finding]]


def errors_of(findings: Iterable[Finding]) -> list[Finding]:
    return [each for each in findings if each.severity == "error"]


def refused(name: str, data: bytes, finding: Finding, errors: Iterable[Finding]) -> Entry:
    """An illegal case of one of the `errors` that a device found in it."""
    also = tuple(sorted({each.rule for each in errors} - {finding.rule}))
    return Entry(name, data, finding.rule, finding.message, finding.kind, also)


def entries_for(entries: Iterable[Entry], objections: Objections) -> Iterator[Entry]:
    """A graph that the device refuses moves to the illegal side, and one that it cannot settle is left out."""
    for entry in entries:
        found = () if entry.kind else errors_of(objections(read_graph(entry.data)))
        if not found:
            yield entry
        elif all(each.kind != "undecided" for each in found):
            yield refused(f"{entry.name}.device", entry.data, found[0], found)


def case_for(case: Case, objections: Objections, device: str, rule: str | None) -> Case | None:
    """A legal case, if the device takes it. With a `rule`, the case as an illegal one, if it breaks that."""
    broken = {each.rule for each in errors_of(objections(case.graph))}
    if rule is None:
        return None if broken else case
    return Case(case.graph, device, rule, frozenset(broken - {rule})) if rule in broken else None
