"""SOFTMAX and the other operators that normalize a row, against LiteRT."""

import numpy as np
import pytest

from tests.mapping.single import FP, INT, Value, broken_rules, quantized, run_graph, witness

EIGHT_BITS = ("INT8", "UINT8")
WITHOUT_EXTENSIONS = "TOSA-1.0+INT+8k"


def probabilities(type):
    return Value(type, (), 1 / (1 << np.iinfo(type.lower()).bits), np.iinfo(type.lower()).min)


@pytest.mark.parametrize(("type", "beta"), [("FLOAT32", 1.0), ("FLOAT32", 60.0), ("FLOAT16", 0.5)])
def test_float_softmax(type, beta):
    witness("SOFTMAX", [Value(type, (2, 3, 11))], Value(type), FP, beta=beta)


@pytest.mark.parametrize(
    ("type", "result"), [("INT8", "INT8"), ("UINT8", "UINT8"), ("INT8", "INT16"), ("UINT8", "INT16")]
)
@pytest.mark.parametrize(
    ("shape", "spread", "beta"),
    [((400, 10), 9, 1.0), ((300, 2), 1.5, 0.7), ((3, 1001), 20, 1.0), ((5, 1), 3, 1.0), ((50, 60), 4000, 2.0)],
)
def test_eight_bit_softmax_is_exact_without_extensions(type, result, shape, spread, beta):
    witness("SOFTMAX", [quantized(type, shape, spread, 14)], probabilities(result), WITHOUT_EXTENSIONS, beta=beta)


@pytest.mark.parametrize("width", [1, 2, 256, 511])
def test_softmax_of_equal_values(width):
    witness("SOFTMAX", [quantized("INT8", (width,))], probabilities("INT8"), INT, [np.full(width, 7)], beta=1.0)


def test_softmax_of_a_row_whose_shares_all_round_to_zero():
    got = run_graph("SOFTMAX", [quantized("INT8", (4000,))], probabilities("INT8"), INT, [np.zeros(4000)], beta=1.0)
    assert set(got.tolist()) == {-128}


@pytest.mark.parametrize(("shape", "spread"), [((300, 7), 1), ((200, 30), 12), ((4, 1), 3), ((50, 4), 30000)])
def test_int16_softmax_is_exact(shape, spread):
    witness("SOFTMAX", [quantized("INT16", shape, spread)], Value("INT16", (), 2.0**-15), INT, beta=1.0)


def test_float_log_softmax():
    witness("LOG_SOFTMAX", [Value("FLOAT32", (3, 11))], Value("FLOAT32"), FP)


@pytest.mark.parametrize("type", EIGHT_BITS)
@pytest.mark.parametrize("spread", [1, 9, 70])
def test_quantized_log_softmax(type, spread):
    x, result = quantized(type, (60, 17), spread), Value(type, (), 1 / 16, np.iinfo(type.lower()).max)
    witness("LOG_SOFTMAX", [x], result, WITHOUT_EXTENSIONS, tolerance=1, warnings=["mapping.approximate"])


def test_float_l2_normalization():
    rows = [[3, -4, 1], [0, 0, 0], [1e-8, 0, 2e-8]]
    witness("L2_NORMALIZATION", [Value("FLOAT32", (3, 3))], Value("FLOAT32"), FP, [rows])


@pytest.mark.parametrize("type", EIGHT_BITS)
@pytest.mark.parametrize(("shape", "reach"), [((500, 3), 2), ((500, 8), 20), ((30, 300), 100), ((1, 30000), 255)])
def test_quantized_l2_normalization_is_exact(type, shape, reach):
    x = quantized(type, shape, 4, -128 if reach == 255 else 5)
    values = x.zero_point + np.random.default_rng(0).integers(0 if reach == 255 else -reach, reach, shape)
    result = Value(type, (), 1 / 128, 128 if type == "UINT8" else 0)
    witness("L2_NORMALIZATION", [x], result, WITHOUT_EXTENSIONS, [values])


@pytest.mark.parametrize(("radius", "beta"), [(0, 0.5), (2, 0.75), (5, 1.0), (20, 0.3)])
def test_local_response_normalization(radius, beta):
    options = {"radius": radius, "bias": 1.5, "alpha": 0.4, "beta": beta}
    x, warnings = Value("FLOAT32", (1, 2, 3, 9)), ["mapping.approximate"] * (radius < 9)
    witness("LOCAL_RESPONSE_NORMALIZATION", [x], Value("FLOAT32"), FP, warnings=warnings, **options)


@pytest.mark.parametrize(
    ("op", "shape", "options"),
    [
        ("SOFTMAX", (), {"beta": 1.0}),
        ("LOG_SOFTMAX", (), {}),
        ("L2_NORMALIZATION", (), {}),
        ("LOCAL_RESPONSE_NORMALIZATION", (2, 3), {}),
        ("LOCAL_RESPONSE_NORMALIZATION", (1, 1, 2, 3), {"radius": -1}),
    ],
)
def test_malformed_operators_are_refused(op, shape, options):
    assert broken_rules(op, [Value("FLOAT32", shape)], Value("FLOAT32"), **options) == ["tflite.operands"]


def test_int16_l2_normalization_is_not_mapped():
    assert broken_rules("L2_NORMALIZATION", [quantized("INT16", (4,))], quantized("INT16")) == ["mapping.not-mapped"]
