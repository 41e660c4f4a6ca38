"""Reads a SPIR-V module with graphs (SPV_ARM_graph) of TOSA's operators.

A module that is damaged, so that an id has no meaning, is refused. One that is sound but illegal gives a graph.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Finding, Location, SourceFrame
from tosa_validator.formats.budget import Budget
from tosa_validator.formats.frames import frame_from_label
from tosa_validator.formats.parts import Part
from tosa_validator.formats.source import Window
from tosa_validator.formats.vgf import rules
from tosa_validator.formats.vgf.declarations import declare
from tosa_validator.formats.vgf.definitions import Definitions, InstructionSet
from tosa_validator.formats.vgf.instructions import DEBUG, DEBUG_SET, DECORATIONS, TOSA_VERSION
from tosa_validator.formats.vgf.interface import Interface
from tosa_validator.formats.vgf.read_constants import Constants, Weights
from tosa_validator.formats.vgf.read_graphs import GraphReader
from tosa_validator.formats.vgf.words import Instruction, instructions
from tosa_validator.graph.nodes import Graph, Region


@dataclass(frozen=True)
class Resource:
    """What a .vgf binds to an input or an output. Only those of the whole model have a `name`."""

    name: str
    shape: tuple[int, ...] | None


@dataclass(frozen=True)
class Surroundings:
    """What a .vgf adds to a module: the graph to run, its constants, and resources by descriptor set and binding."""

    entry_point: str | None = None
    weights: Weights = None
    resources: Mapping[tuple[int, int], Resource] = field(default_factory=dict)


def read_parts(data: Window) -> list[Part]:
    graph, shaders = read_module(data, Surroundings(), budget_of(data))
    if len(shaders) > limits.MAX_SEGMENTS:
        raise UnreadableError(f"past a limit: the SPIR-V module has more than {limits.MAX_SEGMENTS:,} shaders")
    parts = [Part(graph)] if graph.entries else []
    return parts + [shader_part(name) for name in shaders]


def budget_of(file: Window) -> Budget:
    return Budget(len(file), "the file names the same data so often that it would be read more than {} times over")


def shader_part(name: str) -> Part:
    return Part(None, name or None, [rules.SHADER.finding(None, f'"{name}" is a shader, which is not checked')])


def read_module(data: Window, surroundings: Surroundings, budget: Budget) -> tuple[Graph, list[str]]:
    """The graphs that are run, as the entries of one Graph, and the names of the shaders. Raises UnreadableError."""
    module = _Module(data, surroundings, budget)
    if surroundings.entry_point is not None:
        wanted = module.graph_named(surroundings.entry_point)
        # The others belong to other segments, with other constants. The entry point may come after them all.
        if len(module.graphs) > 1:
            module = _Module(data, surroundings, budget, only=wanted)
    return module.graph(), module.shaders


class _Module:
    """Reads a module's graphs, or just the one whose id is `only`."""

    def __init__(self, data: Window, surroundings: Surroundings, budget: Budget, only: int | None = None) -> None:
        budget.spend(len(data))
        self._only = only
        self._surroundings = surroundings
        self._ids = Definitions(budget)
        self._findings: list[Finding] = []
        self._constants = Constants(self._ids, surroundings.weights, self._findings)
        self.graphs: dict[int, tuple[Region, Interface]] = {}
        self._origins: dict[int, Location] = {}
        self._entry_points: dict[str, Instruction] = {}
        self._notes: list[Instruction] = []
        self._names: dict[int, str] = {}
        self._decorations: dict[tuple[int, str], int] = {}
        self.shaders: list[str] = []
        self._read(data)

    def _read(self, data: Window) -> None:
        stream = instructions(data)
        for instruction in stream:
            declare(self._ids, instruction)
            name, operands = instruction.name, instruction.operands
            if name == "OpGraphARM" and self._only not in (None, operands[1]):
                next(each for each in stream if each.name == "OpGraphEndARM")
            elif name == "OpGraphARM":
                reader = GraphReader(self._ids, self._constants, self._findings, len(self.graphs))
                self.graphs[operands[1]] = reader.read(instruction, stream)
                self._origins |= reader.origins
                self._notes += reader.notes
            elif name == "OpGraphEntryPointARM":
                if self._entry_points.setdefault(instruction.string(1)[0], instruction) is not instruction:
                    raise instruction.damaged("has the name of an earlier one")
            elif name == "OpExtInst":
                self._notes.append(instruction)
            elif name == "OpEntryPoint":
                self.shaders.append(instruction.string(2)[0][: limits.MAX_NAME_LENGTH])
            elif name == "OpName":
                self._names[operands[0]] = instruction.string(1)[0][: limits.MAX_NAME_LENGTH]
            elif name == "OpDecorate" and operands[1] in DECORATIONS and len(operands) > 2:
                self._decorations[operands[0], DECORATIONS[operands[1]]] = operands[2]
            elif name in ("OpGraphInputARM", "OpGraphSetOutputARM", "OpGraphEndARM"):
                raise instruction.damaged("stands outside any graph")

    def graph_named(self, name: str) -> int:
        if name not in self._entry_points:
            raise UnreadableError(f"damaged: the SPIR-V module has no graph named {name!r}")
        return self._entry_points[name].operands[0]

    def graph(self) -> Graph:
        for name, instruction in self._entry_points.items():
            if self._surroundings.entry_point in (None, name):
                self._connect(instruction)
        if not self._entry_points and (self.graphs or not self.shaders):
            raise UnreadableError("truncated or damaged: the SPIR-V module has no entry point for a graph")
        if count := self._constants.left_out:
            self._findings.append(
                rules.NO_WEIGHTS.finding(None, f"the module leaves out the values of {count} of its constants")
            )
        frame_of = cache(self._frame)
        for instruction in self._notes:
            self._note_source(instruction, frame_of)
        return Graph([region for region, _ in self.graphs.values()], version=TOSA_VERSION, findings=self._findings)

    def _connect(self, entry_point: Instruction) -> None:
        name, variables = entry_point.string(1)
        if entry_point.operands[0] not in self.graphs:
            raise entry_point.damaged("names a graph that the module does not hold: it may be truncated")
        region, interface = self.graphs[entry_point.operands[0]]
        region.name = name[: limits.MAX_NAME_LENGTH]
        resources = self._surroundings.resources
        connections = []
        for variable in variables:
            place = (self._decorations.get((variable, each), -1) for each in ("DescriptorSet", "Binding"))
            resource, own_name = resources.get((next(place), next(place))), self._names.get(variable, "")
            connections.append((resource.name or own_name, resource.shape) if resource else (own_name, None))
        interface.connect(connections)

    def _note_source(self, instruction: Instruction, frame_of: Callable[[int], SourceFrame | None]) -> None:
        """Records debug information. It has no bearing on the verdict, so what makes no sense is passed over."""
        _, _, instruction_set, number, *operands = instruction.operands
        if self._ids.peek(instruction_set) == InstructionSet(DEBUG_SET) and DEBUG.get(number) == "DebugOperation":
            for result in operands[2:]:
                if origin := self._origins.get(result):
                    origin.source = frame_of(operands[1]) or origin.source

    def _frame(self, string: int) -> SourceFrame | None:
        text = self._ids.peek(string)
        return frame_from_label(text) if isinstance(text, str) else None
