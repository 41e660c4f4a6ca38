"""Every rule that a finding can name, gathered from the generated tables and the packages' `rules` modules."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from tosa_rules import VERSIONS, operator, operator_names
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import Finding
from tosa_validator.core.rules import USER_PREFIX, Limit, Rule, declared_in, operator_rules
from tosa_validator.core.suggest import did_you_mean

# A test fails if a rule is declared anywhere else.
_PACKAGES_WITH_RULES = (
    "check",
    "devices",
    "engine",
    "formats",
    "formats.mlir",
    "formats.tosa",
    "formats.vgf",
    "mapping",
    "mapping.tflite_checks",
)


def find_rule(rule_id: str, version: str = VERSIONS[0]) -> Rule | None:
    """As `version` has it, or else as any other does."""
    name = rule_id.partition(".")[0]
    for each in version, *VERSIONS:
        if (table := operator(each, name)) and (rule := operator_rules(table).get(rule_id)):
            return rule
    return declared_rules().get(rule_id)


def rules_named_by(findings: Iterable[Finding], limits: Iterable[Limit]) -> dict[str, Rule]:
    """By id. A graph that was built by hand may come with findings of no rule that we know."""
    own = {limit.rule.id: limit.rule for limit in limits}
    named = {}
    for rule_id in dict.fromkeys(finding.rule for finding in findings):
        if (rule := own.get(rule_id) or find_rule(rule_id)) is not None:
            named[rule_id] = rule
    return named


def rule_ids() -> list[str]:
    tables = (operator(version, name) for version in VERSIONS for name in operator_names(version))
    return sorted({*declared_rules(), *(rule_id for table in tables if table for rule_id in operator_rules(table))})


def require_known(ids: Iterable[str]) -> None:
    for rule_id in ids:
        if not rule_id.startswith(USER_PREFIX) and find_rule(rule_id) is None:
            raise UsageError(f"{rule_id!r} is not a rule{did_you_mean(rule_id, rule_ids())}")


@cache
def declared_rules() -> dict[str, Rule]:
    """Those that are not an operator's."""
    modules = (import_module(f"tosa_validator.{package}.rules") for package in _PACKAGES_WITH_RULES)
    return {rule_id: rule for module in modules for rule_id, rule in declared_in(module).items()}
