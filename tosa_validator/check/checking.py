"""One check, from a source to its report. The library, every command and `compat` go through here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from tosa_rules import VERSIONS, Target, specification
from tosa_rules.target import in_order
from tosa_validator.check import rules
from tosa_validator.check.acceptance import Acceptance
from tosa_validator.check.checked_part import CheckedPart, check_part
from tosa_validator.check.operator_listing import list_operators
from tosa_validator.check.options import Options
from tosa_validator.check.rule_index import require_known_to, rules_named_by
from tosa_validator.check.selection import chosen_parts
from tosa_validator.check.settings_used import settings_used
from tosa_validator.check.sources import Source
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import Finding, Location
from tosa_validator.devices.device import Device
from tosa_validator.formats.parts import Part, within
from tosa_validator.formats.source import Data
from tosa_validator.graph.evaluation_budget import budgeted
from tosa_validator.graph.traversal import located_nodes
from tosa_validator.report.operators import OperatorReport
from tosa_validator.report.report import Report
from tosa_validator.report.vela import VelaResult

# Compiles a part of a file, whose bytes it is also given, for the named NPU.
Adviser: TypeAlias = Callable[[CheckedPart, Data | None, str], tuple[VelaResult, list[Finding]]]

# A report holds its graphs, and so its file, until its operators are listed. Up to here that is done at once.
_LISTED_AT_ONCE = 5000


def check(
    source: Source, device: Device | None, options: Options, with_operators: bool = True, adviser: Adviser | None = None
) -> tuple[Report, list[CheckedPart]]:
    """Checks a source, and returns its report and its checked parts, which hold the graphs to write or run.

    An `adviser` is asked about each part, if the device is an Ethos-U.
    """
    chosen = _chosen(source.parts, options)
    has_positions = not all(isinstance(each, str) for each in options.accept_operator)
    if has_positions and sum(part.content is not None for part, _ in chosen) > 1:
        raise UsageError("each part of the file has its own positions: choose one with --part, or accept a type")
    require_known_to(device.limits if device else (), options.accept)
    parts: list[CheckedPart] = []
    findings: list[Finding] = []
    with budgeted(source.size):
        for part, own_options in chosen:
            found = Acceptance(options, ()).weighed(part.findings)
            if part.content is not None:
                with within(part.name):
                    parts.append(check_part(part.content, device, own_options, part.name))
                found += parts[-1].findings
            findings += (_finding_in(part.name, finding) for finding in found)
    if not parts:
        findings.append(rules.NOTHING_TO_CHECK.finding(None, "it holds no model or graph that can be checked"))
    diagnosis = None
    if any(each.severity == "error" or each.rule in rules.DIAGNOSED_WARNINGS for each in findings):
        from tosa_validator.check.diagnosis.diagnose import diagnose  # A file that fits needs none of it.

        with budgeted(source.size):
            diagnosis = diagnose(source, parts, findings, device, options)
        findings = diagnosis.findings
    device = device or (parts[0].device if parts else None)
    target = device.target if device else None
    compiled = []
    if adviser and device and device.accelerator:
        for checked in parts:
            result, broken = adviser(checked, source.data, device.accelerator)
            compiled.append(result)
            findings += broken
    requires = _joint_requirement(parts)
    settings = None
    if options.settings:
        settings = settings_used(options, [part for part, _ in chosen], findings)
    count = sum(map(_count_operators, parts))

    def operators() -> tuple[OperatorReport, ...]:
        return tuple(each for part in parts for each in list_operators(part))

    report = Report(
        source.name,
        str(target) if target else None,
        findings,
        device=device.name if device else None,
        requires=str(requires) if requires else None,
        assumptions=_assumptions(parts, device, options),
        needs=_needs(parts) if requires else None,
        drafts=sorted({each.version for each in (target, requires) if each and each.draft}),
        causes=diagnosis.causes if diagnosis else (),
        macs=diagnosis.macs if diagnosis else None,
        failing_macs=diagnosis.failing_macs if diagnosis else None,
        vela=compiled,
        settings=settings,
        operator_count=count,
        operators=() if not with_operators else operators() if count <= _LISTED_AT_ONCE else operators,
        rules=rules_named_by(findings, (limit for part in parts for limit in part.device.limits)),
    )
    return report, parts


def _chosen(parts: Sequence[Part], options: Options) -> list[tuple[Part, Options]]:
    if options.part is None and all(part.name is None for part in parts):
        return [(part, options) for part in parts]
    return chosen_parts(parts, options)


def _count_operators(part: CheckedPart) -> int:
    if part.model is not None:
        return sum(len(subgraph.operators) for subgraph in part.model.subgraphs)
    return len({(at.scope, at.index) for _, at in located_nodes(part.graph) if at.index is not None})


def _finding_in(part: str | None, finding: Finding) -> Finding:
    return finding if part is None else replace(finding, location=(finding.location or Location()).in_part(part))


def _joint_requirement(parts: Sequence[CheckedPart]) -> Target | None:
    """Returns a target with the latest version, all the features and the loosest level that any part needs."""
    required = [part.requires for part in parts if part.requires]
    if not required or len(required) < len(parts):
        return None
    version = max((each.version for each in required), key=VERSIONS.index)
    levels = specification(version).levels
    level = max((each.at_version(version).level for each in required), key=lambda name: sum(levels[name].values()))
    return Target(version, frozenset[str]().union(*(each.features for each in required)), level)


def _needs(parts: Sequence[CheckedPart]) -> dict[str, list[Location]]:
    needs: dict[str, list[Location]] = {}
    for part in parts:
        for feature, locations in part.judgement.needs.items():
            needs.setdefault(feature, []).extend(
                [each.in_part(part.name) for each in locations] if part.name else locations
            )
    return {feature: needs[feature] for feature in in_order(needs)}


def _assumptions(parts: Sequence[CheckedPart], device: Device | None, options: Options) -> list[str]:
    assumptions = []
    for part in parts:
        assumptions += [f"in {part.name}, {each}" if part.name else each for each in part.assumptions]
        if str(part.device) != str(device):
            assumptions.append(f"{part.name} is for {part.device}, and was checked against that")
    if options.part is not None:
        assumptions.append(f'only the part "{options.part}" is used')
    if options.signature is not None:
        assumptions.append(f'only the signature "{options.signature}" is used')
    return assumptions
