"""What differs between two imports of the specification, in its own terms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields

from codegen.rules.rule_set import RuleSet
from codegen.spec.ledger import Ledger
from codegen.spec.model import Argument, OperatorSpec
from codegen.spec.supplement import Row

_MOST_ROWS_LISTED = 12


def describe(old: RuleSet, new: RuleSet) -> list[str]:
    before, after = _overall(old), _overall(new)
    lines = list(_compared(before, after))
    was = {operator.name: operator for operator in old.spec.operators}
    now = {operator.name: operator for operator in new.spec.operators}
    lines += [f"operator {name}: removed" for name in was if name not in now]
    for name, operator in now.items():
        if name not in was:
            lines.append(f"operator {name}: added, with {len(new.rows[name])} type rows")
            continue
        changes = [
            *_argument_changes(was[name], operator),
            *_row_changes(was[name], old.rows[name], operator, new.rows[name]),
        ]
        lines += [f"{name} {change}" for change in changes]
    return lines


def statement_changes(old: Ledger, new: Ledger) -> list[str]:
    """Lists the statements that were added or removed. One that was reworded shows as both."""
    before, after = old.entries(), new.entries()
    removed = [f"{kind} {name}: removed" for name, kind in before.items() if name not in after]
    return removed + [f"{kind} {name}: added" for name, kind in after.items() if name not in before]


def _compared(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    for name, value in before.items():
        if name not in after:
            yield f"{name}: removed ({value})"
        elif after[name] != value:
            yield f"{name}: {value} -> {after[name]}"
    yield from (f"{name}: added ({value})" for name, value in after.items() if name not in before)


def _overall(rules: RuleSet) -> dict[str, str]:
    spec = rules.spec
    facts = {"release": spec.release + (" draft" if spec.draft else "")}
    facts |= {f"profile {name}": "a profile" for name in spec.profiles}
    facts |= {f"extension {name}": f"of {' or '.join(of) or 'any profile'}" for name, of in spec.extensions.items()}
    for level, limits in spec.levels.items():
        facts |= {f"level {level} {limit}": str(value) for limit, value in limits.items()}
    for enum, values in spec.enums.items():
        for name, value in values.items():
            needs = f", needs {' or '.join(value.extensions)}" if value.extensions else ""
            facts[f"enum {enum} {name}"] = f"{value.number}{needs}"
    return facts


def _argument_changes(old: OperatorSpec, new: OperatorSpec) -> Iterator[str]:
    was = {argument.name: argument for argument in old.arguments}
    now = {argument.name: argument for argument in new.arguments}
    yield from (f"{was[name].category} {name}: removed" for name in was if name not in now)
    yield from (f"{now[name].category} {name}: added" for name in now if name not in was)
    if [name for name in was if name in now] != [name for name in now if name in was]:
        yield f"arguments: reordered to {', '.join(now)}"
    for name in (name for name in now if name in was):
        yield from (f"{name} {change}" for change in _compared(_properties(was[name]), _properties(now[name])))


def _properties(argument: Argument) -> dict[str, str]:
    values = {each.name: getattr(argument, each.name) for each in fields(argument) if each.compare}
    properties = {f"level limit on {value}": limit for value, limit in values.pop("limits")}
    for name, value in values.items():
        if value:
            properties[name.replace("_", " ")] = ", ".join(value) if isinstance(value, list) else str(value)
    return properties


def _row_changes(old: OperatorSpec, old_rows: list[Row], new: OperatorSpec, new_rows: list[Row]) -> list[str]:
    changes = list(_compared(_requirements(old, old_rows), _requirements(new, new_rows)))
    if old.columns != new.columns:
        changes.insert(0, f"type columns: {' '.join(old.columns)} -> {' '.join(new.columns)}")
    rest = len(changes) - _MOST_ROWS_LISTED
    return changes if rest <= 0 else [*changes[:_MOST_ROWS_LISTED], f"rows: {rest} more changes"]


def _requirements(operator: OperatorSpec, rows: list[Row]) -> dict[str, str]:
    requirements: dict[str, list[str]] = {}
    for row in rows:
        types = " ".join(f"{column}={dtype}" for column, dtype in zip(operator.columns, row.types, strict=True))
        requirements.setdefault(f"row {types}".strip(), []).append(f"{row.requirement} since {row.since}")
    return {row: ", or ".join(each) for row, each in requirements.items()}
