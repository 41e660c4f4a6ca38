"""`explain` and `targets`."""

import pytest

from tests.cli.models import INT
from tosa_rules import VERSIONS, operator_names, parse_target, specification
from tosa_validator.check.rule_index import find_rule, rule_ids


def rows(text):
    return [line.split() for line in text.splitlines()]


def test_an_operator_under_a_target(command):
    text = command("explain", "conv2d", "--target", INT).out
    assert ["i8", "i8", "i32", "i32", "PRO-INT", "yes"] in rows(text)
    assert ["i16", "i8", "i48", "i48", "EXT-INT16", "no"] in rows(text)
    assert "MAX_STRIDE. That is 8192 at level 8K." in text


def test_a_name_that_both_have(command):
    text = command("explain", "ADD").out
    assert "ADD in TFLite is mapped" in text
    assert "ADD in TOSA 1.0" in text


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        (["ARGMAX.types"], "Types in TOSA 1.0"),
        (["argmax.TYPES", "-t", "TOSA-1.1+INT"], "EXT-INT64"),
        (["mapping.custom-operator"], "A custom operator"),
        (["UNIQUE"], "not mapped"),
        (["DIM", "-t", INT], "TOSA 1.0 has no such operator"),
    ],
)
def test_explain(command, argv, expected):
    outcome = command("explain", *argv)
    assert outcome.status == 0
    assert expected in outcome.out


def test_an_unknown_name_gets_the_nearest(command):
    outcome = command("explain", "CONV2D.typs")
    assert outcome.status == 2
    assert "did you mean CONV2D.types?" in outcome.err


def test_every_rule_has_a_meaning():
    assert all(find_rule(rule_id).meaning for rule_id in rule_ids())


def test_every_operator_of_the_latest_version_is_explained(command):
    for name in operator_names(VERSIONS[-1]):
        assert f"{name} in TOSA {VERSIONS[-1]}" in command("explain", name, "-t", f"TOSA-{VERSIONS[-1]}+INT").out


def test_targets_lists_words_that_a_target_takes(command):
    listed = rows(command("targets").out)
    words = {row[1]: row[0] for row in listed if row and row[0].startswith("+")}
    for version in VERSIONS:
        for feature in specification(version).extensions:
            assert parse_target(f"TOSA-{version}+INT+FP{words[feature]}").has(feature)
    assert ["TOSA-1.1", "(draft)"] in listed
    assert ["MAX_RANK", "32", "6"] in listed
    assert ["ethos-u85", str(parse_target("ethos-u85"))] in listed
