"""The result of checking one file against one target, as the renderers see it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from tosa_validator.core.findings import Finding, Location, Verdict, verdict_of
from tosa_validator.core.rules import Rule
from tosa_validator.core.settings import Settings
from tosa_validator.report.causes import Cause
from tosa_validator.report.operators import OperatorReport
from tosa_validator.report.vela import VelaResult

EXIT_STATUS = {"conforms": 0, "undecided": 1, "violates": 1, "unmappable": 1, "error": 2}


class ReportData:
    """A verdict with its reasons.

    `target` is what the file was checked against, and `requires` a smallest target at which it conforms, if any.
    `needs` gives the operators that are responsible for each profile and extension. `drafts` names the draft
    versions of TOSA that those two targets belong to. `device` is the name of the device that has the `target`, if
    one was named. `causes` put findings down to something in the model. If an operator fails, `macs` counts the
    multiply-accumulates of one run, and `failing_macs` those of all the operators that fail. `vela` has a result for
    each part of the file, if Vela was asked. `settings` are those that the command took from a file, if any.
    """

    __slots__ = (
        "file", "target", "device", "requires", "findings", "assumptions", "needs", "drafts", "causes", "macs",
        "failing_macs", "vela", "settings", "operator_count", "_operators", "_rules",
    )  # fmt: skip

    def __init__(
        self,
        file: str,
        target: str | None,
        findings: Iterable[Finding],
        *,
        device: str | None = None,
        requires: str | None = None,
        assumptions: Iterable[str] = (),
        needs: Mapping[str, Sequence[Location]] | None = None,
        drafts: Iterable[str] = (),
        causes: Iterable[Cause] = (),
        macs: int | None = None,
        failing_macs: int | None = None,
        vela: Iterable[VelaResult] = (),
        settings: Settings | None = None,
        operator_count: int = 0,
        operators: tuple[OperatorReport, ...] | Callable[[], tuple[OperatorReport, ...]] = (),
        rules: Mapping[str, Rule] | None = None,
    ) -> None:
        self.file = file
        self.target = target
        self.device = device
        self.requires = requires
        self.findings = tuple(findings)
        self.assumptions = tuple(assumptions)
        self.needs = {feature: tuple(locations) for feature, locations in (needs or {}).items()}
        self.drafts = tuple(drafts)
        self.causes = tuple(causes)
        self.macs = macs
        self.failing_macs = failing_macs
        self.vela = tuple(vela)
        self.settings = settings
        self.operator_count = operator_count
        self._operators = operators
        self._rules = rules or {}

    @property
    def verdict(self) -> Verdict:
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


def rules_of(report: ReportData) -> Mapping[str, Rule]:
    """The rules that its findings name, by id. A report that was loaded from JSON has none."""
    return report._rules
