"""The oracles must be able to say no."""

import numpy as np
import pytest

from tests import oracles
from tests.formats.tosa.graphs import literal, single
from tests.oracles import assert_close, assert_witnessed, run_litert, run_reference
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.graph.nodes import Tensor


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


def product(transposed=False):
    model = ModelBuilder()
    shape = {"shape": (1, 2, 2), "signature": (-1, 2, 2)}
    operands = [model.input("FLOAT32", **shape) for _ in range(2)]
    model.op("BATCH_MATMUL", operands, [model.output("FLOAT32", **shape)], adj_x=transposed)
    return model.build()


def test_litert_takes_the_shapes_of_its_inputs():
    results = run_litert(product(), [[np.full((3, 2, 2), step), np.ones((3, 2, 2))] for step in (5, 7)])
    assert [output.tolist() for (output,) in results] == [np.full((3, 2, 2), total).tolist() for total in (10, 14)]


def test_a_witness_tells_a_right_graph_from_a_wrong_one(monkeypatch):
    assert_witnessed(product(), steps=2, inputs=[None, [[[1, 2], [3, 4]]]])
    monkeypatch.setattr(oracles, "run_litert", lambda _, steps: run_litert(product(transposed=True), steps))
    with pytest.raises(AssertionError, match="output 0 at step 0"):
        assert_witnessed(product())


def test_a_witness_needs_a_model_that_conforms():
    with pytest.raises(AssertionError, match="does not conform"):
        assert_witnessed(product(), "TOSA-1.0+INT")
