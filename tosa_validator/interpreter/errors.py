"""The ways in which a run can end without a result."""

from tosa_validator.core.errors import RunError
from tosa_validator.core.findings import Finding


class UnpredictableError(RunError):
    """A value broke a requirement, so the specification gives the graph no result. `finding` says which, and where."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return f"{self.finding.message} ({self.finding.rule})"


class LimitError(RunError):
    """A run needs more time or memory than it is allowed."""
