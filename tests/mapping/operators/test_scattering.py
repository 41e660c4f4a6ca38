"""Scatters and segments. Indices repeat here, which a SCATTER would not survive."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mapping.moved import Input, check, given_at_run_time, noise, refusals, shapes
from tosa_validator.core import limits

X = Input("FLOAT32", (3, 2))
SCATTERED = ["FLOAT32", "INT8", "UINT8", "INT32", "INT64"]
UNSORTED = [f"UNSORTED_SEGMENT_{name}" for name in ("SUM", "PROD", "MAX", "MIN")]
CONSTANT_OR_NOT = [lambda indices: np.array(indices, np.int32), given_at_run_time]


@pytest.mark.parametrize("given_as", CONSTANT_OR_NOT)
@pytest.mark.parametrize("type", [*SCATTERED, "BOOL"])
def test_scatter_nd_adds_what_repeats(type, given_as):
    indices = given_as([[1, 0], [3, 1], [1, 0], [0, 1], [1, 0], [3, 1]])
    check("SCATTER_ND", [indices, noise(type, (6, 5)), [4, 2, 5]], type)


@given(shapes(1, 3), shapes(1, 2), st.sampled_from(SCATTERED), st.sampled_from(CONSTANT_OR_NOT), st.data())
def test_any_scatter_nd(shape, leading, type, given_as, data):
    depth = data.draw(st.integers(1, len(shape)))
    indices = np.random.default_rng(0).integers(shape[:depth], size=(*leading, depth))
    check("SCATTER_ND", [given_as(indices), noise(type, leading + shape[depth:]), shape], type)


@pytest.mark.parametrize("given_as", CONSTANT_OR_NOT)
@pytest.mark.parametrize("type", SCATTERED)
def test_sparse_to_dense_keeps_the_last_value(type, given_as):
    check("SPARSE_TO_DENSE", [given_as([[0, 2], [1, 0], [0, 2]]), [2, 3], noise(type, (3,)), Input(type)], type)


@pytest.mark.parametrize("indices", [2, [4, 1]])
def test_sparse_to_dense_of_one_value(indices):
    check("SPARSE_TO_DENSE", [given_at_run_time(indices), [5], np.float32(3), np.float32(-1)], "FLOAT32")


@pytest.mark.parametrize("type", ["FLOAT32", "INT32"])
def test_segment_sum(type):
    check("SEGMENT_SUM", [noise(type, (6, 2)), [0, 0, 0, 1, 2, 2]], type)


@pytest.mark.parametrize("given_as", CONSTANT_OR_NOT)
@pytest.mark.parametrize("type", ["FLOAT32", "INT32"])
@pytest.mark.parametrize("op", UNSORTED)
def test_unsorted_segments_drop_negative_ids_and_fill_empty_ones(op, type, given_as):
    check(op, [Input(type, (2, 3, 2)), given_as([[2, 0, -1], [2, 2, 0]]), 4], type, tolerance=tolerance_of(op, type))


def tolerance_of(op, type):
    """An empty segment holds the largest float, beside which any other error would pass."""
    return 0.0 if type == "FLOAT32" and op.endswith(("MAX", "MIN")) else 0


@pytest.mark.parametrize("op", ["UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_MIN"])
def test_extremes_pass_over_nan(op):
    values = Input("FLOAT32", (5,), [1, np.nan, 2, -np.inf, np.inf])
    check(op, [values, [0, 0, 0, 1, 2], 3], "FLOAT32", tolerance=0.0)


@pytest.mark.parametrize("op", UNSORTED)
def test_many_run_time_ids_are_masked_a_few_at_a_time(op, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MASKED_ELEMENTS", 12)
    assert check(op, [Input("INT32", (5, 2)), given_at_run_time([2, 0, 2, 1, 2]), 3], "INT32").count("EQUAL") == 3


@pytest.mark.parametrize(
    ("op", "operands", "rule"),
    [
        ("SCATTER_ND", [[[0], [1], [4]], X, [4, 2]], "tflite.operands"),
        ("SCATTER_ND", [[[0], [1]], X, [4, 2]], "tflite.operands"),
        ("SCATTER_ND", [[[0], [1], [2]], X, Input("INT32", (2,))], "mapping.not-constant"),
        ("SPARSE_TO_DENSE", [[[0, 0]], [4], np.float32(1), np.float32(0)], "tflite.operands"),
        ("SEGMENT_SUM", [X, [0, 2, 2]], "tflite.operands"),
        ("SEGMENT_SUM", [X, Input("INT32", (3,))], "mapping.not-constant"),
        ("UNSORTED_SEGMENT_SUM", [X, [0, 1, 2], 2], "tflite.operands"),
        ("UNSORTED_SEGMENT_SUM", [X, [0, 1], 2], "tflite.operands"),
    ],
)
def test_refusals(op, operands, rule):
    assert refusals(op, operands, "FLOAT32") == [rule]
