"""`tosa-validate test`."""

import gc
import os
from contextlib import ExitStack
from pathlib import Path

from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.commands import Command
from tosa_validator.cli.input_files import STANDARD_INPUT
from tosa_validator.cli.output import emit, emit_document, wants_colour, warn
from tosa_validator.cli.progress import Progress
from tosa_validator.core import lazy
from tosa_validator.core.declared_options import Option, whole_number
from tosa_validator.core.errors import UsageError
from tosa_validator.formats.atomic import replacing
from tosa_validator.report.renderers.registry import renderer_for
from tosa_validator.report.wording import printable
from tosa_validator.testing.options import ONLY, TIME_LIMIT
from tosa_validator.testing.reports.registry import FORMATS

BACKEND = Option("--backend", "COMMAND", "what runs one case, with {desc} for its desc.json", required=True)
CASE = Option("--case", "NAME", "run this case only, or those that match a pattern such as '*CONV2D*'", repeats=True)
JOBS = Option("-j --jobs", "N", "run N cases at a time (default: one for each core)", convert=whole_number, default=0)
KNOWN = Option("--known-failures", "FILE", "fail only on what differs from this list, a case that now passes included")
WRITE_KNOWN = Option("--write-known-failures", "FILE", "write that list, or bring it up to date")
SHRINK = Option("--shrink", None, "reduce new failures to the fewest operators and smallest tensors that still fail")
KEEP = Option("--keep", "FOLDER", "keep the failing cases here, with the back end's files, and the shrunk ones")
FORMAT = Option("-f --format", None, "default: by the suffix of -o, else text", choices=tuple(FORMATS))
OUTPUT = Option("-o --output", "FILE", "write the report to this file too; may be repeated", repeats=True)
COMMAND = Command(
    "run a TOSA back end on a suite, and judge its results by the specification",
    {"folder": "a folder from `tosa-validate suite`, or from Arm's generator"},
    [BACKEND, ONLY, CASE, JOBS, TIME_LIMIT, KNOWN, WRITE_KNOWN, SHRINK, KEEP, FORMAT, OUTPUT],
    library=[],
)


def run(arguments: Arguments) -> int:
    # These load numpy.
    from tosa_validator.suite.layout import CASES
    from tosa_validator.testing.backends import CommandBackend
    from tosa_validator.testing.cases import chosen_cases, find_cases
    from tosa_validator.testing.known_failures import KnownFailures
    from tosa_validator.testing.reports.summary import Summary
    from tosa_validator.testing.session import Session

    folder, seconds, keep = arguments.typed["folder"], arguments[TIME_LIMIT], arguments[KEEP]
    backend, every = CommandBackend(arguments[BACKEND], seconds), find_cases(folder)
    cases = chosen_cases(every, arguments[ONLY], arguments[CASE])
    known_file, new_list = arguments[KNOWN], arguments[WRITE_KNOWN]
    known = {} if known_file is None else KnownFailures.read(known_file).outcomes
    # Reading it first keeps any other file from being overwritten.
    earlier = KnownFailures.read(new_list) if new_list and os.path.isfile(new_list) else KnownFailures()
    names = {printable(case.name) for case in every}
    outputs = [path for path in arguments[OUTPUT] if path != STANDARD_INPUT]
    formats = {path: _format_of(path, arguments[FORMAT]) for path in outputs}
    written = [*outputs, *filter(None, [new_list])]
    if len(set(map(os.path.realpath, written))) < len(written):
        raise UsageError("one file is named as an output twice")
    read = [Path(folder, CASES), *(file for x in every for file in (x.description, x.graph) if file)]
    gc.enable()  # Unlike a check, this makes garbage in cycles.
    with ExitStack() as stack:
        # Opened first, so that a wrong output is refused before a long run and not after it.
        lists = list(filter(None, (known_file, new_list)))
        files = {path: stack.enter_context(replacing(path, [*lists, *read])) for path in formats}
        list_file = None if new_list is None else stack.enter_context(replacing(new_list))
        with Progress() as progress:
            session = Session(backend, arguments[JOBS] or os.cpu_count() or 1, progress, keep and Path(keep))
            results = session.run(cases, known)
            if all(result.outcome == "skipped" for result in results):
                raise UsageError(f"none of the cases could be run: {results[0].verdict.cause}")
            if arguments[SHRINK]:
                results = session.shrink(results)
        flags = TIME_LIMIT.words(arguments.typed[TIME_LIMIT.name])
        summary = Summary(folder, arguments[BACKEND], results, flags, sorted(known.keys() - names))
        for path, file in files.items():
            file.write(lazy.load(FORMATS[formats[path]])(summary).encode())
        if list_file:
            list_file.write(earlier.updated(results, names).encode())
    if formats or arguments[FORMAT] in (None, "text"):
        emit(lazy.load(FORMATS["text"])(summary, wants_colour()))
    else:
        emit_document(lazy.load(FORMATS[arguments[FORMAT]])(summary))
    if written:
        warn(f"wrote {', '.join(written)}")
    return int(bool(summary.news))


def _format_of(path: str, chosen: str | None) -> str:
    name = chosen or renderer_for(path).name
    if name not in FORMATS:
        raise UsageError(f"{path}: a report on a back end is {', '.join(FORMATS)}, and not {name}")
    return name
