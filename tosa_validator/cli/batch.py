"""Checking the files of one command. One bad file never stops the rest."""

from __future__ import annotations

import gc
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from tosa_validator.check import rules
from tosa_validator.check.checking import check
from tosa_validator.check.sources import Source
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.constraints_file import blaming
from tosa_validator.cli.input_files import source_at
from tosa_validator.core.errors import UnreadableError, UsageError
from tosa_validator.core.rules import Rule
from tosa_validator.devices.device import Device
from tosa_validator.formats.source import file_name
from tosa_validator.report.report import Report


class Batch:
    """Checks files as the arguments and the settings say.

    A report keeps its operators only `with_operators`, since listing them takes time. Among `several` files, a shape
    that the command line gives may be meant for another.
    """

    def __init__(self, arguments: Arguments, targets: Sequence[str], with_operators: bool, several: bool) -> None:
        self.arguments = arguments
        self.devices = arguments.config.choose_devices(targets)
        self.with_operators = with_operators
        self._options = arguments.check_options(several, targets)
        self._several = several
        # What it reads besides the files that it checks.
        self.files = [*self._options.files, *(device.file for device in self.devices if device and device.file)]
        self._adviser = None
        if self._options.vela:
            from tosa_validator.compile.advice import adviser_for  # It loads numpy.

            self._adviser = adviser_for(self.devices, self._options)

    def check_file(self, path: str) -> list[Report]:
        """Returns a report for each device."""
        try:
            reports = self.check_source(source_at(path))
        except UnreadableError as error:
            reports = self.failure(path, rules.UNREADABLE, str(error))
        except UsageError as error:
            reports = self.failure(path, rules.WRONG_ARGUMENT, str(error))
        except MemoryError:
            reports = self.failure(path, rules.UNREADABLE, "too large for the memory that is available")
        if self._several:
            gc.collect(0)  # The collector is off, and a cycle may hold the file open.
        return reports

    def check_source(self, source: Source) -> list[Report]:
        return [self._report(source, device) for device in self.devices]

    def _report(self, source: Source, device: Device | None) -> Report:
        with self._blaming_constraints():
            report = check(source, device, self._options, self.with_operators, self._adviser)[0]
        _ = report.operators  # Until they are listed, the report holds the file.
        return report

    def _blaming_constraints(self) -> AbstractContextManager[None]:
        path = self.arguments.typed["constraints"]
        return nullcontext() if path is None else blaming(path)

    def failure(self, path: str, rule: Rule, cause: str) -> list[Report]:
        findings, settings = [rule.finding(None, cause)], self._options.settings
        targets = [(str(device.target), device.name) if device else (None, None) for device in self.devices]
        return [
            Report(file_name(path), target, findings, device=name, settings=settings, rules={rule.id: rule})
            for target, name in targets
        ]
