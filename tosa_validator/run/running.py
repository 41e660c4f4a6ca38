"""`run` for the command and for the library."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Unpack

from tosa_validator.check.library import Given, device_of, name_of, open_source
from tosa_validator.check.options import ExportKeywords, Options, spelling_out_keywords
from tosa_validator.check.sources import Source, files_read, naming
from tosa_validator.core.errors import UsageError
from tosa_validator.devices.device import Device
from tosa_validator.formats.array_files import write_npz
from tosa_validator.formats.atomic import replacing
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.limits import Limits
from tosa_validator.report.report import Report
from tosa_validator.run.compiled import CompiledProgram, npus_of, plain_model
from tosa_validator.run.described import DescribedTest, is_description
from tosa_validator.run.given_inputs import Arrays, GivenInputs, arrays_of
from tosa_validator.run.options import INTERMEDIATES, MEMORY_LIMIT, TIME_LIMIT
from tosa_validator.run.ports import Port
from tosa_validator.run.program import Program


class Request(NamedTuple):
    """What to run a source on, how, and where its results go."""

    inputs: Arrays | None
    output: str | os.PathLike[str] | None
    intermediates: bool
    limits: Limits


class Outcome(NamedTuple):
    """The arrays that a run gave, the report of the check before it, and the files that it wrote.

    A compiled file is not checked.
    """

    arrays: dict[str, Array]
    outputs: list[Port]
    report: Report | None
    written: list[str]


def run(given: Given, read: Callable[[], Source], device: Device | None, options: Options, request: Request) -> Outcome:
    """Runs a desc.json, or else the source that `read` gives."""
    inputs, output, intermediates, limits = request
    if output is not None and os.path.splitext(output)[1].lower() not in ("", ".npz"):
        raise UsageError(f"the results are written as a .npz, so {os.fspath(output)} is not the name for them")
    program: Program | CompiledProgram
    if is_description(given):
        if inputs is not None:
            raise UsageError("a desc.json names its own inputs, so no others can be given")
        test = DescribedTest(Path(str(given)), device, options, limits)
        program, arrays = test.program, test.run(intermediates)
        written, protected = list(map(str, test.written)), test.files_read
    else:
        with naming(name_of(given)):
            source = read()
            program = _program(source, device, options, limits)
            arrays = program.run(inputs or Arrays(), intermediates)
        written, protected = [], [*files_read(source, device, options), *(inputs.files if inputs else ())]
    if output is not None:
        with replacing(output, protected) as file:
            write_npz(file, arrays)
        written.append(os.fspath(output))
    return Outcome(arrays, program.outputs, program.report if isinstance(program, Program) else None, written)


def _program(source: Source, device: Device | None, options: Options, limits: Limits) -> Program | CompiledProgram:
    if (model := plain_model(source)) and npus_of(model):
        return CompiledProgram(source, options)
    return Program(source, device, options, limits)


@spelling_out_keywords
def run_model(
    source: Given,
    inputs: GivenInputs | None = None,
    target: str | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    intermediates: bool = False,
    time_limit: float | None = None,
    memory_limit: int | str | None = None,
    **options: Unpack[ExportKeywords],
) -> dict[str, Array]:
    """Check a model, a graph or a desc.json, run it as the specification says, and return its outputs by name.

    `inputs` is an array, a list with one for each input, or a mapping by name, and an array may be the path of a .npy
    or a .npz. `intermediates` adds every tensor that an operator computes, and `output` is a .npz to write as well.

    Raises ConformanceError if the source does not conform, UsageError for a wrong input, UnpredictableError if a
    value breaks a requirement, LimitError past a limit, and RunError for an operator that TOSA does not define.
    """
    request = Request(
        None if inputs is None else arrays_of(inputs),
        output,
        INTERMEDIATES.validated(intermediates, "intermediates"),
        _limits(time_limit, memory_limit),
    )
    return run(source, lambda: open_source(source), device_of(target), Options.validated(options), request).arrays


class Runner:
    """A model or a graph that is called many times, and keeps its variables from one call to the next.

    `inputs` and `outputs` list its ports, whether or not it conforms. The arguments are those of `run_model`.
    """

    @spelling_out_keywords
    def __init__(
        self,
        source: Given,
        target: str | None = None,
        *,
        time_limit: float | None = None,
        memory_limit: int | str | None = None,
        **options: Unpack[ExportKeywords],
    ) -> None:
        self._name = name_of(source)
        valid, device, limits = Options.validated(options), device_of(target), _limits(time_limit, memory_limit)
        with naming(self._name):
            self._program = _program(open_source(source), device, valid, limits)
        self.inputs: tuple[Port, ...] = tuple(self._program.inputs)
        self.outputs: tuple[Port, ...] = tuple(self._program.outputs)

    def run(self, inputs: GivenInputs = (), *, intermediates: bool = False) -> dict[str, Array]:
        """Returns the outputs by name, and raises what `run_model` does. A graph that fails changes no variable."""
        with naming(self._name):
            return self._program.run(arrays_of(inputs), intermediates)

    def reset(self) -> None:
        """Gives every variable its initial value again."""
        self._program.reset()


def _limits(seconds: object, memory: object) -> Limits:
    return Limits(TIME_LIMIT.validated(seconds, "time_limit"), MEMORY_LIMIT.validated(memory, "memory_limit"))
