"""Runs the test that a desc.json describes, as Arm's reference model does."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

import numpy as np

from tosa_validator.check.library import open_source
from tosa_validator.check.options import Options
from tosa_validator.check.selection import listed
from tosa_validator.check.sources import files_read, naming
from tosa_validator.core.errors import UsageError
from tosa_validator.devices.device import Device
from tosa_validator.formats.atomic import replacing
from tosa_validator.formats.descriptions import read_description, read_stored, stored_files
from tosa_validator.formats.source import file_name
from tosa_validator.interpreter.arrays import DTYPES, Array
from tosa_validator.interpreter.limits import Limits
from tosa_validator.run.given_inputs import Arrays
from tosa_validator.run.ports import Port
from tosa_validator.run.program import Program

_Value = TypeVar("_Value")


class DescribedTest:
    """A description and the `program` that it names. `written` lists the files that running it wrote."""

    def __init__(self, path: Path, device: Device | None, options: Options, limits: Limits) -> None:
        with naming(file_name(path)):
            self._description = read_description(path)
        graph = self._description.graph
        with naming(file_name(graph)):
            source = open_source(graph)
            self.program = Program(source, device, options, limits)
        self.files_read = [path, *files_read(source, device, options), *(file for _, file in self._description.inputs)]
        self.written: list[Path] = []

    def run(self, intermediates: bool = False) -> dict[str, Array]:
        """Writes the file of each output and each variable that is named, and returns the outputs."""
        program, description = self.program, self._description
        if not any(port.is_open for port in program.inputs):
            program.prepare({})
        inputs, outputs, given = ports_by_name(program.inputs), ports_by_name(program.outputs), Arrays()
        for name, path in description.inputs:
            given.add(read_stored(path, named(inputs, name, "input").type), name)
        wanted = [(named(outputs, name, "output"), path) for name, path in description.outputs]
        with naming(file_name(description.graph)):
            results = program.run(given, intermediates)
        files = {path: named(self._variables(), name, "variable") for name, path in description.variables}
        for port, path in wanted:
            array = results[port.name]
            files |= stored_files(path, port.type, array) if port.type in DTYPES else {path: array}
        # No file takes its place until all are written.
        with ExitStack() as stack:
            for path, array in files.items():
                file = stack.enter_context(replacing(path, self.files_read))
                np.save(file, array)
                file.flush()
        self.written = list(files)
        return results

    def _variables(self) -> dict[str, Array]:
        """Returns the values by the name of each variable, and by that of its tensor in the file."""
        interpreter = self.program.interpreter
        values = dict(interpreter.variables.values)
        for node in interpreter.graph.variables:
            if node.origin and node.origin.tensor and node.attributes["name"] in values:
                values.setdefault(node.origin.tensor, values[node.attributes["name"]])
        return values


def is_description(path: object) -> bool:
    return isinstance(path, str | Path) and str(path).lower().endswith(".json")


def ports_by_name(ports: list[Port]) -> dict[str, Port]:
    return {name: port for port in ports for name in port.names}


def named(known: Mapping[str, _Value], name: str, role: str) -> _Value:
    if name not in known:
        raise UsageError(f"the graph has no {role} named {name!r}; it has {listed(list(known))}")
    return known[name]
