"""Every rule that a finding can name, gathered from the generated tables and the catalogs."""

from __future__ import annotations

from tosa_rules import VERSIONS, operator, operator_names
from tosa_rules.reference import Rule
from tosa_validator.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

USER_PREFIX = "user."
_CATALOGS = ("cli", "engine", "formats.mlir", "formats.tosa", "mapping", "tflite.rules")


def find_rule(rule_id: str, version: str = VERSIONS[0]) -> Rule | None:
    """As `version` has it, or else as any other does. A rule that is not an operator's has only a meaning."""
    name = rule_id.partition(".")[0]
    for each in version, *VERSIONS:
        if (table := operator(each, name)) and (rule := table.rules.get(rule_id)):
            return rule
    meaning = _catalogued().get(rule_id)
    return Rule(rule_id, "", meaning, "") if meaning else None


def rule_ids() -> list[str]:
    tables = (operator(version, name) for version in VERSIONS for name in operator_names(version))
    return sorted({*_catalogued(), *(rule_id for table in tables if table for rule_id in table.rules)})


def require_known(ids: Iterable[str]) -> None:
    for rule_id in ids:
        if not rule_id.startswith(USER_PREFIX) and find_rule(rule_id) is None:
            from tosa_validator.suggest import did_you_mean

            raise UsageError(f"{rule_id!r} is not a rule{did_you_mean(rule_id, rule_ids())}")


def _catalogued() -> dict[str, str]:
    catalogs = (__import__(f"tosa_validator.{package}.catalog", fromlist=["RULES"]) for package in _CATALOGS)
    return {rule_id: meaning for catalog in catalogs for rule_id, meaning in catalog.RULES.items()}
