"""Puts the accuracy rules together with one version's operators, and finds what they leave out."""

from __future__ import annotations

import re
from collections.abc import Iterator

from codegen.spec.accuracy import Accuracy, AccuracyRule, names_in
from codegen.spec.ledger import accuracy_source
from codegen.spec.model import OperatorSpec, Spec, version_key
from codegen.spec.supplement import Row

# What a formula may name besides its operator's own dimensions and arguments. The interpreter gives them values.
TERMS = frozenset({
    "x", "y", "ref", "eps", "tiny", "pi", "ksb", "in_t", "out_t", "acc_t", "value_t", "narrow", "wide", "float_in",
    "float_out", "blocks_in", "blocks_out", "abs", "min", "max", "largest", "size", "log", "expm1", "where",
})  # fmt: skip
_FLOAT_TYPE = re.compile(r"fp|bf|bs|mx")


def rules_by_operator(accuracy: Accuracy, spec: Spec) -> dict[str, list[AccuracyRule]]:
    """The rules to try for each operator that has any, up to the first that always applies."""
    found: dict[str, list[AccuracyRule]] = {operator.name: [] for operator in spec.operators}
    for rule in accuracy.rules:
        if version_key(rule.since) <= version_key(spec.version):
            for name in rule.operators:
                if name in found and all(earlier.when for earlier in found[name]):
                    found[name].append(rule)
    return {name: rules for name, rules in found.items() if rules}


def accuracy_gaps(accuracy: Accuracy, spec: Spec, rows: dict[str, list[Row]]) -> dict[str, list[str]]:
    applied = rules_by_operator(accuracy, spec)
    return {
        accuracy_source(each.name): list(_gaps(each, rows[each.name], applied.get(each.name, []), accuracy))
        for each in spec.operators
    }


def _gaps(operator: OperatorSpec, rows: list[Row], rules: list[AccuracyRule], accuracy: Accuracy) -> Iterator[str]:
    if all(rule.when for rule in rules) and any(_FLOAT_TYPE.match(dtype) for row in rows for dtype in row.types):
        yield "it takes floating-point types, and spec/accuracy.toml has no rule for it without a `when`"
    known = set(TERMS)
    for argument in operator.arguments:
        known.update([argument.name, *argument.elements, *re.findall(r"\w+", argument.shape)])
    for rule in rules:
        formulas = [*rule.let.values(), *rule.formulas().values(), accuracy.lengths.get(operator.name, "0")]
        if unknown := {name for formula in formulas for name in names_in(formula)}.difference(known, rule.let):
            yield f"the rule {rule.name} names {', '.join(sorted(unknown))}, which the operator lacks"
