"""The tables of the text format: a file's operators, and the summary of several reports."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from tosa_validator.core.findings import counted
from tosa_validator.report.data import ReportData
from tosa_validator.report.fitting_runs import cut_points, fitting_runs, span
from tosa_validator.report.operators import OperatorReport
from tosa_validator.report.page import Page, Piece
from tosa_validator.report.wording import (
    checked_against,
    number,
    place,
    requirement,
    shortened,
    source_line,
    tally,
)

_CHOICES = {"model": "the .tflite", "export": "the graph", "compile": "use `compile`", None: "nothing to compile"}


def write_operators(page: Page, report: ReportData) -> None:
    """Every operator, and then the runs of operators that fit, which is where to cut the graph."""
    if not report.operators:
        return
    for part, operators in groupby(report.operators, key=lambda operator: operator.location.part):
        page.gap()
        if part is not None:
            page.line("  ", (f"in {part}:", "bold"))
        page.table(_operator_rows(list(operators)), indent="  ")
    _write_runs(page, report.operators)


def _operator_rows(operators: Sequence[OperatorReport]) -> list[Sequence[Piece]]:
    with_sources = any(operator.location.source for operator in operators)
    rows: list[Sequence[Piece]] = [_header("#", "operator", "status", "output", "TOSA", *["from"] * with_sources)]
    for operator in operators:
        location, status = operator.location, operator.status
        output = shortened(location.tensor or "")
        source = [source_line(location.source) if location.source else "-"] * with_sources
        name = location.operator or ""
        rows.append((number(location), name, (status, status), output, tosa_operators(operator), *source))
    return rows


def _write_runs(page: Page, operators: Sequence[OperatorReport]) -> None:
    """Writes each run of fitting operators, and under it those whose results are read outside it."""
    runs = fitting_runs(operators)
    page.gap()
    page.line("  runs of operators that fit:", "" if runs else " none")
    for run, ends in zip(runs, cut_points(operators, runs), strict=True):
        page.line(f"      {span(run)}: {counted(len(run), 'operator')}")
        for operator in ends:
            page.line("          ", ("cut after ", "dim"), place(operator.location, whole_name=True))


def tosa_operators(operator: OperatorReport) -> str:
    """`CONV2D, RESCALE x2`: each kind of node once, in order of first use."""
    counts: dict[str, int] = {}
    for name in operator.tosa:
        counts[name] = counts.get(name, 0) + 1
    return ", ".join(name if count == 1 else f"{name} x{count}" for name, count in counts.items()) or "-"


def write_summary(page: Page, reports: Sequence[ReportData], targets: int) -> None:
    """A row for each file. `reports` has `targets` reports of one file, then of the next."""
    page.gap()
    if targets == 1:
        _write_list(page, reports)
    else:
        _write_matrix(page, [reports[start : start + targets] for start in range(0, len(reports), targets)])
    page.gap()
    page.line(counted(len(reports) // targets, "file"), ". ", tally(reports))


def _write_list(page: Page, reports: Sequence[ReportData]) -> None:
    rows: list[Sequence[Piece]] = [_header("verdict", "requires", "file")]
    for report in reports:
        file = f"{report.file}  ({remarks})" if (remarks := notes(report)) else report.file
        rows.append(((report.verdict, report.verdict), requirement(report), file))
    page.table(rows)
    page.gap()
    targets = dict.fromkeys(
        checked_against(report) for report in reports if report.target and report.verdict != "error"
    )
    if targets:
        page.line("target: ", ", ".join(targets))


def _write_matrix(page: Page, by_file: Sequence[Sequence[ReportData]]) -> None:
    rows: list[Sequence[Piece]] = [_header(*(f"[{column + 1}]" for column in range(len(by_file[0]))), "file")]
    for reports in by_file:
        rows.append((*((_cell(report), report.verdict) for report in reports), reports[0].file))
    page.table(rows)
    page.gap()
    for column, report in enumerate(by_file[0], 1):
        page.line(f"[{column}] ", checked_against(report))


def _cell(report: ReportData) -> str:
    remarks = notes(report) if report.conforms else ""
    return f"{report.verdict} ({remarks})" if remarks else report.verdict


def notes(report: ReportData) -> str:
    """The rules that block the file, and whatever qualifies the verdict."""
    found = list(dict.fromkeys(finding.rule for finding in report.findings if finding.severity == "error"))
    if len(found) > 2:
        found[2:] = [counted(len(found) - 2, "more rule")]
    found += [f"for Vela: {_CHOICES[result.choice]}" for result in report.vela]
    if accepted := sum(finding.accepted for finding in report.findings):
        found.append(f"{accepted:,} accepted")
    if warnings := sum(finding.severity == "warning" for finding in report.findings):
        found.append(counted(warnings, "warning"))
    if report.assumptions:
        found.append(counted(len(report.assumptions), "assumption"))
    return ", ".join(found)


def _header(*titles: str) -> list[Piece]:
    return [(title, "bold") for title in titles]
