"""The phrases that every format shares, and the one place where a name from a file is made safe to show."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tosa_rules import VERSIONS, widest_target
from tosa_validator.core.findings import Finding, Location, SourceFrame, counted, key_of
from tosa_validator.report.data import ReportData

_RELATIONS = {
    "conforms": "conforms to",
    "violates": "violates",
    "unmappable": "is unmappable to",
    "undecided": "is undecided for",
}
_LONGEST_NAME = 60
_A_FEW = 3
_RULES_NAMED = 4
_LINES_NAMED = 5
_CODES_SPELT = 2


def printable(text: str) -> str:
    """The text with control characters, direction marks and stray surrogates spelt out as escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def accepting_custom(codes: Iterable[str | None]) -> str:
    """The flags that accept the custom operators of these codes, as a shell takes them."""
    distinct = dict.fromkeys(codes)
    if len(distinct) > _CODES_SPELT:
        return "--accept-operator CUSTOM"
    return " ".join(f"--accept-custom {shlex.quote(code or '')}" for code in distinct)


def shortened(name: str) -> str:
    """Keeps both ends of a long name. Converters join the names of all the layers that they fuse."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 3]}...{name[-half:]}"


def number(location: Location) -> str:
    """`#7`, or `#2.7` for the same place in subgraph or region 2."""
    return f"#{location.scope}.{location.index}" if location.scope else f"#{location.index}"


def place(location: Location | None, whole_name: bool = False) -> str:
    """`#71 ARG_MAX "SemanticPredictions"`, or as much of that as is known."""
    if location is None:
        return "the whole file"
    words = [] if location.index is None else [number(location)]
    if location.operator or location.tensor:
        words.append(location.operator or "tensor")
    if location.tensor:
        words.append(f'"{location.tensor if whole_name else shortened(location.tensor)}"')
    if location.line is not None:
        words.append(f"at line {location.line}" + (f":{location.column}" if location.column else ""))
    if location.part is not None:
        words.append(f"in {location.part}" if words else location.part)
    if location.source is not None:
        words.append(f"from {source_line(location.source)}")
    return " ".join(words) or f"subgraph {location.scope}"


def source_line(frame: SourceFrame) -> str:
    """`models/net.py:19 (stem.conv)`. The path is whole, so that a terminal can make a link of it."""
    return f"{frame.file}:{frame.line}" + (f" ({shortened(frame.module)})" if frame.module else "")


def is_constant(location: Location | None) -> bool:
    return location is not None and location.operator in ("CONST", "CONST_SHAPE")


def each_once(locations: Iterable[Location]) -> list[Location]:
    """Returns each operator once, although it may have several findings, or in MLIR several results."""
    return list({each if each.index is None else key_of(each): each for each in locations}.values())


def some_operators(locations: Sequence[Location]) -> str:
    """`ADD x12 from #3, MUL #5 #8 and 4 more`: the first few kinds."""
    by_kind: dict[tuple[str | None, str | None], list[Location]] = defaultdict(list)
    for location in each_once(locations):
        by_kind[location.part, location.operator].append(location)
    kinds = sorted(by_kind.values(), key=lambda alike: is_constant(alike[0]))
    by_part: dict[str | None, list[str]] = {}
    for alike in kinds[:_A_FEW]:
        # What is not an operator has its part in its place already.
        by_part.setdefault(None if alike[0].index is None else alike[0].part, []).append(_of_one_kind(alike))
    shown = "; ".join(", ".join(words) + in_part(part) for part, words in by_part.items())
    others = sum(map(len, kinds[_A_FEW:]))
    return shown + (f" and {others:,} more" if others else "")


def in_part(part: str | None) -> str:
    return "" if part is None else f" in {part}"


def source_lines(locations: Iterable[Location | None]) -> list[str]:
    """Each line of the user's program that these came from, once."""
    frames: dict[tuple[str, int], SourceFrame] = {}
    for location in locations:
        if location and (frame := location.source):
            frames.setdefault((frame.file, frame.line), frame)
    return list(map(source_line, frames.values()))


def other_sources(locations: Sequence[Location | None]) -> list[str]:
    """The lines of the user's program that these came from, but for that of the first, which its place has."""
    sources = source_lines(locations)[1 if locations[0] and locations[0].source else 0 :]
    lines = [f"also from {source}" for source in sources[:_LINES_NAMED]]
    if len(sources) > _LINES_NAMED:
        lines[-1] += f" and {counted(len(sources) - _LINES_NAMED, 'more line')}"
    return lines


