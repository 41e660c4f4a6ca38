"""What the nodes of a graph ask of a target, and which operator asks for what."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_rules import Target
from tosa_rules.tables import Needs
from tosa_validator.core.findings import Location
from tosa_validator.engine.requirements import relied_on, smallest_features


class Demands:
    """A graph has few distinct demands, so each has a bit, and an operator's are one number."""

    def __init__(self) -> None:
        self._bit_of: dict[Needs, int] = {}
        # Nodes that are alike share one list of demands. Each is held, so that no other can take its id.
        self._lists: dict[int, tuple[int, Sequence[Needs]]] = {}
        self._origins: list[Location] = []
        self._asked: list[int] = []

    def add(self, origin: Location, demands: Sequence[Needs]) -> None:
        bits, _ = self._lists.get(id(demands)) or self._new_list(demands)
        if self._origins and origin is self._origins[-1]:
            self._asked[-1] |= bits
        else:
            self._origins.append(origin)
            self._asked.append(bits)

    def smallest_features(self, near: Target) -> frozenset[str]:
        return smallest_features(set(self._bit_of), near)

    def responsible(self, requires: Target) -> dict[str, list[Location]]:
        features = {bit: relied_on(needs, requires) for needs, bit in self._bit_of.items()}
        responsible = {}
        for feature in sorted(requires.features):
            relying = sum(bit for bit in features if feature in features[bit])
            origins = [origin for origin, bits in zip(self._origins, self._asked, strict=True) if bits & relying]
            responsible[feature] = list({id(origin): origin for origin in origins}.values())
        return responsible

    def _new_list(self, demands: Sequence[Needs]) -> tuple[int, Sequence[Needs]]:
        bits = 0
        for needs in demands:
            bits |= self._bit_of.setdefault(needs, 1 << len(self._bit_of))
        self._lists[id(demands)] = bits, demands
        return bits, demands
