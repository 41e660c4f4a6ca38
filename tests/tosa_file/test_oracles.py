"""The oracles must be able to say no."""

import numpy as np
import pytest

from tests.oracles import assert_close, run_reference
from tests.tosa_file.graphs import literal, single
from tosa_validator.graph import Tensor


@pytest.mark.parametrize(
    ("got", "want", "tolerance"),
    [
        (np.int8([-1, 3]), np.uint8([255, 3]), 0),
        (np.int8([-128]), np.uint8([127]), 1),
        (np.int32([7]), np.int64([7]), 0),
        (np.float32([100, 0.0005, np.nan, np.inf]), np.float32([100, 0, np.nan, np.inf]), 0),
        (np.float32([1.01]), np.float32([1]), 0.02),
        (np.float32([[1, 2]]), np.complex64([1 + 2j]), 0),
    ],
)
def test_outputs_that_agree(got, want, tolerance):
    assert_close(got, want, tolerance)


@pytest.mark.parametrize(
    ("got", "want", "tolerance"),
    [
        (np.int8([1]), np.int8([2]), 0),
        (np.int8([127]), np.int8([-128]), 1),
        (np.int8([0]), np.uint8([255]), 1),
        (np.int8([[1]]), np.int8([1]), 0),
        (np.float32([1]), np.int8([1]), 0),
        (np.float32([1.001]), np.float32([1]), 1),
        (np.float32([np.nan]), np.float32([1]), 0.5),
        (np.float32([np.inf, 5]), np.float32([np.inf, 1]), 0),
        (np.bool_([True]), np.bool_([False]), 0),
    ],
)
def test_outputs_that_differ(got, want, tolerance):
    with pytest.raises(AssertionError):
        assert_close(got, want, tolerance)


def test_the_reference_model_refuses_an_illegal_graph():
    graph = single("ADD", [Tensor("i32", (2,)), literal("i32", [1, 2, 3])], Tensor("i32", (2,)))
    with pytest.raises(AssertionError, match="the reference model exits"):
        run_reference(graph, [[[1, 2]]])
