"""Checking the files of one command, in this process or in several. One bad file never stops the rest."""

from __future__ import annotations

import gc
import os

from tosa_validator.checker import file_name
from tosa_validator.cli.inputs import STANDARD_INPUT, read, require_inputs, shapes_meant_for
from tosa_validator.cli.settings import checker_from, config_from, given_shapes
from tosa_validator.errors import UnreadableError, UsageError
from tosa_validator.findings import Finding
from tosa_validator.report import Report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from types import SimpleNamespace

    from tosa_rules import Target
    from tosa_validator.formats.source import Data

UNREADABLE = "file.unreadable"
WRONG_ARGUMENT = "file.wrong-argument"


class Batch:
    """Checks files as the arguments and the configuration say.

    A report keeps its operators only `with_operators`. Listing them takes time, and until then it holds the file.
    """

    __slots__ = ("arguments", "config", "targets", "with_operators", "_checker", "_given")

    def __init__(self, arguments: SimpleNamespace, targets: Iterable[str], with_operators: bool) -> None:
        self.arguments = arguments
        self.config = config_from(arguments)
        self.targets = self.config.choose_targets(targets)
        self.with_operators = with_operators
        self._checker = checker_from(arguments, self.config)
        self._given = list(given_shapes(arguments))

    def check_all(self, paths: Sequence[str], jobs: int) -> list[Report]:
        """A report for each file and target, in that order."""
        if len(paths) == 1:
            return self.check(paths[0], alone=True)
        from tosa_validator.cli.progress import Progress

        require_inputs(self._given, paths, self.arguments.signature)
        reports: list[Report] = []
        with Progress() as progress:
            for done, of_one_file in enumerate(self._each(paths, jobs), 1):
                reports += of_one_file
                progress(done, len(paths))
        return reports

    def _each(self, paths: Sequence[str], jobs: int) -> Iterator[list[Report]]:
        jobs = min(jobs or os.cpu_count() or 1, len(paths))
        if jobs == 1 or STANDARD_INPUT in paths:
            return map(self.check, paths)
        from tosa_validator.cli.workers import check_in_parallel

        return check_in_parallel(self, paths, jobs)

    def check(self, path: str, alone: bool = False) -> list[Report]:
        """A report for each target."""
        try:
            reports = self.check_data(path, read(path), alone)
        except UnreadableError as error:
            reports = self.failure(path, UNREADABLE, str(error))
        except UsageError as error:
            reports = self.failure(path, WRONG_ARGUMENT, str(error))
        except MemoryError:
            reports = self.failure(path, UNREADABLE, "too large for the memory that is available")
        if not alone:
            gc.collect(0)  # The collector is off, and a cycle may hold the file open.
        return reports

    def check_data(self, path: str, data: Data, alone: bool) -> list[Report]:
        """Unless the file is `alone`, a shape that the command line gives may be meant for another."""
        inputs = list(self._given) if alone else []
        optional = [name for name in self._checker.input_shapes if name not in inputs]
        inputs += shapes_meant_for(data, optional, self.arguments.signature)
        return [self._report(file_name(path), data, target, inputs) for target in self.targets]

    def _report(self, name: str, data: Data, target: Target | None, inputs: list[str]) -> Report:
        examination = self._checker.examine(data, target, inputs)
        if self.arguments.constraints is None:
            report = self._checker.report(name, examination)
        else:
            from tosa_validator.cli.constraints import Blame

            with Blame(self.arguments.constraints):
                report = self._checker.report(name, examination)
        report._release_graph(list_operators=self.with_operators)
        return report

    def failure(self, path: str, rule: str, cause: str) -> list[Report]:
        findings = [Finding(rule, "unreadable", cause)]
        return [Report(file_name(path), str(target) if target else None, findings) for target in self.targets]
