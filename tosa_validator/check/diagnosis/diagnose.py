"""Asks each kind of cause in turn which findings it explains."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from tosa_validator.check import diagnosis
from tosa_validator.check.checked_part import CheckedPart
from tosa_validator.check.diagnosis.claims import (
    Case,
    Explanation,
    ModelCase,
    explains_graphs,
    explains_models,
    position_of,
)
from tosa_validator.check.diagnosis.custom_operators import compiled_program
from tosa_validator.check.diagnosis.data_flow import subgraphs_run_by
from tosa_validator.check.diagnosis.fix_command import fix_command
from tosa_validator.check.diagnosis.macs import macs_of_node, macs_of_operator
from tosa_validator.check.options import Options
from tosa_validator.check.sources import Source
from tosa_validator.core.findings import Finding
from tosa_validator.devices.device import Device
from tosa_validator.report.causes import Cause
from tosa_validator.report.wording import each_once

# Importing a module registers its causes, so no list of them can be incomplete.
for _module in pkgutil.iter_modules(diagnosis.__path__):
    import_module(f"{diagnosis.__name__}.{_module.name}")

# The name of a part, and one of its causes.
_Explained = tuple[str | None, Explanation]


class Diagnosis(NamedTuple):
    """The causes, and all the findings. A finding that has a cause now has that cause's advice as its hint."""

    findings: list[Finding]
    causes: Sequence[Cause]
    macs: int | None
    failing_macs: int | None


def diagnose(
    source: Source, parts: Sequence[CheckedPart], findings: list[Finding], device: Device | None, options: Options
) -> Diagnosis:
    by_part: dict[str | None, list[Finding]] = {}
    for finding in findings:
        by_part.setdefault(finding.location.part if finding.location else None, []).append(finding)
    before_1_0 = {part.name: part.before_1_0 for part in source.parts}
    explained: list[_Explained] = []
    work = []
    for part in parts:
        own = by_part.get(part.name, [])
        case = ModelCase(part, own, part.model) if part.model else Case(part, own, before_1_0.get(part.name, ()))
        found = explains_models.explain(case) if isinstance(case, ModelCase) else explains_graphs.explain(case)
        explained += ((part.name, each) for each in found)
        work += _work(case, own)
    command = fix_command(source, [why for _, why in explained], findings, device, options)
    if not parts:
        explained += ((None, why) for why in compiled_program(source.parts, findings, device))
    # Findings are told apart by identity, since hashing them would take as long as the check.
    advised = {id(each): _with_hint(each, why.advice) for _, why in explained for each in why.findings}
    causes = _causes(explained, advised, command)
    macs = failing_macs = None
    # While something is undecided, the shapes are only guesses.
    if any(fails for _, fails in work) and not any(each.kind == "undecided" for each in findings):
        macs, failing_macs = sum(count for count, _ in work), sum(count for count, fails in work if fails)
    return Diagnosis([advised.get(id(each), each) for each in findings], causes, macs, failing_macs)


def _with_hint(finding: Finding, hint: str) -> Finding:
    return Finding(finding.rule, finding.kind, finding.detail, hint, finding.location)


def _work(case: Case, findings: Sequence[Finding]) -> list[tuple[int, bool]]:
    """Returns the MACs of each operator, and whether it fails."""
    errors = [each for each in findings if each.severity == "error"]
    failing = {position_of(each.location) for each in errors}
    if not isinstance(case, ModelCase):
        return [(sum(map(macs_of_node, nodes)), at in failing) for at, nodes in case.nodes.items()]
    # What an unmappable operator runs is never reached, and fails with it.
    unmappable = (case.operator_of(each) for each in errors if each.kind == "unmappable")
    lost = subgraphs_run_by(case.model, filter(None, unmappable))
    return [
        (macs_of_operator(op, case.part.resized), op.location.scope in lost or position_of(op.location) in failing)
        for op in case.operators
    ]


def _causes(explained: Sequence[_Explained], advised: dict[int, Finding], command: str | None) -> list[Cause]:
    """Turns explanations into causes. Parts that have the same cause share it."""
    alike: dict[object, list[_Explained]] = {}
    for part, why in explained:
        alike.setdefault((why.kind, why.summary, why.advice), []).append((part, why))
    causes = []
    for group in alike.values():
        first = group[0][1]
        culprits = tuple(each_once(each.in_part(part) for part, why in group for each in why.culprits))
        findings = tuple(advised[id(each)] for _, why in group for each in why.findings)
        fix = None if first.fix_flags is None else command
        causes.append(Cause(first.kind.id, first.summary, culprits, findings, first.advice, first.code, fix))
    return causes
