"""Has Vela compile a model and our export of it, and finds where it put each of the model's operators."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tosa_validator.check import rules
from tosa_validator.check.checked_part import CheckedPart
from tosa_validator.check.vela.running import Run, run_vela, vela_version
from tosa_validator.core.errors import OutputError, UnreadableError, UsageError
from tosa_validator.core.findings import Finding, Location
from tosa_validator.devices.device import Device
from tosa_validator.formats.source import Data
from tosa_validator.formats.tflite.model import Model, Operator
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.formats.tosa.writer import write_graph
from tosa_validator.graph.nodes import Graph
from tosa_validator.report.vela import Choice, Compilation, Placement, VelaResult


def require_vela(devices: Iterable[Device | None]) -> None:
    """Raises UsageError unless Vela is there, and compiles for at least one of the devices."""
    if not any(device and device.accelerator for device in devices):
        raise UsageError("Vela needs an Ethos-U as the target, such as ethos-u55 or ethos-u85-256")
    vela_version()


def compile_part(part: CheckedPart, data: Data | None, accelerator: str) -> VelaResult:
    """Has Vela compile one part. `data` is the whole file, so a model in a bundle goes to Vela only as our export."""
    model, export, placements = None, None, tuple[Placement, ...]()
    try:
        if part.model is not None and part.name is None and data is not None:
            run = _compile_model(data, accelerator)
            model, placements = run.compilation, tuple(_placements(part.model, run))
        if all(finding.kind == "warning" for finding in part.findings):
            export = _compile_graph(part.graph, part.device.target.version, accelerator)
    except OSError as error:
        raise UsageError(f"Vela could not be run: {error}") from None
    return VelaResult(vela_version(), accelerator, part.name, model, export, placements, _choice(model, export))


def _choice(model: Compilation | None, export: Compilation | None) -> Choice | None:
    """Picks the file to compile. It is never a model's export, which is untested and lacks the model's interface."""
    if model is not None:
        return "model" if model.error is None else None
    return "export" if export and export.is_all_on_npu else None


def broken_promises(results: Iterable[VelaResult]) -> Iterator[Finding]:
    """Yields a finding for each export that conforms but that Vela fails to compile."""
    for result in results:
        if result.export and not result.export.is_all_on_npu:
            detail = f"Vela {result.version} cannot compile the graph: {result.export.error or 'part is on the CPU'}"
            yield rules.NOT_COMPILED.finding(Location(part=result.part) if result.part else None, detail)


def _compile_model(data: Data, accelerator: str) -> Run:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "model.tflite")).write_bytes(data)
        return run_vela(path, accelerator)


def _compile_graph(graph: Graph, version: str, accelerator: str) -> Compilation:
    with TemporaryDirectory() as folder:
        try:
            with (path := Path(folder, "graph.tosa")).open("wb") as file:
                write_graph(Graph(graph.entries, graph.variables, version), file)
        except OutputError as error:
            return Compilation(error=f"it cannot be written for Vela: {error}")
        return run_vela(path, accelerator).compilation


def _placements(model: Model, run: Run) -> Iterator[Placement]:
    """Finds the operators left on the CPU in the compiled model, or with no such model, in Vela's refusals."""
    try:
        left = {_identity(op) for op in _operators(read_model(run.output))} if run.output else None
    except UnreadableError:
        left = None
    for op in _operators(model):
        reason = next((run.reasons[each.name] for each in op.outputs if each.name in run.reasons), None)
        if reason is not None if left is None else _identity(op) in left:
            yield Placement(op.location, "cpu", reason)
        elif left is not None:
            yield Placement(op.location, "npu")


def _operators(model: Model) -> Iterator[Operator]:
    return (op for subgraph in model.subgraphs for op in subgraph.operators)


def _identity(op: Operator) -> tuple[str | None, ...]:
    return op.type, op.custom_code, *(each.name for each in op.outputs)
