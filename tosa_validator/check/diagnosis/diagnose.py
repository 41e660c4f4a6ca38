"""Asks each kind of cause in turn which findings it explains, and offers `fix` if that would cure them all."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from tosa_validator.check.diagnosis import custom, floats, graphs, int64, scales, shapes, state
from tosa_validator.check.diagnosis.case import KEEP_THE_BODY, Case, Explanation, ModelCase, position_of
from tosa_validator.check.diagnosis.data_flow import reached
from tosa_validator.check.diagnosis.work import macs_of_node, macs_of_operator
from tosa_validator.check.edges import edges_of
from tosa_validator.check.options import Options
from tosa_validator.check.parts import CheckedPart
from tosa_validator.check.sources import Source
from tosa_validator.core.findings import Finding
from tosa_validator.devices.device import Device
from tosa_validator.formats.tflite.model import callees
from tosa_validator.mapping.input_shapes import open_inputs, spelled
from tosa_validator.report.causes import Cause

# Earlier ones have the first claim on a finding, and come first in the report.
_OF_MODELS: tuple[Callable[[ModelCase], Iterator[Explanation]], ...] = (
    custom.already_compiled,
    custom.tensor_lists,
    custom.head_and_tail,
    shapes.unknown_shape,
    floats.floating_point,
    int64.int64,
    state.state,
    scales.destroyed_tensor,
    shapes.placeholder_shapes,
)
_OF_GRAPHS = (graphs.old_mlir, graphs.unknown_shape, graphs.floating_point, graphs.int64)


@dataclass
class Diagnosis:
    """`findings` are those that were given, and each that has a cause has its advice for a hint."""

    findings: list[Finding]
    causes: list[Cause] = field(default_factory=list)
    macs: int | None = None
    failing_macs: int | None = None


def diagnose(
    source: Source, parts: Sequence[CheckedPart], findings: list[Finding], device: Device | None, options: Options
) -> Diagnosis:
    by_part: dict[str | None, list[Finding]] = {}
    for finding in findings:
        by_part.setdefault(finding.location.part if finding.location else None, []).append(finding)
    explained: list[tuple[CheckedPart, Explanation]] = []
    work = []
    for part in parts:
        own = by_part.get(part.name, [])
        case = Case(part, own) if part.model is None else ModelCase(part, own, part.model)
        explained += ((part, each) for each in _explanations(case))
        work += _work(case, own)
    command = _fix_command(source, explained, findings, device, options)
    advised = {each: each.replace(hint=why.advice) for _, why in explained for each in why.findings}
    causes = _causes(explained, advised, command)
    diagnosis = Diagnosis([advised.get(each, each) for each in findings], causes)
    # While something is undecided, the shapes are only guesses.
    if any(fails for _, fails in work) and not any(each.kind == "undecided" for each in findings):
        diagnosis.macs = sum(macs for macs, _ in work)
        diagnosis.failing_macs = sum(macs for macs, fails in work if fails)
    return diagnosis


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
    subgraphs = {subgraph.index: subgraph.operators for subgraph in case.model.subgraphs}
    unmappable = filter(None, (case.operator_of(each) for each in errors if each.kind == "unmappable"))
    lost = reached(unmappable, lambda op: (inner for _, index in callees(op) for inner in subgraphs.get(index, ())))
    return [
        (macs_of_operator(op, case.part.resized), op in lost or position_of(op.location) in failing)
        for op in case.operators
    ]


def _causes(
    explained: Sequence[tuple[CheckedPart, Explanation]], advised: dict[Finding, Finding], command: str | None
) -> list[Cause]:
    """Parts that have the same cause share it."""
    alike: dict[object, list[tuple[CheckedPart, Explanation]]] = {}
    for part, why in explained:
        alike.setdefault((why.kind, why.summary, why.advice), []).append((part, why))
    causes = []
    for group in alike.values():
        first = group[0][1]
        culprits = tuple(dict.fromkeys(each.in_part(part.name) for part, why in group for each in why.culprits))
        findings = tuple(advised[each] for _, why in group for each in why.findings)
        fix = None if first.fix_flags is None else command
        causes.append(Cause(first.kind.id, first.summary, culprits, findings, first.advice, first.code, fix))
    return causes


def _fix_command(
    source: Source,
    explained: Sequence[tuple[CheckedPart, Explanation]],
    findings: Sequence[Finding],
    device: Device | None,
    options: Options,
) -> str | None:
    """`fix` takes only a plain model, and writes nothing unless all of it then conforms."""
    curable = [why for _, why in explained if why.fix_flags is not None]
    part = explained[0][0] if curable else None
    if part is None or part.model is None or part.name is not None or options.signature is not None:
        return None
    cured = {finding for why in curable for finding in why.findings}
    at_edges = {position_of(op.location) for edge in edges_of(part.model) if edge.can_move for op in edge.operators}
    left = (finding for finding in findings if finding.kind != "warning" and finding not in cured)
    if not all(finding.accepted and position_of(finding.location) in at_edges for finding in left):
        return None
    name = source.name if source.path else "model.tflite"
    words = ["tosa-validate", "fix", f"./{name}" if name.startswith("-") else name]
    if device is not None:
        words += "--target", device.spelling
    still_open = open_inputs(part.model, None)
    for input_name, shape in (options.default_shapes | options.input_shapes).items():
        if input_name in still_open:
            words += "--input-shape", f"{input_name}={spelled(shape)}"
    if any(why.fix_flags for why in curable):
        words += KEEP_THE_BODY
    stem = os.path.splitext(os.path.basename(name))[0].lstrip("-")
    return shlex.join([*words, "-o", f"{stem}_fixed.tflite"])
