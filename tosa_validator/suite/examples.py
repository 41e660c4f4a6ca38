"""Legal graphs with their numbers, and the plan from which one of a single operator is made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import prod

from tosa_rules import Target
from tosa_rules.tables import NO_TYPE, OperatorTable, Row
from tosa_validator.core.errors import RunError
from tosa_validator.devices.device import Device
from tosa_validator.engine.judge import judge
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.graph.constants import Splat
from tosa_validator.graph.nodes import Graph, Tensor
from tosa_validator.interpreter.accuracy.graphs import BoundingInterpreter
from tosa_validator.interpreter.arrays import Array
from tosa_validator.suite import assembly, faults
from tosa_validator.suite.case import Entry, Numbers
from tosa_validator.suite.choices import Pins, Unbuildable
from tosa_validator.suite.data import fill
from tosa_validator.suite.draft import Draft, Shape, constant_types
from tosa_validator.suite.for_device import errors_of
from tosa_validator.suite.recipes import follow_recipe

# How many elements the tensors of a case may have together, unless it is about a greater size.
USUAL_ELEMENTS = 20_000
# The operands that networks nearly always give as constants.
_LEARNED = ("weight", "bias")


@dataclass(frozen=True)
class Example:
    graph: Graph
    numbers: Numbers

    def entry(self, name: str, rule: str, why: str) -> Entry:
        return Entry(name, graph_bytes(self.graph), rule, why, numbers=self.numbers)


def is_legal(graph: Graph, target: Target) -> bool:
    """A pinned number may pass a bound that its recipe does not know."""
    return not errors_of(judge(graph, target).findings)


def is_taken(graph: Graph, device: Device) -> bool:
    return is_legal(graph, device.target) and not errors_of(device.breaches(graph))


def example_of(graph: Graph, values: Mapping[Tensor, Array], device: Device) -> Example | None:
    """Runs a graph. None if the device does not take it, or the specification bounds no result on these values."""
    if not is_taken(graph, device):
        return None
    inputs = [values[tensor] for tensor in graph.entries[0].inputs]
    try:
        expected = BoundingInterpreter(graph, device.target.version).run(inputs)
    except RunError:
        return None
    return Example(graph, Numbers(inputs, expected)) if all(each.rule for each in expected) else None


def row_name(row: Row) -> str:
    return "-".join(each for each in row.types if each != NO_TYPE) or "any"


def elements(tensors: Iterable[Tensor]) -> int:
    return sum(prod(tensor.shape) for tensor in tensors)


def tensors_of(draft: Draft) -> list[Tensor]:
    return [tensor for members in draft.operands.values() for tensor in members]


def graph_of(draft: Draft) -> Graph:
    return assembly.graph_of([*draft.before, assembly.node_of(draft), *draft.after], draft.target.version)


@dataclass(frozen=True)
class Plan:
    """All that decides one legal node and its data."""

    table: OperatorTable
    row: Row
    target: Target
    seed: int
    pins: Pins

    def pinned(self, pins: Pins) -> "Plan":
        return replace(self, pins={**self.pins, **pins})

    def draft(self, first_input: Shape | None = None) -> Draft | None:
        """None if no legal node has these pins, or a first input of that shape."""
        draft = Draft(self.table, self.row, self.target, self.seed, self.pins)
        try:
            faults.choose_row(draft)
            if first_input is not None:
                draft.take(first_input)
            follow_recipe(draft)
            assembly.complete(draft)
        except Unbuildable:
            return None
        if draft.varied:
            _choose_constants(draft)
        assembly.judge_constants(draft)
        return None if draft.broken else draft

    def example(self, device: Device) -> Example | None:
        """None if there is no such node, or the device does not take it."""
        if (draft := self.draft()) is None:
            return None
        values = fill(draft)
        return example_of(graph_of(draft), values, device)


def _choose_constants(draft: Draft) -> None:
    """Each operand after the first may be a constant or an input, if the table leaves that open."""
    for argument in draft.operator.inputs[1:]:
        tensor = draft.operands[argument.name][0]
        if argument.kind == "tensor" and not argument.constant_under and tensor.dtype in constant_types(draft.target):
            chance = draft.between(0, 5)
            usual = int(chance > 0 if argument.name in _LEARNED else chance < 2)
            draft.free.append(pin := f"constant {argument.name}")
            is_constant = draft.pick(pin, usual, usual)
            tensor.data = Splat(tensor.dtype, prod(tensor.shape), 1) if is_constant else None
