"""The named values of one function, and which region each belongs to."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.core.findings import Location
from tosa_validator.core.rules import Rule
from tosa_validator.formats.mlir import rules
from tosa_validator.formats.mlir.reading import Reading
from tosa_validator.formats.mlir.syntax import Type, Use
from tosa_validator.graph.nodes import Node, Region, Tensor

# The engine takes the results of a node whose name has a dot as defined, and says nothing more about it.
_STAND_IN = "missing.value"
# For a value whose type the text never gives.
UNKNOWN_TYPE = Type("unknown", ranked=False)

Value = tuple[Tensor, Type]


def new_value(name: str, type: Type) -> Value:
    return Tensor(type.dtype, type.shape, None, name, type.ranked), type


def use_name(use: Use) -> str:
    return f"{use[0]}#{use[1]}" if use[1] else use[0]


class _Group:
    """The values under one name. Those of a `source` in another dialect's own syntax get their types when used."""

    __slots__ = ("region", "count", "values", "source")

    def __init__(self, region: Region, count: int, values: dict[int, Value], source: list[Tensor] | None) -> None:
        self.region = region
        self.count = count
        self.values = values
        self.source = source


class Scope:
    """The values of one region. `visible` is shared with the regions around it."""

    def __init__(self, reading: Reading, region: Region, outer: Scope | None) -> None:
        self._reading = reading
        self._region = region
        self._is_inner = outer is not None
        self._visible: dict[str, _Group] = outer._visible if outer else {}
        self._hidden: dict[str, _Group | None] = {}
        self._stand_ins: dict[Use, Value] = {}
        # This region's values that have a name to themselves, as nearly all do.
        self._lone: dict[Use, Value] = {}

    def close(self) -> None:
        for name, hidden in self._hidden.items() if self._is_inner else ():
            if hidden:
                self._visible[name] = hidden
            else:
                del self._visible[name]

    def define(self, name: str, values: Sequence[Value], at: Location) -> None:
        if len(values) == 1:
            self._bind(name, _Group(self._region, 1, {0: values[0]}, None), at)
            self._lone[name, 0] = values[0]
        else:
            self._bind(name, _Group(self._region, len(values), dict(enumerate(values)), None), at)

    def define_untyped(self, name: str, count: int, outputs: list[Tensor], at: Location) -> None:
        """Each result joins `outputs` when it is first used."""
        self._bind(name, _Group(self._region, count, {}, outputs), at)

    def _bind(self, name: str, group: _Group, at: Location) -> None:
        hidden = self._visible.get(name)
        if hidden:
            self._reading.report(rules.DUPLICATE_NAME, at, f"{name} is defined twice")
            self._lone.pop((name, 0), None)
        if self._is_inner:
            self._hidden.setdefault(name, hidden)
        self._visible[name] = group

    def resolve(self, uses: Sequence[Use], types: Sequence[Type] | None, at: Location) -> list[Value]:
        """`types` are those that the text gives for the uses."""
        if not uses:
            return []
        values = []
        for index, use in enumerate(uses):
            value, stated = self._lone.get(use), types[index] if types else None
            values.append(value if value and value[1] is stated else self._resolve(use, stated, at))
        return values

    def _resolve(self, use: Use, stated: Type | None, at: Location) -> Value:
        name, index = use
        group = self._visible.get(name)
        if group is None or index >= group.count:
            detail = f"{use_name(use)} is not defined before this use"
            hint = "Define each value before it is used."
            stand_in = new_value(use_name(use), stated or UNKNOWN_TYPE)
            return self._stand_in(use, stand_in, rules.UNDEFINED_VALUE, detail, hint, at)
        if group.source is not None and index not in group.values:
            group.values[index] = new_value(use_name(use), stated or UNKNOWN_TYPE)
            group.source.append(group.values[index][0])
        tensor, type = value = group.values[index]
        if stated != type and stated and type != UNKNOWN_TYPE:
            detail = f"{use_name(use)} is {type}, and is used as {stated}"
            self._reading.report(rules.TYPE_MISMATCH, at, detail, "Give it the same type in both places.")
        if group.region is self._region:
            return value
        copy = Tensor(tensor.dtype, tensor.shape, tensor.data, tensor.name, tensor.ranked)
        detail = f"{use_name(use)} comes from outside the region, and a TOSA region sees only its arguments"
        return self._stand_in(use, (copy, type), rules.CAPTURED_VALUE, detail, None, at)

    def _stand_in(self, use: Use, value: Value, rule: Rule, detail: str, hint: str | None, at: Location) -> Value:
        """Report a value that the region lacks, once, and define it so that checking can go on."""
        if use not in self._stand_ins:
            self._stand_ins[use] = value
            self._reading.report(rule, at, detail, hint)
            if value[0].data is None:
                self._region.nodes.append(Node(_STAND_IN, [], [value[0]], origin=at))
        return self._stand_ins[use]
