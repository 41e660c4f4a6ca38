"""Holds the nodes of one graph to a device's limits."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from math import inf
from typing import Any

from tosa_rules import Target
from tosa_rules.device_tables import DeviceCall, Operators, Test
from tosa_validator.core import limits
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import Key, Location, key_of
from tosa_validator.core.rules import Fault, Limit
from tosa_validator.devices import rules
from tosa_validator.devices.graph_limits import GraphLimit, TiedWeightsLimit, with_another_bias
from tosa_validator.devices.limit_kinds import DescribedLimit, FunctionLimit, is_separable
from tosa_validator.devices.neighbours import LeftOpen, Neighbours
from tosa_validator.engine.context import Context
from tosa_validator.engine.node_cache import NodeCache
from tosa_validator.engine.node_call import NodeCall
from tosa_validator.engine.node_signature import NodeSignature
from tosa_validator.engine.tensors import CONSTANT, INPUT
from tosa_validator.graph.constants import Constant, Splat
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.graph.traversal import is_opaque, location_of, regions_within


class TooMuchWork(Exception):
    """A user's limits have used up the steps that this graph allows them."""


class Inspection:
    """Holds nodes to a device's limits. Breaking an `accepted` limit does not stop those that come after it."""

    def __init__(
        self, target: Target, by_operator: Mapping[str | None, Sequence[Limit]], accepted: Container[str] = ()
    ) -> None:
        self._limits = by_operator
        self._accepted = accepted
        self._functions = [each for each in by_operator.get(None, ()) if isinstance(each, FunctionLimit)]
        self.context = Context(target)
        self._nodes = NodeCache(self.context)
        # Only the limits in a user's file count their steps.
        self._is_metered = any(isinstance(each, DescribedLimit) and each.file for each in chain(*by_operator.values()))
        self.steps = limits.SPARE_LIMIT_STEPS if self._is_metered else inf
        self._asked_about: dict[Node, InspectedCall | None] = {}
        self._counted: set[Constant] = set()
        self.neighbours: Neighbours | None = None
        # Whether the limits have looked past a node's types and shapes, at its values or its neighbours.
        self._is_particular = False
        self._sound_literals: set[tuple[str, tuple[int, ...], bool]] = set()

    def of_graph(self, graph: Graph, skipped: Container[Key]) -> Iterator[tuple[Fault, Location]]:
        for limit in self._limits.get(None, ()):
            if isinstance(limit, GraphLimit):
                yield from limit.faults(graph)
        declared = [node for node in graph.variables if node.origin and node.origin.index is not None]
        for scope, region in (0, Region("", [], declared, [])), *enumerate(regions_within(graph.entries)):
            self.neighbours = Neighbours(region)
            for index, node in enumerate(region.nodes):
                location = node.origin or location_of(node, index, scope)
                if key_of(location) not in skipped and not is_opaque(node):
                    faults = [*self._faults(node), *(each.fault(node, location) for each in self._functions)]
                    yield from ((fault, location) for fault in faults if fault)
            for tensor in region.outputs:
                place = Location(tensor=tensor.name, scope=scope)
                yield from ((fault, place) for fault in self._literal_faults(tensor))

    def takes(self, nodes: Sequence[Node]) -> bool:
        """Whether the description is certain to allow these trial nodes, which have no other neighbours."""
        self.neighbours = Neighbours(Region("", [], list(nodes), []))
        self._asked_about.clear()  # A mapping may change a node between its trials.
        return all(fault.rule.kind == "warning" for node in nodes for fault in self._faults(node))

    def too_close(self, region: Region, nodes: Iterable[Node]) -> dict[Node, set[str]]:
        """The limits that each of some nodes of a region breaks, for those that break a separable one."""
        self.neighbours = Neighbours(region)
        self._asked_about.clear()
        separable = {each.rule.id for each in chain(*self._limits.values()) if is_separable(each)}
        tied = [each for each in self._limits.get(None, ()) if isinstance(each, TiedWeightsLimit)]
        clashing = set(with_another_bias(region)) if tied else ()
        broken = {}
        for node in nodes:
            ids = {fault.rule.id for fault in self._own_faults(node)}
            if node in clashing:
                broken[node] = ids | {each.rule.id for each in tied}
            elif not separable.isdisjoint(ids):
                broken[node] = ids
        return broken

    def _faults(self, node: Node) -> Iterator[Fault]:
        yield from self._own_faults(node)
        for tensor in node.inputs:
            if tensor.data is not None:
                yield from self._literal_faults(tensor)

    def _literal_faults(self, tensor: Tensor) -> Iterator[Fault]:
        """A constant that no node gives is written as a node, so it must meet that node's limits."""
        op = "CONST_SHAPE" if tensor.dtype == "shape" else "CONST"
        if op not in self._limits or tensor.data is None:
            return
        form = tensor.dtype, tuple(tensor.shape), tensor.ranked
        if form not in self._sound_literals and tensor not in self.around().writers:
            self._is_particular = False
            faults = list(self._own_faults(Node(op, (), (tensor,))))
            if not faults and not self._is_particular:
                self._sound_literals.add(form)
            yield from faults

    def around(self) -> Neighbours:
        self._is_particular = True
        if self.neighbours is None:
            raise LeftOpen
        return self.neighbours

    def _own_faults(self, node: Node) -> Iterator[Fault]:
        described = [each for each in self._limits.get(node.op, ()) if isinstance(each, DescribedLimit)]
        if not described:
            return
        if self._is_metered:
            self._allow_for(node)
        call = self.call(node)
        if call is None:
            yield _undecided(described[0], "the operator is malformed")
            return
        for limit in described:
            try:
                fault = self._ask(limit, call)
            except TooMuchWork:
                yield _undecided(limit, f"the limits of {limit.file or 'the device'} take too much work")
                return
            if fault:
                if fault.rule.kind != "warning" and fault.rule.id not in self._accepted:
                    call.found.failed.add(limit.table.name)
                yield fault
        self._is_particular |= bool(call.readings)

    def _ask(self, limit: DescribedLimit, call: InspectedCall) -> Fault | None:
        call.detail, call.is_undecided = None, False
        try:
            limit.table.check(call)
        except LeftOpen:
            call.is_undecided = True
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            if not call.has_refused and all(map(self._is_legal, call.consulted)):
                place = f"{limit.file or limit.rule.id}: [{limit.operator}.{limit.table.name}]"
                raise UsageError(f"{place}: cannot be evaluated: {error}") from None
            call.is_undecided = True
        if call.detail is not None:
            call.has_refused = True
            return Fault(limit.rule, call.detail)
        if call.is_undecided and limit.rule.kind != "warning":
            return _undecided(limit, "it turns on a size or a value that is not known")
        return None

    def _allow_for(self, node: Node) -> None:
        """Adds to the budget of steps for one more node, and for the values that the file really holds for it."""
        self.steps += limits.LIMIT_STEPS_PER_NODE
        for tensor in (*node.inputs, *node.outputs):
            if tensor.data and tensor.data.known and not isinstance(tensor.data, Splat):
                self.steps += 0 if tensor.data in self._counted else limits.LIMIT_STEPS_PER_VALUE * tensor.data.count
                self._counted.add(tensor.data)

    def neighbour(self, node: Node) -> InspectedCall | None:
        """Returns a neighbour's `call`, cached since a node with many inputs is the neighbour of as many."""
        if node not in self._asked_about:
            self._asked_about[node] = self.call(node)
        return self._asked_about[node]

    def call(self, node: Node) -> InspectedCall | None:
        """Makes the call that limits examine, or returns None if the node's operands cannot be told apart."""
        signature = self._nodes.signature_of(node, _sources(node))
        return self._new_call(signature, node) if signature and signature.well_formed else None

    def _new_call(self, signature: NodeSignature, node: Node) -> InspectedCall:
        return InspectedCall(self, signature, node)

    def _is_legal(self, node: Node) -> bool:
        return not self._nodes.judge(node, _sources(node)).faults


