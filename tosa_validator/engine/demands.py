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
        origins: dict[str, dict[int, Location]] = {feature: {} for feature in sorted(requires.features)}
        distinct = self._distinct()
        by_needs = {needs: relied_on(needs, requires) for needs in set().union(*distinct.values())}
        features = {key: set().union(*(by_needs[needs] for needs in demands)) for key, demands in distinct.items()}
        for demands, origin in zip(self._lists, self._origins, strict=True):
            for feature in features[id(demands)]:
                origins[feature][id(origin)] = origin
        return {feature: list(each.values()) for feature, each in origins.items()}

    def _distinct(self) -> dict[int, Sequence[Needs]]:
        return dict(zip(map(id, self._lists), self._lists, strict=True))
