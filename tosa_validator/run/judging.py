"""The library's way to the accuracy rules: the bounds of a graph's outputs, and the verdict on another's results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np
import numpy.typing as npt

from tosa_rules import parse_target
from tosa_validator.check.library import Given, device_of, name_of, open_source
from tosa_validator.check.options import ExportKeywords, Options, spelling_out_keywords
from tosa_validator.check.sources import naming
from tosa_validator.core.errors import UsageError
from tosa_validator.formats.array_files import is_narrow_float
from tosa_validator.formats.tflite.model import Model
from tosa_validator.graph.evaluation_budget import budgeted
from tosa_validator.interpreter.accuracy.expected import Expected
from tosa_validator.interpreter.accuracy.graphs import Accuracy, BoundingInterpreter, judge
from tosa_validator.interpreter.arithmetic import is_float
from tosa_validator.interpreter.arrays import Array, converted
from tosa_validator.interpreter.limits import Limits
from tosa_validator.run.given_inputs import GivenInputs, arrays_of, calls_of
from tosa_validator.run.program import Program

_DATA_SETS = range(6)


@spelling_out_keywords
def expected_outputs(
    source: Given, inputs: GivenInputs = (), target: str | None = None, **options: Unpack[ExportKeywords]
) -> dict[str, Expected]:
    """Run a TOSA graph once, and return each output's float64 result and the bounds that the specification sets.

    The arguments and the errors are those of `run_model`. The rules are those of the target's version of TOSA, or
    with no target, of the version that the graph requires.
    """
    with naming(name := name_of(source)):
        opened = open_source(source)
        if any(isinstance(part.content, Model) for part in opened.parts):
            raise UsageError(f"{name} is a TFLite model, and the accuracy rules are for TOSA graphs: export it first")
        program = Program(opened, device_of(target), Options.validated(options), Limits())
        calls = calls_of(program.inputs, *program.prepare_for(arrays_of(inputs)))
        if len(calls) > 1:
            raise UsageError(f"the inputs hold {len(calls):,} samples, and the bounds are for one")
        stated = program.report.target if target else program.report.requires or program.report.target
        with budgeted(opened.size):
            expected = BoundingInterpreter(program.interpreter.graph, parse_target(str(stated)).version).run(calls[0])
    return {port.name: replace(each, name=port.name) for port, each in zip(program.outputs, expected, strict=True)}


def judge_outputs(
    expected: Mapping[str, Expected],
    outputs: Mapping[str, npt.ArrayLike] | Sequence[npt.ArrayLike],
    *,
    data_set: int | None = None,
) -> Accuracy:
    """Say whether the specification allows another implementation's outputs, given those of `expected_outputs`.

    `outputs` has an array for each, in order or by name. Floats of a wider type are first rounded to the output's.
    If the inputs are one of the specification's data sets for dot products, give its number as `data_set`.
    """
    if data_set is not None and data_set not in _DATA_SETS:
        raise UsageError(f"data_set takes a number from 0 to {_DATA_SETS[-1]}, not {data_set!r}")
    if isinstance(outputs, Mapping) and outputs.keys() == expected.keys():
        outputs = [outputs[name] for name in expected]
    if not isinstance(outputs, list | tuple) or len(outputs) != len(expected):
        raise UsageError(f"give a list or a mapping with an array for each output: {', '.join(map(repr, expected))}")
    arrays = [_in_type_of(each, np.asarray(values)) for each, values in zip(expected.values(), outputs, strict=True)]
    return judge(list(expected.values()), arrays, data_set)


@np.errstate(all="ignore")
def _in_type_of(expected: Expected, array: Array) -> Array:
    """Converts an array to the output's type if that keeps its meaning. Any other is left to be judged wrong."""
    held, kind = expected.value.dtype, array.dtype.kind
    if held.names:
        return converted(array, expected.tensor.dtype) if array.dtype.names == held.names else array
    if is_float(expected.value):
        if kind == "f" or is_narrow_float(array.dtype):
            return converted(array, expected.tensor.dtype)
        # numpy saves a float of ml_dtypes as bare bytes.
        return array.view(held) if kind in "Vu" and is_narrow_float(held) and array.itemsize == held.itemsize else array
    if kind == "u" and array.itemsize == held.itemsize and held.kind == "i":
        return array.view(held)
    return array.astype(held) if kind in "biu" and np.array_equal(array.astype(held), array) else array
