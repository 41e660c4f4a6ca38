"""Checking the files of one command. One bad file never stops the rest."""

from __future__ import annotations

import gc
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace

from tosa_validator.check import rules
from tosa_validator.check.checked_part import CheckedPart
from tosa_validator.check.checking import check
from tosa_validator.check.sources import Source
from tosa_validator.cli.input_files import source_at
from tosa_validator.cli.settings import config_from, options_from
from tosa_validator.core.errors import UnreadableError, UsageError
from tosa_validator.core.rules import Rule
from tosa_validator.devices.device import Device
from tosa_validator.formats.source import file_name
from tosa_validator.report.report import Report

# Freeing a large graph takes a twentieth of its check, so the last is left for the end of the process.
_last_checked: list[CheckedPart] = []


class Batch:
    """Checks files as the arguments and the settings say.

    A report keeps its operators only `with_operators`, since listing them takes time. Among `several` files, a shape
    that the command line gives may be meant for another.
    """

    def __init__(self, arguments: SimpleNamespace, targets: Sequence[str], with_operators: bool, several: bool) -> None:
        self.arguments = arguments
        self.config = config_from(arguments)
        self.devices = self.config.choose_devices(targets)
        self.with_operators = with_operators
        self._options = options_from(arguments, self.config, several, targets)
        self._several = several
        # What it reads besides the files that it checks.
        self.files = [*self._options.files, *(device.file for device in self.devices if device and device.file)]
        if self._options.vela:
            from tosa_validator.check.vela.comparing import require_vela

            require_vela(self.devices)

    def check_file(self, path: str) -> list[Report]:
        """A report for each device."""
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
            report, parts = check(source, device, self._options, self.with_operators)
        if not self._several and device is self.devices[-1]:
            _last_checked[:] = parts
        _ = report.operators  # Until they are listed, the report holds the file.
        return report

    def _blaming_constraints(self) -> AbstractContextManager[None]:
        if self.arguments.constraints is None:
            return nullcontext()
        from tosa_validator.cli.constraints_file import blaming

        return blaming(self.arguments.constraints)

    def failure(self, path: str, rule: Rule, cause: str) -> list[Report]:
        findings, settings = [rule.finding(None, cause)], self._options.settings
        targets = [(str(device.target), device.name) if device else (None, None) for device in self.devices]
        return [
            Report(file_name(path), target, findings, device=name, settings=settings, rules={rule.id: rule})
            for target, name in targets
        ]
