"""Rules, and the faults that break them.

A package declares its rules as constants in its `rules` module, and reports one by naming the constant. Those of
TOSA's operators come from the generated tables.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from types import ModuleType

from tosa_rules.reference import rule_texts
from tosa_rules.tables import OperatorTable
from tosa_validator.core.findings import Finding, Location, require_kind

# The ids of the user's own rules start with this.
USER_PREFIX = "user."


class Rule:
    """`kind` is that of its findings. `meaning` says what holds when it is kept, and `hint` what to do when it is not.

    A rule is `acceptable` if all the rest of the file is still checked when it is broken, so that accepting its
    findings hides nothing. A warning always is, and what is undecided never. A `minor` warning gives notes.
    """

    __slots__ = ("id", "kind", "meaning", "hint", "acceptable", "minor")

    def __init__(
        self, id: str, kind: str, meaning: str, hint: str = "", *, acceptable: bool = False, minor: bool = False
    ) -> None:
        if acceptable and kind == "undecided":
            raise ValueError(f"{id} leaves something undecided, so it cannot be acceptable")
        self.id = id
        self.kind = require_kind(kind)
        self.meaning = meaning
        self.hint = hint
        self.acceptable = acceptable or kind == "warning"
        self.minor = minor

    def finding(self, location: Location | None, detail: str, hint: str | None = None) -> Finding:
        """Makes a finding of this rule. `hint` takes the place of the rule's own."""
        return Finding(self.id, self.kind, detail, self.hint if hint is None else hint, location, minor=self.minor)

    def with_kind(self, kind: str) -> Rule:
        """The same rule, for a way of breaking it that brings another verdict."""
        return Rule(self.id, kind, self.meaning, self.hint, acceptable=self.acceptable)

    def __repr__(self) -> str:
        return f"<Rule {self.id}>"


class Limit:
    """Something that a device refuses although its TOSA target allows it. It is about one `operator`, or about all."""

    rule: Rule
    operator: str | None = None


class Fault:
    """A finding that has no place yet, since many operators may share it."""

    __slots__ = ("rule", "detail", "hint")

    def __init__(self, rule: Rule, detail: str, hint: str | None = None) -> None:
        self.rule = rule
        self.detail = detail
        self.hint = rule.hint if hint is None else hint

    def at(self, location: Location | None, subject: str = "") -> Finding:
        """The finding. A detail that is worded to follow a subject is given that `subject`."""
        return self.rule.finding(location, f"{subject} {self.detail}" if subject else self.detail, self.hint)


class FaultError(Exception):
    """A fault that ends the work on one operator. Whoever walks the file catches it, reports it and goes on."""

    def __init__(self, rule: Rule, detail: str, hint: str | None = None) -> None:
        super().__init__(detail)
        self.fault = Fault(rule, detail, hint)


def declared_in(module: ModuleType) -> dict[str, Rule]:
    """The rules of a package's `rules` module, by id."""
    return {each.id: each for each in vars(module).values() if isinstance(each, Rule)}


@cache
def operator_rules(operator: OperatorTable) -> Mapping[str, Rule]:
    """Every rule of a TOSA operator, by id."""
    rules = (
        Rule(f"{operator.name}.{name}", kind, meaning, hint, acceptable=kind != "undecided")
        for name, kind, meaning, hint in rule_texts(operator)
    )
    return {rule.id: rule for rule in rules}


def operator_rule(operator: OperatorTable, name: str) -> Rule:
    """Raises KeyError if the operator has no rule of that name."""
    return operator_rules(operator)[f"{operator.name}.{name}"]
