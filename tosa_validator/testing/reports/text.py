"""The report for a terminal. The other formats take their details from it."""

from tosa_validator.core.findings import counted
from tosa_validator.report.page import Page
from tosa_validator.testing.groups import Group
from tosa_validator.testing.reports.summary import Summary, news_of
from tosa_validator.testing.results import FAILURES, Result

_NAMES_SHOWN = 3
_INDENT = "    "


def render(summary: Summary, colour: bool = False) -> str:
    page = Page(colour)
    for group in summary.groups:
        _write_group(page, summary, group)
    if mended := [result for result in summary.news if not result.failed]:
        page.line(("No longer failing", "bold"), ": take these off the list of known failures")
        page.table([[result.known or "", result.case.name] for result in mended], _INDENT)
        page.gap()
    page.line((summary.headline(), "violates" if summary.news else "conforms"))
    for note in summary.notes():
        page.line((note, "dim"))
    return page.text() + "\n"


def _write_group(page: Page, summary: Summary, group: Group) -> None:
    first, *others = group.results
    what = f": {counted(len(group.results), 'case')} {FAILURES[group.outcome]}: "
    page.line((group.operator, "bold"), what, (group.cause, "violates"))
    page.line(_INDENT, first.case.name, f' (listed as "{first.known}")' if first.known else "")
    _write_details(page, first, summary)
    if others:
        more = f" and {len(others) - _NAMES_SHOWN:,} more" if len(others) > _NAMES_SHOWN else ""
        page.line(_INDENT, (f"also {', '.join(x.case.name for x in others[:_NAMES_SHOWN])}{more}", "dim"))
    page.gap()


def _write_details(page: Page, result: Result, summary: Summary | None) -> None:
    if result.verdict.detail:
        page.line(_INDENT, result.verdict.detail)
    if summary:
        page.line(_INDENT, summary.command_for(result))
    if shrunk := result.shrunk:
        page.line(
            _INDENT, f"shrunk from {len(result.subject.nodes):,} to {counted(len(shrunk.operators), 'operator')}:"
        )
        last = summary.command_for(result, shrunk=True) if summary else f"in {shrunk.folder}"
        for line in filter(None, (*shrunk.lines, shrunk.verdict.detail, last)):
            page.line(2 * _INDENT, line)


def write_news(page: Page, result: Result, summary: Summary | None = None) -> None:
    """Writes all that is known of one case, with what the back end printed."""
    page.line(result.case.name, ": ", news_of(result))
    _write_details(page, result, summary)
    if result.printed:
        page.line(_INDENT, "the back end printed:")
        for line in result.printed.splitlines():
            page.line(2 * _INDENT, line)


def in_full(result: Result, summary: Summary) -> str:
    page = Page()
    write_news(page, result, summary)
    return page.text()
