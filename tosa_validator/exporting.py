"""Writing a graph that has been checked."""

import os
from collections.abc import Callable, Sequence
from typing import BinaryIO

from tosa_validator.checker import file_name
from tosa_validator.errors import UsageError
from tosa_validator.formats.atomic import replacing
from tosa_validator.graph import Graph
from tosa_validator.pipeline import Examination

Writer = Callable[[Graph, BinaryIO], None]
Path = str | os.PathLike[str]


def writer_for(output: Path) -> Writer:
    suffix = os.path.splitext(output)[1].lower()
    if suffix == ".tosa":
        from tosa_validator.formats.tosa import writer as tosa

        return tosa.write_graph
    if suffix == ".mlir":
        from tosa_validator.formats.mlir import writer as mlir

        return mlir.write_graph
    raise UsageError(f"{file_name(output)}: the output's name must end in .tosa or .mlir")


def stated_graph(examination: Examination, target_given: bool) -> Graph:
    """The new file states the target that was given, or else the one that it requires."""
    stated = examination.target if target_given else examination.requires or examination.target
    return Graph(examination.graph.entries, examination.graph.variables, stated.version, str(stated))


def write(examination: Examination, target_given: bool, writer: Writer, output: Path, inputs: Sequence[Path]) -> None:
    with replacing(output, inputs) as file:
        writer(stated_graph(examination, target_given), file)
