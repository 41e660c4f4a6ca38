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
    """The values under one name."""

    __slots__ = ("region", "values")

    def __init__(self, region: Region, values: Sequence[Value]) -> None:
        self.region = region
        self.values = values

    def value(self, use: Use, stated: Type | None) -> Value | None:
        return self.values[use[1]] if use[1] < len(self.values) else None


class _Untyped(_Group):
    """The results of another dialect's own syntax. Each gets its type, and joins `outputs`, when it is used."""

    __slots__ = ("_count", "_outputs", "_used")

    def __init__(self, region: Region, count: int, outputs: list[Tensor]) -> None:
        super().__init__(region, ())
        self._count = count
        self._outputs = outputs
        self._used: dict[Use, Value] = {}

    def value(self, use: Use, stated: Type | None) -> Value | None:
        if use[1] < self._count and use not in self._used:
            self._used[use] = new_value(use_name(use), stated or UNKNOWN_TYPE)
            self._outputs.append(self._used[use][0])
        return self._used.get(use)


class Scope:
    """The values of one region. `visible` is shared with the regions around it."""

    def __init__(self, reading: Reading, region: Region, outer: Scope | None) -> None:
        self._reading = reading
        self._region = region
        self._is_inner = outer is not None
        self._visible: dict[str, _Group] = outer._visible if outer else {}
        self._hidden: dict[str, _Group | None] = {}
        self._stand_ins: dict[Use, Value] = {}

    def close(self) -> None:
        for name, hidden in self._hidden.items() if self._is_inner else ():
            if hidden:
                self._visible[name] = hidden
            else:
                del self._visible[name]

    def define(self, name: str, values: Sequence[Value], at: Location) -> None:
        self._bind(name, _Group(self._region, values), at)

    def define_untyped(self, name: str, count: int, outputs: list[Tensor], at: Location) -> None:
        self._bind(name, _Untyped(self._region, count, outputs), at)

    def _bind(self, name: str, group: _Group, at: Location) -> None:
        hidden = self._visible.get(name)
        if hidden:
            self._reading.report(rules.DUPLICATE_NAME, at, f"{name} is defined twice")
        if self._is_inner:
            self._hidden.setdefault(name, hidden)
        self._visible[name] = group

    def resolve(self, uses: Sequence[Use], types: Sequence[Type] | None, at: Location) -> list[Value]:
        """Looks up the values that some uses name. `types` are those that the text gives for them."""
        if not uses:
            return []
        return [self._resolve(use, types[index] if types else None, at) for index, use in enumerate(uses)]

    def _resolve(self, use: Use, stated: Type | None, at: Location) -> Value:
        group = self._visible.get(use[0])
        if group is None or (value := group.value(use, stated)) is None:
            detail = f"{use_name(use)} is not defined before this use"
            hint = "Define each value before it is used."
            stand_in = new_value(use_name(use), stated or UNKNOWN_TYPE)
            return self._stand_in(use, stand_in, rules.UNDEFINED_VALUE, detail, hint, at)
        tensor, type = value
        if stated is not type and stated and stated != type and type != UNKNOWN_TYPE:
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
