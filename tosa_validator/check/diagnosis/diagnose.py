"""Asks each kind of cause in turn which findings it explains."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tosa_validator.check.diagnosis import (
    custom,
    floats,
    graphs,
    int64,
    missing_operators,
    programs,
    scales,
    shapes,
    state,
)
from tosa_validator.check.diagnosis.case import Case, Explanation, ModelCase, position_of
from tosa_validator.check.diagnosis.data_flow import subgraphs_run_by
from tosa_validator.check.diagnosis.fix_command import fix_command
from tosa_validator.check.diagnosis.work import macs_of_node, macs_of_operator
from tosa_validator.check.options import Options
from tosa_validator.check.parts import CheckedPart
from tosa_validator.check.sources import Source
from tosa_validator.core.findings import Finding
from tosa_validator.devices.device import Device
from tosa_validator.report.causes import Cause
from tosa_validator.report.wording import each_once

# Earlier ones have the first claim on a finding, and come first in the report.
_OF_MODELS: tuple[Callable[[ModelCase], Iterator[Explanation]], ...] = (
    custom.already_compiled,
    custom.tensor_lists,
    custom.head_and_tail,
    shapes.unknown_shape,
    floats.floating_point,
    int64.int64,
    state.state,
    missing_operators.missing_operators,
    scales.destroyed_tensor,
    shapes.placeholder_shapes,
    floats.costly_look_up,
)
_OF_GRAPHS = (graphs.unknown_shape, graphs.floating_point, graphs.int64)

# The name of a part, and one of its causes.
_Explained = tuple[str | None, Explanation]


class Diagnosis(NamedTuple):
    """`findings` are those that were given, and each that has a cause has its advice for a hint."""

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
        case = Case(part, own) if part.model is None else ModelCase(part, own, part.model)
        found = [*graphs.old_mlir(case, before_1_0.get(part.name, ())), *_explanations(case)]
        explained += ((part.name, each) for each in found)
        work += _work(case, own)
    command = fix_command(source, [why for _, why in explained], findings, device, options)
    if not parts:
        explained += ((None, why) for why in programs.already_compiled(source.parts, findings, device))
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


def _explanations(case: Case) -> list[Explanation]:
    if isinstance(case, ModelCase):
        return [each for explain in _OF_MODELS for each in explain(case)]
    return [each for explain in _OF_GRAPHS for each in explain(case)]


def _work(case: Case, findings: Sequence[Finding]) -> list[tuple[int, bool]]:
    """The MACs of each operator, and whether it fails."""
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
    """Parts that have the same cause share it."""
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
