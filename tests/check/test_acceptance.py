"""Accepting a finding never passes anything else."""

import pytest

from tests.cli.models import FP, INT
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder


def counting(report):
    return [finding.rule for finding in report.findings if finding.severity == "error"]


def after_custom(type="INT32", shape=(1, 4), signature=None):
    m = ModelBuilder()
    between = m.tensor(type, shape, "between", signature=signature)
    m.custom("Detect", [m.input("INT32", (1, 4))], [between])
    m.op("LESS", [between, between], [m.output("BOOL", shape, signature=signature)])
    return validate(m.build(), INT, accept_custom="Detect")


def test_an_accepted_rule_does_not_stand_for_the_other_nodes_of_its_layer():
    m = ModelBuilder()
    m.op("SOFTMAX", [m.input("FLOAT32", (1, 4))], [m.output("FLOAT32", (1, 4))], beta=1.0)
    (first,) = counting(validate(m.build(), INT))
    rest = counting(validate(m.build(), INT, accept=first))
    assert "EXP.types" in rest
    assert validate(m.build(), INT, accept=[first, *rest]).conforms


def test_a_fault_that_kept_an_operator_from_being_mapped_is_not_accepted():
    m = ModelBuilder()
    x = m.input("FLOAT32", (1, 4))
    m.op("ADD", [x, x], [m.output("FLOAT32", (1, 4))], version=99)
    report = validate(m.build(), INT, accept="tflite.operator-version")
    assert not report.conforms
    assert report.findings[0].hint.endswith("It cannot be accepted, since it left part of the file unchecked.")


def test_likewise_in_mlir():
    text = b"""func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = tosa.reverse %x {axis = "first"} : (tensor<4xf32>) -> tensor<4xf32>
      return %y : tensor<4xf32>
    }"""
    assert counting(validate(text, FP, accept="mlir.attribute")) == ["mlir.attribute"]


@pytest.mark.parametrize("result", [{"type": "INT64"}, {"signature": (1, -1)}], ids=["int64", "unknown-width"])
def test_what_was_checked_on_a_guess_stays_undecided(result):
    report = after_custom(**result)
    assert (report.verdict, counting(report)) == ("undecided", ["mapping.not-checked"])
    assert report.findings[-1].location.operator == "LESS"


@pytest.mark.parametrize(
    ("result", "assumed"),
    [({}, []), ({"signature": (-1, 4)}, ["was checked as 1x4"]), ({"shape": ()}, ["was checked as a scalar"])],
)
def test_the_shape_of_an_accepted_operators_result_is_stated_or_assumed(result, assumed):
    report = after_custom(**result)
    assert report.conforms
    assert [assumption.partition(", and ")[2] for assumption in report.assumptions] == assumed
