"""Verifies a model: runs it and its export on the same inputs, and compares the results."""

from dataclasses import replace
from math import inf
from typing import NamedTuple, Unpack

from tosa_validator.check.checked_part import CheckedPart
from tosa_validator.check.checking import check
from tosa_validator.check.exporting import ConformanceError
from tosa_validator.check.library import Given, data_of, device_of, name_of
from tosa_validator.check.options import (
    ExportKeywords,
    Options,
    spelling_out_keywords,
    valid_shapes,
)
from tosa_validator.check.selection import chosen_parts
from tosa_validator.check.settings_used import settings_used
from tosa_validator.check.sources import Source, naming, read_source
from tosa_validator.core.errors import RunError, UsageError, ValidatorError
from tosa_validator.core.extras import LITERT, require_packages
from tosa_validator.core.worker import Worker
from tosa_validator.devices.device import Device
from tosa_validator.formats.tflite.model import Model
from tosa_validator.graph.nodes import Graph
from tosa_validator.interpreter.errors import LimitError
from tosa_validator.run.given_inputs import Arrays, GivenInputs, arrays_of, calls_of, open_shapes
from tosa_validator.run.ports import Entry, entries_of, shapes_taken
from tosa_validator.verify.compiled import File, verify_compiled
from tosa_validator.verify.divergence import first_divergence, inner_divergence
from tosa_validator.verify.exports import Export
from tosa_validator.verify.input_trials import given_trials, made_trials
from tosa_validator.verify.narrow_types import COMPARED_TYPES
from tosa_validator.verify.result import OutputDifference, Parting, Verification, named
from tosa_validator.verify.runner_types import Array
from tosa_validator.verify.session import Session, Trial
from tosa_validator.verify.tally import Tally
from tosa_validator.verify.tolerances import Tolerances
from tosa_validator.verify.variation import Variation


class Inputs(NamedTuple):
    """The user's own `arrays`, if any, and the `seed` of the inputs that we make."""

    arrays: Arrays | None
    seed: int


def verify(
    name: str, data: bytes, device: Device | None, options: Options, tolerances: Tolerances, inputs: Inputs
) -> Verification:
    """Compares a model with its export. Raises ConformanceError if it has none, and RunError if LiteRT fails."""
    require_packages("verify", LITERT)
    arrays, seed = inputs
    source = read_source(name, data)
    outputs: list[OutputDifference] = []
    partings: list[Parting] = []
    with Worker() as worker:
        sessions = {each.entry: each for each in _sessions(source, device, options, tolerances, worker)}
        entries = list(sessions)
        given = dict.fromkeys(entries) if arrays is None else arrays.for_entries(entries)
        notes = [f"no inputs were given for {entry.title}" for entry in entries if entry not in given]
        notes += [f"the part {part.name!r} was not compared" for part in source.parts if part.content is None]
        for entry, own in given.items():
            session = replace(sessions[entry], options=_options_for(entry, entries, sessions[entry].options, own))
            part = _exported(source, session)
            remarks = list(part.assumptions)
            try:
                trials, variations = _trials(session, part, own, seed, remarks)
            except RunError as error:
                raise RunError(f"{name}: LiteRT cannot run {entry.title}, so nothing was compared: {error}") from None
            differences, parting = _compare(session, part, trials, variations)
            if parting is None and not all(each.varied for each in differences):
                parting = _compare_inside(session, trials[0], remarks)
            outputs += differences
            partings += [parting] if parting else []
            notes += [f"in {entry.part}, {each}" if entry.part else each for each in remarks + _warnings(part)]
    target = (device.name or str(device.target)) if device else None
    settings = settings_used(options, source.parts)
    return Verification(name, target, tuple(outputs), tuple(partings), tuple(dict.fromkeys(notes)), settings)


def _sessions(
    source: Source, device: Device | None, options: Options, tolerances: Tolerances, worker: Worker
) -> list[Session]:
    """Returns a session for each entry point that the options choose, in a model or in each model of a bundle."""
    is_bundle = options.part is not None or any(part.name for part in source.parts)
    sessions = []
    for part, own in chosen_parts(source.parts, options) if is_bundle else [(each, options) for each in source.parts]:
        if isinstance(model := part.content, Model):
            data, own = bytes(part.data or source.data or b""), replace(own, part=part.name)
            entries = entries_of(model, own.signature, part.name)
            if not entries:
                check(source, device, own)  # It names the signatures that there are.
            sessions += [Session(data, model, entry, device, own, tolerances, worker) for entry in entries]
    if not sessions:
        raise UsageError(f"{source.name} is not a TFLite model, and verify compares such a model with its export")
    return sessions


def _options_for(entry: Entry, entries: list[Entry], options: Options, arrays: list[Array] | None) -> Options:
    """Returns the options of `export --signature`, without the shapes that are meant for other entry points."""
    shapes = valid_shapes(open_shapes(entry.inputs, arrays) if arrays else None) | options.input_shapes
    others = set[str]().union(*map(_input_names, entries)) - _input_names(entry)
    shapes = {name: shape for name, shape in shapes.items() if name not in others}
    signature = entry.key if options.signature is None else options.signature
    return replace(options.accepting_nothing(), input_shapes=shapes, signature=signature)


