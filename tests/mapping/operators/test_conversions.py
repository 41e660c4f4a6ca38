"""QUANTIZE, DEQUANTIZE, FAKE_QUANT, CAST and complex numbers, against LiteRT."""

import numpy as np
import pytest

from tests.mapping.single import (
    BOTH,
    FP,
    INT,
    INT64,
    QUANTIZED,
    Value,
    broken_rules,
    every_value,
    quantized,
    run_graph,
    single,
    witness,
)
from tests.oracles import assert_witnessed
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder

INTEGERS = ("INT8", "UINT8", "INT16", "UINT16", "INT32", "UINT32")


def least_target(*types):
    """PRO-INT only to take or give integers, or to read the bits of a uint8."""
    if "INT64" in types:
        return INT64
    if all(type in (*INTEGERS, "BOOL") for type in types):
        return INT
    return BOTH if "UINT8" in types else FP


@pytest.mark.parametrize("type", ["INT8", "UINT8"])
@pytest.mark.parametrize("scale", [1 / 255, 0.0371, 0.25, 3.0])
def test_quantize_is_exact_on_each_side_of_each_half_step(type, scale):
    halves = (np.arange(-300, 300, dtype=np.float32) + 0.5) * np.float32(scale)
    near = (halves.view(np.int32)[:, None] + np.arange(-2, 3, dtype=np.int32)).view(np.float32)
    values = np.append(near, np.float32([0, 1e6, -1e6]))
    result = Value(type, (), scale, 23)
    witness("QUANTIZE", [Value("FLOAT32", values.shape)], result, least_target("FLOAT32", type), [values])


def test_quantize_to_int16_saturates_and_rounds_halves_away():
    values = [-1e5, -0.625, -0.125, 0.1, 0.125, 0.375, 0.625, 1e5]
    witness("QUANTIZE", [Value("FLOAT32", (8,))], Value("INT16", (), 0.25), FP, [values])


@pytest.mark.parametrize("type", ["INT8", "UINT8"])
def test_quantize_per_channel(type):
    result = Value(type, (4, 3, 5), [0.01, 0.02, 0.5], [1, 20, 100], axis=1)
    witness("QUANTIZE", [Value("FLOAT32", (4, 3, 5))], result, least_target("FLOAT32", type))


def test_quantize_to_four_bits_and_back():
    m = ModelBuilder()
    narrow = m.tensor("INT4", (40,), scale=0.2, zero_point=1)
    m.op("QUANTIZE", [m.input("FLOAT32", (40,))], [narrow])
    m.op("DEQUANTIZE", [narrow], [m.output("FLOAT32", (40,))])
    assert_witnessed(m.build(), FP)


@pytest.mark.parametrize(
    ("source", "type"), [(a, b) for a in QUANTIZED for b in QUANTIZED if (a, b) != ("INT16", "UINT8")]
)
@pytest.mark.parametrize("spread", [4, 1.3, 50])
def test_requantize_is_exact(source, type, spread):
    values = every_value(source)
    witness("QUANTIZE", [quantized(source, values.shape, 4, 7)], quantized(type, (), spread, -3), INT, [values])


@pytest.mark.parametrize("scale", [0.7, 1e-5])
def test_requantize_from_all_of_int32(scale):
    values = [-(2**31) + 9, -(2**30) - 1, -999, 0, 12345, 2**31 - 9]
    witness("QUANTIZE", [Value("INT32", (6,), scale)], Value("INT16", (), 1.0), INT, [values])


@pytest.mark.parametrize("ratio", [0.3, 900, 50000])
def test_requantize_to_int32(ratio):
    values = every_value("INT16")
    witness("QUANTIZE", [Value("INT16", values.shape, 1.0)], Value("INT32", (), 1 / ratio), INT, [values])


def test_a_ratio_that_needs_too_short_a_shift_violates():
    (rule,) = broken_rules("QUANTIZE", [Value("INT8", (4,), 2.0)], Value("INT8", (), 2.0**-29))
    assert rule.startswith("RESCALE.")


@pytest.mark.parametrize("x", [*(quantized(type, (99,), 3, 9) for type in QUANTIZED), Value("FLOAT16", (9,))])
def test_dequantize(x):
    witness("DEQUANTIZE", [x], Value("FLOAT32"), least_target("FLOAT32", x.type))


@pytest.mark.parametrize(("low", "high", "bits"), [(-1.0, 1.3, 8), (0.0, 1.0, 4), (-1.7, 0.0, 16)])
def test_fake_quant(low, high, bits):
    witness("FAKE_QUANT", [Value("FLOAT32", (200,))], Value("FLOAT32"), FP, min=low, max=high, num_bits=bits)


