"""The smallest set of profiles and extensions that meets every demand."""

from __future__ import annotations

from collections.abc import Iterable

from tosa_rules import Target, specification
from tosa_rules.tables import Needs
from tosa_rules.target import in_order, word_of


def smallest_features(demands: Iterable[Needs], near: Target) -> frozenset[str]:
    """Adds as little as it can to what `near` has, and is then as small as it can be."""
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
