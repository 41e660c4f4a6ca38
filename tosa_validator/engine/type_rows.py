"""Matches a node's types against its operator's rows, and explains a miss."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import tosa_rules
from tosa_rules import Target
from tosa_rules.tables import NO_TYPE, Argument, Needs, OperatorTable, Row
from tosa_validator.core.rules import operator_rule
from tosa_validator.engine.graph_faults import GraphFault, Hints
from tosa_validator.engine.requirements import as_words, missing_features, named
from tosa_validator.graph import packing

# An argument's name, whether this is the scale that its list holds, and the data type found there.
Slot = tuple[str, bool, str]

# The cause that all misses of one origin share, so that only the most telling is reported.
_NO_ROW = frozenset(["types"])
# Where every type that the operator has would change what it computes.
_OTHERWISE = "do this step with other operators or on the host"
# Frameworks take the wide type by default, for values that the narrow one holds well enough.
_USUAL_NARROWING = {"i64": "i32", "fp64": "fp32", "f64": "fp32"}


@dataclass(eq=False)
class Match:
    """The first `row` that has the types, what the rows that have them need, and the fault if the target lacks it."""

    row: Row | None
    needs: Needs
    fault: GraphFault | None


def is_foreign(dtype: str) -> bool:
    return dtype not in packing.BITS and dtype not in packing.BLOCK_SCALED


def type_needs(version: str, dtype: str) -> Needs:
    """What a target needs to have a type at all, which is what it needs for a constant of that type."""
    table = tosa_rules.operator(version, "CONST")
    return _alternatives(row for row in (table.rows if table else ()) if row.types == (dtype,))


def declared_type(argument: Argument, is_scale: bool) -> str:
    """The type variable or data type that an argument declares, or an empty string if it takes any."""
    if argument.is_shape:
        return "shape"
    return argument.scale_type if is_scale else argument.column or argument.type


@lru_cache(maxsize=4096)
def match(operator: OperatorTable, slots: tuple[Slot, ...], target: Target, damaged: bool) -> Match:
    """Matches a node's types to the rows. In a `damaged` graph, a type that is not TOSA's is not reported again."""
    table = _Table(operator, slots)
    rows = table.matching()
    needs = _alternatives(rows)
    if rows:
        return Match(rows[0], needs, None if target.meets(needs) else _not_enabled(target, table, needs))
    if damaged and any(is_foreign(dtype) for _, _, dtype in slots if dtype != NO_TYPE):
        return Match(None, (), None)
    return Match(None, (), _no_row(target, table))


def _alternatives(rows: Iterable[Row]) -> Needs:
    return tuple({together: None for row in rows for together in row.needs})


def _gap(found: str, wanted: str) -> int:
    """How unlikely a substitute is. Within a family the closest width is best, and across them the usual type."""
    if found[:1] == wanted[:1]:
        return abs(packing.BITS.get(found, 0) - packing.BITS.get(wanted, 0))
    return 100 if wanted in ("i8", "fp32") else 200


def _keeps_meaning(found: str, wanted: str) -> bool:
    """Whether a tensor of the wanted type stands for the same values."""
    if found == wanted or not {NO_TYPE, "shape"}.isdisjoint((found, wanted)):
        return True
    if found in _USUAL_NARROWING:
        return wanted == _USUAL_NARROWING[found]
    if found.startswith("i") and wanted.startswith("i"):
        return packing.BITS.get(found, 64) < packing.BITS.get(wanted, 0) <= 32
    is_wider = wanted == "fp32" or (wanted == "fp16" and packing.BITS.get(found, 16) < 16)
    return is_wider and found.startswith(("fp", "bf"))


class _Table:
    """An operator's rows, set against the types that one node has."""

    def __init__(self, operator: OperatorTable, slots: tuple[Slot, ...]) -> None:
        self.operator = operator
        self.slots = slots
        arguments = {argument.name: argument for argument in operator.arguments}
        self.declared = [declared_type(arguments[name], scale) if name in arguments else "" for name, scale, _ in slots]
        self.found = [dtype for _, _, dtype in slots]

    def expected(self, row: Row) -> list[str]:
        types = dict(zip(self.operator.columns, row.types, strict=True))
        # A type variable that is not a column, such as RESCALE's mul_t, is left to a constraint.
        return [
            types.get(declared) or (found if declared.endswith("_t") and found != "shape" else declared)
            for declared, found in zip(self.declared, self.found, strict=True)
        ]

    def matching(self) -> list[Row]:
        found = dict(zip(self.declared, self.found, strict=True))
        rows = [*self.operator.rows]
        for at, column in enumerate(self.operator.columns):
            if (dtype := found.get(column)) is not None:
                rows = [row for row in rows if row.types[at] == dtype]
        # Those that are left agree in every column that the node has.
        return rows if rows and self.expected(rows[0]) == self.found else []

    def faithful(self) -> list[Row]:
        """The rows that the node could be given without changing what it means.

        An accumulator may change, and so may a result whose type follows from those of the operands.
        """
        arguments = {argument.name: argument for argument in self.operator.arguments}
        all_chosen = self.operator.group in ("type-conversion", "data-node", "variable")
        kept = [at for at in self._firsts() if all_chosen or arguments[self.slots[at][0]].category == "input"]
        signatures = ((row, self.expected(row)) for row in self.operator.rows)
        return [row for row, types in signatures if all(_keeps_meaning(self.found[at], types[at]) for at in kept)]

    def _firsts(self) -> list[int]:
        """The first argument of each column."""
        return sorted(self.declared.index(column) for column in self.operator.columns if column in self.declared)

    def nearest(self, rows: Iterable[Row], target: Target) -> Row:
        def distance(row: Row) -> tuple[object, ...]:
            wrong = [found != wanted for found, wanted in zip(self.found, self.expected(row), strict=True)]
            gap = sum(map(_gap, self.found, self.expected(row)))
            return sum(wrong), not target.meets(row.needs), wrong, gap

        return min(rows, key=distance)

    def label(self, index: int) -> str:
        name, is_scale, _ = self.slots[index]
        return f"the scale in {name}" if is_scale else name

    def state(self, indices: list[int]) -> str:
        """Describes the types at these indices, as in `input1 and input2 are i64`."""
        labels: dict[str, list[str]] = {}
        for at in indices:
            labels.setdefault(_spoken(self.found[at]), []).append(self.label(at))
        return ", ".join(
            f"{' and '.join(each)} {'are' if each[1:] else 'is'} {dtype}" for dtype, each in labels.items()
        )

    def signature(self, types: list[str]) -> str:
        """The first argument of each column, with its type."""
        return ", ".join(f"{self.label(at)} {types[at]}" for at in self._firsts() if types[at] != NO_TYPE)