@pytest.mark.parametrize(("low", "high", "bits"), [(1.0, 1.0, 8), (0.0, 1.0, 0), (0.0, 1.0, 2**30)])
def test_fake_quant_needs_steps(low, high, bits):
    rules = broken_rules("FAKE_QUANT", [Value("FLOAT32", (2,))], Value("FLOAT32"), min=low, max=high, num_bits=bits)
    assert rules == ["tflite.operands"]


@pytest.mark.parametrize("source", [*INTEGERS, "INT64", "BOOL"])
@pytest.mark.parametrize("type", [*INTEGERS, "INT64", "BOOL"])
def test_cast_between_integers_wraps(source, type):
    values = np.array([0, 1, -1, 127, 128, 256, -129, 40000, 2**31, 2**32 + 5, 2**40]).astype(source.lower())
    witness("CAST", [Value(source, values.shape)], Value(type), least_target(source, type), [values])


@pytest.mark.parametrize("source", [*INTEGERS, "BOOL", "FLOAT16", "COMPLEX64"])
@pytest.mark.parametrize("type", ["FLOAT32", "FLOAT16", "COMPLEX64"])
def test_cast_to_floats(source, type):
    values = np.array([0, 1, -1, 127, 128, -129, 40000]).astype(source.lower())
    witness("CAST", [Value(source, values.shape)], Value(type), least_target(source, type), [values])


@pytest.mark.parametrize("type", [*INTEGERS, "BOOL"])
def test_cast_from_float_truncates_and_saturates(type):
    values = [0, 0.5, -0.5, 1.5, 2.7, -2.7, 126.9, 200.5, 40000.5, -1e5, 3e9, 1e12]
    witness("CAST", [Value("FLOAT32", (12,))], Value(type), least_target("FLOAT32", type), [values])


@pytest.mark.parametrize(("source", "type"), [("FLOAT32", "INT64"), ("INT64", "FLOAT32")])
def test_cast_between_a_runtime_float_and_int64_needs_the_draft(source, type):
    report = validate(single("CAST", [Value(source, (2,))], Value(type)))
    assert (report.verdict, report.requires, len(report.findings)) == ("violates", "TOSA-1.1+FP+int64+8k", 1)


@pytest.mark.parametrize("op", ["REAL", "IMAG", "COMPLEX_ABS"])
@pytest.mark.parametrize("shape", [(), (2, 3)])
def test_parts_of_complex_numbers(op, shape):
    witness(op, [Value("COMPLEX64", shape)], Value("FLOAT32"), FP)


@pytest.mark.parametrize(
    ("shape", "lengths"), [((4, 8), [4, 8]), ((2, 3, 5, 6), [4, 8]), ((3, 1, 20), [1, 16]), ((3, 2), [8, 2])]
)
def test_rfft2d_crops_and_pads(shape, lengths):
    witness("RFFT2D", [Value("FLOAT32", shape), lengths], Value("COMPLEX64"), "TOSA-1.0+FP+fft+8k")


@pytest.mark.parametrize(("shape", "lengths"), [((4,), [4, 4]), ((4, 4), [4]), ((4, 4), [4, 6]), ((4, 4), [0, 4])])
def test_malformed_rfft2d_is_refused(shape, lengths):
    assert broken_rules("RFFT2D", [Value("FLOAT32", shape), lengths], Value("COMPLEX64")) == ["tflite.operands"]


@pytest.mark.parametrize("type", ["INT8", "UINT8", "INT16"])
def test_functions_of_a_constant_are_exact_too(type):
    m = ModelBuilder()
    steps, curved = m.tensor(type, (9,), scale=0.031), m.tensor(type, (9,), scale=0.027)
    real = m.tensor("FLOAT32", (9,))
    m.op("QUANTIZE", [m.constant(np.linspace(-5, 5, 9), "FLOAT32")], [steps])
    m.op("GELU", [steps], [curved])
    m.op("DEQUANTIZE", [curved], [real])
    m.op("ADD", [real, m.input("FLOAT32", (9,))], [m.output("FLOAT32", (9,))])
    assert_witnessed(m.build(), BOTH)


def test_cast_between_int64_and_float_goes_in_pieces():
    whole = [0, 1, -1, 65536, 2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**32, 3 << 40, 2**63 - 1, -(2**63)]
    got = run_graph("CAST", [Value("INT64", (len(whole),))], Value("FLOAT32"), INT64, [np.array(whole)])
    assert got.tolist() == np.array(whole, np.float32).tolist()
    real = [0, 0.9, -0.9, -1.5, 65536.5, 2.0**31 - 128, 2.0**31, -(2.0**31), 5e9, -7.7e13, 9e18, -(2.0**63)]
    witness("CAST", [Value("FLOAT32", (len(real),))], Value("INT64"), INT64, [real])