def _input_names(entry: Entry) -> set[str]:
    return {name for tensor in entry.subgraph.inputs for name in entry.names_of(tensor)}


def _exported(source: Source, session: Session) -> CheckedPart:
    report, [part] = check(source, session.device, session.options)
    if not report.conforms:
        raise ConformanceError(f"nothing was compared, since {source.name} does not conform ({report.verdict})", report)
    subgraph = session.entry.subgraph
    for tensor in (*subgraph.inputs, *subgraph.outputs):
        if tensor.type not in COMPARED_TYPES:
            raise UsageError(f"verify cannot pass {tensor.type.lower()} values in or out, as {tensor.name!r} needs")
    return part


def _trials(
    session: Session, part: CheckedPart, arrays: list[Array] | None, seed: int, notes: list[str]
) -> tuple[list[Trial], list[Variation]]:
    shapes = shapes_taken(session.entry.inputs, part.graph.entries[0])
    if arrays is None:
        return made_trials(session, shapes, bool(part.graph.variables or part.state), seed, notes)
    return given_trials(session, shapes, calls_of(session.entry.inputs, arrays, shapes), seed)


def _compare(
    session: Session, part: CheckedPart, trials: list[Trial], variations: list[Variation]
) -> tuple[list[OutputDifference], Parting | None]:
    """Returns the worst difference of each output, and the first divergence in the first trial that differs."""
    entry, export = session.entry, Export(part, target_given=session.device is not None)
    tally = Tally(session, variations)
    failures = []
    for trial in trials:
        try:
            actual = export.run(trial.calls)
        except LimitError as error:
            raise RunError(f"the export of {entry.title} is too large to run: {error}") from None
        except RunError as error:
            failures.append((trial, f"The export gives no result: {error}."))
            continue
        for gots, wants in zip(actual, trial.expected, strict=True):
            if off := tally.add(trial.name, gots, wants):
                failures.append((trial, f'In the output "{off.name}", {off.detail}.'))
    return tally.outputs, first_divergence(session, *failures[0]) if failures else None


def _compare_inside(session: Session, trial: Trial, notes: list[str]) -> Parting | None:
    """Compares the tensors inside a model, which may show a fault that an output which never varied hides."""
    try:
        parting = inner_divergence(session, trial)
    except ValidatorError as error:
        notes.append(f"the tensors inside {session.entry.title} could not be compared: {error}")
        return None
    if parting is None:
        notes.append(f"on {trial.name} inputs, no tensor inside {session.entry.title} differs by more than is allowed")
    return parting


def _warnings(part: CheckedPart) -> list[str]:
    return [
        f"check warns{f' at {named(each.location)}' if each.location else ''}: {each.detail}"
        for each in part.findings
        if each.severity == "warning"
    ]


@spelling_out_keywords
def verify_model(
    source: Given,
    target: str | None = None,
    *,
    compiled: Given | None = None,
    inputs: GivenInputs | None = None,
    seed: int = 0,
    tolerance: int | None = None,
    float_tolerance: float | None = None,
    **options: Unpack[ExportKeywords],
) -> Verification:
    """Run a TFLite model in LiteRT and its export in the interpreter, and compare every signature's outputs.

    For a bundle, that is done for each model, or for the one that `part` names.

    With `compiled`, a file that Vela made from the model is run on the NPU's executor, in place of the export.
    `inputs` are arrays or the paths of .npy or .npz files: one, a list, or a mapping by name. Without them, random
    and extreme ones are made from `seed`, and others are searched for if those leave an output still.
    `tolerance` is in steps, and `float_tolerance` a share of the largest value.

    Raises ConformanceError if the model has no export, RunError if LiteRT cannot run it, and UsageError if an
    argument is wrong or the `verify` extra is not installed.
    """
    if isinstance(source, Graph):
        raise UsageError("verify compares a TFLite model with its export, and this is a TOSA graph")
    require_amount("seed", seed, (int,))
    require_amount("tolerance", 0 if tolerance is None else tolerance, (int,))
    require_amount("float_tolerance", 0 if float_tolerance is None else float_tolerance, (int, float))
    valid, device, name = Options.validated(options), device_of(target), name_of(source)
    chosen = Inputs(None if inputs is None else arrays_of(inputs), seed)
    tolerances = Tolerances(tolerance, float_tolerance)
    if compiled is not None:
        return verify_compiled(_file(source), _file(compiled), device, valid, tolerances, chosen)
    with naming(name):
        return verify(name, bytes(data_of(source)), device, valid, tolerances, chosen)


def _file(source: Given) -> File:
    if isinstance(source, Graph):
        raise UsageError("verify compares a TFLite model with a compiled one, and this is a TOSA graph")
    with naming(name := name_of(source)):
        return File(name, bytes(data_of(source)))


def require_amount(name: str, value: float, kinds: tuple[type, ...]) -> None:
    if isinstance(value, bool) or not isinstance(value, kinds) or not 0 <= value < inf:
        raise UsageError(f"{name} takes a {'number' if float in kinds else 'whole number'} of 0 or more, not {value!r}")
