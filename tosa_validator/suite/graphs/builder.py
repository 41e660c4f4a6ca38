"""Grows a graph one node at a time. Each is run as it is added, so that the next can be fitted to its values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from math import prod
from random import Random

import numpy as np
from numpy.random import RandomState

from tosa_rules import Target
from tosa_rules.tables import OperatorTable, Row
from tosa_validator.core.errors import RunError
from tosa_validator.graph.nodes import Graph, Node, Tensor
from tosa_validator.interpreter.arrays import Array, constant_array, converted
from tosa_validator.interpreter.runner import evaluate
from tosa_validator.suite import assembly, generator
from tosa_validator.suite.choices import THIN, VARIED, Pins, Unbuildable
from tosa_validator.suite.data import fill
from tosa_validator.suite.data.operands import graph_values
from tosa_validator.suite.data.values import constant_like, held
from tosa_validator.suite.draft import Draft, Shape
from tosa_validator.suite.examples import Plan
from tosa_validator.suite.recipes.elementwise import UNBROADCAST

_TRIES = 16
_MOST_ELEMENTS = 3000
# How much more often than any other a type is chosen. Quantized networks are mostly of these.
_WEIGHTS = {"i8": 8, "i16": 3, "i32": 2, "fp32": 2}


@dataclass(frozen=True)
class Step:
    """An operator to apply, with any pins for its draft, and any `types` that its row must have, by their columns."""

    table: OperatorTable
    pins: Pins = field(default_factory=dict)
    types: tuple[tuple[str, object], ...] = ()

    def rows(self, target: Target) -> list[tuple[Row, str, str]]:
        """Each row that the target has, with the types of its first input and its first output."""
        rows, place_of = _typed_rows(self.table, target), self.table.columns.index
        return [each for each in rows if all(each[0].types[place_of(name)] == x for name, x in self.types)]


@cache
def _typed_rows(table: OperatorTable, target: Target) -> list[tuple[Row, str, str]]:
    ends = (table.inputs[0].type, table.outputs[0].type)
    typed = ((row, dict(zip(table.columns, row.types, strict=True))) for row in generator.enabled_rows(table, target))
    return [(row, types.get(ends[0], ends[0]), types.get(ends[1], ends[1])) for row, types in typed]


class Builder:
    """Its methods raise Unbuildable if the steps do not fit together. `values` has those of every tensor so far.

    The results that nothing reads are the graph's outputs, and so are those that are `returned`.
    """

    def __init__(self, target: Target, random: Random, most_elements: int = _MOST_ELEMENTS) -> None:
        self.target = target
        self.random = random
        self.nodes: list[Node] = []
        self.values: dict[Tensor, Array] = {}
        self.returned: list[Tensor] = []
        self._most_elements = most_elements
        self._steps: dict[Tensor, tuple[Step, Node]] = {}

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def _weighted(self, dtypes: Sequence[str]) -> int:
        places = [place for place, dtype in enumerate(dtypes) for _ in range(_WEIGHTS.get(dtype, 1))]
        if not places:
            raise Unbuildable
        return generator.one_of(places, self.random)

    def fitting(self, steps: Sequence[Step], result: str | None = None) -> list[tuple[Row, str, str]]:
        """The rows of the first step from which the others can go on to a result of that type."""
        rows = steps[0].rows(self.target)
        if len(steps) == 1:
            return [each for each in rows if result in (None, each[2])]
        taken = {dtype for _, dtype, _ in self.fitting(steps[1:], result)}
        return [each for each in rows if each[2] in taken]

    def start(self, steps: Sequence[Step], shape: Shape) -> Tensor:
        """An input of a type that the steps can take."""
        dtypes = sorted({dtype for _, dtype, _ in self.fitting(steps) if not dtype.startswith("bs")})
        return self.input(dtypes[self._weighted(dtypes)], shape)

    def input(self, dtype: str, shape: Shape) -> Tensor:
        tensor, random = Tensor(dtype, shape), RandomState(generator.new_seed(self.random) % (1 << 32))
        self.values[tensor] = held(random, dtype, graph_values(random, dtype, shape))
        return tensor

    def filled(self, like: Tensor, value: int) -> Tensor:
        """A constant of one value, which keeps it when the rest of its node gets data."""
        array = converted(np.full(like.shape, value), like.dtype)
        tensor = constant_like(like, array)
        self.values[tensor] = array
        return tensor

    def chain(self, tensor: Tensor, steps: Sequence[Step], result: str | None = None) -> Tensor:
        for place, step in enumerate(steps):
            rows = [each for each in self.fitting(steps[place:], result) if each[1] == tensor.dtype]
            tensor = self._apply(tensor, step, rows)
        return tensor

    def _apply(self, tensor: Tensor, step: Step, rows: list[tuple[Row, str, str]]) -> Tensor:
        for _ in range(_TRIES):
            row = rows[self._weighted([dtype for _, _, dtype in rows])][0]
            pins = (THIN if self.chance(0.25) else VARIED) | (UNBROADCAST if self.chance(0.7) else {}) | dict(step.pins)
            if self.chance(0.7):
                pins.setdefault("rank(shape)", len(tensor.shape))
            draft = Plan(step.table, row, self.target, generator.new_seed(self.random), pins).draft(tensor.shape)
            if draft and (result := self.add(draft, tensor, step)):
                return result
        raise Unbuildable

    def add(self, draft: Draft, tensor: Tensor, step: Step) -> Tensor | None:
        """Adds a step's draft with the tensor as its first operand, and returns its result. None if it will not do."""
        count = len(self.nodes)
        if (node := self._node(draft, tensor)) is None:
            del self.nodes[count:]
            return None
        self.nodes.append(node)
        self._steps[node.outputs[0]] = step, node
        return node.outputs[0]

    def _node(self, draft: Draft, tensor: Tensor) -> Node | None:
        """Connects a draft, and runs it. None if it does not fit, has no result, or would hide what came before."""
        members = draft.operands[draft.operator.inputs[0].name]
        result = draft.operands[draft.operator.outputs[0].name][0]
        if members[0].shape != tensor.shape or prod(result.shape) > self._most_elements:
            return None
        members[0] = tensor
        for argument in draft.operator.inputs:
            others = draft.operands[argument.name]
            for place, other in enumerate(others):
                if other is not tensor and not other.data:
                    others[place] = self._partner(tensor, other)
        members[:] = generator.shuffled(members, self.random)
        values = fill(draft, self.values)
        node = assembly.node_of(draft)
        try:
            results = evaluate(node, [values[each] if each in values else constant_array(each) for each in node.inputs])
        except RunError:
            return None
        if _varies(self.values[tensor]) and not _varies(results[0]):
            return None
        self.values |= values | dict(zip(node.outputs, results, strict=True))
        return node

    def _partner(self, tensor: Tensor, wanted: Tensor) -> Tensor:
        """Another operand: an earlier tensor, which joins two branches, or one computed like the first, or an input."""
        read = {each for node in self.nodes for each in node.inputs}
        earlier = [each for node in self.nodes for each in (node.inputs[0], node.outputs[0]) if each is not tensor]
        alike = [each for each in earlier if (each.dtype, each.shape) == (wanted.dtype, wanted.shape) and not each.data]
        if loose := [each for each in alike if each not in read]:
            return loose[-1]
        if alike and self.chance(0.4):
            return generator.one_of(alike, self.random)
        step, node = self._steps.get(tensor, (None, None))
        if step and node and node.op == "RESCALE" and wanted.dtype == tensor.dtype and self.chance(0.7):
            return self.chain(self.input(node.inputs[0].dtype, wanted.shape), [step], wanted.dtype)
        return wanted

    def repeat_last(self, changed: int) -> None:
        """Adds the last node again with the same operands, but for one constant whose values are reversed."""
        node = self.nodes[-1]
        inputs, old = list(node.inputs), node.inputs[changed]
        inputs[changed] = constant_like(old, np.flip(self.values[old]))
        self.nodes.append(
            Node(node.op, inputs, [Tensor(each.dtype, each.shape) for each in node.outputs], node.attributes)
        )

    def graph(self, nodes: Sequence[Node] | None = None) -> Graph:
        """The graph of some nodes, or of all. Its tensors are named in order."""
        graph = assembly.graph_of(list(self.nodes if nodes is None else nodes), self.target.version)
        (entry,) = graph.entries
        results = {tensor for node in entry.nodes for tensor in node.outputs} - set(entry.outputs)
        entry.outputs = [*entry.outputs, *(tensor for tensor in self.returned if tensor in results)]
        for place, tensor in enumerate(entry.inputs):
            tensor.name = f"input_{place}"
        for place, node in enumerate(entry.nodes):
            for number, tensor in enumerate(node.outputs):
                tensor.name = f"{node.op.lower()}_{place}" + f"_{number}" * bool(number)
        return graph


def _varies(array: Array) -> bool:
    return array.size > 1 and bool((array != array.flat[0]).any())
