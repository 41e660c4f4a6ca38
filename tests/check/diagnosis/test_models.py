"""The causes of models: which is named, who is blamed, and whether the advice fits."""

import shlex

import numpy as np
import pytest

from tests.check.diagnosis.models import DEVICE, Chain, float_io, float_section, masked, placeholders
from tests.mapping.operators.test_control_flow import growing
from tosa_validator import validate
from tosa_validator.cli.main import run

TORCH_INPUT = "serving_default_args_0"


def blamed(report):
    return [(cause.id, [each.operator or each.tensor for each in cause.culprits]) for cause in report.causes]


def tensor_lists():
    return Chain("FLOAT32").then("FlexTensorListFromTensor", "VARIANT").then("FlexTensorListStack", "FLOAT32")


def stateful():
    chain = Chain()
    handle = chain.m.tensor("RESOURCE", ())
    chain.m.op("VAR_HANDLE", [], [handle], shared_name="state")
    chain.m.op("ASSIGN_VARIABLE", [handle, chain.x], [])
    return chain.dense()


def looked_up():
    chain = Chain("INT32", shape=(1,))
    ids, chain.x = chain.x, chain.m.constant(np.ones((4, 8)), "INT8", scale=0.5)
    return chain.then("GATHER", None, ids, shape=(1, 8)).dequantize()


CASES = {
    "float": (Chain("FLOAT32").dense(), [("not-quantized", ["FULLY_CONNECTED"])], False),
    "hybrid": (Chain("FLOAT32").dense("INT8"), [("dynamic-range", ["FULLY_CONNECTED"])], False),
    "embedding": (looked_up().dense(), [("dynamic-range", ["FULLY_CONNECTED", "DEQUANTIZE"])], False),
    "fp16": (Chain("FLOAT32").dense("FLOAT16"), [("float16-weights", ["FULLY_CONNECTED"])], False),
    "edges": (float_io(), [("float-io", ["QUANTIZE", "DEQUANTIZE"])], True),
    "only an edge": (Chain().reshape(2, 4).dequantize(), [("float-io", ["DEQUANTIZE"])], True),
    "section": (float_section(), [("float-section", ["CUMSUM"])], False),
    "section and edge": (
        float_section().dequantize(),
        [("float-section", ["CUMSUM"]), ("float-io", ["DEQUANTIZE"])],
        False,
    ),
    "float tail": (Chain().dense().dequantize().cumsum(), [("float-section", ["CUMSUM"])], True),
    "int64 result": (Chain().dense().argmax().reshape(1, 1), [("int64", ["ARG_MAX"])], True),
    "int64 input": (Chain("INT64").then("CAST", "INT32"), [("int64", ["x"])], True),
    "int64 arithmetic": (Chain("INT64").cumsum(), [("int64", ["x"])], False),
    "placeholders": (placeholders(), [("placeholder-shapes", ["RESHAPE"])], True),
    "open size": (Chain(signature=(1, -1)).then("RELU"), [("unknown-shape", ["x"])], False),
    "lists": (tensor_lists(), [("tensor-lists", ["FlexTensorListFromTensor", "FlexTensorListStack"])], False),
    "mask": (masked(4e6), [("destroyed-tensor", ["ADD"])], False),
    "tail": (Chain().dense().dequantize().then("Decode"), [("custom-tail", ["Decode"])], True),
    "head": (Chain().then("Features").dense(), [("custom-head", ["Features"])], True),
    "float with a tail": (
        Chain("FLOAT32").dense().then("Decode"),
        [("custom-tail", ["Decode"]), ("not-quantized", ["FULLY_CONNECTED"])],
        False,
    ),
    "custom in the middle": (Chain().dense().then("Mystery").dense(), [], False),
    "compiled": (Chain().then("ethos-u"), [("already-compiled", ["ethos-u"])], False),
    "fits": (Chain().dense(), [], False),
    "moderate mask": (masked(0.5), [], False),
    "open batch": (Chain(signature=(-1, 8)).dense(), [], False),
}


