import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.checking import checked
from tests.mapping.weighted import SCHEMES, tolerance_of, weighted_model
from tests.oracles import assert_close, assert_witnessed, run_litert, run_reference, tosa_opt_accepts
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder

PADDINGS = st.sampled_from(["SAME", "VALID"])
ACTIVATIONS = st.sampled_from(["NONE", "RELU", "RELU6", "RELU_N1_TO_1"])
EXACT_SCHEMES = st.sampled_from(["float", "int8", "int8-per-tensor", "uint8", "int16"])
STEP = {"stride_h": 1, "stride_w": 1}


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_conv_2d(scheme):
    model = weighted_model("CONV_2D", scheme, (2, 8, 7, 4), (6, 3, 2, 4), stride_h=2, stride_w=3, padding="SAME")
    part = assert_witnessed(model, tolerance=tolerance_of(scheme))
    assert tosa_opt_accepts(part.graph, part.requires)


@pytest.mark.parametrize("scheme", ["float", "int8", "int4", "uint8", "int16", "hybrid"])
def test_depthwise_conv_2d(scheme):
    model = weighted_model("DEPTHWISE_CONV_2D", scheme, (1, 6, 7, 3), (1, 3, 2, 6), 3, depth_multiplier=2, **STEP)
    assert_witnessed(model, tolerance=tolerance_of(scheme))


@pytest.mark.parametrize("scheme", ["float", "int8", "int16"])
@pytest.mark.parametrize(("group_depth", "operator"), [(1, "DEPTHWISE_CONV2D"), (2, "CONV2D")])
def test_grouped_conv_2d(scheme, group_depth, operator):
    model = weighted_model("CONV_2D", scheme, (1, 5, 5, 4), (8, 2, 2, group_depth), **STEP)
    assert operator in {node.op for node in assert_witnessed(model).graph.entries[0].nodes}


@given(st.booleans(), EXACT_SCHEMES, pairs(1, 9), pairs(1, 4), pairs(1, 4), pairs(1, 3), PADDINGS, ACTIVATIONS)
def test_any_window_computes_what_litert_does(depthwise, scheme, size, kernel, stride, dilation, padding, activation):
    assume(padding == "SAME" or all((k - 1) * d < s for s, k, d in zip(size, kernel, dilation, strict=True)))
    options = {"padding": padding, "fused_activation_function": activation}
    options["stride_h"], options["stride_w"] = stride
    options["dilation_h_factor"], options["dilation_w_factor"] = dilation
    if depthwise:
        model = weighted_model("DEPTHWISE_CONV_2D", scheme, (1, *size, 2), (1, *kernel, 4), 3, **options)
    else:
        model = weighted_model("CONV_2D", scheme, (1, *size, 2), (3, *kernel, 2), **options)
    assert_witnessed(model)


@given(EXACT_SCHEMES, pairs(1, 12), pairs(1, 4), pairs(1, 3), PADDINGS, ACTIVATIONS, st.booleans())
def test_transpose_conv_to_any_shape(scheme, result, kernel, stride, padding, activation, bias):
    assume(padding == "SAME" or all(k <= r for k, r in zip(kernel, result, strict=True)))
    options = {"stride_h": stride[0], "stride_w": stride[1], "padding": padding, "bias": bias}
    options["fused_activation_function"] = activation
    reach = (1, 1) if padding == "SAME" else kernel
    size = [(r - k) // s + 1 for r, k, s in zip(result, reach, stride, strict=True)]
    shapes = (1, *size, 2), (3, *kernel, 2)
    assert_witnessed(weighted_model("TRANSPOSE_CONV", scheme, *shapes, result_shape=(1, *result, 3), **options))


def test_transpose_conv_to_a_smaller_shape_than_its_input_fills():
    # TFLite Micro runs this, and LiteRT does not.
    options = {"stride_h": 2, "stride_w": 2, "padding": "VALID"}
    small, whole = (
        weighted_model("TRANSPOSE_CONV", "int8", (1, 4, 4, 2), (3, 2, 2, 2), result_shape=(1, size, 8, 3), **options)
        for size in (3, 8)
    )
    steps = [[np.arange(32, dtype=np.int8).reshape(1, 4, 4, 2)]]
    assert validate(small).verdict == "conforms"
    assert_close(run_reference(checked(small).graph, steps)[0][0], run_litert(whole, steps)[0][0][:, :3])


def transpose_conv_with_a_run_time_shape(signature):
    m = ModelBuilder()
    weight = m.constant(np.ones((1, 2, 2, 1)), "FLOAT32")
    operands = [m.input("INT32", (4,), name="shape"), weight, m.input("FLOAT32", (1, 2, 2, 1))]
    m.op("TRANSPOSE_CONV", operands, [m.output("FLOAT32", (1, 4, 4, 1), signature=signature)], stride_h=2, stride_w=2)
    return m.build()


def test_a_run_time_shape_is_assumed_to_be_the_stated_one_unless_that_is_unknown():
    part = assert_witnessed(transpose_conv_with_a_run_time_shape(None), inputs=[[1, 4, 4, 1], None])
    assert part.assumptions[0].startswith('"shape" holds [1, 4, 4, 1] at run time')
    assert validate(transpose_conv_with_a_run_time_shape((1, -1, -1, 1))).verdict == "unmappable"


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_conv_3d(padding):
    options = {"stride_d": 2, "stride_h": 1, "stride_w": 3, "dilation_h_factor": 2, "padding": padding}
    assert_witnessed(weighted_model("CONV_3D", "float", (2, 5, 6, 7, 2), (2, 3, 2, 2, 3), 4, **options))


@pytest.mark.parametrize(("padding", "size"), [("SAME", (3, 6, 3)), ("VALID", (2, 2, 2))])
def test_conv_3d_transpose(padding, size):
    options = {"stride_d": 2, "stride_h": 1, "stride_w": 3, "dilation_h_factor": 2, "padding": padding}
    shapes = (1, *size, 2), (2, 3, 2, 3, 2)
    assert_witnessed(weighted_model("CONV_3D_TRANSPOSE", "float", *shapes, 3, result_shape=(1, 5, 6, 7, 3), **options))


@pytest.mark.parametrize(
    ("weight_shape", "options", "said"),
    [
        ((4, 3, 3, 5), STEP, "does not fit 3 input channels"),
        ((4, 9, 9, 3), {**STEP, "padding": "VALID"}, "a window of 9 does not fit into 8"),
        ((4, 3, 3, 3), {"stride_h": 1, "stride_w": 0}, "stride_w is 0"),
        ((4, 3, 3), STEP, "must have rank 4"),
    ],
)
def test_a_convolution_that_makes_no_sense_violates(weight_shape, options, said):
    report = validate(weighted_model("CONV_2D", "float", (1, 8, 8, 3), weight_shape, **options))
    assert report.verdict == "violates"
    assert said in report.findings[0].message


@pytest.mark.parametrize(("side", "rules"), [(2, []), (8, ["mapping.not-constant"])])
def test_the_stated_shape_of_a_transposed_convolution_holds_only_for_the_stated_input(side, rules):
    m = ModelBuilder()
    x = m.input("FLOAT32", (1, 2, 2, 1), signature=(1, -1, -1, 1), name="x")
    operands = [m.input("INT32", (4,)), m.constant(np.ones((1, 2, 2, 1), np.float32)), x]
    m.op("TRANSPOSE_CONV", operands, [m.output("FLOAT32", (1, 4, 4, 1))], stride_h=2, stride_w=2, padding="VALID")
    report = validate(m.build(), input_shapes={"x": (1, side, side, 1)})
    assert [finding.rule for finding in report.findings] == rules
