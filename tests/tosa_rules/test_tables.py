"""The generated tables against counts taken from the specification, and the language's treatment of unknowns."""

import re
import subprocess
import sys

import pytest

import tosa_rules
from tosa_rules.language import UNKNOWN, at, broadcast, broadcastable, differ, show
from tosa_validator.core.rules import operator_rules


def operators(version):
    return [tosa_rules.operator(version, name) for name in tosa_rules.operator_names(version)]


def test_counts():
    released, draft = operators("1.0"), operators("1.1")
    assert (len(released), len(draft)) == (75, 100)
    assert sum(len(each.rows) for each in released) == 389
    assert sum(len({row.types for row in each.rows}) for each in draft) == 1931
    assert sum(row.since == "1.0" for each in draft for row in each.rows) == 389
    assert sum(bool(argument.constant_under) for each in released for argument in each.inputs) == 29


@pytest.mark.parametrize("version", tosa_rules.VERSIONS)
def test_every_rule_has_a_regular_id_a_meaning_and_a_hint(version):
    for operator in operators(version):
        assert not operator.unsettled
        for rule in operator_rules(operator).values():
            assert re.fullmatch(rf"{operator.name}\.[a-z][a-z0-9-]*", rule.id)
            assert rule.meaning.endswith(".")
            assert rule.hint.endswith(".")


def test_an_operator_is_loaded_without_the_others_or_the_reference():
    script = "import sys, tosa_rules; tosa_rules.operator('1.0', 'ADD'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {name for name in loaded if name.startswith("tosa_rules.v1")} == {
        "tosa_rules.v1_0",
        "tosa_rules.v1_0._version",
        "tosa_rules.v1_0.add",
    }
    assert "tosa_rules.reference" not in loaded


def test_nothing_is_certain_of_an_unknown():
    assert not differ((UNKNOWN, 3), (2, 3))
    assert differ((UNKNOWN, 3), (2, 4))
    assert differ((UNKNOWN,), (2, 4))
    assert not differ(UNKNOWN, (2, 4))
    assert at((1, 2), 2) is UNKNOWN
    assert broadcastable((UNKNOWN, 1), (5, 7))
    assert show(broadcast((UNKNOWN, UNKNOWN), (1, 7))) == "[?, 7]"
