"""Finds the claims that no statement of the specification answers."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from codegen.spec.accuracy import Accuracy
from codegen.spec.ledger import Ledger
from tosa_language.constraints import Constraint


def claimed_by(constraint: Constraint, operator: str) -> list[str]:
    """The statements that one operator's rule stands for, as `source:fingerprint`."""
    statements = (claim if ":" in claim else f"{operator}:{claim}" for claim in constraint.claims)
    others = set(constraint.operators) - {operator}
    return [each for each in statements if each.partition(":")[0] not in others]


def all_claimed(constraints: Iterable[Constraint]) -> set[str]:
    return {claim for each in constraints for operator in each.operators for claim in claimed_by(each, operator)}


def removed_claims(
    version: str, applied: list[tuple[Constraint, list[str]]], ledger: Ledger, kept: Collection[str]
) -> list[str]:
    """Each rule that still applies although a statement that it claims has left this version."""
    return [
        f"{operator}.{constraint.name} ({constraint.place}): {entry}"
        for constraint, operators in applied
        for operator in operators
        for claim in claimed_by(constraint, operator)
        if claim in ledger.removed and (entry := f"{version} {operator}.{constraint.name} {claim}") not in kept
    ]


def unknown_claims(constraints: list[Constraint], accuracy: Accuracy, ledgers: Iterable[Ledger]) -> list[str]:
    """Each claim that no version has ever had for the constraint's operators, such as a mistyped one."""
    known = {statement for ledger in ledgers for statement in (*ledger.entries(), *ledger.removed)}
    return [
        f"{constraint.name} ({constraint.place}): {claim}"
        for constraint in constraints
        for claim in constraint.claims
        if known.isdisjoint([claim, *(f"{operator}:{claim}" for operator in constraint.operators)])
    ] + [f"spec/accuracy.toml, {claim}" for claim, each in accuracy.claimed().items() if known.isdisjoint(each)]
