"""Our own format, which report.schema.json describes and json_reader reads."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tosa_validator.core.findings import Finding, Location, SourceFrame
from tosa_validator.report.data import ReportData
from tosa_validator.report.operators import OperatorReport
from tosa_validator.report.vela import VelaResult

SCHEMA_VERSION = 1


def render(reports: Sequence[ReportData]) -> str:
    # With no indent, json uses its C encoder, which is many times faster.
    results = ",\n".join(json.dumps(result_of(report)) for report in reports)
    return f'{{"schema": {SCHEMA_VERSION}, "results": [\n{results}\n]}}\n'


def result_of(report: ReportData) -> dict[str, Any]:
    return {
        "file": report.file,
        "verdict": report.verdict,
        "target": report.target,
        "device": report.device,
        "requires": report.requires,
        "drafts": list(report.drafts),
        "assumptions": list(report.assumptions),
        "settings": settings_of(report),
        "causes": causes_of(report, report.findings),
        "macs": report.macs,
        "failing_macs": report.failing_macs,
        "findings": [finding_of(finding) for finding in report.findings],
        "needs": {feature: [_location(user) for user in users] for feature, users in report.needs.items()},
        "vela": [_vela(result) for result in report.vela],
        "operators": [_operator(operator) for operator in report.operators],
    }


def settings_of(report: ReportData) -> dict[str, Any] | None:
    return {"file": report.settings.file, "values": dict(report.settings.values)} if report.settings else None


def causes_of(report: ReportData, listed: Sequence[Finding]) -> list[dict[str, Any]]:
    """Returns the causes as JSON. Each names its findings by their positions among the `listed`."""
    positions = {id(finding): at for at, finding in enumerate(listed)} if report.causes else {}
    return [
        {
            "id": cause.id,
            "severity": cause.severity,
            "summary": cause.summary,
            "culprits": [_location(culprit) for culprit in cause.culprits],
            "findings": [positions[id(finding)] for finding in cause.findings if id(finding) in positions],
            "advice": cause.advice,
            "code": list(cause.code),
            "command": cause.command,
        }
        for cause in report.causes
    ]


def _vela(result: VelaResult) -> dict[str, Any]:
    return {
        "version": result.version,
        "accelerator": result.accelerator,
        "part": result.part,
        "model": asdict(result.model) if result.model else None,
        "export": asdict(result.export) if result.export else None,
        "best": asdict(result.best) if result.best else None,
        "choice": result.choice,
        "placements": [
            {"location": _location(each.location), "on": each.on, "reason": each.reason} for each in result.placements
        ],
    }


def finding_of(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "kind": finding.kind,
        "severity": finding.severity,
        "accepted": finding.accepted,
        "message": finding.message,
        "hint": finding.hint,
        "location": _location(finding.location) if finding.location else {},
    }


def _location(location: Location) -> dict[str, Any]:
    fields = _stated_fields(location)
    if location.source:
        fields["source"] = _stated_fields(location.source)
    return fields


def _stated_fields(record: Location | SourceFrame) -> dict[str, Any]:
    return {field: value for field in record.__slots__ if (value := getattr(record, field)) is not None}


def _operator(operator: OperatorReport) -> dict[str, Any]:
    return {
        "location": _location(operator.location),
        "status": operator.status,
        "reads_from": list(operator.reads_from),
        "nodes": list(operator.nodes),
    }
