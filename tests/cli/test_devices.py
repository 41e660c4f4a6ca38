"""Every command knows a device, and calls it by its name."""

import json
import sys
from xml.etree import ElementTree

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cli.models import ROOT
from tests.devices.boundaries import i8
from tests.devices.graphs import conv, file_of, graph, op, rescale
from tests.devices.test_own_device import HEADER, limit
from tests.devices.vela import need_vela
from tests.engine.graphs import t
from tosa_rules import PRESETS
from tosa_validator import Report, UnreadableError, UsageError, supports, validate
from tosa_validator.devices.lookup import device_named
from tosa_validator.strategies import illegal_graphs, legal_graphs

LACKING = "ethos-u55.BITWISE_NOT.operator"


@pytest.fixture(autouse=True)
def files(folder):
    (folder / "not.tosa").write_bytes(file_of(graph(op("BITWISE_NOT", [i8(4)]))))
    (folder / "conv.tosa").write_bytes(file_of(graph(conv(i8(1, 5, 5, 2), stride=(2, 2)))))
    (folder / "board.toml").write_text(HEADER + limit("stride_y == 1"))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Ethos-U55", "ethos-u55"),
        ("ethos-u55-32", "ethos-u55"),
        ("ethos-u65-512", "ethos-u65"),
        ("TOSA-1.0+INT+int16+int4+u55", "ethos-u55"),
        ("TOSA-1.0+INT+FP+u55", "ethos-u55"),
        ("ethos-u85+int16", "ethos-u85"),
    ],
)
def test_spellings(text, name):
    report = validate("not.tosa", text)
    assert (report.device, report.target, report.conforms) == (name, PRESETS[name], name == "ethos-u85")


def test_a_device_with_more_than_it_has_does_not_go_by_its_bare_name():
    assert validate("float.tflite", "ethos-u85+FP").device == "ethos-u85+FP"


def test_a_graph_that_states_a_device_is_held_to_it_and_cannot_name_a_file():
    stated = graph(op("BITWISE_NOT", [i8(4)]))
    stated.target = "TOSA-1.0+INT+int16+int4+u55"
    assert [finding.rule for finding in validate(stated).findings] == [LACKING]
    stated.target = "board.toml"
    with pytest.raises(UnreadableError, match="states a target that cannot be used"):
        validate(stated)


def test_reports_name_the_device(command):
    both = ("check", "not.tosa", "-t", "ethos-u55", "-t", "ethos-u65")
    assert "not.tosa violates ethos-u55: 1 of 1 operator" in command(*both[:4]).out
    assert [each["device"] for each in command(*both, "-f", "json").results] == ["ethos-u55", "ethos-u65"]
    assert [each.get("name") for each in ElementTree.fromstring(command(*both, "-f", "junit").out)] == [
        "ethos-u55",
        "ethos-u65",
    ]
    assert all("ethos-u65" in command(*both, "-f", form).out for form in ("text", "sarif", "html"))
    assert command("check", "empty.tflite", "-t", "ethos-u55", "-f", "json").results[0]["device"] == "ethos-u55"


def test_export_and_accept(command, folder):
    assert command("export", "not.tosa", "-o", "out.tosa", "-t", "ethos-u55").status == 1
    assert not (folder / "out.tosa").exists()
    assert command("check", "not.tosa", "-t", "ethos-u55", "--accept", LACKING).status == 0
    assert command("check", "not.tosa", "-t", "ethos-u65", "--accept", LACKING).status == 1
    assert f"did you mean {LACKING}" in command("check", "not.tosa", "--accept", LACKING[:-1]).err


def test_explain(command):
    assert "ethos-u55 has no BITWISE_NOT" in command("explain", LACKING).out
    assert "ethos-u55.RESIZE.factor" in command("explain", "RESIZE", "-t", "ethos-u55").out
    assert all(word in command("explain", "ethos-u65").out for word in ("ethos-u65.CONV2D.stride", "GATHER"))
    assert "It holds." in command("explain", "board.CONV2D.mine", "-t", "board.toml").out
    assert "board.CONV2D.mine" in command("explain", "board.toml").out
    assert "--target" in command("explain", "board.CONV2D.mine").err


def test_explain_offers_no_types_of_an_operator_that_the_device_lacks(command):
    lacking, offered = (command("explain", "GATHER", "-t", device).out for device in ("ethos-u55", "ethos-u85"))
    assert "ethos-u55 has no such operator" in lacking and " yes" not in lacking
    assert "has no such operator" not in offered and " yes" in offered


def test_explain_knows_close_forms_and_other_spellings(command):
    assert "differs by a step, unless you pass --exact" in command("explain", "SOFTMAX", "-t", "ethos-u55").out
    assert "--exact" not in command("explain", "SOFTMAX").out
    assert command("explain", "ethos-u55-64.CONV2D.stride").out.startswith("ethos-u55.CONV2D.stride")


