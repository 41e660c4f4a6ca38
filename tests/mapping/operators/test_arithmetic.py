"""Arithmetic on two or more operands, against LiteRT."""

import numpy as np
import pytest

from tests.mapping.single import (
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

SPECIAL = np.array([0.0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 2.5, 41, -41, np.inf, -np.inf, np.nan], np.float32)
PLAIN_TARGETS = {"FLOAT32": FP, "FLOAT16": FP, "INT64": INT64}


def pairs(first, second=None):
    """Each of the first with each of the second, as two vectors."""
    return [grid.ravel() for grid in np.meshgrid(first, first if second is None else second)]


def witness_pairs(op, type, inputs, **options):
    operand = Value(type, inputs[0].shape)
    return witness(op, [operand, operand], Value(type), PLAIN_TARGETS.get(type, INT), inputs, **options)


@pytest.mark.parametrize(
    ("op", "type"),
    [
        *((op, type) for op in ("ADD", "MUL") for type in ("FLOAT32", "FLOAT16", "INT16", "INT32", "INT64")),
        *(("SUB", type) for type in ("FLOAT32", "INT32", "INT64")),
        *((op, type) for op in ("DIV", "SQUARED_DIFFERENCE") for type in ("FLOAT32", "INT32")),
        *((op, type) for op in ("MAXIMUM", "MINIMUM") for type in ("FLOAT32", "INT8", "UINT8", "INT16", "INT64")),
    ],
)
def test_plain_operands_broadcast(op, type):
    witness(op, [Value(type, (2, 1, 5)), Value(type, (3, 1))], Value(type), PLAIN_TARGETS.get(type, INT))


@pytest.mark.parametrize("op", ["ADD", "SUB", "MUL", "DIV"])
@pytest.mark.parametrize(("type", "target"), [("FLOAT32", FP), ("INT32", INT)])
def test_fused_activation(op, type, target):
    operand = Value(type, (40,))
    witness(op, [operand, operand], Value(type), target, fused_activation_function="RELU_N1_TO_1")


@pytest.mark.parametrize("op", ["ADD", "MUL"])
def test_plain_int16_wraps(op):
    witness_pairs(op, "INT16", pairs([-32768, -300, 5, 300, 32767]))


@pytest.mark.parametrize("op", ["ADD", "SUB", "MUL"])
@pytest.mark.parametrize("type", QUANTIZED)
@pytest.mark.parametrize(
    ("spreads", "activation"), [((3.1, 4.7, 6.3), "NONE"), ((2.3, 2.3, 4), "RELU"), ((9, 0.013, 7), "RELU6")]
)
def test_quantized_is_exact(op, type, spreads, activation):
    operands = [quantized(type, (200, 1), spreads[0], -9), quantized(type, (200,), spreads[1], 30)]
    witness(op, operands, quantized(type, (), spreads[2], 5), INT, fused_activation_function=activation)


def test_quantized_add_of_equal_scales_takes_four_nodes():
    operand = quantized("INT8", (4,))
    graph = witness("ADD", [operand, operand], quantized("INT8", (), 7), INT).graph
    assert [node.op for node in graph.entries[0].nodes] == ["RESCALE", "RESCALE", "ADD", "RESCALE"]


def test_quantized_add_without_double_rounding_is_within_a_step():
    operands = [quantized("INT8", (500,), 3), quantized("INT8", (500,), 5, 9)]
    warnings = ["mapping.single-rounding"]
    witness("ADD", operands, quantized("INT8", (), 7), "TOSA-1.0+INT+8k", tolerance=1, warnings=warnings)


@pytest.mark.parametrize("op", ["ADD", "SUB"])
@pytest.mark.parametrize("exponents", [(-12, -13), (-15, -12), (-12, -12)])
def test_int16_scales_that_are_powers_of_two(op, exponents):
    operands = [Value("INT16", (500,), 2.0**exponent) for exponent in exponents]
    witness(op, operands, Value("INT16", (), 2.0**-12), INT, pot_scale_int16=True)


@pytest.mark.parametrize("type", ["INT8", "UINT8"])
def test_int16_product_in_eight_bits(type):
    operand = Value("INT16", (5000,), 2.0**-15)
    witness("MUL", [operand, operand], quantized(type, (), 1), INT)


def test_product_that_saturates_is_predictable():
    operand = quantized("INT16", (500,), 32767)
    witness("MUL", [operand, operand], Value("INT16", (), 1.5), INT, [np.tile([-32768, 3], 250)] * 2)


@pytest.mark.parametrize("op", ["ADD", "SUB", "SQUARED_DIFFERENCE"])
def test_int16_has_no_zero_point(op):
    operands = [Value("INT16", (2,), 0.1), Value("INT16", (2,), 0.1, 5)]
    assert broken_rules(op, operands, Value("INT16", (), 0.3)) == ["tflite.operands"]


def test_complex_product():
    witness("MUL", [Value("COMPLEX64", (2, 3)), Value("COMPLEX64", (3,))], Value("COMPLEX64"), FP)


@pytest.mark.parametrize("activation", ["NONE", "RELU", "RELU6"])
def test_uint32_product(activation):
    witness_pairs("MUL", "UINT32", pairs([0, 2, 70000, 2**31 + 1]), fused_activation_function=activation)


@pytest.mark.parametrize("spreads", [(3, 5, 9), (0.2, 7, 0.05)])
def test_quantized_squared_difference(spreads):
    operands = [quantized("INT8", (200, 1), spreads[0], 20), quantized("INT8", (200,), spreads[1], -7)]
    witness("SQUARED_DIFFERENCE", operands, quantized("INT8", (), 9 * spreads[2], -128), INT)


def test_int16_squared_difference():
    a, b = np.random.default_rng(0).integers(-32768, 32767, (2, 99), np.int16)
    operands = [Value("INT16", a.shape, 1e-4), Value("INT16", b.shape, 2e-4)]
    got = run_graph("SQUARED_DIFFERENCE", operands, Value("INT16", (), 0.004), INT, [a, b])
    np.testing.assert_allclose(got, (a * 1e-4 - b * 2e-4) ** 2 / 0.004, atol=3)


@pytest.mark.parametrize(("type", "target"), [("FLOAT32", FP), ("INT32", INT)])
def test_add_n(type, target):
    witness("ADD_N", [Value(type, (2, 3))] * 4, Value(type), target)


def test_quantized_add_n_of_many_operands():
    inputs = [*np.random.default_rng(0).integers(-128, 127, (40, 9), np.int8)]
    got = run_graph("ADD_N", [Value("INT8", (9,), 0.1, -128)] * 40, Value("INT8", (), 4.0, -128), INT, inputs)
    np.testing.assert_allclose(got, np.mean(inputs, axis=0), atol=0.501)


@pytest.mark.parametrize("type", QUANTIZED)
def test_quantized_division_is_exact(type):
    dividend, divisor = quantized(type, (300, 1), 4, 3), quantized(type, (60,), 3, -5)
    rng, limits = np.random.default_rng(0), np.iinfo(type.lower())
    sizes = rng.integers(limits.max // 64 + 6, limits.max // 3, 60)
    # With a dividend near zero, LiteRT shifts by more than 31 bits, which C leaves undefined.
    dividends = dividend.zero_point + rng.integers(9, limits.max // 3, (300, 1)) * rng.choice([-1, 1], (300, 1))
    inputs = [dividends, divisor.zero_point + sizes * rng.choice([-1, 1], 60)]
    assert_witnessed(single("DIV", [dividend, divisor], quantized(type, (), 6, 9)), INT, inputs=inputs)


def test_quantized_division_of_small_dividends():
    operands = [Value("INT8", (3, 1), 0.03), Value("INT8", (3,), 0.02)]
    inputs = [[[0], [1], [-1]], [1, 100, -120]]
    got = run_graph("DIV", operands, Value("INT8", (), 0.05), INT, inputs, ["mapping.kernel-fault"])
    assert got.tolist() == [[0, 0, 0], [30, 0, 0], [-30, 0, 0]]


def test_integer_division_truncates():
    witness_pairs("DIV", "INT32", pairs([-7, -6, 0, 7], [-2, 3]))


@pytest.mark.parametrize("op", ["FLOOR_DIV", "FLOOR_MOD"])
@pytest.mark.parametrize("type", ["FLOAT32", "INT8", "INT16", "INT32"])
def test_floor_division_of_whole_numbers(op, type):
    witness_pairs(op, type, pairs(np.arange(-125, 126), [*range(-60, 0), *range(1, 60)]))


@pytest.mark.parametrize("op", ["FLOOR_DIV", "FLOOR_MOD"])
def test_floor_division_of_fractions(op):
    witness(op, [Value("FLOAT32", (30, 1)), Value("FLOAT32", (9,))], Value("FLOAT32"), FP)


def test_floor_mod_of_int64():
    witness_pairs("FLOOR_MOD", "INT64", pairs([-(2**40), -7, 9, 2**41], [-5, 3, 2**35]))


def test_power_is_defined_for_any_operands():
    bases, exponents = pairs(SPECIAL[np.abs(SPECIAL) != 41])
    # C gives these a sign, or a value, that hangs on a base of -0 or -inf.
    kept = ~(np.signbit(bases) & ((bases == 0) | np.isinf(bases)))
    witness_pairs("POW", "FLOAT32", [bases[kept], exponents[kept]])


@pytest.mark.parametrize("exponent", [0.0, 1.0, 2.0, 3.0, -2.0, 0.5, -0.5, 1.5, 11.0, [2.0, 3.0]])
def test_constant_power(exponent):
    witness("POW", [Value("FLOAT32", (9, 1)), exponent], Value("FLOAT32"), FP)


@pytest.mark.parametrize("exponent", [0, 5, [0, 1, 6], Value("INT32", (3,))])
def test_integer_power(exponent):
    bases = np.arange(-4, 5).reshape(9, 1)
    inputs = [bases, [0, 3, 14]] if isinstance(exponent, Value) else [bases]
    witness("POW", [Value("INT32", (9, 1)), exponent], Value("INT32"), INT, inputs)


def test_atan2_in_every_octant_and_on_every_axis():
    witness_pairs("ATAN2", "FLOAT32", pairs(np.append(SPECIAL, np.linspace(-3, 3, 40))), tolerance=3e-7)


@pytest.mark.parametrize(
    ("op", "operands", "options"),
    [
        ("ADD", [Value("FLOAT32", (2,)), Value("FLOAT32", (3,))], {}),
        ("ADD_N", [Value("FLOAT32", (2,)), Value("FLOAT32", (1,))], {}),
        ("ATAN2", [Value("FLOAT32", (2,)), Value("FLOAT32", (1,))], {}),
        ("POW", [Value("INT32", (2,)), -1], {}),
        ("MUL", [Value("COMPLEX64", (2,))] * 2, {"fused_activation_function": "RELU"}),
    ],
)
def test_malformed_operators_are_refused(op, operands, options):
    assert broken_rules(op, operands, Value(operands[0].type), **options) == ["tflite.operands"]


@pytest.mark.parametrize("op", ["ADD", "SUB", "MUL", "MAXIMUM"])
@pytest.mark.parametrize("type", QUANTIZED)
def test_quantized_constant_on_the_left(op, type):
    constant = quantized(type, (), 2.7, 4)
    constant.data = [0, 3, 100, 127]
    witness(op, [constant, quantized(type, (50, 1), 3.1, -6)], quantized(type, (), 5.3, 2), INT)


def test_int32_activation_ignores_a_scale():
    operand = Value("INT32", (40,), 0.25)
    inputs, warnings = [np.arange(-20, 20)] * 2, ["tflite.micro-refuses"]
    witness("ADD", [operand, operand], operand, INT, inputs, warnings=warnings, fused_activation_function="RELU6")


@pytest.mark.parametrize("op", ["ADD", "MUL"])
@pytest.mark.parametrize("scale", [None, [0.1, 0.2]])
@pytest.mark.parametrize("order", [1, -1])
def test_quantized_int16_arithmetic_needs_one_scale_on_each_operand(op, scale, order):
    operands = [Value("INT16", (2,), 0.1), Value("INT16", (2,), scale, None, data=[1, 3])][::order]
    assert broken_rules(op, operands, Value("INT16", (2,), 0.1)) == ["tflite.operands"]
