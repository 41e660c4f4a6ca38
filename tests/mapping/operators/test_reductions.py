"""Reductions, searches and running sums, against LiteRT."""

import numpy as np
import pytest

from tests.checking import checked
from tests.mapping.single import (
    BOTH,
    FP,
    INT,
    INT64,
    QUANTIZED,
    Value,
    broken_rules,
    quantized,
    run_graph,
    single,
    witness,
)
from tests.oracles import assert_witnessed
from tosa_rules import parse_target
from tosa_validator.formats.tflite.builder import ModelBuilder

TARGETS = {"FLOAT32": FP, "BOOL": INT, "INT32": INT, "INT64": INT64}


@pytest.mark.parametrize(
    ("op", "type"),
    [
        *(
            (op, type)
            for op in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD")
            for type in ("FLOAT32", "INT32", "INT64")
        ),
        ("REDUCE_ALL", "BOOL"),
        ("REDUCE_ANY", "BOOL"),
    ],
)
@pytest.mark.parametrize(("axes", "keep_dims"), [([1], True), ([-1, 0, 2], False)])
def test_plain_reduction(op, type, axes, keep_dims):
    witness(op, [Value(type, (2, 5, 3)), axes], Value(type), TARGETS[type], keep_dims=keep_dims)


@pytest.mark.parametrize(("shape", "axes"), [((), [0]), ((3, 2), np.zeros(0, np.int32)), ((3, 2), 1)])
def test_unusual_axes(shape, axes):
    witness("SUM", [Value("FLOAT32", shape), axes], Value("FLOAT32"), FP)


@pytest.mark.parametrize("op", ["SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"])
def test_reduction_of_nothing(op):
    m = ModelBuilder()
    identity = m.tensor("INT32", ())
    m.op(op, [m.tensor("INT32", (0,)), m.constant([0])], [identity])
    m.op("MUL", [m.input("INT32", (1,)), identity], [m.output("INT32", (1,))])
    assert_witnessed(m.build(), INT, inputs=[[1]])


def test_integer_mean_truncates_and_cannot_overflow():
    rows = np.random.default_rng(0).integers(-9, 9, (300, 3))
    rows[:2] = [[2**31 - 1] * 3, [-(2**31), -(2**31), 5]]
    witness("MEAN", [Value("INT32", rows.shape), [1]], Value("INT32"), INT, [rows])


@pytest.mark.parametrize("type", QUANTIZED)
@pytest.mark.parametrize(
    ("shape", "axes", "spread"), [((2, 7, 7, 200), [1, 2], 0.9), ((900, 2), [1], 4), ((40, 1), [1], 3)]
)
def test_quantized_mean_is_exact(type, shape, axes, spread):
    witness("MEAN", [quantized(type, shape, 4, 6), axes], quantized(type, (), spread, -11), INT, keep_dims=True)


def test_uint8_sum_is_exact():
    witness("SUM", [quantized("UINT8", (500, 6), 4, 6), [1]], quantized("UINT8", (), 13, -11), INT)


@pytest.mark.parametrize("type", ["INT8", "INT16"])
def test_signed_sum(type):
    # LiteRT's reference kernel reads these types as uint8.
    values = np.random.default_rng(0).integers(-100, 100, (50, 6))
    got = run_graph("SUM", [Value(type, values.shape, 0.1), [1]], Value(type, (), 0.7), INT, [values])
    np.testing.assert_allclose(got, values.sum(axis=1) / 7, atol=0.75)


@pytest.mark.parametrize("op", ["REDUCE_MAX", "REDUCE_MIN"])
@pytest.mark.parametrize("type", QUANTIZED)
def test_quantized_extreme(op, type):
    witness(op, [quantized(type, (4, 5), 3, 9), [0]], quantized(type, (), 3, 9), INT)


@pytest.mark.parametrize("type", ["INT8", "INT16"])
@pytest.mark.parametrize("axes", [[0], [0, 2]])
def test_quantized_product_is_exact(type, axes):
    witness("REDUCE_PROD", [quantized(type, (2, 90, 2), 1.5, 4), axes], quantized(type, (), 2, -7), INT)


