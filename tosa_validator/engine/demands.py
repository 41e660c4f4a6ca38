"""What the nodes of a graph ask of a target, and which operator asks for what."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_rules import Target
from tosa_rules.tables import Needs
from tosa_validator.core.findings import Location
from tosa_validator.engine.requirements import relied_on, smallest_features


class Demands:
    """Nodes that are alike share one list of demands, so the lists are told apart by identity, which is quick."""

    def __init__(self) -> None:
        self._lists: dict[int, Sequence[Needs]] = {}
        # For each node, its origin and its list.
        self._origins: list[Location] = []
        self._asked: list[Sequence[Needs]] = []

    def add(self, origin: Location, demands: Sequence[Needs]) -> None:
        self._lists[id(demands)] = demands
        self._origins.append(origin)
        self._asked.append(demands)

    def smallest_features(self, near: Target) -> frozenset[str]:
        return smallest_features(set().union(*self._lists.values()), near)

    def responsible(self, requires: Target) -> dict[str, list[Location]]:
        by_needs = {needs: relied_on(needs, requires) for needs in set().union(*self._lists.values())}
        responsible = {}
        for feature in sorted(requires.features):
            relying = {needs for needs, features in by_needs.items() if feature in features}
            lists = {key for key, demands in self._lists.items() if not relying.isdisjoint(demands)}
            nodes = zip(self._origins, self._asked, strict=True)
            responsible[feature] = list({id(at): at for at, demands in nodes if id(demands) in lists}.values())
        return responsible
