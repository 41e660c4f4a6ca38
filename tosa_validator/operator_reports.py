"""What became of each operator of a file."""

from __future__ import annotations

from itertools import groupby

from tosa_validator.findings import Location, Record, verdict_of
from tosa_validator.tflite.rules.calls import callees
from tosa_validator.traversal import held_regions, is_opaque, located_nodes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from tosa_validator.findings import Finding
    from tosa_validator.graph import Graph, Node, Tensor
    from tosa_validator.pipeline import Examination
    from tosa_validator.tflite import model as tflite

    Operands = Sequence[Tensor | tflite.Tensor | None]

# An operator's scope and index.
Key = tuple[int, int | None]
# From the best to the worst.
STATUSES = ("conforms", "accepted", "unchecked", "undecided", "violates", "unmappable")


class OperatorReport(Record):
    """One operator of the user's file.

    `status` is the verdict on it and on the branches, loops and subgraphs that it runs, or `accepted` if that rests
    on an accepted finding, or `unchecked` if the check never reached it. `reads_from` has the indices, in the same
    scope, of the operators whose results it reads. `nodes` are the TOSA nodes that it became, as in
    `ABS(i32[4]) -> i32[4]`.
    """

    __slots__ = ("location", "status", "reads_from", "nodes")

    def __init__(self, location: Location, status: str, reads_from: tuple[int, ...], nodes: tuple[str, ...]) -> None:
        self.location = location
        self.status = status
        self.reads_from = reads_from
        self.nodes = nodes

    @property
    def tosa(self) -> tuple[str, ...]:
        """The operator of each of `nodes`."""
        return tuple(node.partition("(")[0] for node in self.nodes)


def fitting_runs(operators: Iterable[OperatorReport]) -> list[list[OperatorReport]]:
    """The longest stretches of consecutive operators that conform."""
    stretches = groupby(operators, key=lambda operator: (operator.location.scope, operator.status))
    return [list(run) for (_, status), run in stretches if status == "conforms"]


def findings_by_operator(findings: Iterable[Finding]) -> dict[Key, list[Finding]]:
    found: dict[Key, list[Finding]] = {}
    for finding in findings:
        if finding.location and finding.location.index is not None:
            found.setdefault(key_of(finding.location), []).append(finding)
    return found


def key_of(location: Location) -> Key:
    return location.scope, location.index


class _Source:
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


def list_operators(examination: Examination, findings: Sequence[Finding]) -> tuple[OperatorReport, ...]:
    nodes: dict[Key, list[str]] = {}
    for node, location in located_nodes(examination.graph):
        if not is_opaque(node):
            nodes.setdefault(key_of(location), []).append(signature_of(node))
    model = examination.model
    sources = _of_graph(examination.graph) if model is None else _of_model(model, examination.mapped)
    found = findings_by_operator(findings)
    unsettled = _unsettled(sources, findings)
    of_scope = _scope_statuses(sources, findings)
    producers: dict[tuple[int, object], int] = {}
    reports = []
    for source in sources:
        scope, index = key = key_of(source.location)
        reads_from = dict.fromkeys(producers[scope, each] for each in source.inputs if (scope, each) in producers)
        producers.update(((scope, each), index or 0) for each in source.outputs)
        status = _status(found.get(key, ()), source.checked)
        if status == "conforms" and key in unsettled:
            status = "undecided"
        status = _worst(status, *(of_scope.get(inner, status) for inner in source.inner_scopes))
        reports.append(OperatorReport(source.location, status, tuple(reads_from), tuple(nodes.get(key, ()))))
    return tuple(reports)


def _of_model(model: tflite.Model, handled: Iterable[tflite.Operator]) -> list[_Source]:
    mapped = set(handled)
    operators = (operator for subgraph in model.subgraphs for operator in subgraph.operators)
    return [
        _Source(each.location, each.inputs, each.outputs, [index for _, index in callees(each)], each in mapped)
        for each in operators
    ]


def _of_graph(graph: Graph) -> list[_Source]:
    """A reader may make several nodes of one operator, and some that belong to none."""
    located = dict(located_nodes(graph))
    sources: dict[Key, _Source] = {}
    for node, location in located.items():
        if location.index is not None:
            source = sources.setdefault(key_of(location), _Source(location, (), (), []))
            source.inputs += node.inputs
            source.outputs += node.outputs
            source.inner_scopes += [located[inner.nodes[0]].scope for inner in held_regions(node) if inner.nodes]
    return sorted(sources.values(), key=lambda source: (source.location.scope, source.location.index or 0))


def _unsettled(sources: Sequence[_Source], findings: Iterable[Finding]) -> set[Key]:
    """An unknown shape is reported once, where it enters, but leaves open all the operators that follow from it."""
    entries = [each.location for each in findings if each.rule.endswith(".unknown-dimension") and each.location]
    names = {(entry.scope, entry.tensor) for entry in entries if entry.index is None}
    keys = {key_of(entry) for entry in entries}
    tensors: set[object] = set()
    for source in sources if entries else ():
        scope, _ = key = key_of(source.location)
        if key in keys or any(each in tensors or (scope, each.name) in names for each in source.inputs):
            keys.add(key)
            tensors.update(source.outputs)
    return keys


def _scope_statuses(sources: Sequence[_Source], findings: Iterable[Finding]) -> dict[int, str]:
    """The worst that was found in each scope, or in those that it runs."""
    callers: dict[int, set[int]] = {}
    for source in sources:
        for inner in source.inner_scopes:
            callers.setdefault(inner, set()).add(source.location.scope)
    statuses: dict[int, str] = {}
    pending = [(each.location.scope, _status([each], checked=True)) for each in findings if each.location]
    while pending:
        scope, status = pending.pop()
        known = statuses.get(scope, STATUSES[0])
        if _worst(known, status) != known:
            statuses[scope] = status
            pending += [(caller, status) for caller in callers.get(scope, ())]
    return statuses


def _worst(*statuses: str) -> str:
    return max(statuses, key=STATUSES.index)


def _status(findings: Sequence[Finding], checked: bool) -> str:
    if findings:
        if (verdict := verdict_of(findings)) != "conforms":
            return verdict
        if any(finding.accepted and finding.kind != "warning" for finding in findings):
            return "accepted"
    return "conforms" if checked else "unchecked"


def signature_of(node: Node) -> str:
    return f"{node.op}({', '.join(map(_type, node.inputs))}) -> {', '.join(map(_type, node.outputs)) or '()'}"


def _type(tensor: Tensor) -> str:
    return f"{tensor.dtype}[{','.join(map(str, tensor.shape)) if tensor.ranked else '*'}]"
