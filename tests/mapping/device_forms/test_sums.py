"""The forms that a device gets for sums and for changes of scale."""

import numpy as np
import pytest

from tests.mapping.device_forms.forms import U55, U85, operators
from tests.mapping.single import QUANTIZED, Value, every_value, quantized, single
from tests.oracles import assert_witnessed


def every_pair(type):
    return [every_value(type).reshape(256, 1), every_value(type).reshape(1, 256)]


@pytest.mark.parametrize("seed", range(6))
def test_an_8_bit_sum_is_one_operator_and_exact_for_every_pair(seed):
    rng, op = np.random.default_rng(seed), ["ADD", "SUB"][seed % 2]
    a, b, result = (
        quantized("INT8", shape, rng.uniform(1, 9), rng.integers(-99, 99)) for shape in ((256, 1), (1, 256), ())
    )
    assert operators(single(op, [a, b], result), U85, inputs=every_pair("INT8")) == [
        "RESCALE",
        "RESCALE",
        op,
        "RESCALE",
    ]


@pytest.mark.parametrize("scale", [0.08, 0.1, 0.2, 0.0731])
@pytest.mark.parametrize("op", ["ADD", "SUB"])
def test_a_sum_of_equal_scales_is_exact_and_has_scales_that_the_u55_fuses(op, scale):
    operands = [Value("INT8", (256, 1), 0.05, 3), Value("INT8", (1, 256), 0.05, -9)]
    part = assert_witnessed(single(op, operands, Value("INT8", (), scale, 0)), U55, inputs=every_pair("INT8"))
    multiplier, shift = (x.data.values()[0] for x in part.graph.entries[0].nodes[0].inputs[1:3])
    assert multiplier >> shift == 1 << 14


def test_a_sum_that_one_rounding_would_change_is_exact_too():
    operands = [Value("INT8", (256, 1), 0.0425, 0), Value("INT8", (1, 256), 0.06, 0)]
    assert len(operators(single("ADD", operands, Value("INT8", (), 0.0956, 0)), U85, inputs=every_pair("INT8"))) == 4


def test_an_int16_sum_is_close_or_exact():
    model = single("SUB", [quantized("INT16", (4096,), 3.3), quantized("INT16", (4096,), 2.1)], quantized("INT16"))
    assert len(operators(model, U55, close=1)) == 4 < len(operators(model, U55, exact=True))


@pytest.mark.parametrize("type", ["INT8", "INT16"])
@pytest.mark.parametrize("op", ["MUL", "MAXIMUM", "MINIMUM", "ABS"])
def test_zero_points_and_widths_change_through_rescale(op, type):
    x = quantized(type, (4, 50), offset=9)
    assert set(operators(single(op, [x] if op == "ABS" else [x, x], x), U55)) == {op, "RESCALE"}


@pytest.mark.parametrize("type", QUANTIZED)
@pytest.mark.parametrize(("op", "axes"), [("MEAN", [1, 2]), ("MEAN", [2]), ("SUM", [1, 3]), ("MEAN", [3])])
def test_only_the_channels_of_narrow_values_are_summed_with_reduce_sum(op, axes, type):
    model = single(op, [quantized(type, (1, 5, 7, 6), offset=-20), axes], quantized(type, (), 9.0, 5), keep_dims=False)
    found = operators(model, U55)
    assert ("REDUCE_SUM" in found, "DEPTHWISE_CONV2D" in found) == (3 in axes, axes != [3])
