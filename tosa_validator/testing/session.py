"""Runs many cases at a time on a command, and then shrinks the failures."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TypeVar

from tosa_validator.core.errors import OutputError
from tosa_validator.report.wording import printable
from tosa_validator.testing.backends import CommandBackend
from tosa_validator.testing.cases import SuiteCase
from tosa_validator.testing.groups import groups_of
from tosa_validator.testing.results import SEVERAL_OPERATORS, Result
from tosa_validator.testing.running import run_case
from tosa_validator.testing.shrinking.search import can_shrink, shrink

_Item = TypeVar("_Item")


@dataclass
class Session:
    """Runs `jobs` cases at a time, and tells `progress` of each. Failing and shrunk cases are written under `keep`."""

    backend: CommandBackend
    jobs: int
    progress: Callable[[int, int], None]
    keep: Path | None = None

    def run(self, cases: Sequence[SuiteCase], known: Mapping[str, str]) -> list[Result]:
        if self.keep and os.path.lexists(self.keep) and (not self.keep.is_dir() or any(self.keep.iterdir())):
            raise OutputError(f"cannot write {self.keep}: it is not a new or empty folder")

        def run_one(case: SuiteCase) -> Result:
            result = run_case(case, self.backend, self.keep and _within(self.keep / "failed", case))
            return replace(result, known=known.get(printable(case.name)))

        return self._each(run_one, cases)

    def shrink(self, results: Sequence[Result]) -> list[Result]:
        """Shrinks the first new failure of each group, and every graph of several operators."""
        chosen = [
            result
            for group in groups_of(results, (each for each in results if each.is_news and can_shrink(each)))
            for at, result in enumerate(group.results)
            if at == 0 or result.subject.operator == SEVERAL_OPERATORS
        ]
        folders = {result.case: _within(self._shrunk_folder, result.case) for result in chosen}
        shrunk = self._each(lambda x: replace(x, shrunk=shrink(x, self.backend, folders[x.case])), chosen)
        by_case = {result.case: result for result in shrunk}
        return [by_case.get(result.case, result) for result in results]

    @cached_property
    def _shrunk_folder(self) -> Path:
        return self.keep / "shrunk" if self.keep else Path(tempfile.mkdtemp(prefix="tosa-shrunk-"))

    def _each(self, function: Callable[[_Item], Result], items: Sequence[_Item]) -> list[Result]:
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                futures = [pool.submit(function, item) for item in items]
                for done, future in enumerate(as_completed(futures), 1):
                    future.result()
                    self.progress(done, len(items))
            except BaseException:
                # The back ends have sessions of their own, which Ctrl-C does not reach.
                pool.shutdown(wait=False, cancel_futures=True)
                self.backend.stop()
                raise
        return [future.result() for future in futures]


def _within(folder: Path, case: SuiteCase) -> Path:
    """Returns a case's place in a folder, which no name can lead out of."""
    return folder.joinpath(*(part for part in PurePosixPath(case.name).parts if part.strip("./")))