def _of_one_kind(alike: Sequence[Location]) -> str:
    kind = alike[0].operator or ""
    places = [place(each) if each.index is None else number(each) for each in alike[:_A_FEW]]
    return (f"{kind} x{len(alike)} from {places[0]}" if len(alike) > _A_FEW else " ".join([kind, *places])).lstrip()


def others_like(group: Sequence[Finding]) -> list[str]:
    """Lines that stand for all the findings of a group but its first. They count operators, not findings."""
    others = each_once(finding.location or Location() for finding in group)[1:]
    lines = [f"and {len(others):,} more like it: {some_operators(others)}"] if others else []
    lines += other_sources([finding.location for finding in group])
    if rules := list(dict.fromkeys(finding.rule for finding in group))[1:]:
        more = f" and {counted(len(rules) - _RULES_NAMED, 'more rule')}" if len(rules) > _RULES_NAMED else ""
        lines.append(f"also under {', '.join(rules[:_RULES_NAMED])}{more}")
    return lines


def unexplained(report: ReportData) -> list[Finding]:
    """The findings that no cause stands for."""
    explained = {id(finding) for cause in report.causes for finding in cause.findings}
    return [finding for finding in report.findings if id(finding) not in explained]


def failing_work(report: ReportData) -> str:
    """Says what share of the MACs fail, or nothing if no operator fails or there are no MACs."""
    if not report.macs or report.failing_macs is None:
        return ""
    if report.failing_macs in (0, report.macs):
        share = "all" if report.failing_macs else "none"
    else:
        percent = 100 * report.failing_macs // report.macs
        share = f"{report.failing_macs:,} ({percent}%)" if percent else f"{report.failing_macs:,} (under 1%)"
    has_custom = any(finding.kind == "unmappable" and not finding.accepted for finding in report.findings)
    return f"the operators that fail do {share} of the {report.macs:,} MACs" + (
        " that can be counted" if has_custom else ""
    )


def requirement(report: ReportData) -> str:
    """Words what a file requires. One that could not be read or decided may yet have a target."""
    return "unknown" if report.verdict in ("error", "undecided") else named_target(report, report.requires)


def checked_against(report: ReportData) -> str:
    """Returns the device's name, or else the target."""
    if report.device is None:
        return named_target(report, report.target)
    is_draft = any(str(report.target).startswith(f"TOSA-{version}+") for version in report.drafts)
    return f"{report.device} (draft)" if is_draft else report.device


def named_target(report: ReportData, target: str | None) -> str:
    """A target of the report, marked if its version is a draft. The widest is too long to spell out."""
    if target is None:
        return "no target"
    version = target.partition("+")[0].removeprefix("TOSA-")
    if version in VERSIONS and target == str(widest_target(version)):
        target = f"TOSA-{version} with every profile and extension"
    return f"{target} (draft)" if version in report.drafts else target


def headline(report: ReportData) -> str:
    """`model.tflite violates TOSA-1.0+INT: 1 of 72 operators`."""
    if report.verdict == "error":
        return f"{report.file}: {report.findings[0].detail}"
    if report.target is None and not report.conforms:
        return f"{report.file} is {report.verdict}: nothing in it was checked"
    failing = {
        key_of(finding.location)
        for finding in report.findings
        if finding.severity == "error" and finding.location and finding.location.index is not None
    }
    extent = (f"{len(failing):,} of " if failing else "") + counted(report.operator_count, "operator")
    if accepted := sum(finding.accepted for finding in report.findings):
        extent += f", with {counted(accepted, 'finding')} accepted"
    return f"{report.file} {_RELATIONS[report.verdict]} {checked_against(report)}: {extent}"


def label(finding: Finding) -> str:
    """What sets a finding apart from a plain broken rule, or nothing."""
    if finding.accepted:
        return "accepted"
    if finding.minor:
        return "note"
    return "" if finding.kind == "illegal" else finding.kind


def tally(reports: Iterable[ReportData]) -> str:
    """`conforms: 3, violates: 1`: how often each verdict was given."""
    counts = dict.fromkeys((*_RELATIONS, "error"), 0)
    for report in reports:
        counts[report.verdict] += 1
    return ", ".join(f"{verdict}: {count:,}" for verdict, count in counts.items() if count)
