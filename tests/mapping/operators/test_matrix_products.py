import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.checking import checked
from tests.mapping.single import Value, single
from tests.mapping.weighted import SCHEMES, activation, tolerance_of, weighted_model
from tests.oracles import assert_close, assert_witnessed, run_litert, run_reference
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("keep_num_dims", [False, True])
def test_fully_connected(scheme, keep_num_dims):
    options = {"keep_num_dims": keep_num_dims, "fused_activation_function": "RELU"}
    model = weighted_model("FULLY_CONNECTED", scheme, (2, 3, 16), (10, 16), bias=keep_num_dims, **options)
    assert_witnessed(model, tolerance=tolerance_of(scheme))


def int16_dense(bias_type, per_channel=True, depth=16, then=None):
    rng, m = np.random.default_rng(0), ModelBuilder()
    scales = rng.uniform(0.002, 0.004, 8 if per_channel else 1)
    weight = m.constant(rng.integers(-127, 128, (8, depth)), "INT8", scale=scales)
    bias = bias_type and m.constant(rng.integers(-9999, 9999, 8), bias_type, scale=scales * 1e-4)
    y = (m.tensor if then else m.output)("INT16", (64, 8), scale=1e-4 * depth**0.5)
    operands = [m.input("INT16", (64, depth), scale=1e-4), weight, bias]
    m.op("FULLY_CONNECTED", operands, [y], quantized_bias_type=bias_type or "INT32")
    if then:
        m.op(then, [y], [m.output("INT16", (64, 8), scale=2.0**-15)])
    return m.build()


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("bias_type", [None, "INT32", "INT64"])
def test_int16_fully_connected_follows_either_runtime(bias_type, per_channel):
    model = int16_dense(bias_type, per_channel)
    assert not assert_witnessed(model).findings
    assert_witnessed(model, rounding="double", micro=True)


@pytest.mark.parametrize(
    ("depth", "then", "rules"),
    [
        (16, "TANH", ["mapping.runtimes-disagree"]),
        (800, "TANH", ["mapping.runtimes-disagree"]),
        (2000, "TANH", ["mapping.approximate", "mapping.runtimes-disagree"]),
        (2000, None, []),
    ],
)
def test_a_step_in_an_int16_fully_connected_is_warned_of_only_where_it_can_grow(depth, then, rules):
    part = assert_witnessed(int16_dense("INT64", depth=depth, then=then))
    assert [finding.rule for finding in part.findings] == rules


def test_sums_beyond_32_bits_are_still_right():
    weight = Value("INT8", (), 0.01, data=np.full((1, 2048), -127))
    model = single("FULLY_CONNECTED", [Value("INT16", (2, 2048), 1e-4), weight], Value("INT16", (), 0.3))
    assert_witnessed(model, inputs=[np.repeat([[-32768], [32767]], 2048, axis=1)])


@pytest.mark.parametrize("type", ["INT8", "INT16"])
def test_fully_connected_rounds_halves_away_from_zero(type):
    weight = Value("INT8", (), 0.25, data=[[1]])
    model = single("FULLY_CONNECTED", [Value(type, (256, 1), 0.5), weight], Value(type, (), 0.5))
    assert_witnessed(model, inputs=[np.arange(-128, 128).reshape(256, 1)])


@pytest.mark.parametrize("asymmetric", [False, True])
@pytest.mark.parametrize("op", ["FULLY_CONNECTED", "BATCH_MATMUL"])
def test_hybrid_products_round_each_row_as_litert_does(op, asymmetric):
    model = weighted_model(op, "hybrid-per-tensor", (3, 8), (8, 8), bias=False, asymmetric_quantize_inputs=asymmetric)
    rows = np.random.default_rng(0).uniform(-1, 3, (3, 8)) * [[1], [0], [-0.01]]
    assert_witnessed(model, "TOSA-1.0+FP+8k", inputs=[rows], tolerance=1e-4)


def test_fully_connected_with_weights_that_are_an_input():
    m = ModelBuilder()
    m.op(
        "FULLY_CONNECTED", [m.input("FLOAT32", (2, 2, 3)), m.input("FLOAT32", (5, 6)), None], [m.output("FLOAT32", ())]
    )
    assert_witnessed(m.build())


