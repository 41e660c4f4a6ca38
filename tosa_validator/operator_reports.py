"""What became of each operator of a file."""

from __future__ import annotations

from itertools import groupby

from tosa_validator.findings import Location, Record, verdict_of
from tosa_validator.walk import located_nodes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from tosa_validator.findings import Finding
    from tosa_validator.graph import Node, Tensor
    from tosa_validator.pipeline import Examination
    from tosa_validator.tflite import model as tflite

    Operands = Sequence[Tensor | tflite.Tensor | None]

# An operator's scope and index.
Key = tuple[int, int | None]
STATUSES = ("conforms", "accepted", "unchecked", "undecided", "violates", "unmappable")


class OperatorReport(Record):
    """One operator of the user's file.

    `status` is the verdict on it alone, or `accepted` if that rests on an accepted finding, or `unchecked` if the
    check never reached it. `reads_from` has the indices, in the same scope, of the operators whose results it
    reads. `nodes` are the TOSA nodes that it became, as in `ABS(i32[4]) -> i32[4]`.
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


def list_operators(examination: Examination, findings: Sequence[Finding]) -> tuple[OperatorReport, ...]:
    nodes: dict[Key, list[str]] = {}
    for node, location in located_nodes(examination.graph):
        nodes.setdefault(key_of(location), []).append(signature_of(node))
    found = findings_by_operator(findings)
    open_inputs = {(at.scope, at.tensor) for each in findings if each.kind == "undecided" and (at := each.location)}
    producers: dict[object, int] = {}
    unsure: set[object] = set()
    reports = []
    for location, inputs, outputs, checked in _source_operators(examination):
        key = key_of(location)
        reads_from = tuple(dict.fromkeys(producers[tensor] for tensor in inputs if tensor in producers))
        producers.update(dict.fromkeys(outputs, location.index or 0))
        status = _status(found.get(key, ()), checked)
        # An unknown shape is reported once, where it enters, but leaves all that follows from it open.
        if open_inputs and (
            status == "undecided"
            or any(tensor in unsure or (location.scope, tensor.name) in open_inputs for tensor in inputs if tensor)
        ):
            unsure.update(outputs)
            status = "undecided" if status == "conforms" else status
        reports.append(OperatorReport(location, status, reads_from, tuple(nodes.get(key, ()))))
    return tuple(sorted(reports, key=lambda report: (report.location.scope, report.location.index or 0)))


def _source_operators(examination: Examination) -> Iterator[tuple[Location, Operands, Operands, bool]]:
    """Each operator's place, what it reads and writes, and whether the check reached it."""
    if examination.model is None:
        for node, location in located_nodes(examination.graph):
            yield location, node.inputs, node.outputs, True
        return
    mapped = set(examination.mapped)
    for subgraph in examination.model.subgraphs:
        for operator in subgraph.operators:
            yield operator.location, operator.inputs, operator.outputs, operator in mapped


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
