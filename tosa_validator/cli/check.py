"""`tosa-validate check`."""

from __future__ import annotations

import os

from tosa_validator.cli.batch import Batch
from tosa_validator.cli.inputs import STANDARD_INPUT, SUFFIXES, find_files, protected
from tosa_validator.cli.output import emit, new_page, show, warn
from tosa_validator.cli.settings import whole_number
from tosa_validator.errors import UsageError
from tosa_validator.render.terminal import Page
from tosa_validator.render.text import write_report
from tosa_validator.render.wording import headline, tally
from tosa_validator.report import EXIT_STATUS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import SimpleNamespace

    from tosa_validator.report import Report

_FORMAT_OF_SUFFIX = {".json": "json", ".sarif": "sarif", ".xml": "junit", ".html": "html", ".htm": "html"}
_FORMATS_WITH_OPERATORS = ("json", "html")
# More reports than this would bury the summary, whose rows name the rules that fail.
_FAILURES_SHOWN = 10


def run(arguments: SimpleNamespace) -> int:
    output = None if arguments.output == STANDARD_INPUT else arguments.output
    form = arguments.format or _FORMAT_OF_SUFFIX.get(os.path.splitext(output or "")[1].lower(), "text")
    jobs = whole_number(arguments.jobs, "--jobs", default=1)
    batch = Batch(arguments, arguments.target, arguments.operators or form in _FORMATS_WITH_OPERATORS)
    paths = find_files(arguments.paths)
    if output is None:
        reports = batch.check_all(paths, jobs)
        if form == "text":
            show(_text(new_page(), reports, batch, paths, with_errors=False))
        else:
            emit(_structured(form, reports), "utf-8")
        _name_unreadable(reports)
    else:
        from tosa_validator.formats.atomic import replacing

        # Opened first, so that a wrong output is refused before a long run and not after it.
        with replacing(output, protected([*paths, batch.config.path, arguments.constraints])) as file:
            if output.lower().endswith(SUFFIXES):  # `check -o *.tflite` would overwrite the first of them.
                raise UsageError(f"{output} is no name for a report; `export` is what writes graphs")
            reports = batch.check_all(paths, jobs)
            if form == "text":
                file.write(f"{_text(Page(), reports, batch, paths, with_errors=True).text()}\n".encode())
            else:
                file.write(_structured(form, reports).encode())
        _name_unreadable(reports)
        warn(f"wrote {output} ({tally(reports)})")
    return max(EXIT_STATUS[report.verdict] for report in reports)


def _text(page: Page, reports: Sequence[Report], batch: Batch, paths: Sequence[str], with_errors: bool) -> Page:
    in_full = batch.arguments.operators
    summarised = len(reports) > 1 or paths != batch.arguments.paths
    shown = [report for report in reports if with_errors or report.verdict != "error"]
    advice = ""
    if summarised and not in_full:
        shown = [report for report in shown if not report.conforms]
        if len(shown) > _FAILURES_SHOWN:
            shown, advice = [], "Check one file to see its findings, or add -o report.html to browse them all."
    elif reports[0].verdict in ("violates", "unmappable") and not in_full:
        advice = "--operators shows where to cut it, and `tosa-validate explain RULE` what a rule means."
        if any(each.rule == "mapping.custom-operator" and not each.accepted for each in reports[0].findings):
            advice += " If your runtime supplies a custom operator, pass --accept-custom CODE."
    for report in shown:
        page.gap()
        write_report(page, report, in_full)
        if in_full:
            from tosa_validator.render.text_tables import write_operators

            write_operators(page, report)
    if summarised:
        from tosa_validator.render.text_tables import write_summary

        write_summary(page, reports, len(batch.targets))
    page.gap()
    page.line((advice, "dim"))
    return page


def _structured(form: str, reports: Sequence[Report]) -> str:
    document: str = __import__(f"tosa_validator.render.{form}_report", fromlist=["render"]).render(reports)
    return document


def _name_unreadable(reports: Sequence[Report]) -> None:
    for line in dict.fromkeys(headline(report) for report in reports if report.verdict == "error"):
        warn(line)
