"""`python -m codegen`, from a changed specification to changed verdicts."""

import json
import re
import shutil

import pytest

from codegen.__main__ import main
from codegen.importing.importer import import_xml
from codegen.spec import facts
from tests.codegen.small_spec import (
    CONSTRAINT,
    ROOT,
    ROUND_TRIP,
    XML,
    make_checkout,
    make_project,
    output_of,
    rules_broken,
    snapshot,
)
from tests.shared import SHARED, needs_shared


def codegen(root, *arguments):
    if arguments[0] != "update":
        arguments += ("--only", "rules")
    return main(["--root", str(root), *map(str, arguments)])


@pytest.fixture(scope="module")
def settled(tmp_path_factory):
    """A project that has imported the small specification and claimed its one statement."""
    folder = tmp_path_factory.mktemp("settled")
    root = folder / "project"
    make_project(root)
    make_checkout(folder / "checkout")
    assert codegen(root, "update", folder / "checkout") == 0
    (fingerprint,) = json.loads((root / "spec/1.0/ledger.json").read_text())["operators"]["TWICE"]
    (root / "spec/constraints/small.toml").write_text(CONSTRAINT % fingerprint)
    assert codegen(root, "generate") == 0
    return folder


@pytest.fixture
def root(settled, tmp_path):
    shutil.copytree(settled, tmp_path, dirs_exist_ok=True)
    return tmp_path / "project"


def update(root, *replacements):
    text = XML
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    (root.parent / "tosa.xml").write_text(text)
    return codegen(root, "update", root.parent / "tosa.xml")


def test_verdicts_follow_a_changed_row_and_level(root, capsys):
    assert rules_broken(root) == []
    assert rules_broken(root, gap=0) == ["TWICE.gap-positive"]
    assert rules_broken(root, dtype="i16", width=9) == ["TWICE.types", "TWICE.level-w"]
    assert update(root, ('in_t="i8_t"', 'in_t="i16_t"'), ('max_kernel="8"', 'max_kernel="9"')) == 0
    assert rules_broken(root, dtype="i16", width=9) == []
    assert rules_broken(root) == ["TWICE.types"]
    said = capsys.readouterr().out
    assert "level 8K MAX_KERNEL: 8 -> 9" in said
    assert "TWICE\n    row removed: in_t=i8 (PRO-INT since 1.0)\n    row added: in_t=i16 (PRO-INT since 1.0)" in said
    assert "the ledger is kept" in said
    assert codegen(root, "check") == 0


def test_a_new_column_is_one_line_and_changes_no_row(root, capsys):
    assert (
        update(
            root,
            ('<type name="in_t"/>', '<type name="in_t"/><type name="acc_t"/>'),
            ('in_t="i8_t"', 'in_t="i8_t" acc_t="i32_t"'),
        )
        == 0
    )
    assert "Changes from 1.0.0:\n  TWICE\n    type columns added: acc_t\nLeft to do:" in capsys.readouterr().out


def test_many_new_rows_are_counted(root, capsys):
    row = next(line for line in XML.splitlines() if 'mode="a"' in line)
    assert update(root, (row, "".join(row.replace("i8_t", f"i{bits}_t") for bits in (4, 8, 16, 32)))) == 0
    assert "  TWICE\n    rows: 3 added\n" in capsys.readouterr().out


def test_an_update_ends_with_what_is_left_to_do(root, capsys):
    assert update(root, ("NOTHING", "NOVEL"), ('in_t="i8_t"', 'in_t="i16_t"')) == 0
    steps = re.split(r"\n  \d\. ", capsys.readouterr().out.partition("Left to do:")[2])[1:]
    wanted = ["NOVEL: its pseudocode", "element_types.py:\n       i16", "suite:\n       NOVEL", "scripts/test"]
    assert all(words in step for words, step in zip(wanted, steps, strict=True))


def test_an_update_that_changes_nothing_leaves_nothing_to_do(root, capsys):
    assert codegen(root, "update", root.parent / "checkout") == 0
    assert capsys.readouterr().out.endswith("0 files changed.\nThe specification has not changed.\n")


def test_a_new_extension_becomes_a_word_of_targets(root):
    assert (
        update(root, ("EXT-INT16", "EXT-WIDE"), ('<op_profile name="PRO-INT"/>', '<op_profile name="EXT-WIDE"/>')) == 0
    )
    assert rules_broken(root) == ["TWICE.types"]
    assert rules_broken(root, target="TOSA-1.0+INT+wide") == []


def test_a_new_version_stands_beside_the_old(root):
    assert update(root, ('minor="0"', 'minor="7"'), ("2*W", "3*W")) == 0
    assert rules_broken(root) == []
    assert rules_broken(root, target="TOSA-1.7+INT") == ["TWICE.output-shape"]
    assert output_of(root, ROUND_TRIP, "1.7") == ["1.7"]


