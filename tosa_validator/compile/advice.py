"""`check --vela`: compiles a part as `compile` would, and reports how each route fared."""

from collections.abc import Iterable, Iterator
from functools import partial

from tosa_validator.check import rules
from tosa_validator.check.checked_part import CheckedPart
from tosa_validator.check.checking import Adviser
from tosa_validator.check.options import Options
from tosa_validator.compile.board import Board, board_of, vela_version
from tosa_validator.compile.candidate import Compiled
from tosa_validator.compile.choosing import Candidate, Search, searching
from tosa_validator.compile.failures import NotCompiled
from tosa_validator.compile.firmware import placements_of
from tosa_validator.compile.from_model import reason_for
from tosa_validator.compile.labels import unlabelled
from tosa_validator.compile.linking import read_subgraphs
from tosa_validator.compile.task import Task
from tosa_validator.compile.vela import Vela
from tosa_validator.core.errors import OutputError, UsageError
from tosa_validator.core.extras import VELA, require_packages
from tosa_validator.core.findings import Finding, Location
from tosa_validator.devices.device import Device
from tosa_validator.formats.ethos_u import is_compiled
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.formats.source import Data
from tosa_validator.formats.tflite.model import Model
from tosa_validator.graph.nodes import Graph
from tosa_validator.report.vela import Choice, Compilation, Placement, VelaResult


def adviser_for(devices: Iterable[Device | None], options: Options) -> Adviser:
    """Raises UsageError unless Vela and the board's configuration are there, and some device is an Ethos-U."""
    accelerators = [device.accelerator for device in devices if device and device.accelerator]
    if not accelerators:
        raise UsageError("Vela needs an Ethos-U as the target, such as ethos-u55 or ethos-u85-256")
    require_packages("--vela", VELA)
    board_of(accelerators[0], options)
    return partial(_advise, options=options)


def _advise(
    part: CheckedPart, data: Data | None, accelerator: str, options: Options
) -> tuple[VelaResult, list[Finding]]:
    """Returns the result, and a finding if the part conforms but Vela fails on its graph.

    `data` is the whole file, so a model in a bundle goes to Vela only as our export.
    """
    board, model = board_of(accelerator, options), part.model
    conforms = all(finding.kind == "warning" for finding in part.findings)
    export = _compile_graph(part, board) if conforms else None
    result = VelaResult(vela_version(), accelerator, part.name, None, export, (), None)
    if model is None:
        result.choice = "export" if export and export.is_all_on_npu else None
    elif is_compiled(model):
        result.model = Compilation("it is already compiled")
    elif part.name is None and data is not None:
        with searching(Task(bytes(data), model, part.device, options), board) as search:
            best = search.run()
            result.choice = _choice(search, best)
        own = search.candidates[0]
        result.model = _compilation(own, model)
        result.best = _compilation(best, model) if best else None
        result.placements = tuple(_placements(best or own, model))
    if export is None or export.is_all_on_npu:
        return result, []
    detail = f"Vela {result.version} cannot compile the graph: {export.error or 'part is on the CPU'}"
    return result, [rules.NOT_COMPILED.finding(Location(part=part.name) if part.name else None, detail)]


def _choice(search: Search, best: Candidate | None) -> Choice | None:
    if best is None or not best.is_standing:
        return None
    return "model" if search.is_velas_own(best) else "compile"


def _compile_graph(part: CheckedPart, board: Board) -> Compilation:
    try:
        data = graph_bytes(Graph(part.graph.entries, part.graph.variables, part.device.target.version))
        with Vela(board) as vela:
            run = vela.start(data, ".tosa").result()
    except OutputError as error:
        return Compilation(f"it cannot be written for Vela: {error}")
    except NotCompiled as error:
        return Compilation(str(error))
    return _figures(Compiled(run.output, read_subgraphs(run.output), [run], {}))


def _figures(file: Compiled) -> Compilation:
    mode = file.runs[0].summary["memory_mode"]
    return Compilation(
        None, file.cpu_operators, file.total_cycles, file.sram_bytes, file.arena_bytes, file.cache_bytes, mode
    )


def _compilation(candidate: Candidate, model: Model) -> Compilation:
    if candidate.compiled is None:
        return Compilation(unlabelled(str(candidate.failure), model))
    figures = _figures(candidate.compiled)
    if candidate.outcome:
        figures.outcome = f"{candidate.outcome.verdict}: {candidate.outcome.detail}"
    return figures


def _placements(candidate: Candidate, model: Model) -> Iterator[Placement]:
    """Where Vela failed, only the operators that it had refused by then are known."""
    if candidate.compiled:
        yield from placements_of(candidate.compiled, model)
    elif candidate.failure:
        for op in (op for each in model.subgraphs for op in each.operators):
            if reason := reason_for(op, model, candidate.failure.reasons):
                yield Placement(op.location, "cpu", reason)
