"""What every part of the engine may consult while one graph is judged."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from tosa_rules import Target, specification
from tosa_validator.core import limits
from tosa_validator.core.findings import Location
from tosa_validator.graph.constants import Constant
from tosa_validator.graph.nodes import Node, Region, Tensor

# One node's rules may read a constant a few times. Past that, all the nodes of a graph share an allowance of values.
_FREE_READS = 8
_REREADING_ALLOWANCE = 8 * limits.MAX_FOLDED_ELEMENTS


# The nodes of each region that use a variable or hold regions, in order, each with its origin and those regions.
Events = dict[Region, list[tuple[Node, Location, list[Region]]]]


class Levels:
    """The levels that a graph still fits."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._fitting = dict(specification(target.version).levels)

    @property
    def any_fits(self) -> bool:
        return bool(self._fitting)

    def allow(self, fits: Callable[[Mapping[str, int]], bool]) -> bool:
        """Whether the target's level passes a test. Any level that fails it is ruled out for `requires`."""
        self._fitting = {name: level for name, level in self._fitting.items() if fits(level)}
        return fits(self._target.limits)

    def strictest(self) -> str | None:
        return min(self._fitting, key=lambda name: (name == "none", sum(self._fitting[name].values())), default=None)

    def at_most(self, most: object) -> str:
        """The end of a message about something that is past the target's level."""
        level = self._target.level
        return f"TOSA allows at most {most} at any level" if level == "none" else f"level {level} allows at most {most}"


class ReadingBudget:
    """Bounds how many values of constants the rules read, since a small file can name a long constant many times."""

    def __init__(self) -> None:
        self._reads: dict[Constant, int] = {}
        self._allowance = _REREADING_ALLOWANCE

    def may_read(self, data: Constant, cost_of_a_value: int) -> bool:
        self._reads[data] = self._reads.get(data, 0) + 1
        return self._reads[data] <= _FREE_READS or self.may_spend(cost_of_a_value * data.count)

    def may_spend(self, values: int) -> bool:
        self._allowance -= values
        return self._allowance >= 0


class Context:
    """The state of one judgement. If the graph is `damaged`, its reader has reported any type that is not TOSA's."""

    __slots__ = ("target", "tables", "damaged", "levels", "budget", "shape_values", "region_signatures")

    def __init__(self, target: Target, damaged: bool = False) -> None:
        self.target = target
        self.tables = specification(target.version)
        self.damaged = damaged
        self.levels = Levels(target)
        self.budget = ReadingBudget()
        # What the shape operators have computed so far.
        self.shape_values: dict[Tensor, Constant] = {}
        # The types and shapes of each region's inputs and outputs. Many nodes may hold one region.
        self.region_signatures: dict[Region, object] = {}
