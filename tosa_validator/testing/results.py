"""What came of running one case."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from tosa_validator.interpreter.accuracy.expected import WrongElement
from tosa_validator.testing.cases import SuiteCase

Outcome: TypeAlias = Literal[
    "passed", "skipped", "wrong", "no-output", "refused", "crashed", "hung", "accepted", "unjudged", "unusable"
]
# Each way of failing, as it follows a number of cases.
FAILURES: dict[Outcome, str] = {
    "wrong": "gave a wrong result",
    "no-output": "gave no result",
    "refused": "refused a legal graph",
    "crashed": "crashed",
    "hung": "did not finish",
    "accepted": "accepted an illegal graph",
    "unjudged": "could not be judged",
    "unusable": "could not be run",
}
SEVERAL_OPERATORS = "several operators"


@dataclass(frozen=True)
class Verdict:
    """An `outcome` with its likely `cause`, which many cases may share, and the `detail` of this one."""

    outcome: Outcome
    cause: str = ""
    detail: str = ""
    first_wrong: WrongElement | None = None


@dataclass(frozen=True)
class Subject:
    """The `operator` and the `type` that a case is about. `nodes` has both for each operator in its graph."""

    operator: str = "no operator"
    type: str = ""
    nodes: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Shrunk:
    """The least case that was found to fail alike. `lines` describe its `operators`, and `folder` holds it."""

    folder: Path
    operators: tuple[str, ...]
    lines: tuple[str, ...]
    verdict: Verdict


@dataclass(frozen=True)
class Result:
    """One case's verdict. `printed` is the back end's text, and `known` the outcome in the list of known failures."""

    case: SuiteCase
    verdict: Verdict
    subject: Subject
    printed: str = ""
    seconds: float = 0
    known: str | None = None
    shrunk: Shrunk | None = None

    @property
    def outcome(self) -> Outcome:
        return self.verdict.outcome

    @property
    def failed(self) -> bool:
        return self.outcome in FAILURES

    @property
    def is_news(self) -> bool:
        """Whether it fails and is not known to fail in that way, or is known to fail and does not."""
        return self.known != (self.outcome if self.failed else None)
