"""`tosa-validate check`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from types import SimpleNamespace

from tosa_validator.cli.batch import Batch
from tosa_validator.cli.input_files import STANDARD_INPUT, find_files, protected, require_inputs
from tosa_validator.cli.output import emit, emit_document, wants_colour, warn
from tosa_validator.cli.settings import given_shapes, whole_number
from tosa_validator.core.errors import UsageError
from tosa_validator.formats.registry import SUFFIXES
from tosa_validator.report.data import EXIT_STATUS
from tosa_validator.report.renderers.registry import RENDERERS, TEXT, renderer_for
from tosa_validator.report.report import Report
from tosa_validator.report.wording import headline, tally


def run(arguments: SimpleNamespace) -> int:
    output = None if arguments.output == STANDARD_INPUT else arguments.output
    renderer = RENDERERS[arguments.format] if arguments.format else renderer_for(output)
    jobs = whole_number(arguments.jobs, "--jobs", default=1)
    paths = find_files(arguments.paths)
    batch = Batch(arguments, arguments.target, arguments.operators or renderer.shows_operators, len(paths) > 1)
    view: dict[str, object] = {}
    if renderer is TEXT:
        view = {"targets": len(batch.devices), "summarised": paths != arguments.paths, "in_full": arguments.operators}
    if output is None:
        reports = _check_all(batch, paths, jobs)
        if renderer is TEXT:
            emit(renderer.render(reports, **view, with_errors=False, colour=wants_colour()))
        else:
            emit_document(renderer.render(reports))
    else:
        from tosa_validator.formats.atomic import replacing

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
    """A report for each file and device, in that order."""
    if len(paths) == 1:
        return batch.check_file(paths[0])
    from tosa_validator.cli.progress import Progress

    require_inputs(list(given_shapes(batch.arguments)), paths, batch.arguments.signature)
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
    from tosa_validator.cli.workers import check_in_parallel

    return check_in_parallel(batch, paths, jobs)
