"""Every mixture of integer types in an operator with weights. One change to a valid model reaches few of them."""

from itertools import product

import numpy as np
import pytest

from tests.changed.judging import Trial, judge
from tests.mapping.weighted import activation
from tosa_validator.formats.tflite.builder import ModelBuilder

ACTIVATIONS = ("INT8", "UINT8", "INT16")
WEIGHT_RANGES = {"INT8": (-127, 128), "UINT8": (0, 256), "INT4": (-7, 8), "INT16": (-3000, 3000)}
STRIDES = {"stride_w": 1, "stride_h": 1}
# The shapes of the input and the weights, the weights' axis of channels, and the options.
OPERATORS = {
    "FULLY_CONNECTED": ((2, 4), (4, 4), 0, {}),
    "CONV_2D": ((1, 3, 3, 2), (4, 2, 2, 2), 0, STRIDES),
    "DEPTHWISE_CONV_2D": ((1, 3, 3, 4), (1, 2, 2, 4), 3, STRIDES | {"depth_multiplier": 1}),
}


def mixture(op, input_type, weight_type, result_type, scale_count, has_bias):
    rng, m = np.random.default_rng(0), ModelBuilder()
    x_shape, weight_shape, axis, options = OPERATORS[op]
    x = m.input(input_type, x_shape, **activation(input_type))
    low, high = WEIGHT_RANGES[weight_type]
    scales, zero_point = rng.uniform(1, 2, scale_count) / (high - low), 131 if weight_type == "UINT8" else None
    values = rng.integers(low, high, weight_shape)
    operands = [x, m.constant(values, weight_type, scale=scales, zero_point=zero_point, axis=axis)]
    if has_bias:
        bias_type = "INT64" if input_type == "INT16" else "INT32"
        operands.append(m.constant(rng.integers(-200, 200, 4), bias_type, scale=scales * x.scale))
    m.op(op, operands, [m.output(result_type, (), **activation(result_type, 13.0, 10))], **options)
    return m


@pytest.mark.parametrize("weight_type", WEIGHT_RANGES)
@pytest.mark.parametrize("input_type", ACTIVATIONS)
@pytest.mark.parametrize("op", OPERATORS)
def test_no_mixture_is_silent(worker, op, input_type, weight_type):
    forms = product(ACTIVATIONS, (1, 4), (False, True))
    outcomes = {form: judge(Trial(mixture(op, input_type, weight_type, *form)), worker) for form in forms}
    assert {form: outcome for form, outcome in outcomes.items() if outcome.is_wrong} == {}


@pytest.mark.parametrize(
    ("type", "weight_type", "scale_count"), [("INT8", "INT8", 4), ("UINT8", "UINT8", 1), ("INT16", "INT8", 4)]
)
@pytest.mark.parametrize("op", OPERATORS)
def test_the_usual_mixtures_are_quiet(worker, op, type, weight_type, scale_count):
    assert judge(Trial(mixture(op, type, weight_type, type, scale_count, True)), worker).kind == "agrees"
