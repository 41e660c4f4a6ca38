"""The property tests notice a fault in the rules. `python -m scripts.mutate_rules` tries every operator."""

import tosa_rules
from scripts.mutate_rules import results


def test_every_mutant_of_one_operator_is_killed():
    outcomes = list(results(tosa_rules.operator("1.0", "ARGMAX")))
    assert {kind for kind, _, _ in outcomes} == {"drop a row", "drop a check", "flip a comparison", "move a bound"}
    assert [description for _, description, is_killed in outcomes if not is_killed] == []
