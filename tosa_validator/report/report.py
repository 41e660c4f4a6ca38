"""The report that the library returns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tosa_validator.report.data import ReportData
from tosa_validator.report.renderers.text import describe


class Report(ReportData):
    """A verdict with its reasons. It is true if the file conforms, and `str(report)` is what the command prints.

    ReportData has its fields. This class adds the conversions, whose JSON modules a check does not load.
    """

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """One entry of the `results` of the JSON format."""
        from tosa_validator.report.json_writer import result_of

        return result_of(self)

    def to_json(self) -> str:
        """What `--format json` prints."""
        from tosa_validator.report.json_writer import render

        return render([self])

    @staticmethod
    def from_dict(result: Mapping[str, Any]) -> Report:
        """The reverse of `to_dict`. Raises UnreadableError for anything else."""
        from tosa_validator.report.json_reader import read_result

        return read_result(result, Report)

    @staticmethod
    def from_json(text: str | bytes) -> Report:
        """The reverse of `to_json`. Raises UnreadableError unless the text holds exactly one result."""
        from tosa_validator.report.json_reader import read_one

        return read_one(text, Report)

    def __bool__(self) -> bool:
        return self.conforms

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Report) and self._state() == other._state()

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (self.file, self.target, self.findings), (None, self._state() | {"_rules": self._rules})

    def _state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ReportData.__slots__ if name[0] != "_"} | {
            "_operators": self.operators
        }

    def __repr__(self) -> str:
        return (
            f"Report(file={self.file!r}, verdict={self.verdict!r}, target={self.target!r}, requires={self.requires!r})"
        )

    def __str__(self) -> str:
        return describe(self)
