"""What holds for a model as a whole: its inputs, its entry points, rounding, and going on past a refusal."""

import numpy as np
import pytest

from tests.checking import checked
from tests.mapping.weighted import weighted_model
from tests.oracles import assert_witnessed
from tosa_validator import validate
from tosa_validator.core.errors import UsageError
from tosa_validator.formats.tflite.builder import ModelBuilder

STEP = {"stride_h": 1, "stride_w": 1}


def rules(report):
    return [finding.rule for finding in report.findings]


def int8_convolution():
    return weighted_model("CONV_2D", "int8", (1, 6, 6, 3), (4, 3, 3, 3), **STEP)


def dynamic_model(signature, shape):
    m = ModelBuilder()
    x = m.input("FLOAT32", shape, signature=signature, name="image")
    features = m.tensor("FLOAT32", (1, 1, 1, 2), signature=(-1, -1, -1, 2))
    weights = [m.constant(np.ones((2, 3, 3, 3)), "FLOAT32"), m.constant([0.5, 1.0])]
    m.op("CONV_2D", [x, *weights], [features], padding="VALID", **STEP)
    m.op("RELU", [features], [m.output("FLOAT32", (1, 1, 1, 2), signature=(-1, -1, -1, 2))])
    m.signature("serve", inputs={"pixels": x})
    return m.build()


def test_an_unknown_batch_is_assumed_and_listed():
    report = validate(dynamic_model((-1, 3, 3, 3), (1, 3, 3, 3)))
    assert report.verdict == "conforms"
    assert list(report.assumptions) == ['input "image" is ?x3x3x3, and was checked as 1x3x3x3']


def test_other_unknown_dimensions_are_undecided_even_if_the_stored_shape_fails():
    report = validate(dynamic_model((1, -1, -1, 3), (1, 1, 1, 3)))
    assert (report.verdict, report.requires) == ("undecided", None)
    assert "--input-shape image=1x?x?x3" in report.findings[0].hint


def test_a_failure_that_no_shape_could_mend_is_reported_beside_an_unknown_dimension():
    assert validate(dynamic_model((1, -1, -1, 3), (1, 1, 1, 3)), "TOSA-1.0+INT").verdict == "violates"


@pytest.mark.parametrize("name", ["image", "pixels"])
def test_a_given_shape_propagates(name):
    model = dynamic_model((-1, -1, -1, 3), (1, 1, 1, 3))
    part = assert_witnessed(model, input_shapes={name: (2, 7, 5, 3)})
    assert part.graph.entries[0].outputs[0].shape == (2, 5, 3, 2)
    assert not part.findings


@pytest.mark.parametrize(
    ("shapes", "said"),
    [
        ({"imag": (1, 5, 5, 3)}, "its inputs are 'image', 'pixels'"),
        ({"image": (1, 5, 5, 4)}, "cannot be 1x5x5x4"),
        ({"image": (5, 5, 3)}, "cannot be 5x5x3"),
        ({"image": (1, 0, 5, 3)}, "sizes from 1"),
    ],
)
def test_a_shape_that_does_not_fit_the_input_is_wrong_usage(shapes, said):
    with pytest.raises(UsageError, match=said):
        checked(dynamic_model((1, -1, -1, 3), (1, 1, 1, 3)), input_shapes=shapes)


@pytest.mark.parametrize(
    ("target", "rounding", "verdict", "found", "requires"),
    [
        ("TOSA-1.0+INT+doubleround", None, "conforms", [], "TOSA-1.0+INT+doubleround+8k"),
        ("TOSA-1.0+INT+doubleround", "single", "conforms", [], "TOSA-1.0+INT+8k"),
        ("TOSA-1.0+INT", None, "conforms", ["warning"], "TOSA-1.0+INT+8k"),
        ("TOSA-1.0+INT", "double", "violates", ["error"], "TOSA-1.0+INT+doubleround+8k"),
    ],
)
def test_rounding_follows_the_target_unless_it_is_given(target, rounding, verdict, found, requires):
    report = validate(int8_convolution(), target, rounding=rounding)
    assert (report.verdict, [f.severity for f in report.findings], report.requires) == (verdict, found, requires)


def test_single_rounding_is_within_a_step():
    assert_witnessed(int8_convolution(), "TOSA-1.0+INT", tolerance=1)


def test_checking_goes_on_past_an_operator_with_no_mapping():
    m = ModelBuilder()
    between = m.tensor("FLOAT32", (4,))
    m.custom("Mystery", [m.input("FLOAT32", (4,))], [between])
    m.op("TANH", [between], [m.output("FLOAT32", (4,))])
    report = validate(m.build(), "TOSA-1.0+INT")
    assert report.verdict == "unmappable"
    assert [(f.location.index, f.kind) for f in report.findings[:2]] == [(0, "unmappable"), (1, "illegal")]


def two_signatures():
    m = ModelBuilder()
    m.op("ABS", [m.input("INT32", (3,))], [m.output("INT32", (3,))])
    other = m.subgraph("other")
    other.op("TANH", [other.input("FLOAT32", (3,))], [other.output("FLOAT32", (3,))])
    m.signature("integers")
    m.signature("floats", other)
    return m.build()


def test_every_signature_is_checked_unless_one_is_picked():
    assert str(checked(two_signatures()).requires) == "TOSA-1.0+INT+FP+8k"
    assert str(checked(two_signatures(), signature="floats").requires) == "TOSA-1.0+FP+8k"
    with pytest.raises(UsageError, match="it has 'integers', 'floats'"):
        checked(two_signatures(), signature="float")


@pytest.mark.parametrize("type", ["FLOAT32", "UINT8"])
def test_outputs_that_are_inputs_constants_or_repeated(type):
    m = ModelBuilder()
    x = m.input(type, (2, 3))
    y = m.output(type, (6,))
    m.op("RESHAPE", [x, m.constant([6])], [y])
    m.outputs += [x, y, m.constant([1, 200], type)]
    assert_witnessed(m.build())


def test_reading_a_tensor_that_nothing_writes_violates():
    m = ModelBuilder()
    m.op("ADD", [m.input("FLOAT32", (2,)), m.tensor("FLOAT32", (2,))], [m.output("FLOAT32", (2,))])
    assert validate(m.build()).verdict == "violates"


def test_a_stored_shape_that_is_wrong_is_a_warning():
    m = ModelBuilder()
    m.op("ABS", [m.input("FLOAT32", (2, 3))], [m.output("FLOAT32", (2, 4))])
    assert rules(assert_witnessed(m.build())) == ["mapping.stored-shape"]


def test_what_only_a_later_version_has_is_required_of_that_version():
    m = ModelBuilder()
    m.op("ARG_MAX", [m.input("FLOAT32", (2, 3)), m.constant(1)], [m.output("INT64", (2,))], output_type="INT64")
    report = validate(m.build(), "TOSA-1.0+FP+8k")
    assert (report.verdict, report.requires) == ("violates", "TOSA-1.1+FP+int64+8k")
    assert report.findings[0].message.startswith("ARG_MAX")
    assert validate(m.build(), report.requires).verdict == "conforms"
