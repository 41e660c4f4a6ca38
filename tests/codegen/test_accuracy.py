"""The accuracy rules follow the specification: a changed passage or a float operator without a rule fails the check."""

import json

import pytest

from tests.codegen.small_spec import output_of, rules_broken
from tests.codegen.test_update import codegen, root, settled, update  # noqa: F401

CHAPTER = """=== Small operators

==== TWICE (an old name)

It repeats each element.

*Precision Requirements*

Be within two units.

include::{generated}/operators/TWICE.adoc[]

|Input|-0
|Output|-0

=== Overall precision requirements

Be careful.
"""
LIBRARY = "// Ours.\nbool_t is_near(fp64_t a) {\n  return a < 1;\n}\n"
RULE = """
[rules.twice]
operators = ["TWICE"]
kind = "ulp"
error = "2 * gap"
meaning = "It is near."
"""
ERROR = """
from types import SimpleNamespace
from tosa_rules.accuracy import accuracy_table
print(accuracy_table("1.0").rules["TWICE"][0].error(SimpleNamespace(gap=3)))
"""


def import_passages(project, old="", new=""):
    checkout = project.parent / "checkout"
    for name, text in (("chapters/small.adoc", CHAPTER), ("pseudocode/library/tosa_reference_check.tosac", LIBRARY)):
        (checkout / name).parent.mkdir(exist_ok=True)
        (checkout / name).write_text(text.replace(old, new))
    assert codegen(project, "update", checkout) == 0


@pytest.fixture
def claimed(root):  # noqa: F811
    import_passages(root)
    assert codegen(root, "check") == 1
    sources = json.loads((root / "spec/1.0/ledger.json").read_text())["library"]
    own = list(sources.pop("TWICE.accuracy"))
    shared = [f"{source}:{each}" for source in sources for each in sources[source]]
    (root / "spec/accuracy.toml").write_text(f"claims = {shared}\n{RULE}claims = {own}\n")
    assert codegen(root, "generate") == codegen(root, "check") == 0
    return root


@pytest.mark.parametrize(
    ("old", "new", "source"),
    [
        ("two units", "three units", "TWICE"),
        ("|Output|-0", "|Output|+0", "TWICE"),
        ("Be careful", "Be bold", "general"),
        ("a < 1", "a < 2", "library"),
        ("It repeats", "It doubles", None),
        ("// Ours.", "// Mine.", None),
    ],
)
def test_a_changed_passage_is_reported_and_leaves_verdicts_alone(claimed, capsys, old, new, source):
    capsys.readouterr()
    import_passages(claimed, old, new)
    said = capsys.readouterr().out
    assert (f"{source}\n    PRECISION statements: 1 removed, 1 added" if source else "has not changed") in said
    assert codegen(claimed, "check") == bool(source)
    assert rules_broken(claimed) == []


def test_a_formula_becomes_code(claimed):
    assert output_of(claimed, ERROR) == ["6"]


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (RULE, None),
        ("", "has no rule for it"),
        (RULE + 'when = "gap > 1"', "has no rule for it"),
        (RULE.replace("gap", "gaps"), "names gaps"),
    ],
)
def test_a_float_operator_needs_a_rule_that_fits_it(root, capsys, rules, said):  # noqa: F811
    (root / "spec/accuracy.toml").write_text(rules)
    assert update(root, ('in_t="i8_t"', 'in_t="fp16_t"')) == 0
    assert codegen(root, "check") == bool(said)
    assert (said or "Up to date") in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (RULE.replace("ulp", "near"), "must be one of"),
        (RULE.replace('error = "2 * gap"', ""), "needs `error`"),
        (RULE.replace("2 * gap", "2 *"), "invalid syntax"),
        (RULE.replace("2 * gap", "gap.real"), "more than arithmetic"),
        (RULE.replace("meaning", "means"), "means"),
        ("special.TWICE = [1.0]", "a float for each"),
    ],
)
def test_a_bad_rule_is_named(root, capsys, rules, said):  # noqa: F811
    (root / "spec/accuracy.toml").write_text(rules)
    assert codegen(root, "generate") == 2
    error = capsys.readouterr().err
    assert "accuracy.toml: " in error
    assert said in error
