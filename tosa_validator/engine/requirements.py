"""What the nodes of a graph ask of a target, and the smallest set of profiles and extensions that meets it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tosa_rules import Target, specification
from tosa_rules.tables import Needs
from tosa_rules.target import in_order, word_of
from tosa_validator.core.findings import Location


class Demands:
    """Records which profiles and extensions each operator needs, as one bit for each distinct demand."""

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


def smallest_features(demands: Iterable[Needs], near: Target) -> frozenset[str]:
    """The features that meet all demands, adding as few as possible to those of `near` and none to spare."""
    tables = specification(near.version)
    order = [*tables.profiles, *tables.extensions]
    wanted = sorted({*demands, tuple(frozenset([profile]) for profile in tables.profiles)}, key=len)
    solutions = []
    pending: list[frozenset[str]] = [frozenset()]
    seen = set(pending)
    while pending:
        chosen = pending.pop()
        profiles = [_profiles_for(feature, near) for feature in chosen]
        unmet = next((needs for needs in (*wanted, *profiles) if needs and not any(map(chosen.issuperset, needs))), ())
        if not unmet:
            solutions.append(chosen)
        larger = {chosen | together for together in unmet} - seen
        seen |= larger
        pending += larger
    return min(solutions, key=lambda each: (len(each - near.features), len(each), sorted(map(order.index, each))))


def _profiles_for(feature: str, target: Target) -> Needs:
    return tuple(frozenset([profile]) for profile in specification(target.version).extensions.get(feature, ()))


def missing_features(needs: Needs, target: Target) -> frozenset[str]:
    return smallest_features([needs], target) - target.features


def relied_on(demand: Needs, target: Target) -> set[str]:
    """The features of `target` without which it would not meet the demand."""

    def essential(needs: Needs) -> frozenset[str]:
        met = [together for together in needs if together <= target.features]
        return frozenset.intersection(*met) if met else frozenset()

    features = set(essential(demand))
    return features.union(*(essential(_profiles_for(feature, target)) for feature in features))


def named(features: Iterable[str]) -> str:
    return " and ".join(in_order(features))


def as_words(features: Iterable[str]) -> str:
    return "".join(f"+{word_of(feature)}" for feature in in_order(features))
