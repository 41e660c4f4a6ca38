"""Has Vela compile a candidate, and finds the quickest of its schedules that fits the board's SRAM."""

from collections.abc import Sequence

from tosa_validator.compile.candidate import Compiled, Recipe
from tosa_validator.compile.from_export import FromExport
from tosa_validator.compile.from_model import FromModel
from tosa_validator.compile.vela import Job, Vela

_SMALLEST = ("--optimise=Size",)
_HALVINGS = 4


class Build:
    """A candidate that Vela has started on, so that others can start too."""

    def __init__(self, route: FromModel | FromExport, recipe: Recipe, vela: Vela) -> None:
        self._route, self._vela = route, vela
        self._flags = () if recipe.chaining else ("--disable-chaining",)
        self._start(self._first_schedule())

    def _first_schedule(self) -> Sequence[str]:
        sram = self._vela.board.sram
        return () if sram is None else _within(sram)

    def _start(self, schedule: Sequence[str]) -> list[Job]:
        return [self._vela.start(data, self._route.suffix, [*self._flags, *schedule]) for data in self._route.files]

    def _compiled(self, schedule: Sequence[str]) -> Compiled:
        return self._route.finish([job.result() for job in self._start(schedule)])

    def finish(self) -> Compiled:
        """Returns the quickest schedule that fits, or else the smallest. Raises NotCompiled if Vela fails."""
        sram, first = self._vela.board.sram, self._compiled(self._first_schedule())
        if sram is None or first.sram_bytes <= sram or self._vela.board.optimise == "Size":
            return first
        # Vela takes the size as a target that it may pass, and knows nothing of what we join to an export.
        tried = [first, self._compiled(_SMALLEST)]
        if tried[-1].sram_bytes > sram:
            return min(tried, key=lambda each: each.sram_bytes)
        low, high = 0, sram
        for _ in range(_HALVINGS):
            middle = (low + high) // 2
            tried.append(self._compiled(_within(middle)))
            low, high = (middle, high) if tried[-1].sram_bytes <= sram else (low, middle)
        return min((each for each in tried if each.sram_bytes <= sram), key=lambda each: each.total_cycles)


def _within(size: int) -> list[str]:
    return [f"--arena-cache-size={size}"]