@pytest.mark.parametrize(("chain", "causes", "fixable"), CASES.values(), ids=CASES)
def test_the_cause_is_named_and_the_advised_command_works(chain, causes, fixable, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my model.tflite").write_bytes(chain.build())
    report = validate("my model.tflite", DEVICE)
    assert blamed(report) == causes
    assert "add +" not in str(report).lower()
    commands = {cause.command for cause in report.causes} - {None}
    assert len(commands) == fixable
    for command in commands:
        assert str(report).endswith(command)
        assert run(shlex.split(command)[1:]) == 0
        assert validate("my model_fixed.tflite", DEVICE).findings == ()


def test_state_is_a_cause_only_without_variables():
    assert blamed(stateful().check("TOSA-1.0+INT+doubleround"))[0][0] == "state"
    assert stateful().check("TOSA-1.0+INT+doubleround+variable").causes == ()


def test_a_device_is_said_to_lack_the_operator_that_the_user_wrote():
    chain = Chain().dense()
    report = chain.then("LESS", "BOOL", chain.x).check("ethos-u55")
    assert blamed(report) == [("missing-operators", ["LESS"])]
    assert chain.check("ethos-u55", accept_operator=1).conforms


def test_an_error_with_no_cause_comes_before_a_warning_with_one():
    text = str(masked(4e6).then("Mystery").dense().check())
    assert text.index("Mystery") < text.index("Warning")


def test_floats_are_no_cause_where_the_target_has_them():
    assert blamed(Chain("FLOAT32").dense().argmax().check(None)) == [("int64", ["ARG_MAX"])]


@pytest.mark.parametrize("chain", [float_io(), float_section()])
def test_a_quantized_model_is_not_told_to_quantize(chain):
    report = chain.check()
    assert "representative" not in report.to_json()
    assert "full-integer" not in report.to_json()


@pytest.mark.parametrize(
    "make",
    [float_io, lambda name: Chain("FLOAT32", name).dense(), lambda name: Chain(name=name).dense().argmax()],
    ids=["edges", "float", "int64"],
)
def test_advice_fits_where_the_model_came_from(make):
    assert "tf." in str(make("x").check())
    assert "tf." not in make(TORCH_INPUT).check().to_json()


def test_a_recurrent_layer_is_unrolled_only_if_it_must_be_quantized():
    assert tensor_lists().check().causes[0].advice.startswith("Give the recurrent layer unroll=True")
    assert tensor_lists().check(None).causes[0].advice.startswith("Give the model a fixed batch")


def test_a_loop_needs_unrolling_for_the_converter_even_if_the_graph_has_it_unrolled():
    report = validate(growing(2).build(), DEVICE)
    assert "controlflow" not in report.requires
    assert report.causes[0].advice.startswith("The converter cannot quantize a loop.")


def test_an_operator_that_a_device_lacks_gets_its_own_advice():
    chain = Chain("INT32", shape=(1,))
    ids, chain.x = chain.x, chain.m.constant(np.ones((4, 8)), "INT8", scale=0.5)
    [cause] = chain.then("GATHER", None, ids, shape=(1, 8)).dense().check("ethos-u55").causes
    assert cause.advice.startswith("If that is an embedding layer, do its look-up in the application.")


def test_advice_about_a_warning_does_not_pass_for_the_cure_of_an_error():
    assert "As for the warning: Mask" in str(masked(4e6).check("TOSA-1.0+INT", rounding="double"))
    assert "As for the warning" not in str(masked(4e6).check())


def test_warnings_leave_the_verdict_alone():
    for chain in placeholders(), masked(4e6):
        report = chain.check()
        assert (report.verdict, report.causes[0].severity) == ("conforms", "warning")


def test_given_shapes_go_into_the_command():
    report = Chain(signature=(-1, 8)).then("RELU", details={"signature": (-1, 8)}).check(input_shapes={"x": (4, 8)})
    assert "--input-shape x=4x8" in report.causes[0].command


def test_the_flag_that_a_float_section_is_given_passes_it():
    assert "--accept-operator 1,2,3." in float_section().check().causes[0].advice
    assert float_section().check(accept_operator="1,2,3").conforms


def test_macs_are_counted_in_what_fails():
    report = Chain(shape=(3, 8)).dense().dequantize().dense().quantize().dense().check()
    assert (report.failing_macs, report.macs) == (3 * 64, 3 * 3 * 64)
    assert "192 (33%) of the 576 MACs" in str(report)


def test_macs_follow_the_shapes_that_were_given():
    chain = Chain("FLOAT32", signature=(-1, 8)).dense()
    chain.x.signature = (-1, 8)
    assert chain.check(input_shapes={"x": (5, 8)}).macs == 5 * 64


@pytest.mark.parametrize(
    ("operator", "weights", "result", "macs"),
    [
        ("CONV_2D", (5, 3, 3, 2), (1, 4, 4, 5), 4 * 4 * 5 * 3 * 3 * 2),
        ("DEPTHWISE_CONV_2D", (1, 3, 3, 2), (1, 4, 4, 2), 4 * 4 * 2 * 3 * 3),
        ("BATCH_MATMUL", (1, 6, 2, 7), (1, 6, 6, 7), 6 * 6 * 7 * 2),
    ],
)
def test_macs_of_each_kind_of_layer(operator, weights, result, macs):
    chain = Chain("FLOAT32", shape=(1, 6, 6, 2))
    operands, options = [chain.m.constant(np.ones(weights, np.float32))], {}
    if operator != "BATCH_MATMUL":
        operands.append(chain.m.constant(np.ones(result[-1:], np.float32)))
        options = {"stride_w": 1, "stride_h": 1, "padding": "VALID"}
    assert chain.then(operator, None, *operands, shape=result, **options).check().macs == macs


def test_for_a_device_the_requirement_is_left_to_the_full_report(tmp_path, capsys):
    (path := tmp_path / "m.tflite").write_bytes(Chain().dense().build())

    def shows_it(*flags):
        assert run(["check", str(path), "--no-config", *flags]) == 0
        return "requires TOSA-1.0+INT" in capsys.readouterr().out

    assert not shows_it("-t", DEVICE)
    assert shows_it("-t", DEVICE, "--operators") and shows_it("-t", "TOSA-1.0+INT+doubleround+8k")


def test_the_command_keeps_the_options_that_shape_the_graph():
    (cause,) = float_io().check(exact=True, rounding="single").causes
    assert "--rounding single --exact" in cause.command
