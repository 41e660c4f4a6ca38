"""`tosa-validate check`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from tosa_validator.check.options import CheckKeywords, options_in
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.batch import Batch
from tosa_validator.cli.commands import TARGET, Command
from tosa_validator.cli.input_files import STANDARD_INPUT, find_files, protected, require_inputs
from tosa_validator.cli.output import emit, emit_document, wants_colour, warn
from tosa_validator.cli.progress import Progress
from tosa_validator.core.declared_options import Option, whole_number
from tosa_validator.core.errors import UsageError
from tosa_validator.formats.atomic import replacing
from tosa_validator.formats.registry import SUFFIXES, usual_suffixes
from tosa_validator.report.data import EXIT_STATUS
from tosa_validator.report.renderers.registry import RENDERERS, TEXT, renderer_for
from tosa_validator.report.report import Report
from tosa_validator.report.wording import headline, tally

TARGETS = Option(
    TARGET.spellings, "TARGET", f"{TARGET.help}; several give a matrix; none allows everything", repeats=True
)
FORMAT = Option(
    "-f --format", None, "default: by the suffix of -o, else text", choices=tuple(RENDERERS), command_only=True
)
OUTPUT = Option("-o --output", "FILE", "write the report to this file", command_only=True)
OPERATORS = Option(
    "--operators", None, "list every finding, every operator, and the runs of operators that fit", command_only=True
)
JOBS = Option(
    "-j --jobs",
    "N",
    "check N files at a time (default: 1; 0 for as many as there are cores)",
    convert=whole_number,
    default=1,
    command_only=True,
)
COMMAND = Command(
    "say whether models or graphs conform to a target, and what they require",
    {"paths": f"a {usual_suffixes()} file, a folder to search, or - for standard input"},
    [TARGETS, FORMAT, OUTPUT, OPERATORS, JOBS, *options_in(CheckKeywords)],
    library=["validate", "assert_conforms"],
)


def run(arguments: Arguments) -> int:
    output = None if arguments[OUTPUT] == STANDARD_INPUT else arguments[OUTPUT]
    renderer = RENDERERS[arguments[FORMAT]] if arguments[FORMAT] else renderer_for(output)
    jobs = arguments[JOBS]
    paths = find_files(arguments.typed["paths"])
    batch = Batch(arguments, arguments[TARGETS], arguments[OPERATORS] or renderer.shows_operators, len(paths) > 1)
    view: dict[str, object] = {}
    if renderer is TEXT:
        view = {
            "targets": len(batch.devices),
            "summarised": paths != arguments.typed["paths"],
            "in_full": arguments[OPERATORS],
        }
    if output is None:
        reports = _check_all(batch, paths, jobs)
        if renderer is TEXT:
            emit(renderer.render(reports, **view, with_errors=False, colour=wants_colour()))
        else:
            emit_document(renderer.render(reports))
    else:
        # Opened first, so that a wrong output is refused before a long run and not after it.
        with replacing(output, protected([*paths, *batch.files])) as file:
            if output.lower().endswith(SUFFIXES):  # `check -o *.tflite` would overwrite the first of them.
                raise UsageError(f"{output} is no name for a report; `export` is what writes graphs")
            reports = _check_all(batch, paths, jobs)
            file.write(renderer.render(reports, **view).encode())
    for line in dict.fromkeys(headline(report) for report in reports if report.verdict == "error"):
        warn(line)
    if output is not None:
        warn(f"wrote {output} ({tally(reports)})")
    return max(EXIT_STATUS[report.verdict] for report in reports)


def _check_all(batch: Batch, paths: Sequence[str], jobs: int) -> list[Report]:
    """Returns a report for each file and device, in that order."""
    if len(paths) == 1:
        return batch.check_file(paths[0])
    require_inputs(list(batch.arguments.shapes()), paths, batch.arguments.typed["signature"])
    reports: list[Report] = []
    with Progress() as progress:
        for done, of_one_file in enumerate(_check_each(batch, paths, jobs), 1):
            reports += of_one_file
            progress(done, len(paths))
    return reports


def _check_each(batch: Batch, paths: Sequence[str], jobs: int) -> Iterator[list[Report]]:
    jobs = min(jobs or os.cpu_count() or 1, len(paths))
    if jobs == 1 or STANDARD_INPUT in paths:
        return map(batch.check_file, paths)
    from tosa_validator.cli.workers import check_in_parallel  # multiprocessing is slow to import.

    return check_in_parallel(batch, paths, jobs)
