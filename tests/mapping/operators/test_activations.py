"""Activations and the other functions of one operand, against LiteRT."""

import numpy as np
import pytest

from tests.mapping.single import (
    FP,
    INT,
    INT64,
    QUANTIZED,
    Value,
    broken_rules,
    every_value,
    quantized,
    run_graph,
    witness,
)

FLOATS = np.append(np.linspace(-9, 9, 73), [0.49999997, -0.49999997, 1e-4, -1e-4]).astype(np.float32)
RELUS = ("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1")
EIGHT_BITS = ("INT8", "UINT8")


def witness_values(op, x, result, target, values, **options):
    x.shape = np.shape(values)
    return witness(op, [x], result, target, [values], **options)


@pytest.mark.parametrize(
    "op",
    [
        *RELUS, "LOGISTIC", "TANH", "HARD_SWISH", "ELU", "GELU", "ABS", "NEG", "SIGN", "CEIL", "FLOOR", "ROUND", "SIN",
        "COS", "SQUARE", "EXP", "LOG", "SQRT", "RSQRT",
    ],
)  # fmt: skip
def test_float32(op):
    witness_values(op, Value("FLOAT32"), Value("FLOAT32"), FP, FLOATS)


@pytest.mark.parametrize("op", ["LOGISTIC", "TANH", "GELU", "NEG", "FLOOR", "ROUND", "SIN", "COS"])
def test_float16(op):
    witness_values(op, Value("FLOAT16"), Value("FLOAT16"), FP, FLOATS)


@pytest.mark.parametrize("op", ["ROUND", "SIGN"])
def test_large_and_special_floats(op):
    values = [2.0**23 + 1, 2.0**22 + 0.5, -(2.0**22) - 1.5, np.inf, -np.inf, np.nan]
    witness_values(op, Value("FLOAT32"), Value("FLOAT32"), FP, values, tolerance=0.0)


@pytest.mark.parametrize(
    ("op", "options"), [("GELU", {"approximate": True}), ("LEAKY_RELU", {"alpha": 0.2}), ("LEAKY_RELU", {"alpha": 3.0})]
)
def test_float32_with_options(op, options):
    witness_values(op, Value("FLOAT32"), Value("FLOAT32"), FP, FLOATS, **options)


@pytest.mark.parametrize(
    ("op", "type"),
    [("ABS", "INT16"), ("ABS", "INT32"), ("SIGN", "INT32"), *(("NEG", f"INT{bits}") for bits in (8, 16, 32, 64))],
)
def test_plain_integers(op, type):
    least = max(np.iinfo(type.lower()).min, -(2**31) + 1)
    witness_values(op, Value(type), Value(type), INT64 if type == "INT64" else INT, [least, -5, 0, 1, 127])


@pytest.mark.parametrize(("spread", "out_spread"), [(7.31234, 5.1), (1.9, 2.7), (40, 40)])
@pytest.mark.parametrize(
    ("op", "type", "options"),
    [
        *((op, type, {}) for op in (*RELUS, "HARD_SWISH") for type in EIGHT_BITS),
        *((op, "INT16", {}) for op in ("RELU", "RELU6")),
        *((op, type, {}) for op in ("ABS", "LOG") for type in ("INT8", "INT16")),
        *(("GELU", type, {"approximate": by_tanh}) for type in QUANTIZED for by_tanh in (False, True)),
        *(("LEAKY_RELU", type, {"alpha": alpha}) for type in QUANTIZED for alpha in (0.3, -0.5)),
        ("ELU", "INT8", {}),
    ],
)
def test_quantized_is_exact(op, type, options, spread, out_spread):
    x, result = quantized(type, (), spread, 11), quantized(type, (), out_spread, -60)
    witness_values(op, x, result, INT, every_value(type), **options)


@pytest.mark.parametrize("type", ["INT8", "INT16"])
@pytest.mark.parametrize(("op", "spread", "out_spread"), [("EXP", 3, 15), ("SQRT", 9, 2.2), ("RSQRT", 5, 2.6)])
def test_quantized_functions_of_positive_values(op, type, spread, out_spread):
    x, values = quantized(type, (), spread, -128), every_value(type)
    domain = values if op == "EXP" else values[values >= x.zero_point]
    witness_values(op, x, quantized(type, (), out_spread, -128), INT, domain)


@pytest.mark.parametrize("type", EIGHT_BITS)
@pytest.mark.parametrize("spread", [0.7, 6.1, 300])
@pytest.mark.parametrize(("op", "scale", "offset"), [("LOGISTIC", 1 / 256, -128), ("TANH", 1 / 128, 0)])
def test_eight_bit_sigmoids(op, scale, offset, type, spread):
    result = Value(type, (), scale, offset + (128 if type == "UINT8" else 0))
    witness_values(op, quantized(type, (), spread, 17), result, INT, every_value(type))


@pytest.mark.parametrize("op", ["LOGISTIC", "TANH"])
@pytest.mark.parametrize("scale", [2.0**-12, 2.0**-11, 8 / 32767, 1.3e-5, 3.7e-4, 0.02])
def test_int16_sigmoids(op, scale):
    witness_values(op, Value("INT16", (), scale), Value("INT16", (), 2.0**-15), INT, every_value("INT16"))


@pytest.mark.parametrize(
    ("op", "function", "scale"),
    [("TANH", np.tanh, 2**-15), ("HARD_SWISH", lambda x: x * np.clip(x + 3, 0, 6) / 6, 2e-4)],
)
def test_int16_activations_follow_their_functions(op, function, scale):
    values = every_value("INT16").astype(np.int16)
    got = run_graph(op, [Value("INT16", values.shape, 1e-4)], Value("INT16", (), scale), INT, [values])
    np.testing.assert_allclose(got, function(values * 1e-4) / scale, atol=8)


def test_relu_with_unchanged_quantization_is_one_clamp():
    graph = witness("RELU6", [quantized("INT8", (50,), 9)], quantized("INT8", (), 9), "TOSA-1.0+INT+8k").graph
    assert [node.op for node in graph.entries[0].nodes] == ["CLAMP"]


def test_float_prelu():
    witness("PRELU", [Value("FLOAT32", (2, 4, 3)), [0.1, -0.5, 2.0]], Value("FLOAT32"), FP)


@pytest.mark.parametrize(("type", "slope_type"), [("INT8", "INT8"), ("UINT8", "UINT8"), ("INT16", "INT8")])
def test_quantized_prelu(type, slope_type):
    operands = [quantized(type, (300, 40), 4, 9), quantized(slope_type, (1, 40), 0.8, -20)]
    witness("PRELU", operands, quantized(type, (), 3.3, -30), INT)


def test_prelu_cannot_grow_its_input():
    assert broken_rules("PRELU", [Value("FLOAT32", (1,)), [0.1, 0.2]], Value("FLOAT32")) == ["tflite.operands"]
