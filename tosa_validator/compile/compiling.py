"""Compiles a model: searches for the best file, and writes it only if it may be."""

import os
from dataclasses import replace
from typing import Unpack

from tosa_validator.check.library import Given, device_of, name_of, open_source
from tosa_validator.check.options import CompileKeywords, Options, spelling_out_keywords
from tosa_validator.check.settings_used import settings_used
from tosa_validator.check.sources import Source, files_read, naming
from tosa_validator.compile.board import Board, board_of, vela_version
from tosa_validator.compile.choosing import Candidate, Search, searching
from tosa_validator.compile.firmware import firmware_of, notes_on, shortage_of
from tosa_validator.compile.labels import unlabelled
from tosa_validator.compile.result import Attempt, CompileError, CompileResult, CompileVerdict
from tosa_validator.compile.sram_option import SRAM
from tosa_validator.compile.task import Demands, Task
from tosa_validator.compile.text import headline
from tosa_validator.core.errors import UsageError, require_type
from tosa_validator.core.extras import LITERT, VELA, require_packages
from tosa_validator.devices.device import Device
from tosa_validator.fix.fixing import require_model_name
from tosa_validator.formats.atomic import replacing
from tosa_validator.formats.ethos_u import is_compiled
from tosa_validator.formats.source import file_name
from tosa_validator.formats.tflite.model import Model
from tosa_validator.report.renderers.text_vela import kibibytes
from tosa_validator.run.compiled import plain_model
from tosa_validator.run.given_inputs import GivenInputs, arrays_of
from tosa_validator.verify.tolerances import Tolerances
from tosa_validator.verify.verifying import Inputs, require_amount


def compile_source(
    source: Source, output: str | os.PathLike[str], device: Device | None, options: Options, demands: Demands
) -> CompileResult:
    """Returns the result, whether or not `output` was written."""
    require_model_name(output)
    if device is None or device.accelerator is None:
        raise UsageError("compile needs an Ethos-U as the target, such as --target ethos-u55-128")
    require_packages("compile", LITERT, VELA)
    model, board = _only_model(source), board_of(device.accelerator, options, demands.sram)
    task = Task(bytes(source.data or b""), model, device, options, demands)
    written = ("agrees", "unproved") if demands.allow_unproved else ("agrees",)
    try:
        # Opened first, so that a wrong output is refused before a long run and not after it.
        with replacing(output, [*files_read(source, device, options), *filter(None, [board.config_file])]) as file:
            with searching(task, board) as search:
                best = search.run()
            result = _result(source, task, board, search, best)
            if not best or result.verdict not in written:
                raise CompileError(headline(result), result)
            file.write(best.file.data)
    except CompileError as error:
        return error.result
    return replace(result, output=file_name(output))


def _only_model(source: Source) -> Model:
    if (model := plain_model(source)) is None:
        raise UsageError(
            f"{source.name} is not a plain TFLite model, so there is nothing to compare a compiled file with. "
            "`check` says whether it fits the device"
        )
    if is_compiled(model):
        raise UsageError(f"{source.name} is already compiled: give the model that it was made from")
    return model


def _result(source: Source, task: Task, board: Board, search: Search, best: Candidate | None) -> CompileResult:
    verdict: CompileVerdict = "fails"
    model, candidates = task.model, search.candidates
    detail = "no file agrees with it" if any(each.compiled for each in candidates) else "no route gives a file"
    firmware, shortage, notes = None, None, list[str]()
    if best and best.outcome:
        verdict, detail = "agrees" if best.outcome.verdict == "agrees" else "unproved", best.outcome.detail
        still = (f'the output "{name}" never varied, so it is unproved' for name in best.outcome.still)
        firmware, notes = firmware_of(best.file, model), [*search.trials.notes, *still, *notes_on(best.file)]
        if board.sram is not None and best.file.sram_bytes > board.sram:
            verdict, shortage = "too-large", shortage_of(best.file, model, board.sram)
            detail = f"it needs {kibibytes(shortage.least)} of SRAM at best, and has {kibibytes(board.sram)}"
    at_fault = {op for each in ([best] if best else candidates) for op in each.recipe.at_fault}
    return CompileResult(
        source.name,
        None,
        board.accelerator,
        vela_version(),
        verdict,
        detail,
        firmware,
        tuple(_attempt(each, each is best and shortage is None, model) for each in candidates),
        tuple(op.location for each in model.subgraphs for op in each.operators if op in at_fault),
        shortage,
        tuple(dict.fromkeys(notes)),
        settings_used(task.options, source.parts),
    )


def _attempt(candidate: Candidate, is_chosen: bool, model: Model) -> Attempt:
    recipe, file, outcome = candidate.recipe, candidate.compiled, candidate.outcome
    if file is None:
        return Attempt(str(recipe), recipe.route, "not-compiled", unlabelled(str(candidate.failure), model), False)
    figures = file.cpu_operators, file.total_cycles, file.arena_bytes
    if outcome is None:
        return Attempt(str(recipe), recipe.route, "not-run", "another is as good", False, *figures)
    return Attempt(str(recipe), recipe.route, outcome.verdict, outcome.detail, is_chosen, *figures)


@spelling_out_keywords
def compile_model(
    source: Given,
    output: str | os.PathLike[str],
    target: str,
    *,
    sram: int | str | None = None,
    inputs: GivenInputs | None = None,
    seed: int = 0,
    tolerance: int | None = None,
    allow_unproved: bool = False,
    **options: Unpack[CompileKeywords],
) -> CompileResult:
    """Have Vela compile a TFLite model for an Ethos-U, and write a drop-in file that was run and agrees with it.

    `sram` is the most that the file may need, in bytes or as in `"512KiB"`. `inputs`, `seed` and `tolerance` are
    those of `verify_model`. With `allow_unproved`, a file that could not be run, or whose outputs never
    varied, is written too.

    Raises CompileError, whose `result` says why, if nothing is written, OutputError if the write fails, and
    UsageError if an argument is wrong or the `compile` extra is not installed. `output` is then left as it was.
    """
    require_type(output, str | os.PathLike, "the output is a path")
    require_type(allow_unproved, bool, "allow_unproved is true or false")
    require_amount("seed", seed, (int,))
    require_amount("tolerance", 0 if tolerance is None else tolerance, (int,))
    chosen = Inputs(None if inputs is None else arrays_of(inputs), seed)
    demands = Demands(SRAM.validated(sram, "sram"), chosen, Tolerances(tolerance), allow_unproved)
    valid, device = Options.validated(options), device_of(target)
    with naming(name_of(source)):
        result = compile_source(open_source(source), output, device, valid, demands)
    if result.output is None:
        raise CompileError(f"nothing was written, since {headline(result)}", result)
    return result
