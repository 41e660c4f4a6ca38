"""Verifies a file that Vela compiled: runs it on the executor, and compares it with its model in LiteRT."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from tosa_validator.check.options import Options
from tosa_validator.check.sources import naming, read_source
from tosa_validator.core.errors import RunError, UsageError, ValidatorError
from tosa_validator.core.extras import LITERT, VELA, require_packages
from tosa_validator.core.worker import Worker
from tosa_validator.devices.device import Device
from tosa_validator.formats.tflite.model import Model
from tosa_validator.npu.errors import FaultyFile, NotModelled
from tosa_validator.npu.executor import Executor
from tosa_validator.run.compiled import chosen_entries, npus_of, plain_model
from tosa_validator.run.given_inputs import Arrays
from tosa_validator.verify.expected import Expected, expected_of, has_state, with_shared_state
from tosa_validator.verify.interface import as_firmware_reads, counterpart, fits, interface_faults
from tosa_validator.verify.result import OutputDifference, Parting, Verification, named
from tosa_validator.verify.session import Session, Trial
from tosa_validator.verify.tally import Tally
from tosa_validator.verify.tolerances import Tolerances
from tosa_validator.verify.tracing import first_affected

_INTERFACE_FAULTS_SHOWN = 4


class File(NamedTuple):
    name: str
    data: bytes


class Comparison(NamedTuple):
    """The worst difference of each output that was compared, and each way in which the file parts from the model."""

    outputs: list[OutputDifference]
    partings: list[Parting]


def compare(expected: Expected, executor: Executor, locate: bool = True) -> Comparison:
    """Compares one entry point of a compiled file with the model's, up to the first trial in which they differ.

    To `locate` the first operator that is affected takes another run. Raises NotModelled if the executor cannot tell.
    """
    session, entry = expected.session, expected.session.entry
    other, partings = counterpart(entry, executor.model), []
    if faults := list(interface_faults(entry, executor.model)):
        shown = faults[:_INTERFACE_FAULTS_SHOWN] + ["There are more."] * (len(faults) > _INTERFACE_FAULTS_SHOWN)
        partings.append(Parting(entry.key, "", None, " ".join(shown)))
    if other is None or not fits(entry, other):
        return Comparison([], partings)
    tally = Tally(session, expected.variations)
    for trial in expected.trials:
        # A model with no state is not reset, so that a call which depends on what the last one left in memory shows.
        if has_state(session.model):
            executor.reset()
        if (symptom := _run(trial, executor, other.subgraph.index, tally)) is not None:
            partings.append(Parting(entry.key, trial.name, None, symptom))
            if locate and not trial.prelude:
                with suppress(ValidatorError):
                    partings[-1] = _located(partings[-1], session, trial, executor, other.subgraph.index)
            break
    # No constant is equal to two values, however near they are.
    outputs = [
        replace(each, varied=True) if variation.size and not each.difference else each
        for each, variation in zip(tally.outputs, expected.variations, strict=False)
    ]
    return Comparison(outputs, partings)


def _run(trial: Trial, executor: Executor, subgraph: int, tally: Tally) -> str | None:
    """Runs a trial, and returns what first went wrong, if anything did."""
    for number, (call, wants) in enumerate(zip(trial.calls, trial.expected, strict=True), 1):
        when = f" of call {number}" if number > 1 else ""
        try:
            for other, earlier in trial.prelude if number == 1 else ():
                if entry := counterpart(other.entry, executor.model):
                    executor.invoke(earlier, entry.subgraph.index)
            gots = executor.invoke(call, subgraph)
        except FaultyFile as error:
            return f"The file cannot be run to the end{when}: {error}."
        if off := tally.add(trial.name, list(map(as_firmware_reads, gots, wants)), wants):
            return f'In the output "{off.name}"{when}, {off.detail}.'
    return None


def _located(parting: Parting, session: Session, trial: Trial, executor: Executor, subgraph: int) -> Parting:
    if not (operators := first_affected(session, trial.calls, executor, subgraph)):
        return parting
    first, *merged = (op.location for op in operators)
    others = f" Vela may have merged that operator with {', '.join(map(named, merged))}." if merged else ""
    return replace(parting, location=first, detail=parting.detail + others)


def verify_compiled(
    model: File,
    compiled: File,
    device: Device | None,
    options: Options,
    tolerances: Tolerances,
    inputs: tuple[Arrays | None, int],
) -> Verification:
    """Compares a model with a file compiled from it, on the user's arrays or on inputs made from the seed.

    Raises RunError if LiteRT cannot run the model, or the executor lacks something that the file needs.
    """
    require_packages("verify --compiled", LITERT, VELA)
    if options.part is not None:
        raise UsageError("--part picks a model from a bundle, and with --compiled both files are plain models")
    arrays, seed = inputs
    original, npus = _read(model), npus_of(_read(compiled))
    if npus_of(original):
        raise UsageError(f"{model.name} is already compiled: give the model first, and this file with --compiled")
    entries = chosen_entries(model.name, original, options.signature)
    given = entries if arrays is None else list(arrays.for_entries(entries))
    notes = [f"no inputs were given for the signature {entry.key!r}" for entry in entries if entry not in given]
    notes += [] if npus else [f"{compiled.name} has no command stream, so all of it runs on the CPU"]
    comparisons = [Comparison([], list(_other_npus(npus, device)))]
    with Worker() as worker:
        try:
            with naming(compiled.name):
                executor = Executor(compiled.data, worker)
            sessions = (Session(model.data, original, entry, None, options, tolerances, worker) for entry in given)
            expected = with_shared_state([expected_of(session, arrays, seed, notes) for session in sessions])
            comparisons += [compare(each, executor) for each in expected]
        except FaultyFile as error:
            comparisons.append(Comparison([], [Parting(None, "", None, f"It cannot be loaded: {error}.")]))
        except NotModelled as error:
            raise RunError(f"{compiled.name} was not compared: {error}") from None
        except RunError as error:
            raise RunError(f"{model.name}: LiteRT cannot run the model, so nothing was compared: {error}") from None
    outputs = tuple(output for each in comparisons for output in each.outputs)
    partings = tuple(parting for each in comparisons for parting in each.partings)
    target = " and ".join(npus) or None
    return Verification(model.name, target, outputs, partings, tuple(dict.fromkeys(notes)), compiled=compiled.name)


def _other_npus(npus: list[str], device: Device | None) -> Iterator[Parting]:
    """A target that names only a family takes any of its sizes."""
    if device is None or device.accelerator is None:
        return
    wanted = device.accelerator if device.is_sized else device.accelerator.rpartition("-")[0]
    for npu in npus:
        if wanted not in (npu, npu.rpartition("-")[0]):
            yield Parting(None, "", None, f"It is for an {npu}, and the driver of an {wanted} refuses it.")


def _read(file: File) -> Model:
    with naming(file.name):
        model = plain_model(read_source(file.name, file.data))
    if model is None:
        raise UsageError(f"{file.name} is not a plain TFLite model, as both files must be with --compiled")
    return model
