"""Importing SPIR-V's grammar."""

import json
import shutil

import pytest

from codegen.__main__ import main
from tests.codegen.small_spec import ROOT

TABLE = "tosa_validator/formats/vgf/instructions.py"


def update(root, operands):
    shutil.copytree(ROOT / "spec", root / "spec")
    enums = {"FPEncoding": {"Odd": 3}, "Decoration": {"Binding": 1, "DescriptorSet": 2}}
    kinds = [{"kind": "IdResultType"}, {"kind": "IdResult"}, {"kind": "IdRef", "quantifier": "*"}]
    grammars = {
        "spirv.core": {
            "instructions": [
                {"opname": "OpNew", "class": "Graph", "opcode": 77, "operands": kinds},
                {"opname": "OpOther", "class": "Image", "opcode": 78},
            ],
            "operand_kinds": [
                {"kind": kind, "enumerants": [{"enumerant": name, "value": each} for name, each in values.items()]}
                for kind, values in enums.items()
            ],
        },
        "extinst.tosa.001000.1": {
            "instructions": [{"opname": "REVERSE", "opcode": 5, "operands": [{"name": each} for each in operands]}]
        },
        "extinst.nonsemantic.graph.debuginfo": {"instructions": []},
    }
    for name, grammar in grammars.items():
        (root / f"{name}.grammar.json").write_text(json.dumps(grammar))
    return main(["--root", str(root), "update-spirv", str(root)])


def test_the_table_follows_the_grammar_and_is_checked_without_it(tmp_path):
    assert update(tmp_path, ["axis", "input1"]) == 0
    table = {}
    exec((tmp_path / TABLE).read_text(), table)
    assert (table["CORE"], table["OPERATORS"]) == ({77: ("OpNew", 2, 1)}, {5: "REVERSE"})
    for grammar in tmp_path.glob("*.grammar.json"):
        grammar.unlink()
    assert main(["--root", str(tmp_path), "check", "--only", "spirv"]) == 0


@pytest.mark.parametrize("operands", [["input1", "axis"], ["axis"]])
def test_operands_that_differ_from_tosas_tables_are_refused(tmp_path, capsys, operands):
    assert update(tmp_path, operands) == 2
    assert "SPIR-V gives REVERSE the operands" in capsys.readouterr().err
    assert not (tmp_path / TABLE).exists()
