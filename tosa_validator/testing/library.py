"""The library's functions for testing a back end from pytest."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal
from unittest import SkipTest

from tosa_validator.core.errors import UsageError, require_type
from tosa_validator.report.page import Page
from tosa_validator.report.wording import printable
from tosa_validator.testing.backends import Backend, BackendFunction, CommandBackend, FunctionBackend
from tosa_validator.testing.cases import SuiteCase, chosen_cases, find_cases
from tosa_validator.testing.known_failures import KnownFailures
from tosa_validator.testing.options import ONLY, TIME_LIMIT
from tosa_validator.testing.reports.text import write_news
from tosa_validator.testing.running import run_case
from tosa_validator.testing.shrinking import search


def suite_cases(folder: str | os.PathLike[str], only: Literal["legal", "illegal"] | None = None) -> list[SuiteCase]:
    """List the cases that can be run in a folder from `tosa-validate suite`, or from Arm's generator."""
    require_type(folder, str | os.PathLike, "the folder is a path")
    return [x for x in chosen_cases(find_cases(folder), ONLY.validated(only, "only"), ()) if not x.why_skipped]


def assert_passes(
    case: SuiteCase,
    backend: BackendFunction | str,
    *,
    known_failures: str | os.PathLike[str] | None = None,
    shrink: bool = False,
) -> None:
    """Run a case for a test, and raise AssertionError with its report unless it passes, or fails as it is known to.

    The `backend` is a command with `{desc}` in it, or a function. That takes the graph's file and a dict of the inputs,
    and returns a dict or a list of the outputs, or raises `Refusal`. With `shrink`, the report has the least graph
    that still fails. A case that cannot be given inputs raises unittest.SkipTest, which pytest honours too.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    require_type(case, SuiteCase, "a case comes from suite_cases")
    known = {} if known_failures is None else KnownFailures.read(known_failures).outcomes
    runner = _backend_of(backend)
    result = replace(run_case(case, runner), known=known.get(printable(case.name)))
    if result.outcome == "skipped":
        raise SkipTest(result.verdict.cause)
    if result.is_news:
        if shrink and search.can_shrink(result):
            result = replace(result, shrunk=search.shrink(result, runner, Path(mkdtemp(prefix="tosa-shrunk-"))))
        page = Page()
        write_news(page, result)
        raise AssertionError(page.text())


def _backend_of(backend: BackendFunction | str) -> Backend:
    if isinstance(backend, str):
        return CommandBackend(backend, TIME_LIMIT.validated(None, "time_limit"))
    if not callable(backend):
        raise UsageError(f"a back end is a function or a command, not {type(backend).__name__}")
    return FunctionBackend(backend)
