"""The folder of a runnable case, in the layout of Arm's conformance suite. It needs nothing outside itself."""

import json
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from tosa_validator.formats.descriptions import DESCRIPTION, EXPECTED, stored_files
from tosa_validator.graph.nodes import Graph
from tosa_validator.interpreter.arrays import Array
from tosa_validator.suite.case import Numbers

# The list of a suite's cases, with a line of JSON for each.
CASES = "cases.jsonl"


def signature(graph: Graph) -> dict[str, list[dict[str, Any]]]:
    """The `inputs` and `outputs` of a line of cases.jsonl."""
    sides = {
        "inputs": [tensor for entry in graph.entries[:1] for tensor in entry.inputs],
        "outputs": [tensor for entry in graph.entries[:1] for tensor in entry.outputs],
    }
    return {
        side: [{"name": each.name, "type": each.dtype, "shape": list(each.shape)} for each in tensors]
        for side, tensors in sides.items()
    }


def runnable_files(line: Mapping[str, Any], graphs: Mapping[str, bytes], numbers: Numbers) -> dict[str, bytes]:
    """The contents of the folder by name. `graphs` has the graph's bytes in each format."""
    names = [f"expected_{place}.npy" for place in range(len(numbers.expected))]
    result = {
        EXPECTED: names,
        "accuracy_rule": [each.rule and each.rule.name for each in numbers.expected],
        "expected_return_code": 0,
        "expected_failure": False,
    }
    expected = _arrays(names, line["outputs"], [each.value for each in numbers.expected])
    return _files(line, graphs, numbers.inputs, result) | expected


def illegal_files(line: Mapping[str, Any], graphs: Mapping[str, bytes], inputs: Sequence[Array]) -> dict[str, bytes]:
    """The contents of a folder in which a back end can be tried on an illegal graph."""
    return _files(line, graphs, inputs, {"expected_failure": True})


def _files(
    line: Mapping[str, Any], graphs: Mapping[str, bytes], inputs: Sequence[Array], result: Mapping[str, Any]
) -> dict[str, bytes]:
    description: dict[str, Any] = {f"{name}_file": f"graph.{name}" for name in graphs}
    for role, side, stem in (("ifm", "inputs", "input"), ("ofm", "outputs", "output")):
        description[f"{role}_name"] = [each["name"] for each in line[side]]
        description[f"{role}_file"] = [f"{stem}_{place}.npy" for place in range(len(line[side]))]
    description |= {**result, "target": line["target"]}
    files = {f"graph.{name}": data for name, data in graphs.items()}
    files |= _arrays(description["ifm_file"], line["inputs"], inputs)
    return files | {DESCRIPTION: json.dumps(description, indent=1).encode()}


def _arrays(names: Sequence[str], tensors: Sequence[Mapping[str, Any]], arrays: Sequence[Array]) -> dict[str, bytes]:
    files = {}
    for name, tensor, array in zip(names, tensors, arrays, strict=True):
        for path, stored in stored_files(Path(name), tensor["type"], array).items():
            file = BytesIO()
            np.save(file, stored)
            files[path.name] = file.getvalue()
    return files
