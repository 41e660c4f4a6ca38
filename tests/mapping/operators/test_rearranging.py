"""Tiling, mirroring, blocks, diagonals, generated tensors, bit casts and sparse constants."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mapping.moved import (
    COMMON,
    EVERY,
    FP,
    INT,
    INT64,
    WIDE,
    Input,
    check,
    given_at_run_time,
    noise,
    refusals,
    shapes,
    target_for,
)
from tests.oracles import assert_witnessed
from tosa_validator.formats.tflite.builder import ModelBuilder

X = Input("FLOAT32", (1, 4, 4, 2))
COMMON_BUT_INT16 = [type for type in COMMON if type != "INT16"]


@pytest.mark.parametrize("type", EVERY)
def test_repeating(type):
    check("TILE", [noise(type, (2, 3)), np.array([2, 3])], type)
    check("BROADCAST_TO", [noise(type, (2, 1)), [3, 2, 4]], type)


@pytest.mark.parametrize("type", WIDE)
def test_reverse(type):
    check("REVERSE_V2", [noise(type, (2, 3, 4)), [-1, 1]], type)


@given(shapes(), st.sampled_from(COMMON), st.sampled_from(["REFLECT", "SYMMETRIC"]), st.data())
def test_any_mirror_pad(shape, type, mode, data):
    padding = [[data.draw(st.integers(0, size - (mode == "REFLECT"))) for _ in range(2)] for size in shape]
    check("MIRROR_PAD", [noise(type, shape), padding], type, mode=mode)


@given(shapes(1, 3), st.sampled_from(WIDE), st.data())
def test_any_dilation(shape, type, data):
    filler = data.draw(st.sampled_from([Input(type), np.array(1).astype(type.lower())]))
    check("DILATE", [noise(type, shape), [data.draw(st.integers(1, 3)) for _ in shape], filler], type)


@pytest.mark.parametrize("type", COMMON_BUT_INT16)
def test_space_and_depth(type):
    check("SPACE_TO_DEPTH", [noise(type, (2, 6, 9, 2))], type, block_size=3)
    check("DEPTH_TO_SPACE", [noise(type, (2, 2, 3, 12))], type, block_size=2)


@given(shapes(1, 2, 3), st.sampled_from(COMMON), st.data())
def test_any_space_and_batch(block, type, data):
    grid = [data.draw(st.integers(1, 3)) for _ in block]
    sizes = [count * step for count, step in zip(grid, block, strict=True)]
    margins = [[data.draw(st.integers(0, (size - 1) // 2)) for _ in range(2)] for size in sizes]
    inner = [size - sum(pair) for size, pair in zip(sizes, margins, strict=True)]
    # TFLite Micro pads int8 with 0 rather than with the zero point.
    warnings = ["mapping.runtimes-disagree"] if type == "INT8" and np.any(margins) else []
    check("SPACE_TO_BATCH_ND", [noise(type, (2, *inner, 2)), block, margins], type, warnings=warnings)
    check("BATCH_TO_SPACE_ND", [noise(type, (2 * int(np.prod(block)), *grid, 2)), block, margins], type)


@pytest.mark.parametrize("type", COMMON)
def test_diagonals(type):
    check("MATRIX_DIAG", [noise(type, (2, 3))], type)
    for rows, columns in ((2, 3), (3, 2)):
        check("MATRIX_SET_DIAG", [noise(type, (2, rows, columns)), Input(type, (2, 2))], type)


@pytest.mark.parametrize("type", [*COMMON_BUT_INT16, "BOOL"])
def test_one_hot(type):
    indices = given_at_run_time([[0, 3, -1], [4, 2, 2**31 - 1]])
    for axis in (-1, 1):
        check("ONE_HOT", [indices, 4, noise(type, ()), np.array(0).astype(type.lower())], type, axis=axis)


@pytest.mark.parametrize("type", [type for type in WIDE if type != "UINT8"])
def test_fill(type):
    check("FILL", [np.array([2, 3]), Input(type)], type)
    assert check("FILL", [[2, 3], np.array(5).astype(type.lower())], type) == ["IDENTITY"]


@pytest.mark.parametrize("type", ["FLOAT32", "INT32", "INT64"])
def test_constants_that_follow_from_a_shape(type):
    check("ZEROS_LIKE", [Input(type, (2, 3))], type)
    check("RANK", [Input(type, (2, 3))], "INT32", target_for(type))
    check("SHAPE", [Input(type, (2, 3))], "INT32", target_for(type), out_type="INT32")


@pytest.mark.parametrize(
    ("type", "numbers"),
    [("INT32", (2, 11, 3)), ("INT32", (5, -2, -2)), ("INT64", (2**40, 2**40 + 5, 2)), ("FLOAT32", (0.3, -70, -0.1))],
)
def test_range(type, numbers):
    check("RANGE", list(np.array(numbers, type.lower())), type, tolerance=0.0)


def test_broadcast_args():
    check("BROADCAST_ARGS", [[4, 1, 3], [2, 1]], "INT32")
    check("BROADCAST_ARGS", [given_at_run_time([2, 1]), given_at_run_time([4, 1, 3])], "INT32")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("UINT8", "INT8"), ("INT8", "UINT8"), ("INT32", "UINT32"), ("INT32", "UINT8"), ("UINT8", "INT32"),
        ("INT16", "INT8"), ("UINT16", "UINT32"), ("INT64", "INT16"), ("INT8", "INT64"), ("FLOAT32", "COMPLEX64"),
    ],
)  # fmt: skip
def test_bitcast(old, new):
    ratio = np.dtype(new.lower()).itemsize // np.dtype(old.lower()).itemsize
    shape = (3, ratio) if ratio > 1 else (3,)
    check("BITCAST", [noise(old, shape)], new, INT64 if "INT64" in (old, new) else None)


def test_bitcast_of_a_float_needs_a_constant():
    check("BITCAST", [np.array([1.5, -2], np.float32)], "UINT8")
    assert refusals("BITCAST", [X], "INT32") == ["mapping.not-mapped"]


@pytest.mark.parametrize("type", ["FLOAT32", "FLOAT16", "INT8"])
@pytest.mark.parametrize(("shape", "block"), [((4, 8), True), ((4, 8), (1, 4)), ((4, 8), (2, 2)), ((2, 3, 2, 4), True)])
def test_densify(type, shape, block):
    m, rng = ModelBuilder(), np.random.default_rng(0)
    values = rng.integers(-9, 9, shape) * (rng.random(shape) < 0.25)
    m.op("DENSIFY", [m.constant(values, type, sparsity=block)], [m.output(type, shape)])
    assert_witnessed(m.build(), INT if type == "INT8" else FP)


@pytest.mark.parametrize(
    ("op", "operands", "options"),
    [
        ("CONCATENATION", [np.full((2, 1), 9, np.float32)], {"axis": 1}),
        ("GATHER", [[2, 0, 2]], {"axis": 1}),
        ("MIRROR_PAD", [[[1, 0], [2, 1]]], {}),
        ("PAD", [[[1, 0], [2, 1]]], {}),
        ("SLICE", [[1, 1], [1, 2]], {}),
        ("STRIDED_SLICE", [[0, 2], [2, -9], [1, -2]], {}),
        ("TILE", [[2, 3]], {}),
        ("TRANSPOSE", [[1, 0]], {}),
        ("MATRIX_SET_DIAG", [np.array([7, 8], np.float32)], {}),
        *((f"UNSORTED_SEGMENT_{name}", [[0, 0], 1], {}) for name in ("SUM", "PROD", "MAX", "MIN")),
    ],
)
def test_constants_are_folded(op, operands, options):
    constant = np.arange(1, 7, dtype=np.float32).reshape(2, 3)
    assert check(op, [constant, *operands], "FLOAT32", **options) == ["IDENTITY"]


@pytest.mark.parametrize(
    ("op", "operands", "options"),
    [
        ("TILE", [X, [1, -1, 1, 1]], {}),
        ("TILE", [X, [1, 2**30, 1, 1]], {}),
        ("BROADCAST_TO", [X, [1, 4, 8, 2]], {}),
        ("REVERSE_V2", [X, [1, -3]], {}),
        ("MIRROR_PAD", [X, [[0, 0], [4, 0], [0, 0], [0, 0]]], {"mode": "REFLECT"}),
        ("DILATE", [X, [1, 0, 1, 1], np.float32(0)], {}),
        ("SPACE_TO_DEPTH", [X], {"block_size": 3}),
        ("DEPTH_TO_SPACE", [X], {"block_size": 2}),
        ("SPACE_TO_BATCH_ND", [X, [0, 1], [[0, 0], [0, 0]]], {}),
        ("SPACE_TO_BATCH_ND", [X, [2, 2], [[0, 1], [0, 0]]], {}),
        ("BATCH_TO_SPACE_ND", [X, [1, 1], [[3, 2], [0, 0]]], {}),
        ("MATRIX_SET_DIAG", [X, Input("FLOAT32", (1, 4, 4))], {}),
        ("FILL", [[2, -1], np.float32(0)], {}),
        ("RANGE", list(np.float32([0, 1, 0])), {}),
        ("RANGE", list(np.float32([0, 1, np.nan])), {}),
        ("ONE_HOT", [[1], -1, np.float32(1), np.float32(0)], {}),
    ],
)
def test_what_makes_no_sense_is_refused(op, operands, options):
    assert refusals(op, operands, "FLOAT32", **options) == ["tflite.operands"]
