"""Runs an operator's generated check on one node. Values are read only when a rule asks, and no more than it needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

from tosa_rules.language import UNKNOWN, Call, Unknown, broadcast
from tosa_validator.core import limits
from tosa_validator.core.rules import Rule
from tosa_validator.engine import rules
from tosa_validator.engine.context import Context
from tosa_validator.engine.graph_faults import GraphFault
from tosa_validator.engine.node_faults import NodeFaults
from tosa_validator.engine.node_signature import NodeSignature, Shapes
from tosa_validator.graph.constants import FEW_VALUES, Constant, Splat
from tosa_validator.graph.nodes import Node

# Judging a pair of values costs about as much as reading this many.
_COST_OF_A_PAIR = 8
_UNKNOWN: Unknown = UNKNOWN

# The place of each constant that a check has read, with the range that it was held to if that is all that was asked.
Readings = dict[int, tuple[int, int] | None]


def answers_to(readings: Readings, node: Node) -> tuple[object, ...]:
    """A key that is equal for nodes whose constants give the same answers to these readings.

    Where the answer is costly to find, the key holds the tensor itself.
    """
    operands = (*node.inputs, *node.outputs)
    answers: list[object] = []
    for place, span in readings.items():
        tensor = operands[place]
        if not (span and tensor.data and tensor.data.is_plainly_within(span)):
            answers += place, tensor
    return tuple(answers)


class NodeCall(Call):
    """One node, as a check sees it. `found` has what the check adds to the signature's faults and demands.

    It is the same for every node of these types and shapes, but for what the check adds to `readings`.
    """

    __slots__ = ("_context", "_signature", "_operands", "readings", "found")

    def __init__(
        self, context: Context, signature: NodeSignature, shapes: Shapes, node: Node, readings: Readings | None = None
    ) -> None:
        self._context = context
        self._signature = signature
        self._operands = (*node.inputs, *node.outputs)
        self.shapes, self.given = shapes
        self.types, self.numbers, self.limits = signature.types, signature.numbers, context.tables.tightest
        self.found = NodeFaults(context, signature.operator, signature.found.failed)
        self.readings = {} if readings is None else readings

    def passed(self, *rules: str) -> bool:
        return self.found.failed.isdisjoint(rules)

    def fail(self, rule: str, detail: str) -> None:
        self.found.fail(rule, detail)

    def exceeds(self, rule: str, value: int) -> None:
        limit = next(limit for limit in self._signature.operator.limits if limit.rule == rule)
        if not self._context.levels.allow(lambda limits: value <= limits[limit.limit]):
            self.found.past_level(rule, f"{limit.value} is {value}", self._context.target.limits[limit.limit])

    def fail_without(self, feature: str, rule: str, detail: str) -> None:
        self.found.demand((frozenset([feature]),), rule, detail)

    def _data(self, name: str, cost: int = 1) -> Constant | Unknown:
        place = self._signature.constants.get(name)
        if place is None:
            return _UNKNOWN
        self.readings[place] = None
        tensor = self._operands[place]
        data = self._context.shape_values.get(tensor, tensor.data)
        if data is None:
            return _UNKNOWN
        if not data.known:
            return self._undecided(rules.UNKNOWN_VALUE, f"the file leaves out the values of {name}, which a rule needs")
        if data.count > FEW_VALUES and not isinstance(data, Splat) and not self._context.budget.may_read(data, cost):
            return self._too_many(name)
        return data

    def _too_many(self, name: str) -> Unknown:
        return self._undecided(rules.TOO_MANY_VALUES, f"the rules would have to read too many values of {name}")

    def _undecided(self, rule: Rule, detail: str) -> Unknown:
        """A value that is reported, once, if a rule turns on it."""

        def report() -> None:
            if all(fault.detail != detail for fault in self.found.faults):
                self.found.faults.append(GraphFault(rule, detail))

        return Unknown(report)

    def is_constant(self, name: str) -> bool:
        return name in self._signature.constants

    def value(self, name: str) -> Any:
        data = self._data(name)
        if isinstance(data, Unknown):
            return data
        return data.values()[0] if data.count == 1 else UNKNOWN

    def values(self, name: str) -> Any:
        data = self._data(name)
        if isinstance(data, Unknown):
            return data
        if data.count > limits.MAX_FOLDED_ELEMENTS and isinstance(data, Splat):
            return self._too_many(name)
        return data.values()

    def elements(self, name: str, count: int) -> Sequence[Any]:
        shape = self.shapes[name]
        if shape != (count,) or isinstance(shape, Unknown):
            return (UNKNOWN,) * count
        values = self.given[name] if name in self.given else self.values(name)
        return (values,) * count if isinstance(values, Unknown) else values

    def bounds(self, name: str) -> Any:
        data = self._data(name)
        if isinstance(data, Unknown):
            return data
        return data.bounds() if data.count else UNKNOWN

    def within(self, name: str, least: Any, greatest: Any) -> Any:
        place, span = self._signature.constants.get(name, -1), (least, greatest)
        is_all_that_is_asked = type(least) is type(greatest) is int and self.readings.get(place, span) == span
        answer = super().within(name, least, greatest)
        if answer is True and is_all_that_is_asked:
            self.readings[place] = span
        return answer

    def members(self, name: str, cost: int = 1) -> Any:
        data = self._data(name, cost)
        if isinstance(data, Unknown):
            return data
        return (data.value,) if isinstance(data, Splat) else data.values()

    def pairs(self, first: str, second: str) -> Iterable[tuple[Any, Any]]:
        if first not in self._signature.constants or second not in self._signature.constants:
            return ()
        left, right = self.members(first, _COST_OF_A_PAIR), self.members(second, _COST_OF_A_PAIR)
        if isinstance(left, Unknown) or isinstance(right, Unknown) or len(left) == 1 or len(right) == 1:
            return product(left, right)
        rank = max(len(self.shapes[first]), len(self.shapes[second]))
        shapes = [(1,) * (rank - len(self.shapes[name])) + self.shapes[name] for name in (first, second)]
        if shapes[0] == shapes[1]:
            return zip(left, right, strict=False)
        shape = broadcast(*shapes)
        if not self._context.budget.may_spend(_COST_OF_A_PAIR * prod(shape)):
            return [(self._too_many(first), self._too_many(first))]
        return zip(_stretched(left, shapes[0], shape), _stretched(right, shapes[1], shape), strict=False)


def _stretched(values: Sequence[Any], shape: tuple[int, ...], to: tuple[int, ...]) -> Iterator[Any]:
    strides = [prod(shape[axis + 1 :]) for axis in range(len(shape))]
    offsets = [
        [0] * wanted if size == 1 else range(0, size * stride, stride)
        for size, wanted, stride in zip(shape, to, strides, strict=False)
    ]
    return (values[sum(each)] for each in product(*offsets))
