"""`--accept-io` and `--accept-operator` pass what they name, and nothing else."""

import pytest

from tests.check.diagnosis.models import DEVICE, Chain, float_io, float_section
from tosa_validator import ConformanceError, UsageError, export
from tosa_validator.cli.main import run


def failing(report):
    return {finding.location.operator for finding in report.findings if finding.severity == "error"}


def test_the_edges_are_accepted_and_stay_in_the_report():
    report = float_io().check(accept_io=True)
    assert (report.verdict, report.causes) == ("conforms", ())
    assert [each.status for each in report.operators] == ["accepted", "accepted", "conforms", "accepted"]


@pytest.mark.parametrize(
    ("chain", "left"),
    [
        (Chain("FLOAT32", shape=(2, 4)).reshape(1, 8).dense(), {"RESHAPE", "FULLY_CONNECTED"}),
        (float_section().dequantize(), {"DEQUANTIZE", "CUMSUM", "QUANTIZE"}),
        (Chain().dense().dequantize().cumsum(), {"DEQUANTIZE", "CUMSUM"}),
        (Chain().dense().argmax(), {"ARG_MAX"}),
    ],
    ids=["float model", "section", "tail", "int64"],
)
def test_nothing_but_the_edges_is_accepted(chain, left):
    assert failing(chain.check(accept_io=True)) == left


def test_a_move_at_an_edge_is_still_held_to_the_level():
    chain = Chain().dequantize().reshape(1, 1, 1, 1, 1, 1, 8)
    report = chain.check("TOSA-1.0+INT+8k", accept_io=True)
    assert [each.rule for each in report.findings if not each.accepted] == ["RESHAPE.level-rank"]


def test_what_is_undecided_stays_so():
    report = Chain("FLOAT32", signature=(1, -1)).quantize().check(accept_io=True, accept_operator="QUANTIZE")
    assert report.verdict == "undecided"


@pytest.mark.parametrize("given", [2, "2", "#2", "0.2", "CUMSUM", "cumsum", ["CUMSUM", 99]])
def test_an_operator_is_accepted_without_its_neighbours(given):
    report = float_section().check(accept_operator=given)
    assert failing(report) == {"DEQUANTIZE", "QUANTIZE"}
    assert "--accept-operator 1,3." in report.causes[0].advice


def test_a_position_is_of_one_operator_in_one_subgraph():
    chain = Chain("FLOAT32").dense().dense()
    assert [each.status for each in chain.check(accept_operator=0).operators] == ["accepted", "violates"]
    assert not any(each.accepted for each in chain.check(accept_operator="1.0").findings)


def test_a_custom_operator_is_not_taken_for_the_builtin_that_it_is_named_after():
    chain = Chain()
    y = chain.m.tensor("INT8", (1, 8), scale=0.5)
    chain.m.custom("ADD", [chain.x], [y])
    chain.x = y
    assert chain.check(accept_operator="ADD").verdict == "unmappable"
    assert chain.check(accept_operator="CUSTOM").conforms


def test_what_an_accepted_operator_leaves_unchecked_is_not_hidden():
    report = Chain().then("Ids", "INT64").then("CAST", "INT8").check(accept_operator=0)
    assert report.verdict == "undecided"
    broken = Chain().then("RELU", "INT32").check(accept_operator=0)
    assert not broken.conforms
    assert "cannot be accepted" in broken.findings[0].hint


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"accept_operator": "CUMSUN"}, "did you mean CUMSUM"),
        ({"accept_operator": "TFLite_Detection_PostProcess"}, "--accept-custom"),
        ({"accept_operator": -1}, "position"),
        ({"accept_operator": 2.1}, "position"),
        ({"accept_operator": True}, "position"),
        ({"accept_io": "no"}, "true or false"),
    ],
)
def test_a_wrong_argument_is_refused(options, words):
    with pytest.raises(UsageError, match=words):
        float_io().check(**options)


def test_flags_and_settings_add_up_and_export_takes_neither(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.tflite").write_bytes(float_section().dequantize().build())
    check = ["check", "m.tflite", "-t", DEVICE]
    assert run([*check, "--accept-operator", "1,2,3"]) == 1
    assert run([*check, "--accept-operator", "1,2,3", "--accept-io"]) == 0
    (tmp_path / "pyproject.toml").write_text('[tool.tosa-validator]\naccept-io = true\naccept-operator = [1, "CUMSUM"]')
    assert run(check) == 1
    assert run([*check, "--accept-operator", "3"]) == 0
    (tmp_path / "io.tflite").write_bytes(float_io().build())
    assert run(["export", "io.tflite", "-t", DEVICE, "-o", "io.tosa"]) == 1
    with pytest.raises(ConformanceError):
        export("io.tflite", "io.tosa", DEVICE)
