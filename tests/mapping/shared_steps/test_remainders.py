"""Float FLOOR_MOD and FLOOR_DIV give LiteRT's very bits, and NaN goes where it does in LiteRT."""

import numpy as np
import pytest

from tests.checking import checked
from tests.mapping.single import FP, Value, single
from tests.oracles import run_litert, run_reference

LARGEST = np.finfo(np.float32).max


def floats(*shape):
    return Value("FLOAT32", shape)


def assert_identical(op, operands, inputs, **options):
    model, call = single(op, operands, floats(), **options), [np.float32(each) for each in inputs]
    part = checked(model, FP)
    assert not part.findings
    np.testing.assert_array_equal(run_reference(part.graph, [call])[0][0], run_litert(model, [call])[0][0])


def spread(rng, low, high, count=20_000):
    return np.float32(rng.choice([-1, 1], count) * 2 ** rng.uniform(low, high, count))


def near_whole_quotients(rng, bits, count=20_000):
    """Dividends within a few units of a multiple of half the divisor, which is often just under a power of two."""
    b = np.where(rng.integers(2, size=count), spread(rng, -20, 20, count), 2 - rng.integers(2000, size=count) / 2**23)
    multiples = np.round(spread(rng, 0, 12, count)) / 2 * 2.0 ** rng.integers(bits, size=count)
    a = np.float32(np.float32(b) * multiples).view(np.int32) + rng.integers(-3, 4, count, np.int32)
    return a.view(np.float32), b


def test_the_remainder_of_any_quotient_that_float32_holds():
    rng = np.random.default_rng(0)
    ends = [1e9, LARGEST, -LARGEST, LARGEST, 1, -1, np.inf, np.nan, 0], [7, 7, 3, LARGEST / 3, np.inf, np.inf, 2, 2, 3]
    wide = spread(rng, -60, 127), spread(rng, 0, 127)
    small = spread(rng, -40, 40), spread(rng, -80, 40)
    for a, b in (ends, wide, small, near_whole_quotients(rng, 60)):
        assert_identical("FLOOR_MOD", [floats(len(a))] * 2, [a, b])


def test_the_floor_of_a_quotient_that_is_nearly_whole():
    rng = np.random.default_rng(0)
    ends = [1, 0.5, np.inf, 1, np.nan, 0, -1e-20], [0.1, 0.1, 3, np.inf, 3, 3, 3]
    for a, b in (ends, near_whole_quotients(rng, 12)):
        assert_identical("FLOOR_DIV", [floats(len(a))] * 2, [a, b])


@pytest.mark.parametrize("op", ["FLOOR_MOD", "FLOOR_DIV"])
@pytest.mark.parametrize("divisor", [1, -0.25, 0.1, 7])
def test_a_constant_divisor(op, divisor):
    a = np.append(spread(np.random.default_rng(0), -30, 20, 1000), np.arange(1, 11) / 10)
    assert_identical(op, [floats(len(a)), np.float32([divisor])], [a])


PAIRS = np.float32([[np.nan, 1], [1, np.nan], [-2, 3], [3, -2]])


@pytest.mark.parametrize("op", ["MAXIMUM", "MINIMUM", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"])
def test_nan_in_either_operand(op):
    a, b = PAIRS.T.copy()
    assert_identical(op, [floats(4), floats(4)], [a, b])
    for constant in (np.zeros(4, np.float32), b):
        assert_identical(op, [floats(4), constant], [a])
        assert_identical(op, [constant, floats(4)], [a])


@pytest.mark.parametrize("op", ["REDUCE_MAX", "REDUCE_MIN", "ARG_MAX", "ARG_MIN"])
def test_a_search_passes_over_nan(op):
    result, options = (Value("INT32"), {"output_type": "INT32"}) if "ARG" in op else (floats(), {})
    model = single(op, [floats(4, 2), [1]], result, **options)
    assert run_reference(checked(model).graph, [[PAIRS]])[0][0].tolist() == run_litert(model, [[PAIRS]])[0][0].tolist()


def test_a_pool_passes_over_nan():
    window = {"filter_height": 1, "filter_width": 2, "stride_h": 1, "stride_w": 1, "padding": "VALID"}
    assert_identical("MAX_POOL_2D", [floats(1, 4, 2, 1)], [PAIRS.reshape(1, 4, 2, 1)], **window)
