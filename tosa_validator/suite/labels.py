"""Holds each case to its label before it is written, since a wrong label would send a compiler's author astray."""

from dataclasses import replace

from tosa_validator.core.errors import OutputError, UnreadableError
from tosa_validator.core.findings import Finding
from tosa_validator.devices.device import Device
from tosa_validator.engine.judge import judge
from tosa_validator.formats.mlir import reader as mlir_reader
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.graph.nodes import Graph
from tosa_validator.suite.case import Entry
from tosa_validator.suite.for_device import errors_of


def checked(entry: Entry, device: Device) -> tuple[Entry, Graph]:
    """Returns the entry with every rule that it also breaks, and the graph as it is read back.

    Raises OutputError if `check` would give it another verdict, or would not find the rule that it was made to break.
    """
    graph = read_graph(entry.data)
    errors = _errors(graph, device)
    if entry.kind and entry.rule in errors:
        return replace(entry, also=tuple(sorted({*entry.also, *errors} - {entry.rule}))), graph
    if not (entry.kind or errors):
        return entry, graph
    found = "; ".join(f"{each.message} ({rule})" for rule, each in errors.items()) or "it breaks nothing"
    raise OutputError(
        f"the case {entry.name} was made to {f'break {entry.rule}' if entry.kind else 'be legal'}, but {found}. "
        "No suite was written. The operator's recipe in tosa_validator/suite/recipes/ is missing or wrong"
    )


def as_mlir(entry: Entry, graph: Graph, device: Device) -> bytes | None:
    """None if MLIR cannot express the graph, or would lose its fault or turn that into another."""
    if graph.findings:
        return None
    try:
        text = graph_bytes(Graph(graph.entries, graph.variables, graph.version, str(device.target)), "mlir")
        errors = _errors(mlir_reader.read_graph(text), device)
    except (OutputError, UnreadableError):
        return None
    is_same = entry.rule in errors and errors.keys() <= {entry.rule, *entry.also} if entry.kind else not errors
    return text if is_same else None


def _errors(graph: Graph, device: Device) -> dict[str, Finding]:
    errors = errors_of(judge(graph, device.target).findings) or errors_of(device.breaches(graph))
    return {each.rule: each for each in errors}