@pytest.mark.parametrize("op", ["ARG_MAX", "ARG_MIN"])
@pytest.mark.parametrize("type", ["FLOAT32", "INT8", "UINT8", "INT32", "BOOL"])
@pytest.mark.parametrize(("shape", "axis"), [((9,), 0), ((4, 9, 3), -2)])
def test_first_extreme_wins(op, type, shape, axis):
    values = np.random.default_rng(0).choice([-128, 0, 5, 127], shape).astype(type.lower())
    witness(op, [Value(type, shape), axis], Value("INT32"), TARGETS.get(type, INT), [values], output_type="INT32")


@pytest.mark.parametrize(
    ("op", "axes", "type", "options"),
    [
        ("SUM", [[0, 3, 6]], "FLOAT32", {"keep_dims": True}),
        ("ARG_MAX", [3], "INT32", {"output_type": "INT32"}),
        ("CUMSUM", [3], "FLOAT32", {}),
        ("SOFTMAX", [], "FLOAT32", {"beta": 1.0}),
    ],
)
def test_rank_seven_inside_a_model_fits_the_level(op, axes, type, options):
    m = ModelBuilder()
    x, y = m.tensor("FLOAT32", ()), m.tensor(type, ())
    m.op("RESHAPE", [m.input("FLOAT32", (48,)), m.constant([2, 1, 2, 3, 1, 2, 2])], [x])
    m.op(op, [x, *map(m.constant, axes)], [y], **options)
    m.op("RESHAPE", [y, m.constant([-1])], [m.output(type, ())])
    assert_witnessed(m.build(), BOTH)


def test_an_int64_position_leaves_the_model_only_in_the_draft():
    model = single("ARG_MAX", [Value("FLOAT32", (3, 4)), 1], Value("INT64"), output_type="INT64")
    findings = checked(model, parse_target(BOTH)).findings
    assert [(finding.rule, finding.location.operator) for finding in findings] == [("ARGMAX.types", "ARG_MAX")]
    assert_witnessed(model, INT64)


def test_an_int64_position_inside_the_model_needs_no_int64():
    m = ModelBuilder()
    position = m.tensor("INT64", (3,))
    m.op("ARG_MAX", [m.input("FLOAT32", (3, 4)), m.constant(1)], [position], output_type="INT64")
    m.op("CAST", [position], [m.output("FLOAT32", (3,))])
    m.op("EQUAL", [position, m.constant(np.int64(2))], [m.output("BOOL", (3,))])
    assert_witnessed(m.build(), BOTH)


@pytest.mark.parametrize("type", ["FLOAT32", "INT32", "INT64"])
@pytest.mark.parametrize(("exclusive", "reverse"), [(False, False), (True, False), (False, True), (True, True)])
def test_cumsum(type, exclusive, reverse):
    witness("CUMSUM", [Value(type, (2, 11, 3)), -2], Value(type), TARGETS[type], exclusive=exclusive, reverse=reverse)


def test_quantized_cumsum():
    values = np.arange(-6, 7)
    operands, result = [Value("INT8", (13,), 0.5, 2), 0], Value("INT8", (), 0.25, 9)
    got = run_graph("CUMSUM", operands, result, INT, [values], ["mapping.kernel-fault"])
    assert got.tolist() == (2 * np.cumsum(values - 2) + 9).tolist()


@pytest.mark.parametrize("type", ["FLOAT32", "INT32", "INT64"])
@pytest.mark.parametrize("boundaries", [[-1e30, -2.5, 0.0, 0.0, 3.0, 1e30], [1.0]])
def test_bucketize(type, boundaries):
    values = np.arange(-4, 4, 0.5).reshape(4, 4)
    witness("BUCKETIZE", [Value(type, (4, 4))], Value("INT32"), TARGETS[type], [values], boundaries=boundaries)


@pytest.mark.parametrize(
    ("op", "axis", "result", "options"),
    [
        ("MEAN", [[2]], "FLOAT32", {}),
        ("CUMSUM", [-3], "FLOAT32", {}),
        ("ARG_MAX", [[0, 1]], "INT32", {"output_type": "INT32"}),
        ("BUCKETIZE", [], "INT32", {"boundaries": [2.0, 1.0]}),
    ],
)
def test_malformed_operators_are_refused(op, axis, result, options):
    assert broken_rules(op, [Value("FLOAT32", (2, 3)), *axis], Value(result), **options) == ["tflite.operands"]


def test_axes_must_be_constant():
    operands = [Value("FLOAT32", (2, 3)), Value("INT32", (1,))]
    assert broken_rules("MEAN", operands, Value("FLOAT32")) == ["mapping.not-constant"]
