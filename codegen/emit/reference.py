"""Each operator's rules across the versions, as docs/rules.md lists them."""

from __future__ import annotations

from dataclasses import dataclass, field

from codegen.rules.rule_set import RuleSet


@dataclass
class Entry:
    """`rules` gives the versions that have each (name, kind, meaning)."""

    name: str
    row_counts: dict[str, int] = field(default_factory=dict)
    rules: dict[tuple[str, str, str], list[str]] = field(default_factory=dict)

    @property
    def versions(self) -> list[str]:
        return list(self.row_counts)

    @property
    def summary(self) -> str:
        return "Type rows: " + ", ".join(f"{count} in {version}" for version, count in self.row_counts.items()) + "."


def entries(rule_sets: list[RuleSet]) -> list[Entry]:
    by_name: dict[str, Entry] = {}
    for rules in rule_sets:
        for name, check in rules.checks.items():
            entry = by_name.setdefault(name, Entry(name))
            entry.row_counts[rules.spec.version] = len(rules.rows[name])
            constraints = [(each.name, each.kind, each.meaning) for each in check.applied]
            limits = [
                (rule, "unpredictable", f"`{value}` is at most {limit}.") for rule, _, value, limit in check.limits
            ]
            for rule in constraints + limits:
                entry.rules.setdefault(rule, []).append(rules.spec.version)
    return [by_name[name] for name in sorted(by_name)]
