"""Lays out the folder in which a back end runs one case. It holds nothing from which a result could be copied."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.descriptions import DESCRIPTION, EXPECTED, Description, scale_file
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.graph.nodes import Graph
from tosa_validator.interpreter.arrays import DTYPES, Array
from tosa_validator.run.ports import Port
from tosa_validator.suite.layout import illegal_files, signature
from tosa_validator.testing.cases import SuiteCase

_ARRAY_SUFFIXES = (".npy", ".npz")
_MOST_MADE_VALUES = 1 << 24


@dataclass(frozen=True)
class Job:
    """What a back end is given: a `description` that names the `graph` and the `inputs`, and the `outputs` to write."""

    description: Path
    graph: Path
    inputs: Mapping[str, Array]
    outputs: Mapping[Port, Path]


def copied_job(description: Description, folder: Path, inputs: Mapping[str, Array], outputs: Sequence[Port]) -> Job:
    """Copies a described case without its results, whether expected or left by an earlier run."""
    fields = {key: value for key, value in description.fields.items() if key != EXPECTED}
    files = {"ifm_file": description.inputs, "ofm_file": description.outputs, "variable_file": description.variables}
    names = {key: [file.name for _, file in pairs] for key, pairs in files.items() if key in fields}
    read = {description.graph, *(file for _, file in description.inputs)}
    used = [DESCRIPTION, *(file.name for file in read), *names.get("ofm_file", ())]
    if len(set(used)) < len(used):
        raise UnreadableError("two of its files have one name")
    read |= {scale for _, file in description.inputs if (scale := scale_file(file)).exists()}
    withheld = {*used, *(file.name for file in description.expected_files())}
    others = (x for x in description.folder.iterdir() if x.is_file() and x.suffix not in _ARRAY_SUFFIXES)
    for file in [*(x for x in others if x.name not in withheld), *read]:
        shutil.copyfile(file, folder / file.name)
    (folder / DESCRIPTION).write_text(json.dumps({**fields, "tosa_file": description.graph.name, **names}, indent=2))
    results = {port: folder / file.name for port, (_, file) in zip(outputs, description.outputs, strict=False)}
    return Job(folder / DESCRIPTION, folder / description.graph.name, inputs, results)


def illegal_job(case: SuiteCase, path: Path, graph: Graph | None, folder: Path) -> Job | None:
    """Lays a bare graph out with inputs of all ones, so that it is not refused for want of a file.

    Returns None if it can have no such inputs.
    """
    graphs = {"mlir" if graph and path.suffix == ".mlir" else "tosa": path.read_bytes()}
    if graph and "tosa" not in graphs:
        graphs["tosa"] = graph_bytes(graph, "tosa")
        graph = read_graph(graphs["tosa"])  # It has the names that the description must give.
    tensors = graph.entries[0].inputs if graph and graph.entries else []
    if sum(abs(prod(x.shape)) for x in tensors) > _MOST_MADE_VALUES or any(x.dtype not in DTYPES for x in tensors):
        return None
    ones = [np.ones([abs(size) for size in x.shape], DTYPES[x.dtype]) for x in tensors]
    line = {"target": case.target or "", **signature(graph or Graph([]))}
    description = write_files(folder, illegal_files(line, graphs, ones))
    inputs = {x.name: array for x, array in zip(tensors, ones, strict=True)}
    return Job(description, folder / "graph.tosa", inputs, {})


def write_files(folder: Path, files: Mapping[str, bytes]) -> Path:
    """Writes the files of a case, and returns its desc.json."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder / DESCRIPTION
