"""Holds each case to its label before it is written, since a wrong label would send a compiler's author astray."""

from io import BytesIO

from tosa_validator.core.errors import OutputError, UnreadableError
from tosa_validator.devices.device import Device
from tosa_validator.engine.judge import judge
from tosa_validator.formats.mlir import reader as mlir_reader
from tosa_validator.formats.mlir import writer as mlir_writer
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.graph.nodes import Graph
from tosa_validator.suite.case import Entry
from tosa_validator.suite.for_device import errors_of


def checked(entry: Entry, device: Device) -> Graph:
    """Returns the graph as it is read back. Raises OutputError if `check` would give it another verdict."""
    graph = read_graph(entry.data)
    if disagreement := _disagreement(entry, graph, device):
        raise OutputError(
            f"the case {entry.name} {disagreement}. No suite was written. This is a fault in tosa-validator: "
            "the operator's recipe in tosa_validator/suite/recipes/ is missing or wrong"
        )
    return graph


def as_mlir(entry: Entry, graph: Graph, device: Device) -> bytes | None:
    """None if MLIR cannot express the graph, or would lose its fault or turn that into another."""
    file = BytesIO()
    try:
        mlir_writer.write_graph(Graph(graph.entries, graph.variables, graph.version, str(device.target)), file)
        return (
            None
            if graph.findings or _disagreement(entry, mlir_reader.read_graph(file.getvalue()), device)
            else file.getvalue()
        )
    except (OutputError, UnreadableError):
        return None


def _disagreement(entry: Entry, graph: Graph, device: Device) -> str | None:
    findings = judge(graph, device.target).findings
    errors = {each.rule: each for each in errors_of(findings) or errors_of(device.breaches(graph))}
    if not entry.kind:
        return next((f"was made to be legal, but {each.message} ({rule})" for rule, each in errors.items()), None)
    if entry.rule in errors and errors.keys() <= {entry.rule, *entry.also}:
        return None
    return f"was made to break {entry.rule}, but it breaks {', '.join(errors) or 'nothing'}"
