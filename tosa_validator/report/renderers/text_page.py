"""All the reports of one command as text: those that need reading, and a summary if there are several."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.report.data import ReportData
from tosa_validator.report.page import Page
from tosa_validator.report.renderers.text import write_report, write_settings
from tosa_validator.report.renderers.text_tables import write_operators, write_summary
from tosa_validator.report.wording import accepting_custom, unexplained

# More reports than this would bury the summary, whose rows name the rules that fail.
_FAILURES_SHOWN = 10


def render(
    reports: Sequence[ReportData],
    *,
    targets: int = 1,
    summarised: bool = False,
    in_full: bool = False,
    with_errors: bool = True,
    colour: bool = False,
) -> str:
    """`reports` has `targets` reports of one file, then of the next. `in_full` lists every finding and operator."""
    page = Page(colour)
    summarised = summarised or len(reports) > 1
    shown = [report for report in reports if with_errors or report.verdict != "error"]
    advice = ""
    if summarised and not in_full:
        shown = [report for report in shown if not report.conforms]
        if len(shown) > _FAILURES_SHOWN:
            shown, advice = [], "Check one file to see its findings, or add -o report.html to browse them all."
    elif reports[0].verdict in ("violates", "unmappable") and _has_loose_errors(reports[0]) and not in_full:
        advice = "--operators shows where to cut it, and `tosa-validate explain RULE` what a rule means."
        customs = (each for each in unexplained(reports[0]) if each.rule == "mapping.custom-operator")
        if codes := [each.location.operator for each in customs if each.location and not each.accepted]:
            advice += f" If your runtime supplies the custom operators, pass {accepting_custom(codes)}."
    for report in shown:
        page.gap()
        write_report(page, report, in_full)
        if in_full:
            write_operators(page, report)
    if summarised:
        write_summary(page, reports, targets)
        page.gap()
        write_settings(page, *(report.settings for report in reports))
    page.gap()
    page.line((advice, "dim"))
    return f"{text}\n" if (text := page.text()) else ""


def _has_loose_errors(report: ReportData) -> bool:
    """Whether some error has no cause, and so needs more advice than the causes give."""
    return any(finding.severity == "error" for finding in unexplained(report))
