"""Tries smaller and smaller cases on the back end, and keeps each that fails as the first did."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tosa_validator.core.errors import OutputError, ValidatorError
from tosa_validator.testing.answers import Answer
from tosa_validator.testing.backends import Backend
from tosa_validator.testing.results import Result, Shrunk, Verdict
from tosa_validator.testing.running import OWN_WORK, run_case
from tosa_validator.testing.shrinking.operators import fewer_operators
from tosa_validator.testing.shrinking.sizes import smaller_tensors
from tosa_validator.testing.shrinking.trials import Trial

# How often the back end may run for one case, by its outcome. Each run that hangs takes the whole time limit.
MOST_RUNS = {"wrong": 150, "no-output": 150, "refused": 150, "crashed": 150, "hung": 20}
# In a graph this small, taking one operator out is a reason to try every change again.
_FEW_OPERATORS = 5


def can_shrink(result: Result) -> bool:
    return result.case.kind == "legal" and result.outcome in MOST_RUNS


def shrink(result: Result, backend: Backend, folder: Path) -> Shrunk | None:
    """Writes the least case that fails alike into a folder. Returns None if the failure does not come again."""
    assert result.case.description is not None
    with OWN_WORK:
        answer = Answer(result.case.description, result.case.target)
    search = _Search(result, backend, answer)
    if not search.fails_alike(search.best):
        return None
    before = None
    while search.best is not before:
        before = search.best
        search.reduce(fewer_operators)
        search.reduce(partial(smaller_tensors, target=answer.target))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with OWN_WORK:
            search.best.write(folder, result.case.target, answer.has_mlir)
    except OSError as error:
        raise OutputError(f"cannot write {folder}: {error.strerror}") from None
    return Shrunk(folder, tuple(node.op for node in search.best.nodes), search.best.lines(), search.verdict)


class _Search:
    """The `best` trial so far, and its `verdict`."""

    def __init__(self, result: Result, backend: Backend, answer: Answer) -> None:
        self.best, self.verdict = Trial.of(answer.graph, list(answer.inputs.values())), result.verdict
        self._case, self._backend, self._with_mlir = result.case, backend, answer.has_mlir
        self._runs_left = MOST_RUNS[result.outcome]
        self._tried: set[Hashable] = set()

    def reduce(self, changes: Callable[[Trial], Iterator[tuple[Hashable, Trial]]]) -> None:
        """Makes changes until none is left that keeps the failure. One that lost it once is not tried again."""
        candidates = changes(self.best)
        while self._runs_left:
            with OWN_WORK:
                key, trial = next(candidates, (None, None))
            if trial is None:
                return
            key = key, len(self.best.nodes) if len(self.best.nodes) <= _FEW_OPERATORS else None
            if key not in self._tried and trial.outputs and trial.size < self.best.size:
                if self.fails_alike(trial):
                    self.best, candidates = trial, changes(trial)
                else:
                    self._tried.add(key)

    def fails_alike(self, trial: Trial) -> bool:
        with TemporaryDirectory(prefix="tosa-validate-") as folder:
            try:
                with OWN_WORK:
                    description = trial.write(Path(folder), self._case.target, self._with_mlir)
            except ValidatorError:
                return False
            self._runs_left -= 1
            verdict = run_case(replace(self._case, description=description), self._backend).verdict
        if is_alike := _kind(verdict) == _kind(self.verdict):
            self.verdict = verdict
        return is_alike


def _kind(verdict: Verdict) -> Hashable:
    """The pattern of wrong numbers changes as they get fewer, but any other cause must stay."""
    return verdict.outcome, None if verdict.first_wrong else verdict.cause
