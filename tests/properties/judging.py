"""The engine's word on generated graphs, set against the generator's."""

from hypothesis import strategies as st

import tosa_rules
from tosa_rules import Target
from tosa_validator.core.findings import verdict_of
from tosa_validator.engine.judge import judge
from tosa_validator.strategies import illegal_graphs, legal_graphs, targets

# CUSTOM always draws this warning.
REMARKS = {"graph.custom-operator"}


def reported(graph, target):
    """Each rule that the engine reports, with its kind."""
    return {finding.rule: finding.kind for finding in judge(graph, target).findings}


def conforms(graph, target):
    return verdict_of(judge(graph, target).findings) == "conforms"


def misjudgement(labelled, rules, rule=None):
    """How the `rules` that the engine reports depart from the label of a graph, if they do. `rule` must be one."""
    found = set(rules) - (REMARKS - labelled.broken)
    if found <= labelled.broken and bool(found) == bool(labelled.broken) and rule in (None, *found):
        return None
    return f"the generator broke {sorted(labelled.broken)}, and the engine reports {sorted(found)}"


def all_features(version):
    return tosa_rules.widest_target(version).features


def strictest(version):
    """Every row is enabled, and every rule that an extension or a level could lift is in force."""
    return Target(version, all_features(version) - {"EXT-DYNAMIC"}, "8K")


def without(target, feature):
    """The target less a feature, and less any extension that is left with no profile."""
    extends = tosa_rules.specification(target.version).extensions
    features = target.features - {feature}
    kept = {each for each in features if each not in extends or features.intersection(extends[each])}
    return Target(target.version, kept, target.level)


def is_whole(target):
    """Whether it has a profile, and one for each extension."""
    return bool(target.features) and without(target, "").features == target.features


def any_legal(version):
    return targets(version).flatmap(legal_graphs)


def any_illegal(version):
    return targets(version).flatmap(illegal_graphs)


def any_case(version):
    return st.one_of(any_legal(version), any_illegal(version))
