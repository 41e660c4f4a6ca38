"""A call's view of its constant operands. Values are read only when a rule asks, and never more than it needs."""

from __future__ import annotations

from itertools import product
from math import prod

from tosa_rules.language import UNKNOWN, Call, Unknown, broadcast
from tosa_validator import limits
from tosa_validator.constants import Splat
from tosa_validator.engine.court import Fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from tosa_validator.constants import Constant
    from tosa_validator.engine.court import Court
    from tosa_validator.graph import Node

FEW_VALUES = 64
# Judging a pair of values costs about as much as reading this many.
_COST_OF_A_PAIR = 8
_UNKNOWN: Unknown = UNKNOWN


class ValueReader(Call):
    """`constants` has the place of each operand whose values can be read: an input's index, or an output's
    complement. Until a rule `has_read` one, the verdict is the same for every node that looks like this one."""

    __slots__ = ("court", "node", "constants", "has_read", "found")
    court: Court
    node: Node
    constants: dict[str, int]
    has_read: bool
    found: list[Fault]

    def _data(self, name: str, cost: int = 1) -> Constant | Unknown:
        place = self.constants.get(name)
        if place is None:
            return _UNKNOWN
        tensor = self.node.inputs[place] if place >= 0 else self.node.outputs[~place]
        data = self.court.computed.get(tensor, tensor.data)
        if data is None:
            return _UNKNOWN
        self.has_read = True
        if not data.known:
            return self._withheld(f"the file leaves out the values of {name}, which a rule needs")
        if data.count > FEW_VALUES and not isinstance(data, Splat) and not self.court.may_read(data, cost):
            return self._too_many(name)
        return data

    def _withheld(self, detail: str) -> Unknown:
        hint = "Write the graph with this constant's values in full, and check again."
        return Unknown(lambda: self._undecided("graph.unknown-value", detail, hint))

    def _too_many(self, name: str) -> Unknown:
        detail = f"the rules would have to read too many values of {name}"
        return Unknown(lambda: self._undecided("graph.too-many-values", detail, "Fold the constants beforehand."))

    def _undecided(self, rule: str, detail: str, hint: str) -> None:
        if all(fault.detail != detail for fault in self.found):
            self.found.append(Fault(rule, "undecided", detail, hint))

    def is_constant(self, name: str) -> bool:
        return name in self.constants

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

    def members(self, name: str, cost: int = 1) -> Any:
        data = self._data(name, cost)
        if isinstance(data, Unknown):
            return data
        return (data.value,) if isinstance(data, Splat) else data.values()

    def pairs(self, first: str, second: str) -> Iterable[tuple[Any, Any]]:
        if first not in self.constants or second not in self.constants:
            return ()
        left, right = self.members(first, _COST_OF_A_PAIR), self.members(second, _COST_OF_A_PAIR)
        if isinstance(left, Unknown) or isinstance(right, Unknown) or len(left) == 1 or len(right) == 1:
            return product(left, right)
        rank = max(len(self.shapes[first]), len(self.shapes[second]))
        shapes = [(1,) * (rank - len(self.shapes[name])) + self.shapes[name] for name in (first, second)]
        if shapes[0] == shapes[1]:
            return zip(left, right, strict=False)
        shape = broadcast(*shapes)
        if not self.court.may_spend(_COST_OF_A_PAIR * prod(shape)):
            return [(self._too_many(first), self._too_many(first))]
        return zip(_stretched(left, shapes[0], shape), _stretched(right, shapes[1], shape), strict=False)


def _stretched(values: Sequence[Any], shape: tuple[int, ...], to: tuple[int, ...]) -> Iterator[Any]:
    strides = [prod(shape[axis + 1 :]) for axis in range(len(shape))]
    offsets = [
        [0] * wanted if size == 1 else range(0, size * stride, stride)
        for size, wanted, stride in zip(shape, to, strides, strict=False)
    ]
    return (values[sum(each)] for each in product(*offsets))