def test_fully_connected_with_blockwise_weights():
    rng = np.random.default_rng(0)
    m = ModelBuilder()
    scales, values = rng.uniform(0.05, 0.2, (4, 2)).astype(np.float16), rng.integers(-8, 8, (4, 64))
    weight = m.constant(values, "INT4", blockwise=(m.constant(scales), None, 32))
    m.op("FULLY_CONNECTED", [m.input("FLOAT32", (2, 64)), weight, None], [m.output("FLOAT32", (2, 4))])
    assert validate(m.build()).requires == "TOSA-1.0+FP+8k"
    # LiteRT has no reference kernel for this.
    x = rng.uniform(-2, 2, (2, 64)).astype(np.float32)
    ((got,),) = run_reference(checked(m.build()).graph, [[x]])
    assert_close(got, x @ (values * scales.repeat(32, axis=1)).astype(np.float32).T, 0.02)


def test_quantized_weights_in_a_float_model_need_no_integer_profile_and_say_that_results_differ():
    report = validate(weighted_model("FULLY_CONNECTED", "hybrid", (1, 8), (4, 8)))
    assert report.requires == "TOSA-1.0+FP+8k"
    assert [finding.rule for finding in report.findings] == ["mapping.approximate"]


def test_a_bias_beyond_48_bits_is_unmappable():
    m = ModelBuilder()
    x, y = m.input("INT16", (1, 2), scale=1.0), m.output("INT16", (1, 1), scale=1.0)
    operands = [x, m.constant([[1, 1]], "INT8", scale=1.0), m.constant([1 << 47], "INT64", scale=1.0)]
    m.op("FULLY_CONNECTED", operands, [y])
    report = validate(m.build())
    assert report.verdict == "unmappable"
    assert "48 bits" in report.findings[0].message


@given(
    st.sampled_from(["FLOAT32", "INT8", "INT16"]),
    st.sampled_from([((), ()), ((2,), (2,)), ((2, 3), ()), ((), (3,)), ((2, 1, 2), (3, 1)), ((1,), (1, 1))]),
    st.booleans(),
    st.booleans(),
)
def test_batch_matmul_broadcasts_and_transposes(type, batches, adj_x, adj_y):
    m = ModelBuilder()
    a = m.input(type, batches[0] + ((5, 3) if adj_x else (3, 5)), **activation(type))
    b = m.input(type, batches[1] + ((4, 5) if adj_y else (5, 4)), **activation(type, 3.0, shift=12))
    m.op("BATCH_MATMUL", [a, b], [m.output(type, (), **activation(type, 21.0))], adj_x=adj_x, adj_y=adj_y)
    assert_witnessed(m.build())


def int16_matmul(weight_scale, result_scale):
    m = ModelBuilder()
    weight = m.constant(np.ones((4, 2)), "INT8", scale=weight_scale, axis=1)
    m.op("BATCH_MATMUL", [m.input("INT16", (3, 4), scale=1.0), weight], [m.output("INT16", (3, 2), scale=result_scale)])
    return m.build()


@pytest.mark.parametrize(("result_scale", "rules"), [(1 / 127, []), (1 / 129, ["mapping.overflow"])])
def test_batch_matmul_warns_if_its_scaled_sums_can_pass_32_bits(result_scale, rules):
    report = validate(int16_matmul(1.0, result_scale))
    assert (report.verdict, [finding.rule for finding in report.findings]) == ("conforms", rules)


def test_an_integer_batch_matmul_with_a_scale_for_each_channel_violates_since_litert_gives_zeros():
    model = int16_matmul([1.0, 2.0], 1.0)
    assert not run_litert(model, [[np.ones((3, 4))]])[0][0].any()
    report = validate(model)
    assert report.verdict == "violates"
    assert "per tensor" in report.findings[0].hint


@pytest.mark.parametrize("type", ["INT8", "INT16"])
def test_fully_connected_heeds_the_zero_point_of_weights_with_one_scale(type):
    m = ModelBuilder()
    x, y = m.input(type, (2, 3), **activation(type)), m.output(type, (), **activation(type, 16.0))
    m.op("FULLY_CONNECTED", [x, m.constant([[1, -20, 30]], "INT8", scale=1 / 64, zero_point=9), None], [y])
    assert_witnessed(m.build())
