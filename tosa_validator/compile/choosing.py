"""The search for the best file that agrees with the model. Only a file that would be chosen is run."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tosa_validator.compile.board import Board
from tosa_validator.compile.candidate import Compiled, Recipe
from tosa_validator.compile.failures import Hopeless, NotCompiled
from tosa_validator.compile.from_export import FromExport
from tosa_validator.compile.from_model import FromModel
from tosa_validator.compile.scheduling import Build
from tosa_validator.compile.stored_shapes import with_true_shapes
from tosa_validator.compile.task import Task
from tosa_validator.compile.trials import Outcome, Trials
from tosa_validator.compile.vela import Vela
from tosa_validator.core.worker import Worker
from tosa_validator.formats.tflite.model import Model, Operator

# How much quicker a file must be to be worth the change of route.
_WORTHWHILE = 0.05
_MOST_REPAIRS = 12
# After this many operators of one type were at fault, the others of that type are taken to be.
_REPEATS = 3


@dataclass(eq=False)
class Candidate:
    """A recipe, with its `compiled` file or else the `failure`, and the `outcome` once the file has been run."""

    recipe: Recipe
    compiled: Compiled | None = None
    failure: NotCompiled | None = None
    outcome: Outcome | None = None
    is_repaired: bool = False

    @property
    def file(self) -> Compiled:
        assert self.compiled is not None
        return self.compiled

    @property
    def is_standing(self) -> bool:
        return self.compiled is not None and (self.outcome is None or self.outcome.verdict == "agrees")

    @property
    def is_thin(self) -> bool:
        return self.outcome is not None and self.outcome.is_thin


class _Cost(NamedTuple):
    """What counts against a file, from the gravest down. `excess` is the bytes by which it overflows the SRAM."""

    excess: int
    lacks_kernels: bool
    cpu_operators: int

    def plus(self, cpu_operators: int) -> "_Cost":
        return self._replace(cpu_operators=self.cpu_operators + cpu_operators)


class Search:
    """Tries the two routes, then variants of those that fail, and then leaves the operators at fault on the CPU."""

    def __init__(self, task: Task, vela: Vela, worker: Worker) -> None:
        self.candidates: list[Candidate] = []
        self._task, self._vela, self._worker, self._tell = task, vela, worker, task.demands.tell
        self._outcomes: dict[bytes, Outcome] = {}
        self._data = task.data
        self._repairs = 0

    @cached_property
    def trials(self) -> Trials:
        self._tell("running the model in LiteRT")
        return Trials(self._task, self._worker)

    def run(self) -> Candidate | None:
        """Returns the best candidate that agrees, or failing that the best that is unproved."""
        model, exact = self._task.model, self._task.options.exact
        try:
            self._data = with_true_shapes(self._task.data, model)
        except NotCompiled as failure:
            self.candidates.append(Candidate(Recipe("model"), failure=failure))
            return None
        self._add([Recipe("model"), Recipe("export", exact)])
        while True:
            best = self._best([each for each in self.candidates if each.is_standing])
            if best and best.outcome is None:
                best.outcome = self._outcome(best)
            elif recipes := self._variants(best) or self._repair(best):
                self._add(recipes)
            elif best and best.is_thin and self.trials.widen():
                self._outcomes = {data: each for data, each in self._outcomes.items() if each.verdict != "agrees"}
                for each in self.candidates:
                    each.outcome = None if each.is_standing else each.outcome
            else:
                return self._concluded(best)

    def _concluded(self, best: Candidate | None) -> Candidate | None:
        for each in self.candidates:
            if each.outcome and each.outcome.doubt:
                each.outcome = Outcome("unproved", each.outcome.doubt)
        return best or self._best([x for x in self.candidates if x.outcome and x.outcome.verdict == "unproved"])

    def is_velas_own(self, best: Candidate) -> bool:
        """Whether Vela alone gives as good a file. That is run too, since ours was mended."""
        if best.recipe != Recipe("model"):
            return False
        try:
            outcome = self.trials.run(self._vela.start(self._task.data, FromModel.suffix).result().output)
        except NotCompiled:
            return False
        return outcome.verdict == "agrees" and not outcome.doubt

    def _add(self, recipes: Sequence[Recipe]) -> None:
        self.candidates += self._compile(recipes)

    def _compile(self, recipes: Sequence[Recipe]) -> list[Candidate]:
        task, candidates = self._task, [Candidate(recipe) for recipe in recipes]
        builds = {}
        for each in candidates:
            self._tell(f"compiling {each.recipe}")
            options = replace(task.options, exact=each.recipe.exact)
            try:
                route: FromModel | FromExport
                if each.recipe.route == "model":
                    route = FromModel(self._data, task.model, each.recipe)
                else:
                    route = FromExport(self._data, task.model, each.recipe, task.device, options)
                builds[each] = Build(route, each.recipe, self._vela)
            except NotCompiled as failure:
                each.failure = failure
        _ = self.trials  # LiteRT runs while Vela does.
        for each, build in builds.items():
            self._tell(f"compiling {each.recipe}")
            try:
                each.compiled = build.finish()
            except NotCompiled as failure:
                each.failure = failure
        return candidates

    def _outcome(self, candidate: Candidate) -> Outcome:
        data = candidate.file.data
        if data not in self._outcomes:  # A variant often changes nothing.
            self._tell(f"running what Vela made of {candidate.recipe}")
            self._outcomes[data] = self.trials.run(data)
        return self._outcomes[data]

    def _cost(self, candidate: Candidate) -> _Cost:
        compiled, sram = candidate.compiled, self._vela.board.sram
        if compiled is None:
            return _Cost(0, False, len(candidate.recipe.at_fault))
        excess = 0 if sram is None else max(compiled.sram_bytes - sram, 0)
        return _Cost(excess, bool(compiled.lacking_kernels), compiled.cpu_operators)

    def _best(self, candidates: Sequence[Candidate]) -> Candidate | None:
        least = min(map(self._cost, candidates), default=None)
        best = None
        for each in sorted(candidates, key=lambda each: each.recipe.route != "model"):
            if self._cost(each) == least and (best is None or displaces(each, best)):
                best = each
        return best

    def _failed(self, best: Candidate | None, more_on_cpu: int) -> list[Candidate]:
        """Returns the candidates that failed but could beat the best one, even with more on the CPU."""
        # Where no file can be proved, only Vela's own failures are worth mending.
        failed = [x for x in self.candidates if not x.is_standing and (x.failure or not self.trials.obstacle)]
        best = best or self._best([x for x in self.candidates if x.compiled and self.trials.obstacle])
        if best is None:
            return failed
        # It is no gain to be rid of some copies by leaving an operator's work to the CPU.
        bar = self._cost(best).plus(-best.file.copies if more_on_cpu else 0)
        return [x for x in failed if self._cost(x).plus(more_on_cpu) < bar]

    def _variants(self, best: Candidate | None) -> list[Recipe]:
        wanted = [each for failed in self._failed(best, 0) for each in self._variants_of(failed)]
        if best and best.is_thin:
            wanted += [replace(each.recipe, exact=True) for each in self.candidates if each.recipe.route == "export"]
        tried = {each.recipe for each in self.candidates}
        return [each for each in dict.fromkeys(wanted) if each not in tried]

    def _variants_of(self, failed: Candidate) -> Iterator[Recipe]:
        recipe = failed.recipe
        if isinstance(failed.failure, Hopeless):
            return
        if recipe.route == "export":
            yield replace(recipe, exact=True)
        elif _has_variables(self._task.model):
            yield replace(recipe, state_on_npu=False)
        if self._vela.board.accelerator.startswith("ethos-u85"):  # No other NPU chains operations.
            yield replace(recipe, chaining=False)

    def _repair(self, best: Candidate | None) -> list[Recipe]:
        """Finds an operator at fault in the most promising candidate that has no variant left to try."""
        hopeful = [
            each
            for each in self._failed(best, 1)
            if not each.is_repaired and all(variant == each.recipe for variant in self._variants_of(each))
        ]
        for candidate in sorted(hopeful, key=self._cost)[: _MOST_REPAIRS - self._repairs]:
            candidate.is_repaired = True
            self._repairs += 1
            if found := self._at_fault(candidate):
                return [replace(candidate.recipe, at_fault=candidate.recipe.at_fault | found)]
        return []

    def _at_fault(self, candidate: Candidate) -> set[Operator]:
        """Bisects for the first operator that the NPU cannot take over, with all the later ones on the CPU."""
        recipe = candidate.recipe
        left = candidate.file.left if candidate.compiled else recipe.at_fault
        suspects = [op for each in self._task.model.subgraphs for op in each.operators if op not in left]

        def fails_with_first(count: int) -> bool:
            [probe] = self._compile([replace(recipe, at_fault=recipe.at_fault.union(suspects[count:]))])
            if probe.compiled is None:
                return not isinstance(probe.failure, Hopeless)
            return not self.trials.obstacle and self._outcome(probe).verdict != "agrees"

        if not suspects or isinstance(candidate.failure, Hopeless):
            return set()
        count = bisect_left(range(len(suspects)), True, key=fails_with_first)
        if count == 0:
            return set()
        culprit = suspects[count - 1]
        is_repeated = sum(op.type == culprit.type for op in recipe.at_fault) + 1 >= _REPEATS
        return {op for op in suspects if op is culprit or (is_repeated and op.type == culprit.type)}


@contextmanager
def searching(task: Task, board: Board) -> Iterator[Search]:
    with Vela(board) as vela, Worker() as worker:
        yield Search(task, vela, worker)


def _has_variables(model: Model) -> bool:
    return any(op.type == "VAR_HANDLE" for each in model.subgraphs for op in each.operators)


def displaces(other: Candidate, best: Candidate) -> bool:
    """Whether a file is better than an earlier one with as much on the CPU. One not yet run is taken to be exact."""
    if other.is_thin:
        return False
    if best.is_thin and best.recipe.route == "export":
        return True
    allowed = 1 + _WORTHWHILE if best.is_thin else 1 - _WORTHWHILE
    is_quick = other.file.total_cycles <= allowed * best.file.total_cycles
    return is_quick and other.file.arena_bytes <= best.file.arena_bytes
