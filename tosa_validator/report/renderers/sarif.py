"""SARIF 2.1.0, for code scanning."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import quote

from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.rules import Rule
from tosa_validator.report.data import ReportData, rules_of
from tosa_validator.report.json_writer import causes_of, finding_of, settings_of
from tosa_validator.report.wording import checked_against, place, printable
from tosa_validator.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub takes no longer description of a rule.
_LONGEST_DESCRIPTION = 1000
# A viewer reads [text](target) as a link, and {0} as a placeholder.
_MESSAGE_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render(reports: Sequence[ReportData]) -> str:
    known = {rule_id: rule for report in reports for rule_id, rule in rules_of(report).items()}
    examples = {finding.rule: finding for report in reports for finding in _open_findings(report)}
    by_file: dict[str, list[ReportData]] = {}
    for report in reports:
        by_file.setdefault(report.file, []).append(report)
    rules = [_rule(known.get(rule_id), examples[rule_id]) for rule_id in sorted(examples)]
    run = {
        "tool": {"driver": {"name": "tosa-validator", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": all(report.verdict != "error" for report in reports)}],
        "columnKind": "unicodeCodePoints",
        "artifacts": [_artifact(file, of_file) for file, of_file in by_file.items()],
        "results": [result for report in reports for result in _results(report)],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _text(text: str) -> dict[str, str]:
    return {"text": printable(text).translate(_MESSAGE_ESCAPES)}


def _rule(rule: Rule | None, example: Finding) -> dict[str, Any]:
    """Describes a rule. GitHub needs all three texts, so for an unknown rule they come from the finding."""
    meaning, hint = (rule.meaning, rule.hint) if rule else (example.detail, example.hint)
    description = _text(meaning[:_LONGEST_DESCRIPTION])
    return {
        "id": example.rule,
        "shortDescription": description,
        "fullDescription": description,
        "help": _text(f"{meaning} {hint}".strip()),
        "defaultConfiguration": {"level": example.severity},
    }


def _artifact(file: str, reports: Sequence[ReportData]) -> dict[str, Any]:
    checks = list(map(_check, reports))
    return {"location": {"uri": _uri(Path(file))}, "roles": ["analysisTarget"], "properties": {"checks": checks}}


def _check(report: ReportData) -> dict[str, Any]:
    fields = "target", "verdict", "requires", "drafts", "assumptions", "macs", "failing_macs"
    return {field: getattr(report, field) for field in fields} | {
        "settings": settings_of(report),
        "causes": causes_of(report, _open_findings(report)),
        "accepted": [finding_of(finding) for finding in report.findings if finding.accepted],
    }


def _open_findings(report: ReportData) -> list[Finding]:
    """Leaves out accepted findings, since GitHub ignores `suppressions` and would open an alert for each."""
    return [finding for finding in report.findings if not finding.accepted]


def _results(report: ReportData) -> Iterator[dict[str, Any]]:
    uri = _uri(Path(report.file))
    target = "" if report.verdict == "error" else f" (target: {checked_against(report)})"
    occurrences: Counter[str] = Counter()
    causes = {id(finding): cause for cause in report.causes for finding in cause.findings}
    for finding in _open_findings(report):
        cause = causes.get(id(finding))
        identity = _identity(report, finding)
        occurrences[identity] += 1
        yield {
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": _text((f"{cause.summary} " if cause else "") + _message(finding, target)),
            **_locations(uri, finding.location),
            # GitHub works out its own primaryLocationLineHash, and warns of any other.
            "partialFingerprints": {"tosaValidatorFinding/v1": f"{identity}:{occurrences[identity]}"},
            "properties": {
                "kind": finding.kind,
                "target": report.target,
                "device": report.device,
                "cause": cause and cause.id,
            },
        }


def _identity(report: ReportData, finding: Finding) -> str:
    """Identifies a finding without its index or line, which change when the model is edited elsewhere."""
    where = finding.location or Location()
    parts = report.file, report.device or report.target, finding.rule, where.part, where.operator, where.tensor
    return sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _message(finding: Finding, target: str) -> str:
    """Words a result so that it stands alone, since a binary file has no line to show beside it."""
    text = f"{place(finding.location)}: {finding.detail}" if finding.location else finding.detail
    return text + target + (f". Hint: {finding.hint}" if finding.hint else "")


def _locations(uri: str, where: Location | None) -> dict[str, Any]:
    """A result is shown on the user's own line if there is one, and then only refers to the file that was checked."""
    in_file = _location(uri, where)
    if where is None or where.source is None:
        return {"locations": [in_file]}
    in_source = in_file | _physical(_source_uri(where.source.file), where.source.line, 1, 1)
    return {"locations": [in_source], "relatedLocations": [in_file | {"message": _text("The file that was checked")}]}


def _location(uri: str, where: Location | None) -> dict[str, Any]:
    # GitHub shows no result without a line, so one in a binary file is put on the first.
    line, column, width = 1, 1, 1
    if where and where.line:
        name = where.operator or ""
        line, column, width = where.line, where.column or 1, len(name if "." in name else f"tosa.{name}")
    location = _physical(uri, line, column, width)
    return location | ({"logicalLocations": [{"name": printable(place(where, whole_name=True))}]} if where else {})


def _physical(uri: str, line: int, column: int, width: int) -> dict[str, Any]:
    region = {"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + width}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _source_uri(file: str) -> str:
    """Makes a path relative to the working directory, since code scanning wants it from the top of the checkout."""
    path = PureWindowsPath(file) if "\\" in file or file[1:3] == ":/" else PurePosixPath(file)
    if path.is_absolute():
        with suppress(ValueError, OSError):
            return _uri(path.relative_to(Path.cwd()))
    return _uri(path)


def _uri(path: PurePath) -> str:
    """Spells a path as a URI in UTF-8, whatever the locale."""
    uri = quote(path.as_posix(), safe="/:" if path.drive else "/", errors="backslashreplace")
    return f"file:///{uri.lstrip('/')}" if path.is_absolute() else uri
