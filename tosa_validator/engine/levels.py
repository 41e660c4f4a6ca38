"""The levels that a graph still fits."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from tosa_rules import Target, specification


class Levels:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._fitting = dict(specification(target.version).levels)

    @property
    def any_fits(self) -> bool:
        return bool(self._fitting)

    def allow(self, fits: Callable[[Mapping[str, int]], bool]) -> bool:
        """Whether the target's level passes a test. Levels that do not are no longer candidates for `requires`."""
        self._fitting = {name: level for name, level in self._fitting.items() if fits(level)}
        return fits(self._target.limits)

    def strictest(self) -> str | None:
        return min(self._fitting, key=lambda name: (name == "none", sum(self._fitting[name].values())), default=None)

    def at_most(self, most: object) -> str:
        """The end of a message about something that is past the target's level."""
        level = self._target.level
        return f"TOSA allows at most {most} at any level" if level == "none" else f"level {level} allows at most {most}"
