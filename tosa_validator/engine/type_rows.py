"""Matches a node's types against its operator's rows, and explains a miss."""

from __future__ import annotations

import tosa_rules
from tosa_rules.tables import NO_TYPE
from tosa_validator import packing
from tosa_validator.engine.requirements import as_words, missing_features, named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from tosa_rules import Target
    from tosa_rules.tables import Argument, Needs, Operator, Row
    from tosa_validator.engine.court import Court, Fault

    # An argument's name, whether this is the scale that its list holds, and the data type found there.
    Slot = tuple[str, bool, str]

# The cause that all misses of one origin share, so that only the most telling is reported.
_NO_ROW = frozenset(["types"])


class Match:
    """The first `row` that has the types, what the rows that have them need, and the fault if the target lacks it."""

    __slots__ = ("row", "needs", "fault")

    def __init__(self, row: Row | None, needs: Needs, fault: Fault | None) -> None:
        self.row = row
        self.needs = needs
        self.fault = fault


def is_foreign(dtype: str) -> bool:
    return dtype not in packing.BITS and dtype not in packing.BLOCK_SCALED


def declared_type(argument: Argument, is_scale: bool) -> str:
    """A type variable, a data type, or nothing if the argument takes any."""
    if argument.kind.startswith("shape"):
        return "shape"
    return argument.scale_type if is_scale else argument.column or argument.type


def match(court: Court, operator: Operator, slots: tuple[Slot, ...]) -> Match:
    key = (operator.name, slots)
    if key not in court.matches:
        court.matches[key] = _match(court, operator, slots)
    return court.matches[key]


def _match(court: Court, operator: Operator, slots: tuple[Slot, ...]) -> Match:
    table = _Table(operator, slots)
    rows = table.matching()
    needs = _alternatives(rows)
    if rows:
        return Match(rows[0], needs, None if court.target.meets(needs) else _not_enabled(court, table, needs))
    if court.damaged and any(is_foreign(dtype) for _, _, dtype in slots if dtype != NO_TYPE):
        return Match(None, (), None)
    return Match(None, (), _no_row(court, table))


def _alternatives(rows: Iterable[Row]) -> Needs:
    return tuple(dict.fromkeys(together for row in rows for together in row.needs))


class _Table:
    """An operator's rows, set against the types that one node has."""

    def __init__(self, operator: Operator, slots: tuple[Slot, ...]) -> None:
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
        return [row for row in self.operator.rows if self.expected(row) == self.found]

    def nearest(self, rows: Iterable[Row], target: Target) -> Row:
        def distance(row: Row) -> tuple[object, ...]:
            wrong = [found != wanted for found, wanted in zip(self.found, self.expected(row), strict=True)]
            return sum(wrong), not target.meets(row.needs), wrong

        return min(rows, key=distance)

    def label(self, index: int) -> str:
        name, is_scale, _ = self.slots[index]
        return f"the scale in {name}" if is_scale else name

    def signature(self, types: list[str]) -> str:
        """The first argument of each column, with its type."""
        firsts = [self.declared.index(column) for column in self.operator.columns if column in self.declared]
        return ", ".join(f"{self.label(at)} {types[at]}" for at in sorted(firsts) if types[at] != NO_TYPE)


def _not_enabled(court: Court, table: _Table, needs: Needs) -> Fault:
    target = court.target
    missing = missing_features(needs, target)
    signature = table.signature(table.found)
    subject = f"these types ({signature}) need" if signature else "this operator needs"
    fault = court.fault(table.operator, "types", f"{subject} {named(missing)}, which the target lacks")
    enabled = [row for row in table.operator.rows if target.meets(row.needs)]
    fault.hint = f"Add {as_words(missing)} to the target if the device has it"
    if enabled:
        fault.hint += (
            f", or use types that the target has: {table.signature(table.expected(table.nearest(enabled, target)))}"
        )
    fault.hint += "."
    fault.curable, fault.cause = True, missing
    return fault


def _no_row(court: Court, table: _Table) -> Fault:
    target = court.target
    row = table.nearest(table.operator.rows, target)
    wanted = table.expected(row)
    wrong = [at for at, found in enumerate(table.found) if found != wanted[at]]
    found = " and ".join(f"{table.label(at)} is {_spoken(table.found[at])}" for at in wrong)
    legal = " and ".join(dict.fromkeys(_spoken(wanted[at]) for at in wrong))
    fault = court.fault(
        table.operator, "types", f"{found}, where the nearest signature in TOSA {target.version} has {legal}"
    )
    signature = table.signature(wanted)
    fault.hint = f"Use that signature ({signature})" if signature else "Use that type"
    if not target.meets(row.needs):
        fault.hint += f" and add {as_words(missing_features(row.needs, target))} to the target"
    later = _later_target(table.operator.name, table.slots, target)
    fault.hint += f", or target {later}." if later else "."
    fault.cause = _NO_ROW
    return fault


def _spoken(dtype: str) -> str:
    return {NO_TYPE: "absent", "shape": "a shape"}.get(dtype, dtype)


def later_tables(name: str, target: Target) -> list[Operator]:
    later = tosa_rules.VERSIONS[tosa_rules.VERSIONS.index(target.version) + 1 :]
    return [table for version in later if (table := tosa_rules.operator(version, name))]


def _later_target(name: str, slots: tuple[Slot, ...], target: Target) -> str | None:
    for table in later_tables(name, target):
        if rows := _Table(table, slots).matching():
            near = target.at_version(table.version)
            features = near.features | missing_features(_alternatives(rows), near)
            return f"{tosa_rules.Target(near.version, features, near.level)}{' (a draft)' if near.draft else ''}"
    return None