def _not_enabled(target: Target, table: _Table, needs: Needs) -> GraphFault:
    missing = missing_features(needs, target)
    signature = table.signature(table.found)
    subject = f"these types ({signature}) need" if signature else "this operator needs"
    detail = f"{subject} {named(missing)}, which the target lacks"
    if rows := [row for row in table.faithful() if target.meets(row.needs)]:
        cure = f"use types that the target has: {table.signature(table.expected(table.nearest(rows, target)))}"
    else:
        cure = _OTHERWISE
    return GraphFault(
        operator_rule(table.operator, "types"),
        detail,
        Hints(f"Add {as_words(missing)} to the target if the device has it, or {cure}.", _sentence(cure)),
        operator=table.operator,
        curable=True,
        cause=missing,
    )


def _no_row(target: Target, table: _Table) -> GraphFault:
    faithful = table.faithful()
    row = table.nearest(faithful or table.operator.rows, target)
    wanted = table.expected(row)
    wrong = [at for at, found in enumerate(table.found) if found != wanted[at]]
    if lacking := [at for at in wrong if _is_lacking(table.found[at], table.operator)]:
        detail = f"{table.state(lacking)}, which TOSA {target.version} lacks"
    elif faithful:
        legal = " and ".join(dict.fromkeys(_spoken(wanted[at]) for at in wrong))
        detail = f"{table.state(wrong)}, where the nearest signature in TOSA {target.version} has {legal}"
    else:
        detail = f"TOSA {target.version} has no signature with these types ({table.signature(table.found)})"
    cure = device_cure = _OTHERWISE
    if faithful:
        signature = table.signature(wanted)
        cure = f"use types that it has ({signature})" if signature else "use that type"
        if target.meets(row.needs):
            device_cure = cure
        else:
            cure += f" and add {as_words(missing_features(row.needs, target))} to the target"
    if later := _later_target(table.operator.name, table.slots, target):
        cure = f"{cure}, or target {later}"
    rule, hint = operator_rule(table.operator, "types"), _sentence(cure)
    return GraphFault(rule, detail, Hints(hint, _sentence(device_cure)), operator=table.operator, cause=_NO_ROW)


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _is_lacking(dtype: str, operator: OperatorTable) -> bool:
    """Whether the version has no such tensor type at all. An accumulator's enum may name what is no type."""
    in_table = any(dtype in row.types for row in operator.rows)
    return not (in_table or dtype in (NO_TYPE, "shape") or type_needs(operator.version, dtype))


def _spoken(dtype: str) -> str:
    return {NO_TYPE: "absent", "shape": "a shape"}.get(dtype, dtype)


def later_tables(name: str, target: Target) -> list[OperatorTable]:
    later = tosa_rules.VERSIONS[tosa_rules.VERSIONS.index(target.version) + 1 :]
    return [table for version in later if (table := tosa_rules.operator(version, name))]


def _later_target(name: str, slots: tuple[Slot, ...], target: Target) -> str | None:
    for table in later_tables(name, target):
        if rows := _Table(table, slots).matching():
            near = target.at_version(table.version)
            missing = missing_features(_alternatives(rows), near)
            addition = f" with {as_words(missing)}" if missing else ""
            return f"TOSA-{near.version}{' (a draft)' if near.draft else ''}{addition}"
    return None
