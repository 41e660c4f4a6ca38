"""Turns the formulas of spec/accuracy.toml into Python, for the template of one version's accuracy rules."""

from __future__ import annotations

import ast
import math
from collections.abc import Collection
from typing import Any

from codegen.rules.accuracy import rules_by_operator
from codegen.spec.accuracy import Accuracy, AccuracyRule, names_in
from codegen.spec.model import Spec


def template_values(accuracy: Accuracy, spec: Spec) -> dict[str, Any]:
    applied = rules_by_operator(accuracy, spec)
    used = [rule for rule in accuracy.rules if any(rule in rules for rules in applied.values())]
    special = {name: results for name, results in accuracy.special.items() if name in applied}
    return {
        "rules": [(_identifier(rule), rule, _functions(rule)) for rule in used],
        "operators": {name: [_identifier(rule) for rule in rules] for name, rules in applied.items()},
        "lengths": {name: _python(formula, ()) for name, formula in accuracy.lengths.items() if name in applied},
        "special": {name: [_number(each) for each in results] for name, results in special.items()},
    }


def _identifier(rule: AccuracyRule) -> str:
    return rule.name.replace("-", "_")


def _functions(rule: AccuracyRule) -> dict[str, list[str]]:
    """The lines of a function for each formula, which begins with the `let`s if it reads one."""
    lets = [f"{name} = {_python(formula, rule.let)}" for name, formula in rule.let.items()]
    return {
        role: [*(() if names_in(formula).isdisjoint(rule.let) else lets), f"return {_python(formula, rule.let)}"]
        for role, formula in rule.formulas().items()
    }


def _python(formula: str, local_names: Collection[str]) -> str:
    tree = ast.parse(formula, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id not in local_names:
            node.id = f"at.{node.id}"
    return ast.unparse(tree)


def _number(value: float) -> str:
    return repr(value) if math.isfinite(value) else f'float("{value}")'
