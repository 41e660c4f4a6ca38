"""Every rule that a finding can name, gathered from the generated tables and the packages' `rules` modules."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from tosa_rules import PRESETS, VERSIONS, operator, operator_names
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import Finding
from tosa_validator.core.rules import USER_PREFIX, Limit, Rule, declared_in, operator_rules
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.devices.lookup import built_in

# A test fails if a rule is declared anywhere else.
_PACKAGES_WITH_RULES = (
    "check",
    "devices",
    "engine",
    "formats",
    "formats.mlir",
    "formats.tosa",
    "formats.vgf",
    "interpreter",
    "mapping",
    "mapping.tflite_checks",
)


def find_rule(rule_id: str, version: str = VERSIONS[0]) -> Rule | None:
    """Returns the rule as `version` has it, or else as any other version does."""
    name = rule_id.partition(".")[0]
    for each in version, *VERSIONS:
        if (table := operator(each, name)) and (rule := operator_rules(table).get(rule_id)):
            return rule
    return _device_rules(name).get(rule_id) if name in PRESETS else declared_rules().get(rule_id)


def _device_rules(name: str) -> dict[str, Rule]:
    return {limit.rule.id: limit.rule for limit in built_in(name).limits}


def is_about_a_device(rule_id: str) -> bool:
    """Whether it has the form `device.OPERATOR.name` or `device.graph.name`."""
    device, *rest = rule_id.split(".")
    return len(rest) == 2 and device == device.lower() and (rest[0] == "graph" or rest[0].isupper())


def rules_named_by(findings: Iterable[Finding], limits: Iterable[Limit]) -> dict[str, Rule]:
    """Returns the findings' rules by id. A graph that was built by hand may have findings of no known rule."""
    own = {limit.rule.id: limit.rule for limit in limits}
    named = {}
    for rule_id in dict.fromkeys(finding.rule for finding in findings):
        if (rule := own.get(rule_id) or find_rule(rule_id)) is not None:
            named[rule_id] = rule
    return named


def rule_ids() -> list[str]:
    tables = (operator(version, name) for version in VERSIONS for name in operator_names(version))
    of_devices = (rule_id for name in PRESETS for rule_id in _device_rules(name))
    return sorted(
        {*declared_rules(), *of_devices, *(rule_id for table in tables if table for rule_id in operator_rules(table))}
    )


def require_known(ids: Iterable[str]) -> None:
    """Raises UsageError for an unknown rule id. Those of a device wait for `require_known_to`."""
    for rule_id in ids:
        if not (rule_id.startswith(USER_PREFIX) or is_about_a_device(rule_id)) and find_rule(rule_id) is None:
            raise UsageError(f"{rule_id!r} is not a rule{did_you_mean(rule_id, rule_ids())}")


def require_known_to(limits: Iterable[Limit], ids: Iterable[str]) -> None:
    """Raises UsageError for an unknown rule of this device. Another device's ids are taken to be meant for it."""
    if wanted := sorted(filter(is_about_a_device, ids)):
        own = {limit.rule.id for limit in limits}
        devices = {*PRESETS, *(each.partition(".")[0] for each in own)}
        for rule_id in wanted:
            if rule_id.partition(".")[0] in devices and rule_id not in own and find_rule(rule_id) is None:
                raise UsageError(f"{rule_id!r} is not a rule{did_you_mean(rule_id, [*own, *rule_ids()])}")


@cache
def declared_rules() -> dict[str, Rule]:
    """Returns the rules of the packages' `rules` modules, by id."""
    modules = (import_module(f"tosa_validator.{package}.rules") for package in _PACKAGES_WITH_RULES)
    return {rule_id: rule for module in modules for rule_id, rule in declared_in(module).items()}
