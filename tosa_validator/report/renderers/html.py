"""One self-contained page. It reads without its script, which adds only the filter and the links from the picture."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files

from tosa_validator.core.findings import Finding, key_of
from tosa_validator.report.cause_wording import culprit_lines, headed, rules_behind
from tosa_validator.report.causes import Cause
from tosa_validator.report.data import ReportData
from tosa_validator.report.fitting_runs import fitting_runs, span
from tosa_validator.report.operators import OperatorReport, findings_by_operator
from tosa_validator.report.renderers.picture import draw
from tosa_validator.report.renderers.text import grouped
from tosa_validator.report.renderers.text_tables import notes, tosa_operators
from tosa_validator.report.renderers.text_vela import outcomes, placement_row, recommendation, vela_title
from tosa_validator.report.wording import (
    checked_against,
    failing_work,
    headline,
    is_constant,
    label,
    number,
    others_like,
    place,
    printable,
    requirement,
    some_operators,
    source_lines,
    tally,
    unexplained,
)
from tosa_validator.version import __version__

# Beyond this a browser cannot lay the picture out, and only the operators that do not conform are listed.
_MAX_OPERATORS = 20_000
_RUNS_SHOWN = 20


def render(reports: Sequence[ReportData]) -> str:
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("report.css", "report.js"))
    # Should a name ever slip through unescaped, it can still neither run nor load anything.
    policy = f"default-src 'none'; style-src '{digest(style)}'; script-src '{digest(script)}'"
    alone = len(reports) == 1
    title = headline(reports[0]) if alone else tally(reports)
    sections = "".join(_section(position, report, alone) for position, report in enumerate(reports))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{_text(title)}</title>\n<style>{style}</style></head>\n<body>\n"
        f"{'' if alone else _summary(reports)}{sections}"
        f"<footer>tosa-validator {__version__}</footer>\n<script>{script}</script>\n</body></html>\n"
    )


def digest(source: str) -> str:
    return "sha256-" + b64encode(sha256(source.encode()).digest()).decode()


def _text(text: str) -> str:
    return escape(printable(text))


def _badge(status: str) -> str:
    return f'<span class="badge {status}">{status}</span>'


def _summary(reports: Sequence[ReportData]) -> str:
    rows = "".join(
        f'<tr><td><a href="#report-{position}">{_text(report.file)}</a><td>{_badge(report.verdict)}'
        f"<td>{_text(checked_against(report))}<td>{_text(requirement(report))}"
        f"<td>{', '.join(dict.fromkeys(_text(cause.id) for cause in report.causes))}<td>{_text(notes(report))}\n"
        for position, report in enumerate(reports)
    )
    head = "<tr><th>File<th>Verdict<th>Target<th>Requires<th>Causes<th>Notes"
    return f"<h1>{tally(reports)}</h1>\n<table>{head}\n{rows}</table>\n"


def _section(position: int, report: ReportData, is_open: bool) -> str:
    findings = "".join(map(_cause, report.causes))
    findings += "".join(_findings(group, with_place=True) for group in grouped(unexplained(report)))
    return (
        f'<details class="report"{" open" if is_open else ""}>'
        f"<summary>{_badge(report.verdict)} <h2>{_text(headline(report))}</h2></summary>\n"
        f'<div id="report-{position}">{findings}{_facts(report)}{_operators(report)}</div></details>\n'
    )


def _cause(cause: Cause) -> str:
    code = "\n".join(map(_text, cause.code))
    command = f"<p>Or run:</p><pre>{_text(cause.command)}</pre>" if cause.command else ""
    return (
        f'<div class="finding cause {cause.severity}"><b>{_text(headed(cause))}</b> <code>{_text(cause.id)}</code>'
        f'<div class="culprits">{_paragraphs([*culprit_lines(cause), f"Rules: {rules_behind(cause)}"])}</div>'
        f"{_paragraphs([cause.advice])}"
        f"{f'<pre>{code}</pre>' if code else ''}{command}</div>\n"
    )


def _facts(report: ReportData) -> str:
    if report.verdict == "error":
        return ""
    has_none = report.requires is None and report.verdict != "undecided"
    facts = [("Requires", "no TOSA target takes this file as it stands" if has_none else requirement(report))]
    facts += [(feature, some_operators(users)) for feature, users in report.needs.items()]
    facts += [("Work", work)] if (work := failing_work(report)) else []
    facts += [("Assumed", assumption) for assumption in report.assumptions]
    facts += [("Settings", str(report.settings))] if report.settings else []
    if not report.conforms and (runs := fitting_runs(report.operators)):
        more = f" and {len(runs) - _RUNS_SHOWN:,} more" if len(runs) > _RUNS_SHOWN else ""
        facts.append(("Runs that fit", "; ".join(map(span, runs[:_RUNS_SHOWN])) + more))
    for result in report.vela:
        facts += [(vela_title(result), recommendation(result)), *outcomes(result)]
        on_cpu = [each for each in result.placements if each.on == "cpu"][:_MAX_OPERATORS]
        lines = [": ".join(filter(None, placement_row(each)[1:])) for each in on_cpu]
        facts += [("" if at else "On the CPU", line) for at, line in enumerate(lines)]
    return f"<dl>{''.join(f'<dt>{_text(term)}<dd>{_text(fact)}' for term, fact in facts)}</dl>\n"


def _findings(group: Sequence[Finding], with_place: bool = False) -> str:
    finding = group[0]
    title = f"<b>{_text(place(finding.location))}</b> " if with_place else ""
    lines = [f"{label(finding)}: {finding.detail}" if label(finding) else finding.detail]
    lines += others_like(group)
    if finding.hint:
        lines.append(f"hint: {finding.hint}")
    return (
        f'<div class="finding {finding.severity}">{title}<code>{_text(finding.rule)}</code>{_paragraphs(lines)}</div>\n'
    )


def _paragraphs(lines: Iterable[str]) -> str:
    return "".join(f"<p>{_text(line)}</p>" for line in lines)


def _operators(report: ReportData) -> str:
    operators = report.operators
    if not operators:
        return ""
    if len(operators) <= _MAX_OPERATORS:
        picture = draw(operators)
    else:
        operators = tuple(operator for operator in operators if operator.status != "conforms")[:_MAX_OPERATORS]
        picture = _paragraphs([f"Too large to draw. The table has up to {_MAX_OPERATORS:,} that do not conform."])
    found = findings_by_operator(report.findings)
    failing = (op for op in operators if any(each.severity == "error" for each in found.get(key_of(op.location), [])))
    # A constant mostly fails for its reader's sake.
    first = min(failing, key=lambda operator: is_constant(operator.location), default=None)
    rows = "".join(_row(op, found.get(key_of(op.location), []), is_open=op is first) for op in operators)
    return (
        f'<div class="operators"><div class="picture">{picture}</div>\n<div class="listing"><div class="filter">'
        '<input type="search" placeholder="Filter by operator, name, status or rule" aria-label="Filter">'
        '<label><input type="checkbox"> with findings only</label><output></output></div>\n'
        '<div class="rows"><div class="head"><span>#</span><span>Operator</span><span>Status</span>'
        f"<span>Output</span><span>TOSA</span></div>\n{rows}</div></div></div>\n"
    )


def _row(operator: OperatorReport, findings: Sequence[Finding], is_open: bool) -> str:
    location = operator.location
    cells = (
        number(location),
        _text(location.operator or ""),
        _badge(operator.status),
        _text(": ".join(filter(None, (location.part, location.tensor)))),
        _text(tosa_operators(operator)),
    )
    nodes = "\n".join(map(_text, operator.nodes)) or "no TOSA nodes"
    source = _paragraphs(f"from {line}" for line in source_lines([location]))
    return (
        f'<details class="row{" flagged" if findings else ""}"{" open" if is_open else ""}>'
        f"<summary>{' '.join(f'<span>{cell}</span>' for cell in cells)}</summary>\n"
        f"{source}{''.join(_findings([each]) for each in findings)}<pre>{nodes}</pre></details>\n"
    )
