"""What differs between two imports of the specification, summarized by operator."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields

from codegen.rules.row_changes import row_changes
from codegen.rules.rule_set import RuleSet
from codegen.spec.ledger import Ledger
from codegen.spec.model import NO_TYPE, Argument, OperatorSpec


@dataclass(frozen=True)
class Import:
    rules: RuleSet
    ledger: Ledger

    @property
    def operators(self) -> dict[str, OperatorSpec]:
        return {operator.name: operator for operator in self.rules.spec.operators}


def describe(old: Import, new: Import) -> list[str]:
    """Lists what changed for all operators, and then for each. Operators that changed alike share a heading."""
    was, now = old.operators, new.operators
    lines = list(_compared(_overall(old.rules), _overall(new.rules)))
    for verb, names in ("removed", _only_in(was, now)), ("added", _only_in(now, was)):
        if names:
            lines.append(f"operators {verb}: {', '.join(names)}")
    by_source: dict[str, list[str]] = {}
    for name in (name for name in now if name in was):
        by_source[name] = [
            *_argument_changes(was[name], now[name]),
            *row_changes(was[name].columns, old.rules.rows[name], now[name].columns, new.rules.rows[name]),
        ]
    for source, change in _statement_changes(old.ledger, new.ledger):
        # The statements of an operator that came or went are no news.
        if (source in was) == (source in now):
            by_source.setdefault(source, []).append(change)
    alike: dict[tuple[str, ...], list[str]] = {}
    for source, found in by_source.items():
        if found:
            alike.setdefault(tuple(found), []).append(source)
    return lines + ["\n    ".join([", ".join(sources), *found]) for found, sources in alike.items()]


def added_operators(old: Import, new: Import) -> list[str]:
    return _only_in(new.operators, old.operators)


def added_types(old: Import, new: Import) -> list[str]:
    before, after = (
        dict.fromkeys(dtype for rows in each.rules.rows.values() for row in rows for dtype in row.types)
        for each in (old, new)
    )
    return [dtype for dtype in _only_in(after, before) if dtype != NO_TYPE]


def _only_in(these: Iterable[str], those: Mapping[str, object]) -> list[str]:
    return [name for name in these if name not in those]


def _statement_changes(old: Ledger, new: Ledger) -> Iterator[tuple[str, str]]:
    """Yields each change with its operator or library file. A reworded statement is one removed and one added."""
    before, after = old.entries(), new.entries()
    counts: dict[tuple[str, str], Counter[str]] = {}
    for verb, these, those in ("removed", before, after), ("added", after, before):
        for name in _only_in(these, those):
            source = name.partition(":")[0].partition(".")[0]
            counts.setdefault((source, these[name]), Counter())[verb] += 1
    for (source, kind), verbs in counts.items():
        yield source, f"{kind} statements: {', '.join(f'{count} {verb}' for verb, count in verbs.items())}"


def _compared(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    for name, value in before.items():
        if name not in after:
            yield f"{name}: removed ({value})"
        elif after[name] != value:
            yield f"{name}: {value} -> {after[name]}"
    yield from (f"{name}: added ({after[name]})" for name in _only_in(after, before))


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
    yield from (f"{was[name].category} {name}: removed" for name in _only_in(was, now))
    yield from (f"{now[name].category} {name}: added" for name in _only_in(now, was))
    kept = [name for name in now if name in was]
    if [name for name in was if name in now] != kept:
        yield f"arguments: reordered to {', '.join(now)}"
    for name in kept:
        yield from (f"{name} {change}" for change in _compared(_properties(was[name]), _properties(now[name])))


def _properties(argument: Argument) -> dict[str, str]:
    values = {each.name: getattr(argument, each.name) for each in fields(argument) if each.compare}
    limits: Sequence[list[str]] = values.pop("limits")
    properties = {"level limits": ", ".join(f"{value} <= {limit}" for value, limit in limits)} if limits else {}
    for name, value in values.items():
        if value:
            properties[name.replace("_", " ")] = ", ".join(value) if isinstance(value, list) else str(value)
    return properties
