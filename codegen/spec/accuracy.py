"""spec/accuracy.toml: how far from the true result each operator's output may be."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from pathlib import Path

from codegen.spec.ledger import accuracy_source
from tosa_language.constraints import read_toml
from tosa_language.errors import SpecError

# Each kind of rule, with the formulas that it needs.
KINDS = {
    "exact": (),
    "ulp": ("error",),
    "absolute": ("error",),
    "dot-product": ("error", "variance"),
    "rescale": ("error",),
    "from-block": ("error",),
    "to-block": ("error",),
}
SPECIAL_INPUTS = ("-inf", "+inf", "-0", "+0")
_SYNTAX = (
    ast.Expression, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.Subscript, ast.Name,
    ast.Constant, ast.Load, ast.operator, ast.unaryop, ast.boolop, ast.cmpop,
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class AccuracyRule:
    name: str
    kind: str
    meaning: str
    operators: list[str]
    claims: list[str] = field(default_factory=list)
    since: str = "1.0"
    when: str = ""
    let: dict[str, str] = field(default_factory=dict)
    error: str = ""
    error_towards_zero: str = ""
    variance: str = ""
    may_order_zeros: bool = False
    only_rounds: bool = False
    keeps_sign: bool = False

    def formulas(self) -> dict[str, str]:
        names = ("when", "error", "error_towards_zero", "variance")
        return {name: formula for name in names if (formula := getattr(self, name))}


@dataclass(frozen=True)
class Accuracy:
    """`claims` are the statements that every rule shares. `lengths` and `special` are by operator."""

    rules: list[AccuracyRule]
    claims: list[str] = field(default_factory=list)
    lengths: dict[str, str] = field(default_factory=dict)
    special: dict[str, list[float]] = field(default_factory=dict)

    def claimed(self) -> dict[str, set[str]]:
        """The statements that each claim, as it is written, may stand for."""
        claimed = {claim: {claim} for claim in self.claims}
        for rule in self.rules:
            for claim in rule.claims:
                claimed[f"{rule.name}: {claim}"] = {f"{accuracy_source(name)}:{claim}" for name in rule.operators}
        return claimed


def load_accuracy(path: Path) -> Accuracy:
    tables = read_toml(path)
    try:
        dot_products = {"operators": list(tables.get("lengths", ()))}
        rules = [
            AccuracyRule(name, **(dot_products if table.get("kind") == "dot-product" else {}) | table)
            for name, table in tables.pop("rules", {}).items()
        ]
        accuracy = Accuracy(rules, **tables)
        _check(accuracy)
    except (TypeError, AttributeError, SyntaxError, SpecError) as error:
        raise SpecError(f"{path}: {error}") from None
    return accuracy


def _check(accuracy: Accuracy) -> None:
    for name, results in accuracy.special.items():
        if len(results) != len(SPECIAL_INPUTS) or not all(isinstance(each, float) for each in results):
            raise SpecError(f"special.{name} must have a float for each of {', '.join(SPECIAL_INPUTS)}")
    for formula in accuracy.lengths.values():
        names_in(formula)
    for rule in accuracy.rules:
        if rule.kind not in KINDS:
            raise SpecError(f"the kind of {rule.name} must be one of {', '.join(KINDS)}")
        if missing := [name for name in KINDS[rule.kind] if name not in rule.formulas()]:
            raise SpecError(f"{rule.name} needs `{missing[0]}`")
        for formula in (*rule.let.values(), *rule.formulas().values()):
            names_in(formula)


def names_in(formula: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(formula, formula, "eval")))
    if not all(isinstance(node, _SYNTAX) for node in nodes):
        raise SpecError(f"`{formula}` has more than arithmetic, comparisons, calls and indexing")
    return {node.id for node in nodes if isinstance(node, ast.Name)}
