"""SARIF 2.1.0, for code scanning."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tosa_validator.core.findings import Finding
from tosa_validator.core.rules import Rule
from tosa_validator.report.data import ReportData, rules_of
from tosa_validator.report.wording import named_target, place, printable
from tosa_validator.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# A viewer reads [text](target) as a link, and {0} as a placeholder.
_MESSAGE_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render(reports: Sequence[ReportData]) -> str:
    known = {rule_id: rule for report in reports for rule_id, rule in rules_of(report).items()}
    ids = sorted({finding.rule for report in reports for finding in report.findings})
    rules = [_rule(rule_id, known.get(rule_id)) for rule_id in ids]
    by_file: dict[str, list[ReportData]] = {}
    for report in reports:
        by_file.setdefault(report.file, []).append(report)
    run = {
        "tool": {"driver": {"name": "tosa-validator", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": all(report.verdict != "error" for report in reports)}],
        "columnKind": "unicodeCodePoints",
        "artifacts": [_artifact(file, of_file) for file, of_file in by_file.items()],
        "results": [_result(report, finding) for report in reports for finding in report.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _rule(rule_id: str, rule: Rule | None) -> dict[str, Any]:
    return {"id": rule_id} | ({"shortDescription": {"text": rule.meaning}} if rule else {})


def _artifact(file: str, reports: Sequence[ReportData]) -> dict[str, Any]:
    fields = "target", "verdict", "requires", "drafts", "assumptions"
    checks = [{field: getattr(report, field) for field in fields} for report in reports]
    return {"location": {"uri": _uri(file)}, "roles": ["analysisTarget"], "properties": {"checks": checks}}


def _result(report: ReportData, finding: Finding) -> dict[str, Any]:
    result = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": printable(_message(report, finding)).translate(_MESSAGE_ESCAPES)},
        "locations": [_location(report, finding)],
        "properties": {"kind": finding.kind, "target": report.target},
    }
    if finding.accepted:
        return result | {"suppressions": [{"kind": "external", "status": "accepted"}]}
    return result


def _message(report: ReportData, finding: Finding) -> str:
    """Whole in itself, since a binary file has no line to show beside it."""
    text = f"{place(finding.location)}: {finding.detail}" if finding.location else finding.detail
    if report.verdict != "error":
        text += f" (target: {named_target(report, report.target)})"
    return ("Accepted: " if finding.accepted else "") + text + (f". Hint: {finding.hint}" if finding.hint else "")


def _location(report: ReportData, finding: Finding) -> dict[str, Any]:
    where = finding.location
    # GitHub shows no result without a line, so one in a binary file is put on the first.
    region = {"startLine": (where and where.line) or 1, "startColumn": (where and where.column) or 1}
    location = {"physicalLocation": {"artifactLocation": {"uri": _uri(report.file)}, "region": region}}
    return location | ({"logicalLocations": [{"name": printable(place(where, whole_name=True))}]} if where else {})


def _uri(file: str) -> str:
    return Path(file).as_uri() if os.path.isabs(file) else quote(Path(file).as_posix())
