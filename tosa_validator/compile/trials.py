"""Runs compiled files on the inputs that `verify` makes and on the user's, and compares them with LiteRT."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tosa_validator.check.options import Options
from tosa_validator.compile.task import Task
from tosa_validator.core.errors import RunError, UnreadableError
from tosa_validator.core.findings import counted
from tosa_validator.core.worker import Worker
from tosa_validator.npu.errors import FaultyFile, NotModelled
from tosa_validator.npu.executor import Executor
from tosa_validator.npu.weights import WeightDecoder
from tosa_validator.run.given_inputs import Arrays
from tosa_validator.run.ports import dtype_of, entries_of
from tosa_validator.verify.compiled import compare
from tosa_validator.verify.expected import Expected, expected_of, with_shared_state
from tosa_validator.verify.made_inputs import random_values
from tosa_validator.verify.result import OutputDifference, amount, unproved_entries
from tosa_validator.verify.runner_types import Calls
from tosa_validator.verify.search import affordable_tries, calls_from
from tosa_validator.verify.session import Session, Trial

# For each so many calls that `verify` could afford to search with, one more random call is made.
_USUAL_RATIO = 160
_WIDE_RATIO = 16
_THIN_SHARE = 0.5


@dataclass(frozen=True)
class Outcome:
    """What running a file showed. One that `is_thin` agrees so narrowly that other inputs might spoil it.

    `still` names the outputs that never varied. With a `doubt`, they leave the file unproved although it matches.
    """

    verdict: Literal["agrees", "differs", "unproved"]
    detail: str
    is_thin: bool = False
    still: tuple[str, ...] = ()
    doubt: str | None = None


class Trials:
    """What LiteRT gives for each entry point of a model. `obstacle` says why no file can be proved, if none can."""

    def __init__(self, task: Task, worker: Worker) -> None:
        model, inputs = task.model, task.demands.inputs
        self.notes: list[str] = []
        self.obstacle: str | None = None
        self._worker, self._weights = worker, WeightDecoder(worker)
        self._rng = np.random.default_rng([inputs.seed, 1])
        self._is_widened = False
        self._expected: list[Expected] = []
        entries = entries_of(model, None)
        given = inputs.arrays.for_entries(entries) if inputs.arrays else {}
        try:
            for entry in entries:
                session = Session(task.data, model, entry, None, Options(), task.demands.tolerances, worker)
                self._expected.append(self._expect(session, inputs.arrays if entry in given else None, inputs.seed))
            self._expected = with_shared_state(self._expected)
        except RunError as error:
            self.obstacle = f"LiteRT cannot run the model: {error}"
        self._add_random(_USUAL_RATIO)

    def _expect(self, session: Session, arrays: Arrays | None, seed: int) -> Expected:
        """The user's inputs are run as well as ours, since a few samples leave most of a model untried."""
        if arrays is None:
            return expected_of(session, None, seed, self.notes)
        given = expected_of(session, arrays, seed, self.notes)
        try:
            return expected_of(session, None, seed, self.notes).merged(given)
        except RunError:
            return given

    def _add_random(self, ratio: int) -> None:
        for position, expected in enumerate(self._expected):
            session = expected.session
            for calls in self._random_calls(session, affordable_tries(session, 1) // ratio):
                with suppress(RunError):  # LiteRT refuses some, such as an index that is out of range.
                    trial = Trial("further random", calls, session.run_litert(calls))
                    self._expected[position] = self._expected[position].joined([trial])

    def _random_calls(self, session: Session, count: int) -> Iterator[Calls]:
        graph, rng = session.entry.subgraph, self._rng
        if count:
            yield [
                [random_values(dtype_of(x), x.shape, bool(x.scales), rng) for x in graph.inputs] for _ in range(count)
            ]
        # Those are small where they are not quantized, and would reach only the first rows of a table.
        if any(x.type in ("INT32", "INT64") and not x.scales for x in graph.inputs):
            yield calls_from([rng.random((count + 1, *x.shape)) for x in graph.inputs], graph, rng)

    def widen(self) -> bool:
        """Adds as many random inputs as can be afforded, once. Returns whether that happened now."""
        was_widened, self._is_widened = self._is_widened, True
        if not was_widened:
            self._add_random(_WIDE_RATIO)
        return not was_widened

    def run(self, compiled: bytes) -> Outcome:
        if self.obstacle:
            return Outcome("unproved", self.obstacle)
        differences: list[OutputDifference] = []
        try:
            executor = Executor(compiled, self._worker, self._weights)
            for expected in self._expected:
                outputs, partings = compare(expected, executor, locate=False)
                if partings:
                    return Outcome("differs", _symptom(outputs) or partings[0].detail)
                differences += outputs
        except (FaultyFile, UnreadableError) as error:
            return Outcome("differs", f"it cannot be loaded: {error}")
        except NotModelled as error:
            return Outcome("unproved", str(error))
        return self._agreement(differences)

    def _agreement(self, outputs: list[OutputDifference]) -> Outcome:
        calls = counted(sum(len(trial.calls) for each in self._expected for trial in each.trials), "call")
        still = tuple(each.name for each in outputs if not each.is_shown)
        shown = len(outputs) - len(still)
        extent = f"in {calls}, which prove {shown} of its {len(outputs)} outputs" if still else f"in {calls}"
        entries, unproved = (each.session.entry for each in self._expected), unproved_entries(outputs)
        title = next((entry.title for entry in entries if (entry.part, entry.key) in unproved), None)
        doubt = title and f"no output of {title} varied, so a constant would match too"
        worst = max((x for x in outputs if x.difference), key=lambda x: x.difference / x.allowed, default=None)
        if worst is None:
            return Outcome("agrees", f"no value differs {extent}", False, still, doubt)
        detail = f"it is off by {amount(worst.difference, worst.in_steps)} at most {extent}"
        return Outcome("agrees", detail, worst.difference > _THIN_SHARE * worst.allowed, still, doubt)


def _symptom(outputs: list[OutputDifference]) -> str | None:
    wrong = (each for each in outputs if each.difference > each.allowed)
    return next((f'"{each.name}" is off by {amount(each.difference, each.in_steps)}' for each in wrong), None)
