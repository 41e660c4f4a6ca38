"""One report as text: the verdict, what blocks it, and what the file requires."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from textwrap import wrap

from tosa_validator.core.findings import VERDICT_OF_KIND, Finding, counted
from tosa_validator.core.settings import Settings
from tosa_validator.report.cause_wording import culprit_lines, headed, listed, rules_behind
from tosa_validator.report.causes import Cause
from tosa_validator.report.data import ReportData
from tosa_validator.report.operators import is_about_a_part
from tosa_validator.report.page import Page
from tosa_validator.report.renderers.text_vela import write_vela
from tosa_validator.report.wording import (
    failing_work,
    headline,
    is_constant,
    label,
    named_target,
    others_like,
    place,
    some_operators,
    unexplained,
)

# Where a rule's id starts on its line, counted from 0.
_RULE_COLUMN = 72
_GROUPS_SHOWN = 6
_WIDTH = 116


def describe(report: ReportData) -> str:
    page = Page()
    write_report(page, report)
    return page.text()


def write_report(page: Page, report: ReportData, in_full: bool = False) -> None:
    """Writes one report. Findings with the same fix are shown together, unless it is `in_full`."""
    page.line((headline(report), report.verdict))
    if report.verdict == "error":
        return
    if report.causes:
        _write_with_causes(page, report, in_full)
    else:
        write_findings(page, report.findings, in_full)
        _write_facts(page, report, in_full)
    for result in report.vela:
        write_vela(page, result, in_full)


def _write_with_causes(page: Page, report: ReportData, in_full: bool) -> None:

    others = unexplained(report)
    if in_full:
        others += (replace(each, hint="") for cause in report.causes for each in cause.findings)
    write_causes(page, report.causes, "error")
    write_findings(page, (each for each in others if each.severity == "error"), in_full)
    write_causes(page, report.causes, "warning")
    write_findings(page, (each for each in others if each.severity != "error"), in_full)
    _write_facts(page, report, in_full)
    write_advice(page, report.causes, report.conforms)


def _write_facts(page: Page, report: ReportData, in_full: bool) -> None:
    page.gap()
    if work := failing_work(report):
        page.line("  ", work)
    for assumption in report.assumptions:
        page.line("  assumed: ", assumption)
    write_settings(page, report.settings)
    # Someone who names a device has no use for another target.
    if in_full or report.device is None:
        _write_requirement(page, report, with_needs=in_full or report.conforms or not report.causes)


def _write_requirement(page: Page, report: ReportData, with_needs: bool) -> None:
    if report.requires:
        page.line("  requires ", (named_target(report, report.requires), "bold"))
    elif report.conforms:
        page.line("  no TOSA target takes this file without what was accepted")
    elif report.verdict != "undecided":
        page.line("  no TOSA target takes this file as it stands")
    if report.needs and with_needs:
        page.table([(feature, some_operators(users)) for feature, users in report.needs.items()], indent="      ")


def write_settings(page: Page, *settings: Settings | None, lead: str = "  ") -> None:
    """Writes one line for the settings of any number of reports, which come from one file."""
    if used := [each for each in settings if each]:
        values = {key: value for each in used for key, value in each.values.items()}
        page.line(lead, "settings from ", str(Settings(used[0].file, values)))


def write_findings(page: Page, findings: Iterable[Finding], in_full: bool = False) -> None:
    groups = [[finding] for finding in _gravest_first(findings)] if in_full else grouped(findings)
    shown = len(groups) if in_full else _GROUPS_SHOWN
    for group in groups[:shown]:
        page.gap()
        _write_group(page, group, in_full)
    if hidden := groups[shown:]:
        page.gap()
        rules = ", ".join(dict.fromkeys(finding.rule for group in hidden for finding in group))
        page.line(f"  and {counted(sum(map(len, hidden)), 'more finding')}, which --operators lists: {rules}")


def _gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sorts findings by kind. Those of constants come last, since a constant mostly fails because of its reader."""
    kinds = list(VERDICT_OF_KIND)
    return sorted(
        findings, key=lambda each: (each.accepted, kinds.index(each.kind), each.minor, is_constant(each.location))
    )


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Groups the findings that break the same rule, even of different operators, and have the same fix."""
    groups: dict[object, list[Finding]] = {}
    for finding in _gravest_first(findings):
        owner, _, name = finding.rule.partition(".")
        rule = name if owner.isupper() else finding.rule
        # What is said of a whole part has no operator to stand for it, so it must be shown in its own words.
        words = finding.detail if is_about_a_part(finding) else None
        groups.setdefault((rule, finding.kind, finding.accepted, finding.hint, words), []).append(finding)
    return list(groups.values())


def _write_group(page: Page, group: Sequence[Finding], in_full: bool) -> None:
    first = group[0]
    title = place(first.location, whole_name=in_full)
    page.line("  ", (title, "bold"), _up_to_the_rule(f"  {title}"), (first.rule, first.severity))
    page.line("      ", (f"{label(first)}: " if label(first) else "", first.severity), first.detail)
    for line in others_like(group):
        page.line("      ", line)
    if first.hint and not first.accepted:
        page.line("      ", ("hint: ", "dim"), first.hint)


def write_causes(page: Page, causes: Sequence[Cause], severity: str) -> None:
    """Writes the causes of one severity."""
    for mark, cause in (marked for marked in _marked(causes) if marked[1].severity == severity):
        page.gap()
        _write_prose(page, mark, headed(cause), "bold")
        first, *others = culprit_lines(cause)
        page.line(
            "      ",
            first,
            _up_to_the_rule(f"      {first}"),
            (rules_behind(cause), cause.severity),
            (f" [{cause.id}]", "dim"),
        )
        for line in others:
            page.line("      ", line)


def write_advice(page: Page, causes: Sequence[Cause], conforms: bool) -> None:
    """Writes each cause's advice. One `fix` command serves them all, so it stands once, at the end."""
    # Coming last, advice that is only about a warning would read as the cure for the errors.
    aside = "As for the warning: " if not conforms and all(each.severity == "warning" for each in causes) else ""
    command = next((cause.command for cause in causes if cause.command), None)
    runs_on = command and len(causes) == 1
    for mark, cause in _marked(causes):
        page.gap()
        ending = ", or run:" if runs_on else ":" if cause.code else "."
        _write_prose(page, mark, aside + cause.advice.removesuffix(".") + ending)
        for line in cause.code:
            page.line("      ", line)
    if command and not runs_on:
        page.gap()
        cured = listed(str(count) for count, cause in enumerate(causes, 1) if cause.command)
        page.line(f"  Or, for {cured}, change the file itself:")
    if command:
        page.line("      ", (command, "bold"))


def _up_to_the_rule(start: str) -> str:
    return " " * max(2, _RULE_COLUMN - len(start))


def _marked(causes: Sequence[Cause]) -> list[tuple[str, Cause]]:
    """Numbers the causes if there are several, to tie each piece of advice to its cause."""
    return [(f"{count}. " if len(causes) > 1 else "", cause) for count, cause in enumerate(causes, 1)]


def _write_prose(page: Page, mark: str, text: str, style: str | None = None) -> None:
    lines = wrap(text, _WIDTH - len(mark), replace_whitespace=False, break_long_words=False, break_on_hyphens=False)
    for at, line in enumerate(lines):
        page.line("  ", " " * len(mark) if at else mark, (line, style) if style else line)
