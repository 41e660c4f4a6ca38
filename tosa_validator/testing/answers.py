"""Works out what a legal case's outputs may be, and judges a back end's by that."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from tosa_rules import parse_target
from tosa_validator.check.library import device_of, name_of, open_source
from tosa_validator.check.options import Options
from tosa_validator.check.sources import naming
from tosa_validator.core.errors import UnreadableError, UsageError
from tosa_validator.formats.descriptions import read_description, read_stored
from tosa_validator.interpreter.accuracy.expected import Expected
from tosa_validator.interpreter.accuracy.graphs import BoundingInterpreter, judge
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.limits import Limits
from tosa_validator.run.described import named, ports_by_name
from tosa_validator.run.given_inputs import Arrays, calls_of
from tosa_validator.run.program import Program
from tosa_validator.testing.causes import likely_cause
from tosa_validator.testing.results import Verdict


def checked_program(graph: Path | bytes, target: str | None) -> Program:
    """Reads and checks a graph. Raises ConformanceError if it is not legal."""
    device = None
    with suppress(UsageError):  # The suite may have moved away from its device's file, and TOSA's rules are enough.
        device = device_of(target)
    with naming(name_of(graph)):
        program = Program(open_source(graph), device, Options(), Limits())
        program.prepare({})
    return program


class Answer:
    """A described case's `graph` and `inputs`, with the bounds of the `outputs` that it names.

    The bounds come from the interpreter, since a file of expected values cannot hold them, and Arm's tests have none.
    Raises ValidatorError if the case is damaged, illegal or unpredictable, or its expected files are out of bounds.
    """

    def __init__(self, path: Path, target: str | None) -> None:
        self.description = description = read_description(path)
        program = checked_program(description.graph, target)
        self.graph, self.has_mlir = program.interpreter.graph, "mlir_file" in description.fields
        self.target = parse_target(program.report.target or "")
        given, inputs, outputs = Arrays(), ports_by_name(program.inputs), ports_by_name(program.outputs)
        for name, file in description.inputs:
            given.add(read_stored(file, named(inputs, name, "input").type), name)
        arrays, *further = calls_of(program.inputs, *program.prepare_for(given))
        self.inputs = {port.name: array for port, array in zip(program.inputs, arrays, strict=True)}
        self.outputs = [named(outputs, name, "output") for name, _ in description.outputs]
        if further or not self.outputs:
            raise UnreadableError("it must have one set of inputs, and name an output")
        expected = BoundingInterpreter(self.graph, self.target.version).run(arrays)
        self._expected = [expected[program.outputs.index(port)] for port in self.outputs]
        self._require_allowed(description.expected_files())

    def _require_allowed(self, files: Sequence[Path]) -> None:
        stored = {port.name: read_stored(file, port.type) for port, file in zip(self.outputs, files, strict=False)}
        # Arm's generator may store results of a wider type, as a reference for its own verifier.
        comparable = all(a.dtype == each.value.dtype for a, each in zip(stored.values(), self._expected, strict=False))
        if comparable and (verdict := self.judge(stored)).outcome == "wrong":
            raise UnreadableError(f"its expected file is not what its graph gives: {verdict.detail}")

    def judge(self, given: Mapping[str, Array]) -> Verdict:
        if missing := [port.name for port in self.outputs if port.name not in given]:
            return Verdict("no-output", "it reported success, but an output is missing", f'"{missing[0]}" is missing')
        arrays = [given[port.name] for port in self.outputs]
        accuracy = judge(self._expected, arrays, self._data_set())
        verdict = Verdict("passed")
        for expected, values, found in zip(self._expected, arrays, accuracy.outputs, strict=True):
            if found.verdict == "wrong":
                return Verdict("wrong", likely_cause(expected, values), str(found), found.first_wrong)
            if found.verdict == "unjudged" and not _is_our_own(expected, values):
                verdict = Verdict("unjudged", "it differs from ours, and the specification gives no bound", str(found))
        return verdict

    def _data_set(self) -> int | None:
        """Returns the number of the specification's data set for dot products, if the inputs are one."""
        with suppress(KeyError, TypeError, ValueError):
            tensors = self.description.fields["meta"]["compliance"]["tensors"]
            return int(tensors[self.outputs[0].name]["dot_product_info"]["s"])
        return None


@np.errstate(all="ignore")
def _is_our_own(expected: Expected, values: Array) -> bool:
    """Whether an output with no bounds equals the interpreter's, which is one that the specification allows."""
    return Expected.exact(expected.tensor, expected.value).judge(values).verdict == "allowed"
