"""Comparisons, logic, bitwise operators and selection, against LiteRT."""

import numpy as np
import pytest

from tests.mapping.single import FP, INT, INT64, Value, broken_rules, every_value, quantized, witness

COMPARISONS = ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
BITWISE_TYPES = ("INT8", "UINT8", "INT16", "UINT16", "INT32", "UINT32")


def witness_grid(op, first, second, result, target, rows, columns):
    first.shape, second.shape = (len(rows), 1), (len(columns),)
    witness(op, [first, second], result, target, [np.reshape(rows, first.shape), columns])


@pytest.mark.parametrize("op", COMPARISONS)
@pytest.mark.parametrize(
    ("type", "target", "values"),
    [("FLOAT32", FP, [-1, 0, 0.5, np.nan]), ("INT32", INT, [-3, 0, 2]), ("INT64", INT64, [-3, 0, 2**32])],
)
def test_plain_comparison(op, type, target, values):
    witness_grid(op, Value(type), Value(type), Value("BOOL"), target, values, values)


@pytest.mark.parametrize("op", ["EQUAL", "LESS", "GREATER_EQUAL"])
@pytest.mark.parametrize("type", ["INT8", "UINT8"])
@pytest.mark.parametrize("spreads", [(3, 5), (0.1, 0.1), (63.5, 31.75)])
def test_quantized_comparison(op, type, spreads):
    first, second = quantized(type, (), spreads[0], 5), quantized(type, (), spreads[1], -9)
    witness_grid(op, first, second, Value("BOOL"), INT, every_value(type), every_value(type))


def test_int16_comparison():
    values = np.arange(-300, 300, 3)
    witness_grid("EQUAL", quantized("INT16"), quantized("INT16", (), 9), Value("BOOL"), INT, values, values)


@pytest.mark.parametrize("op", ["EQUAL", "NOT_EQUAL", "LOGICAL_AND", "LOGICAL_OR"])
def test_logic(op):
    witness_grid(op, Value("BOOL"), Value("BOOL"), Value("BOOL"), FP, [False, True], [False, True])


def test_logical_not():
    witness("LOGICAL_NOT", [Value("BOOL", (2,))], Value("BOOL"), FP, [[False, True]])


@pytest.mark.parametrize("op", ["BITWISE_XOR", "RIGHT_SHIFT"])
@pytest.mark.parametrize("type", BITWISE_TYPES)
def test_bitwise(op, type):
    values = np.array([0, 1, 3, 7, 8, 15, 31, 32, 100, -1, -100, -30000, -(2**31)]).astype(type.lower())
    witness_grid(op, Value(type), Value(type), Value(type), INT, values, values)


@pytest.mark.parametrize(
    ("type", "target"),
    [("FLOAT32", FP), ("COMPLEX64", FP), ("BOOL", FP), ("UINT8", INT), ("UINT32", INT), ("INT64", INT64)],
)
def test_select_v2_broadcasts(type, target):
    witness("SELECT_V2", [Value("BOOL", (5, 1, 3)), Value(type, (4, 1)), Value(type, (3,))], Value(type), target)


@pytest.mark.parametrize("condition", [(), (6,), (6, 6)])
def test_select_takes_a_scalar_a_row_or_each_element(condition):
    operand = Value("FLOAT32", (6, 6))
    witness("SELECT", [Value("BOOL", condition), operand, operand], Value("FLOAT32"), FP)


def test_select_does_not_broadcast():
    operands = [Value("BOOL", (3,)), Value("FLOAT32", (2, 3)), Value("FLOAT32", (2, 3))]
    assert broken_rules("SELECT", operands, Value("FLOAT32")) == ["tflite.operands"]


@pytest.mark.parametrize("op", ["SELECT", "SELECT_V2"])
@pytest.mark.parametrize("type", ["FLOAT32", "COMPLEX64"])
@pytest.mark.parametrize("stated", [(), (1, 1, 1)])
def test_a_choice_between_single_values_has_the_stated_shape(op, type, stated):
    witness(op, [Value("BOOL", (1,)), Value(type, (1, 1)), Value(type)], Value(type, stated), FP)


def test_a_comparison_cannot_heed_a_scale_for_each_channel():
    operands = [Value("INT8", (2,), 0.1), Value("INT8", (2,), [0.1, 0.2], None, data=[1, 3])]
    assert broken_rules("LESS", operands, Value("BOOL")) == ["tflite.operands"]
