"""The causes of a report as text: what is wrong at the top, and what to do about it at the end."""

from collections.abc import Sequence
from textwrap import wrap

from tosa_validator.report.cause_wording import culprit_lines, headed, listed, rules_behind
from tosa_validator.report.causes import Cause
from tosa_validator.report.page import Page

_WIDTH = 116
_RULE_COLUMN = 66


def write_causes(page: Page, causes: Sequence[Cause], severity: str) -> None:
    """Those of one severity."""
    for mark, cause in (marked for marked in _marked(causes) if marked[1].severity == severity):
        page.gap()
        _write_prose(page, mark, headed(cause), "bold")
        first, *others = culprit_lines(cause)
        padding = " " * max(2, _RULE_COLUMN - len(first))
        page.line("      ", first, padding, (rules_behind(cause), cause.severity), (f" [{cause.id}]", "dim"))
        for line in others:
            page.line("      ", line)


def write_advice(page: Page, causes: Sequence[Cause], conforms: bool) -> None:
    """One command serves all the causes that have one, so it stands once, at the end."""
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


def _marked(causes: Sequence[Cause]) -> list[tuple[str, Cause]]:
    """Numbers tie each piece of advice to its cause."""
    return [(f"{count}. " if len(causes) > 1 else "", cause) for count, cause in enumerate(causes, 1)]


def _write_prose(page: Page, mark: str, text: str, style: str | None = None) -> None:
    lines = wrap(text, _WIDTH - len(mark), replace_whitespace=False, break_long_words=False, break_on_hyphens=False)
    for at, line in enumerate(lines):
        page.line("  ", " " * len(mark) if at else mark, (line, style) if style else line)