def test_settings_find_a_device_beside_them(command, folder, monkeypatch):
    settings_text = 'target = "mine"\naccept = ["board.CONV2D.mine"]\ntargets.mine = "board.toml"'
    (folder / "pyproject.toml").write_text(f"[tool.tosa-validator]\n{settings_text}")
    (folder / "below").mkdir()
    monkeypatch.chdir(folder / "below")
    assert "conforms to board: 5 operators, with 1 finding accepted" in command("check", "../conv.tosa").out
    assert "board.toml" in command("targets").out.partition("Named targets")[2]


def test_diff_checks_against_the_saved_device(command):
    command("check", "conv.tosa", "-t", "ethos-u55", "-o", "old.json")
    assert LACKING in command("diff", "old.json", "not.tosa").out
    command("check", "not.tosa", "-t", "board.toml", "-o", "old.json")
    assert "give its file with --target" in command("diff", "old.json", "conv.tosa").err
    assert command("diff", "old.json", "conv.tosa", "-t", "board.toml").status == 1


def test_supports():
    assert not supports("GATHER", "ethos-u55") and supports("GATHER", "ethos-u85")
    assert [each.rule for each in supports("MATMUL", "ethos-u55", A="i16").findings] == ["ethos-u55.MATMUL.int8-only"]
    assert not supports("CONV2D", "board.toml", stride=(2, 2))
    # Its weights may be constants, and a RESCALE may follow.
    assert supports("CONV2D", "ethos-u55", input="i16[1,?,?,8]", weight="i8", stride=(2, 2))


def test_a_mapping_can_ask_about_trial_nodes():
    wide = conv(t("i16", 1, 2, 2, 2))
    assert device_named("ethos-u55").trials()([wide.node, rescale(wide).node])
    assert not device_named("ethos-u55").trials()([wide.node])


def test_the_suite_of_a_device(command, folder):
    operators = ["--operator", "REDUCE_MAX", "--operator", LACKING.split(".")[1]]
    assert "for ethos-u55" in command("suite", "-t", "ethos-u55", "-o", "suite", *operators).out
    cases = [json.loads(line) for line in (folder / "suite/cases.jsonl").read_text().splitlines()]
    chosen = [case for case in cases if case["expect"] == ["conforms"] or case["rule"].startswith("ethos")]
    assert LACKING in {case["rule"] for case in chosen}
    for case in chosen:
        assert [validate(folder / "suite" / case["file"], case["target"]).verdict] == case["expect"]


@settings(max_examples=20)
@given(st.deferred(lambda: legal_graphs("ethos-u55") | illegal_graphs("ethos-u55", "ethos-u55.ARGMAX.channels")))
def test_strategies(case):
    errors = [each.rule for each in validate(case.graph, "ethos-u55").findings if each.severity == "error"]
    assert errors == ([] if case.legal else [case.rule])


def test_vela_places_each_operator_and_gives_its_reason(command):
    need_vela()
    outcome = command("check", "custom.tflite", "-t", "ethos-u55-64", "--vela", "-f", "json")
    jsonschema.validate(json.loads(outcome.out), json.loads((ROOT / "tosa_validator/report.schema.json").read_text()))
    report = Report.from_json(outcome.out)
    [result] = report.vela
    assert (result.accelerator, result.export, result.choice) == ("ethos-u55-64", None, None)
    custom = next(each for each in result.placements if each.location.operator != "ADD")
    assert (custom.on, custom.reason) == ("cpu", "Unsupported opType")
    assert len(result.placements) == len(report.operators)
    assert "Unsupported opType" in str(report)


def test_vela_has_the_last_word_on_what_conforms(folder):
    need_vela()
    assert validate("conv.tosa", "ethos-u85", vela=True).vela[0].export.is_all_on_npu
    report = validate(graph(op("ABS", [t("fp32", 4)])), "ethos-u85+FP", vela=True)
    assert [(finding.rule, report.verdict) for finding in report.findings] == [("device.not-compiled", "violates")]


def test_the_export_of_a_model_is_not_advised():
    need_vela()
    report = validate("int.tflite", "ethos-u85", vela=True)
    assert report.vela[0].export.is_all_on_npu and report.vela[0].choice == "model"
    assert "Compile the .tflite" in str(report) and "agrees" in str(report)


def test_vela_needs_a_device_and_the_extra(command, monkeypatch):
    assert "needs an Ethos-U" in command("check", "int.tflite", "--vela", "-t", "board.toml").err
    monkeypatch.setitem(sys.modules, "ethosu", None)
    with pytest.raises(UsageError, match=r"needs ethos-u-vela: .*\[compile\]"):
        validate("int.tflite", "ethos-u55", vela=True)