def test_an_operator_whose_pseudocode_is_unseen_is_a_gap(root, capsys):
    assert update(root, ("NOTHING", "NOVEL")) == 0
    assert "NOVEL: its pseudocode has not been imported" in capsys.readouterr().out
    assert not (root / "tosa_rules/v1_0/nothing.py").exists()
    assert codegen(root, "check") == 1


def test_a_dropped_argument_that_a_constraint_needs_leaves_the_operator_undecided(root, capsys):
    assert update(root, (next(line for line in XML.splitlines() if '"gap"' in line), "")) == 0
    assert "TWICE\n    attribute gap: removed" in capsys.readouterr().out
    assert rules_broken(root, gap="") == ["TWICE.unclaimed"]


def test_an_argument_that_became_a_list_leaves_the_operator_undecided(root, capsys):
    assert update(root, ('type="i32_t" tensor-element-type="-"', 'type="tensor_t" tensor-element-type="i32_t"')) == 0
    assert "TWICE: the constraint gap-positive does not apply" in capsys.readouterr().out
    assert codegen(root, "check") == 1


def test_a_scalar_input_is_a_tensor_of_one_element():
    gap = import_xml(XML.replace('category="attribute"', 'category="input"').encode()).operators[0].arguments[1]
    assert (gap.kind, gap.type, gap.shape, gap.ranks) == ("tensor", "i32", "[1]", ["1", "1"])


def test_a_type_variable_that_nothing_limits_leaves_the_operator_undecided(root, capsys):
    assert update(root, ('"in_t" shape="[N,2*W]"', '"out_t" shape="[N,2*W]"')) == 0
    assert "TWICE: no type row or constraint says what out_t may be" in capsys.readouterr().out
    assert rules_broken(root) == ["TWICE.unclaimed"]


def test_a_rule_whose_statement_has_gone_is_named(root, capsys):
    (root.parent / "checkout/pseudocode/operators/TWICE.tosac").write_text("")
    assert codegen(root, "update", root.parent / "checkout") == 0
    assert "amend or remove each:\n       TWICE.gap-positive (" in capsys.readouterr().out
    assert codegen(root, "update", root.parent / "checkout") == 0
    assert codegen(root, "generate") == 0
    assert codegen(root, "check") == 1
    (root / "spec/constraints/small.toml").unlink()
    assert codegen(root, "generate") == 0
    assert codegen(root, "check") == 0


FAMILY = """
[families]
both = ["TWICE", "NOTHING"]

[both."$id"]
each = [{ id = "first", claims = ["%s"] }, { id = "second", claims = ["%s", "%s"] }]
holds = "1 == 1"
meaning = "It holds."
message = "it does not"
hint = "Make it."
"""


@pytest.mark.parametrize("minor", "07")
@pytest.mark.parametrize(("position", "rule"), [(0, "first"), (2, "second")])
def test_each_entry_operator_and_statement_is_followed_alone(root, capsys, minor, position, rule):
    checkout = root.parent / "checkout"
    statements = ["ERROR_IF(gap < 1);", "ERROR_IF(b);", "ERROR_IF(c);"]
    for name in ("TWICE", "NOTHING"):
        (checkout / f"pseudocode/operators/{name}.tosac").write_text("".join(statements))
    codegen(root, "update", checkout)
    fingerprints = tuple(json.loads((root / "spec/1.0/ledger.json").read_text())["operators"]["TWICE"])
    (root / "spec/constraints/small.toml").write_text(FAMILY % fingerprints)
    del statements[position]
    (checkout / "pseudocode/operators/TWICE.tosac").write_text("".join(statements))
    (checkout / "tosa.xml").write_text(XML.replace('minor="0"', f'minor="{minor}"'))
    capsys.readouterr()
    assert codegen(root, "update", checkout) == 0
    entry = f"1.{minor} TWICE.{rule} TWICE:{fingerprints[position]}"
    assert [line.split("): ")[1] for line in capsys.readouterr().out.splitlines() if "small.toml" in line] == [entry]
    assert codegen(root, "check") == 1
    (root / "spec/waivers.toml").write_text(f'[kept]\nreason = "The prose says so."\nkeeps = ["{entry}"]')
    assert codegen(root, "check") == 0


def test_a_mistyped_claim_fails_the_check(root, capsys):
    path = root / "spec/constraints/small.toml"
    path.write_text(path.read_text().replace('claims = ["', 'claims = ["0badf00d", "'))
    assert codegen(root, "check") == 1
    assert "0badf00d" in capsys.readouterr().out


def test_another_version_of_ruff_is_refused(root, capsys, monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda name: "0.8.0")
    assert codegen(root, "generate") == 2
    assert "and found 0.8.0" in capsys.readouterr().err


def test_a_statement_in_any_file_of_pseudocode_is_seen(root, capsys):
    (root.parent / "checkout/pseudocode/operators/helper.tosac").write_text("REQUIRE(x > 0);")
    assert codegen(root, "update", root.parent / "checkout") == 0
    assert "helper.tosac:1: REQUIRE(x > 0)" in capsys.readouterr().out
    assert codegen(root, "check") == 1


