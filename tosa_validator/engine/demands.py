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
        self._lists: list[Sequence[Needs]] = []
        self._origins: list[Location] = []

    def add(self, origin: Location, demands: Sequence[Needs]) -> None:
        self._lists.append(demands)
        self._origins.append(origin)

    def smallest_features(self, near: Target) -> frozenset[str]:
        return smallest_features(set().union(*self._distinct().values()), near)

    def responsible(self, requires: Target) -> dict[str, list[Location]]:
        distinct = self._distinct()
        by_needs = {needs: relied_on(needs, requires) for needs in set().union(*distinct.values())}
        responsible = {}
        for feature in sorted(requires.features):
            relies = {key: any(feature in by_needs[needs] for needs in demands) for key, demands in distinct.items()}
            origins = [
                origin for demands, origin in zip(self._lists, self._origins, strict=True) if relies[id(demands)]
            ]
            responsible[feature] = list(dict(zip(map(id, origins), origins, strict=True)).values())
        return responsible

    def _distinct(self) -> dict[int, Sequence[Needs]]:
        return dict(zip(map(id, self._lists), self._lists, strict=True))