def _sources(node: Node) -> list[int]:
    return [INPUT if tensor.data is None else CONSTANT for tensor in node.inputs]


def _undecided(limit: DescribedLimit, reason: str) -> Fault:
    return Fault(rules.UNDECIDED, f"{limit.rule.id} cannot be settled, since {reason}")


class InspectedCall(NodeCall, DeviceCall):
    """One node as a limit sees it.

    An expression that fails is not to blame once a limit `has_refused`, or if a node it `consulted` is illegal.
    """

    __slots__ = ("_inspection", "consulted", "has_refused", "detail", "is_undecided", "_outcomes", "_values")

    def __init__(self, inspection: Inspection, signature: NodeSignature, node: Node) -> None:
        super().__init__(inspection.context, signature, signature.shapes_of(node), node)
        self._inspection = inspection
        self.found.failed.clear()
        self.consulted = [node]
        self.has_refused = False
        self.detail: str | None = None
        self.is_undecided = False
        self._outcomes: dict[Callable[[DeviceCall], bool | None], bool | None] = {}
        self._values: dict[str, Any] = {}

    def _tensor(self, name: str) -> Tensor:
        return self._operands[self._signature.place_of[name]]

    def _constant(self, name: str) -> Constant | None:
        return self._tensor(name).data if name in self._signature.place_of else None

    def spend(self, steps: int) -> None:
        self._inspection.steps -= steps
        if self._inspection.steps < 0:
            self._inspection.steps = 0
            raise TooMuchWork

    def refuse(self, detail: str) -> None:
        self.detail = detail

    def leave_undecided(self) -> None:
        self.is_undecided = True

    def is_constant(self, name: str) -> bool:
        return self._constant(name) is not None

    def values(self, name: str) -> Any:
        """Unpacks a constant once, since a limit may ask for it again at each of its positions."""
        if name not in self._values:
            data = self._constant(name)
            if isinstance(data, Splat):  # It takes no room in the file, however long it is.
                self.spend(data.count)
            self._values[name] = super().values(name)
        return self._values[name]

    def is_returned(self, output: str) -> bool:
        return self._tensor(output) in self._inspection.around().results

    def meets(self, condition: Callable[[DeviceCall], bool | None]) -> bool | None:
        if condition not in self._outcomes:
            self._outcomes[condition] = condition(self)
        return self._outcomes[condition]

    def followed_by(self, output: str, operators: Operators, test: Test | None = None, past: Operators = ()) -> bool:
        return self._passes(self._inspection.around().find(self._tensor(output), True, operators, past), test)

    def preceded_by(self, input: str, operators: Operators, test: Test | None = None, past: Operators = ()) -> bool:
        around = self._inspection.around()
        start, stop = next(place for argument, *place in self._signature.places if argument.name == input)
        self.spend(stop - start)
        return any(self._passes(around.find(x, False, operators, past), test) for x in self._operands[start:stop])

    def only_read_by(self, output: str, operators: Operators) -> bool:
        return self._inspection.around().readers(self._tensor(output)) <= set(operators)

    def also_read_by(self, input: str, operators: Operators) -> bool:
        others = self._inspection.around().other_readers(self._tensor(input), self.consulted[0])
        return not others.isdisjoint(operators)

    def is_shared(self, tensor: str) -> bool:
        return self._inspection.around().is_shared(self._tensor(tensor), self._is_output(tensor))

    def is_reshaped(self, tensor: str) -> bool:
        return self._inspection.around().is_reshaped(self._tensor(tensor), self._is_output(tensor))

    def _is_output(self, name: str) -> bool:
        return self._signature.place_of[name] >= len(self.consulted[0].inputs)

    def _passes(self, node: Node | None, test: Test | None) -> bool:
        if node is None or test is None:
            return node is not None
        call = self._inspection.neighbour(node)
        self.consulted.append(node)
        if call is None:
            raise ValueError(f"the {node.op} next to it is malformed")
        return bool(test(call))