@pytest.mark.parametrize(
    ("pseudocode", "is_gap"),
    [
        ("ERROR_IF( gap<1 ); // REQUIRE(nothing);", False),
        ("ERROR_IF(gap < 2);", True),
        ("if (N > 1) {\n  ERROR_IF(gap < 1);\n}", True),
        ("ERROR_IF(gap < 1);\nREQUIRE(f(N) > 0)", True),
        ("ERROR_IF(gap < 1);\nLEVEL_CHECK(N <= MAX_KERNEL);", True),
    ],
)
def test_a_new_or_changed_statement_is_a_gap_until_it_is_claimed(root, capsys, pseudocode, is_gap):
    (root.parent / "checkout/pseudocode/operators/TWICE.tosac").write_text(pseudocode)
    assert codegen(root, "update", root.parent / "checkout") == 0
    assert ("TWICE.tosac:" in capsys.readouterr().out) == is_gap
    assert codegen(root, "check") == int(is_gap)
    assert rules_broken(root) == ["TWICE.unclaimed"] * is_gap


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("</levels>", "</level>", 12),
        ('"never-loaded.dtd">', '"x" [<!ENTITY e SYSTEM "other.xml">]>', 2),
        ("<name>TWICE", "<name>&e;TWICE", 16),
        ('mode="a"', 'mode="&e;"', 28),
        ('major="1"', 'major="0"', 4),
        ('max_kernel="8"', 'max_kernel="lots"', 11),
        ("<arguments/>", "<arguments/><cost/>", 32),
        ("<arguments/>", "<arguments/>twice as slow", 30),
        ("<name>TWICE", '<name old="yes">TWICE', 16),
        ("PRO-INT</profile_supported>", "PRO-INT<unless/></profile_supported>", 7),
        ('min="2"', 'min="3"', 20),
        ('name="8K"', 'name="Int16"', 11),
        ('name="gap"', 'name="gap" units="m"', 22),
        ('name="gap"', 'name="input"', 22),
        ("<name>TWICE", "<name>../TWICE", 16),
        ('name="PRO-FP"/></typesupport>', 'name="EXT-NEW"/></typesupport>', 33),
        ('in_t="i8_t"', "", 28),
        ('limit="MAX_KERNEL"', 'limit="MAX_OTHER"', 19),
        ('value="W"', 'value="open(W)"', 18),
        ('value="W"', 'value="H"', 18),
        ("[N,2*W]", "[N,W**2]", 23),
        ("[N,2*W]", "{N}", 23),
    ],
)
def test_bad_xml_gets_its_line_and_changes_nothing(root, capsys, old, new, line):
    before = snapshot(root)
    assert update(root, (old, new)) == 2
    assert f"tosa.xml: line {line}:" in capsys.readouterr().err
    assert snapshot(root) == before


def test_a_missing_file_is_named(root, capsys):
    assert codegen(root, "update", root / "absent.xml") == 2
    assert "absent.xml: No such file" in capsys.readouterr().err


def test_check_finds_stale_missing_and_orphaned_files_and_generate_mends_them(root, capsys):
    before = snapshot(root)
    (root / "tosa_rules/v1_0/twice.py").write_text("")
    (root / "docs/rules.md").unlink()
    (root / "tosa_rules/v1_0/extra.py").write_text("")
    assert codegen(root, "check") == 1
    said = capsys.readouterr().out
    assert all(each in said for each in ("twice.py: stale", "rules.md: missing", "extra.py: orphaned"))
    assert codegen(root, "generate") == 0
    assert snapshot(root) == before


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("holds =", "hold =", "not a field"),
        ('"gap >= 1"', "1", "wrong type"),
        ("gap >= 1", "gap >=", "not an expression"),
        ("{gap}", "{gap", "stray brace"),
        ("claims", 'after = ["gap-positive"]\nclaims', "after itself"),
        ("claims", 'after = ["gap-positiv"]\nclaims', "no rule"),
        ("claims", "each = [{}]\nclaims", "its own `claims`"),
        ("[TWICE.", "[doubles.", "neither an operator"),
    ],
)
def test_a_bad_constraint_is_named(root, capsys, old, new, said):
    (root / "spec/constraints/small.toml").write_text((CONSTRAINT % "").replace(old, new))
    assert codegen(root, "generate") == 2
    error = capsys.readouterr().err
    assert "small.toml: [" in error
    assert said in error


@needs_shared
@pytest.mark.parametrize(("folder", "version"), [("1.0.2", "1.0"), ("1.1-draft", "1.1")])
def test_the_committed_facts_are_those_of_arms_xml(folder, version):
    spec = import_xml((SHARED / "spec" / folder / "tosa.xml").read_bytes())
    assert facts.dump(spec) == (ROOT / "spec" / version / "tables.json").read_text()
