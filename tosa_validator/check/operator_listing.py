"""Works out what became of each operator of a model or a graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tosa_validator.check.checked_part import CheckedPart
from tosa_validator.core.findings import Finding, Key, Location, key_of, verdict_of
from tosa_validator.engine import rules as graph_rules
from tosa_validator.formats.tflite import model as tflite
from tosa_validator.formats.tflite.model import callees
from tosa_validator.graph.nodes import Graph, Tensor, signature_of
from tosa_validator.graph.traversal import held_regions, is_opaque, located_nodes
from tosa_validator.mapping import rules as mapping_rules
from tosa_validator.report.operators import STATUSES, OperatorReport, OperatorStatus, findings_by_operator

Operands = Sequence[Tensor | tflite.Tensor | None]

_UNKNOWN_DIMENSIONS = (graph_rules.UNKNOWN_DIMENSION.id, mapping_rules.UNKNOWN_DIMENSION.id)


class _Listed:
    """An operator of the user's file: what it reads, writes and runs, and whether the check reached it."""

    __slots__ = ("location", "inputs", "outputs", "inner_scopes", "checked")

    def __init__(
        self, location: Location, inputs: Operands, outputs: Operands, inner_scopes: list[int], checked: bool = True
    ) -> None:
        self.location = location
        self.inputs = [tensor for tensor in inputs if tensor]
        self.outputs = list(outputs)
        self.inner_scopes = inner_scopes
        self.checked = checked


def list_operators(part: CheckedPart) -> list[OperatorReport]:
    findings = part.findings
    nodes: dict[Key, list[str]] = {}
    for node, location in located_nodes(part.graph):
        if not is_opaque(node):
            nodes.setdefault(key_of(location), []).append(signature_of(node))
    model = part.model
    sources = _of_graph(part.graph) if model is None else _of_model(model, part.mapped)
    found = findings_by_operator(findings)
    unsettled = _unsettled(sources, findings)
    of_scope = _scope_statuses(sources, findings)
    producers: dict[tuple[int, object], int] = {}
    reports = []
    for source in sources:
        _, scope, index = key = key_of(source.location)
        reads_from = dict.fromkeys(producers[scope, each] for each in source.inputs if (scope, each) in producers)
        producers.update(((scope, each), index or 0) for each in source.outputs)
        status = _status(found.get(key, ()), source.checked)
        if status == "conforms" and key in unsettled:
            status = "undecided"
        status = _worst(status, *(of_scope.get(inner, status) for inner in source.inner_scopes))
        reports.append(
            OperatorReport(source.location.in_part(part.name), status, tuple(reads_from), tuple(nodes.get(key, ())))
        )
    return reports


def _of_model(model: tflite.Model, handled: Iterable[tflite.Operator]) -> list[_Listed]:
    mapped = set(handled)
    operators = (operator for subgraph in model.subgraphs for operator in subgraph.operators)
    return [
        _Listed(each.location, each.inputs, each.outputs, [index for _, index in callees(each)], each in mapped)
        for each in operators
    ]


def _of_graph(graph: Graph) -> list[_Listed]:
    """Lists a graph's operators. A reader may make several nodes of one, and some nodes that belong to none."""
    located = dict(located_nodes(graph))
    sources: dict[Key, _Listed] = {}
    for node, location in located.items():
        if location.index is not None:
            source = sources.setdefault(key_of(location), _Listed(location, (), (), []))
            source.inputs += node.inputs
            source.outputs += node.outputs
            source.inner_scopes += [located[inner.nodes[0]].scope for inner in held_regions(node) if inner.nodes]
    return sorted(sources.values(), key=lambda source: (source.location.scope, source.location.index or 0))


def _unsettled(sources: Sequence[_Listed], findings: Iterable[Finding]) -> set[Key]:
    """Finds the operators that follow from an unknown shape, which is reported only where it enters."""
    entries = [each.location for each in findings if each.rule in _UNKNOWN_DIMENSIONS and each.location]
    names = {(entry.scope, entry.tensor) for entry in entries if entry.index is None}
    keys = {key_of(entry) for entry in entries}
    tensors: set[object] = set()
    for source in sources if entries else ():
        _, scope, _ = key = key_of(source.location)
        if key in keys or any(each in tensors or (scope, each.name) in names for each in source.inputs):
            keys.add(key)
            tensors.update(source.outputs)
    return keys


def _scope_statuses(sources: Sequence[_Listed], findings: Iterable[Finding]) -> dict[int, OperatorStatus]:
    """Returns the worst status in each scope, counting the scopes that it runs."""
    callers: dict[int, set[int]] = {}
    for source in sources:
        for inner in source.inner_scopes:
            callers.setdefault(inner, set()).add(source.location.scope)
    statuses: dict[int, OperatorStatus] = {}
    pending = [(each.location.scope, _status([each], checked=True)) for each in findings if each.location]
    while pending:
        scope, status = pending.pop()
        known = statuses.get(scope, STATUSES[0])
        if _worst(known, status) != known:
            statuses[scope] = status
            pending += [(caller, status) for caller in callers.get(scope, ())]
    return statuses


def _worst(*statuses: OperatorStatus) -> OperatorStatus:
    return max(statuses, key=STATUSES.index)


def _status(findings: Sequence[Finding], checked: bool) -> OperatorStatus:
    if findings:
        if (verdict := verdict_of(findings)) != "conforms":
            return "unchecked" if verdict == "error" else verdict
        if any(finding.accepted and finding.kind != "warning" for finding in findings):
            return "accepted"
    return "conforms" if checked else "unchecked"
