"""Holds a node that stands in no graph to a device's limits, for `supports`."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence

from tosa_rules import Target
from tosa_rules.device_tables import DeviceCall, Operators, Test
from tosa_validator.core.findings import Location, key_of
from tosa_validator.core.rules import Fault, Limit
from tosa_validator.devices.inspection import InspectedCall, Inspection
from tosa_validator.devices.limit_kinds import DescribedLimit
from tosa_validator.engine.node_signature import NodeSignature
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.graph.traversal import held_regions

# How many ways to answer what a limit asks about a node's surroundings are tried. Past that, the limit stays quiet.
_MOST_SURROUNDINGS = 256


class Question(Inspection):
    """Inspects a node whose neighbours may be anything, and whose `open_operands` may or may not be constants."""

    def __init__(
        self, target: Target, by_operator: Mapping[str | None, Sequence[Limit]], open_operands: Container[Tensor]
    ) -> None:
        super().__init__(target, by_operator)
        self._inner = Inspection(target, by_operator)
        self.open_operands = open_operands
        self._guesses: list[bool] = []
        self._guessed = 0

    def objections(self, node: Node) -> Iterator[Fault]:
        """What is against the node, its constants and the nodes of its regions, in any graph."""
        yield from self._own_faults(node)
        for tensor in dict.fromkeys(node.inputs):
            if tensor.data is not None:
                yield from self._own_faults(Node("CONST_SHAPE" if tensor.dtype == "shape" else "CONST", (), (tensor,)))
        if any(held_regions(node)):
            graph = Graph([Region("", [], [node], [])])
            yield from (fault for fault, _ in self._inner.of_graph(graph, skipped={key_of(Location(index=0))}))

    def guess(self) -> bool:
        """An answer to the next thing that the limit asks and the question leaves open."""
        if self._guessed == len(self._guesses):
            self._guesses.append(True)
        self._guessed += 1
        return self._guesses[self._guessed - 1]

    def _ask(self, limit: DescribedLimit, call: InspectedCall) -> Fault | None:
        """Returns a limit's fault only if it refuses the node for every sequence of guesses."""
        self._guesses = []
        for _ in range(_MOST_SURROUNDINGS):
            self._guessed = 0
            fault = super()._ask(limit, call)
            if fault is None or fault.rule is not limit.rule:
                break
            while self._guesses and not self._guesses[-1]:
                self._guesses.pop()
            if not self._guesses:
                return fault
            self._guesses[-1] = False
        return None

    def _new_call(self, signature: NodeSignature, node: Node) -> InspectedCall:
        return _GuessingCall(self, signature, node)


class _GuessingCall(InspectedCall):
    __slots__ = ("_question",)

    def __init__(self, question: Question, signature: NodeSignature, node: Node) -> None:
        super().__init__(question, signature, node)
        self._question = question

    def is_constant(self, name: str) -> bool:
        return super().is_constant(name) or (self._tensor(name) in self._question.open_operands and self._guess())

    def is_returned(self, output: str) -> bool:
        return self._guess()

    def meets(self, condition: Callable[[DeviceCall], bool | None]) -> bool | None:
        return condition(self)

    def followed_by(self, output: str, operators: Operators, test: Test | None = None, past: Operators = ()) -> bool:
        return self._guess()

    def preceded_by(self, input: str, operators: Operators, test: Test | None = None, past: Operators = ()) -> bool:
        return self._guess()

    def only_read_by(self, output: str, operators: Operators) -> bool:
        return self._guess()

    def also_read_by(self, input: str, operators: Operators) -> bool:
        return self._guess()

    def is_shared(self, tensor: str) -> bool:
        return self._guess()

    def is_reshaped(self, tensor: str) -> bool:
        return self._guess()

    def _guess(self) -> bool:
        return self._question.guess()
