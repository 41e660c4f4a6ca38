"""One version's tables, constraints and ledger put together, with the gaps between them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from codegen.rules.accuracy import accuracy_gaps
from codegen.rules.checks import Check, build_check
from codegen.rules.claims import all_claimed, claimed_by
from codegen.spec.accuracy import Accuracy
from codegen.spec.ledger import Ledger
from codegen.spec.model import OperatorSpec, Spec, version_key
from codegen.spec.supplement import Row, Supplement
from tosa_language.constraints import Constraint


@dataclass(frozen=True)
class RuleSet:
    """`applied` pairs each constraint with its operators in this version. `gaps` says, by operator or library
    file, what keeps the rules from being complete."""

    spec: Spec
    rows: dict[str, list[Row]]
    checks: dict[str, Check]
    applied: list[tuple[Constraint, list[str]]]
    gaps: dict[str, list[str]]


def build_rule_set(
    spec: Spec,
    ledger: Ledger,
    supplement: Supplement,
    constraints: list[Constraint],
    accuracy: Accuracy,
    waived: set[str],
) -> RuleSet:
    spec = supplement.corrected(spec)
    current = [each for each in constraints if version_key(each.since) <= version_key(spec.version)]
    rows, checks, gaps = {}, {}, {}
    for operator in spec.operators:
        name = operator.name
        own = [each for each in current if name in each.operators]
        rows[name] = supplement.rows(operator, spec)
        checks[name] = build_check(operator, spec, supplement, own)
        gaps[name] = _operator_gaps(name, own, checks[name], ledger, waived)
        gaps[name] += _loose_types(operator, spec, checks[name])
    gaps |= accuracy_gaps(accuracy, spec, rows)
    claimed = all_claimed(current).union(waived, *accuracy.claimed().values())
    for source, kinds in ledger.library.items():
        gaps[source] = gaps.get(source, []) + _unclaimed(source, kinds, claimed)
    applied = [
        (each, [name for name in each.operators if name in checks and each in checks[name].applied]) for each in current
    ]
    return RuleSet(
        spec,
        rows,
        checks,
        [pair for pair in applied if pair[1]],
        {source: each for source, each in gaps.items() if each},
    )


def _operator_gaps(name: str, own: list[Constraint], check: Check, ledger: Ledger, waived: set[str]) -> list[str]:
    if name not in ledger.operators:
        return ["its pseudocode has not been imported from a checkout of the specification"]
    statements = ledger.operators[name]
    missed = (each for each in own if not _has_lapsed(each, name, statements))
    gaps = [
        f"the constraint {each.name} does not apply: {check.unbound[each.name]}"
        for each in missed
        if each.name in check.unbound
    ]
    return gaps + _unclaimed(name, statements, {claim for each in own for claim in claimed_by(each, name)} | waived)


def _loose_types(operator: OperatorSpec, spec: Spec, check: Check) -> list[str]:
    """Reports each type variable that neither the rows nor a constraint restrict, and so admits any type."""
    constrained = {word for each in check.applied for word in re.findall(r"\w+", each.holds)}
    variables = {name for each in operator.arguments for name in (each.type, each.scale_type) if name.endswith("_t")}
    loose = variables.difference(operator.columns, spec.enums, constrained)
    return [f"no type row or constraint says what {name} may be" for name in sorted(loose)]


def _has_lapsed(constraint: Constraint, operator: str, statements: dict[str, str]) -> bool:
    """Whether it stood only for statements of this operator, and all of them have left the specification."""
    claims = [claim.partition(":") for claim in claimed_by(constraint, operator)]
    return bool(claims) and all(source == operator and each not in statements for source, _, each in claims)


def _unclaimed(source: str, kinds: dict[str, str], claimed: set[str]) -> list[str]:
    return [f"{kind} {each} is unclaimed" for each, kind in kinds.items() if f"{source}:{each}" not in claimed]
