"""The result of checking one file against one target."""

from __future__ import annotations

from tosa_validator.findings import verdict_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any

    from tosa_validator.findings import Finding, Location
    from tosa_validator.operator_reports import OperatorReport

EXIT_STATUS = {"conforms": 0, "undecided": 1, "violates": 1, "unmappable": 1, "error": 2}


class Report:
    """A verdict with its reasons. It is true if the file conforms, and `str(report)` is what the command prints.

    `target` is what the file was checked against, and `requires` a smallest target at which it conforms, if any.
    `needs` gives the operators that are responsible for each profile and extension. `drafts` names the draft
    versions of TOSA that those two targets belong to.
    """

    __slots__ = (
        "file", "target", "requires", "findings", "assumptions", "needs", "drafts", "operator_count", "_operators",
    )  # fmt: skip

    def __init__(
        self,
        file: str,
        target: str | None,
        findings: Iterable[Finding],
        *,
        requires: str | None = None,
        assumptions: Iterable[str] = (),
        needs: Mapping[str, Sequence[Location]] | None = None,
        drafts: Iterable[str] = (),
        operator_count: int = 0,
        operators: tuple[OperatorReport, ...] | Callable[[], tuple[OperatorReport, ...]] = (),
    ) -> None:
        self.file = file
        self.target = target
        self.requires = requires
        self.findings = tuple(findings)
        self.assumptions = tuple(assumptions)
        self.needs = {feature: tuple(locations) for feature, locations in (needs or {}).items()}
        self.drafts = tuple(drafts)
        self.operator_count = operator_count
        self._operators = operators

    @property
    def verdict(self) -> str:
        """`conforms`, `undecided`, `violates` or `unmappable`; from the command, also `error`."""
        return verdict_of(self.findings)

    @property
    def conforms(self) -> bool:
        return self.verdict == "conforms"

    @property
    def operators(self) -> tuple[OperatorReport, ...]:
        """Every operator of the file, in order. Listed on first use, which also lets go of the graph."""
        operators = self._operators
        if callable(operators):
            operators = self._operators = operators()
        return operators

    def to_dict(self) -> dict[str, Any]:
        """One entry of the `results` of the JSON format."""
        from tosa_validator.render.json_report import result_of

        return result_of(self)

    def to_json(self) -> str:
        """What `--format json` prints."""
        from tosa_validator.render.json_report import render

        return render([self])

    @staticmethod
    def from_dict(result: Mapping[str, Any]) -> Report:
        """The reverse of `to_dict`. Raises UnreadableError for anything else."""
        from tosa_validator.saved_reports import report_from

        return report_from(result)

    @staticmethod
    def from_json(text: str | bytes) -> Report:
        """The reverse of `to_json`. Raises UnreadableError unless the text holds exactly one result."""
        from tosa_validator.saved_reports import load_report

        return load_report(text)

    def __bool__(self) -> bool:
        return self.conforms

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Report) and self._state() == other._state()

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (self.file, self.target, self.findings), (None, self._state())

    def _state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__} | {"_operators": self.operators}

    def __repr__(self) -> str:
        return (
            f"Report(file={self.file!r}, verdict={self.verdict!r}, target={self.target!r}, requires={self.requires!r})"
        )

    def __str__(self) -> str:
        from tosa_validator.render.text import describe

        return describe(self)

    def _release_graph(self, list_operators: bool) -> None:
        """Let go of the graph and its file now, with or without listing the operators first."""
        self._operators = self.operators if list_operators else ()
