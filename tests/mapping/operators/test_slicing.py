"""Slices, and writing over one."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.mapping.moved import (
    COMMON,
    EVERY,
    INT,
    INT64,
    WIDE,
    Input,
    add_operator,
    check,
    given_at_run_time,
    noise,
    refusals,
    shapes,
)
from tests.oracles import assert_witnessed
from tosa_validator.formats.tflite.builder import ModelBuilder

X = Input("FLOAT32", (4, 5))


@pytest.mark.parametrize("type", EVERY)
def test_slices(type):
    check("SLICE", [noise(type, (4, 5)), np.array([1, 2]), np.array([2, -1])], type)
    check("STRIDED_SLICE", [noise(type, (4, 5)), [1, -1], [4, 0], [2, -3]], type)


@pytest.mark.parametrize("type", WIDE)
def test_slice_from_a_run_time_start(type):
    check("SLICE", [noise(type, (4, 5, 2)), given_at_run_time([1, 3, 0]), [2, 2, 2]], type)


def is_empty(shape, begin, end, strides, masks):
    """Whether numpy finds the slice empty or wrong. LiteRT aborts on some of those."""
    index = []
    for at, bounds in enumerate(zip(begin, end, strides, strict=True)):
        on = {name for name, mask in masks.items() if mask >> at & 1}
        start, stop = None if "begin_mask" in on else bounds[0], None if "end_mask" in on else bounds[1]
        plain = slice(start, stop, bounds[2])
        shrunk = start or 0 if "shrink_axis_mask" in on else plain
        index.append(... if "ellipsis_mask" in on else None if "new_axis_mask" in on else shrunk)
    try:
        return np.zeros(shape)[tuple(index)].size == 0
    except IndexError:
        return True


@given(shapes(1, 3, 6), st.data())
def test_any_strided_slice(shape, data):
    count = data.draw(st.integers(1, len(shape)))
    begin, end = (data.draw(st.lists(st.integers(-7, 7), min_size=count, max_size=count)) for _ in range(2))
    names = ("begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask")
    masks = {name: data.draw(st.just(0) | st.integers(0, (1 << count) - 1)) for name in names}
    masks["ellipsis_mask"] = data.draw(st.sampled_from([0, 0, 0, *(1 << at for at in range(count))]))
    forwards = [masks["shrink_axis_mask"] >> at & 1 or begin[at] < end[at] for at in range(count)]
    strides = [data.draw(st.integers(1, 3)) * (1 if forward else -1) for forward in forwards]
    assume(not is_empty(shape, begin, end, strides, masks))
    check("STRIDED_SLICE", [Input("INT8", shape), begin, end, strides], "INT8", **masks)


def test_an_ellipsis_takes_an_axis_even_where_numpy_gives_it_none():
    check("STRIDED_SLICE", [X, [0, 1, 0], [0, 3, 2], [1, 1, 1]], "FLOAT32", ellipsis_mask=1)


@pytest.mark.parametrize("index", [0, 3, -1, -4])
def test_strided_slice_of_one_row_chosen_at_run_time(index):
    begin, end = given_at_run_time([index, 0]), given_at_run_time([index + 1, 0])
    check("STRIDED_SLICE", [X, begin, end, [1, 1]], "FLOAT32", shrink_axis_mask=1, begin_mask=2, end_mask=2)


@pytest.mark.parametrize("begin", [[1, 4], given_at_run_time([1, 4])])
def test_strided_slice_whose_end_is_an_offset(begin):
    check("STRIDED_SLICE", [X, begin, [2, -3], [1, -2]], "FLOAT32", offset=True)


def test_the_constant_part_of_a_start_gives_the_size():
    m = ModelBuilder()
    (begin,) = add_operator(m, "PACK", [Input("INT32"), 2], ["INT32"], values_count=2)
    m.outputs += add_operator(m, "SLICE", [Input("INT8", (4, 5)), begin, [2, -1]], ["INT8"])
    assert_witnessed(m.build(), INT, inputs=[1, None])


@pytest.mark.parametrize("type", WIDE)
def test_dynamic_update_slice(type):
    for starts in ([1, 9], given_at_run_time([1, 9])):
        check("DYNAMIC_UPDATE_SLICE", [noise(type, (4, 5)), Input(type, (2, 3)), starts], type)


def test_a_start_beyond_int32_is_clamped_and_does_not_wrap():
    starts = given_at_run_time([2**32, -(2**32) + 1], "INT64")
    check("DYNAMIC_UPDATE_SLICE", [X, Input("FLOAT32", (2, 3)), starts], "FLOAT32", INT64)


@given(shapes(), st.sampled_from(COMMON), st.booleans(), st.data())
def test_any_update(shape, type, constant, data):
    size = tuple(data.draw(st.integers(1, whole)) for whole in shape)
    starts = [data.draw(st.integers(-1, whole)) for whole in shape]
    operands = [noise(type, shape), Input(type, size), starts if constant else given_at_run_time(starts)]
    check("DYNAMIC_UPDATE_SLICE", operands, type)


@pytest.mark.parametrize(
    ("op", "operands", "options", "rule"),
    [
        ("SLICE", [X, [3, 0], [2, 1]], {}, "tflite.operands"),
        ("SLICE", [X, [0], [1]], {}, "tflite.operands"),
        ("SLICE", [X, Input("INT32", (2,)), [5, 1]], {}, "tflite.operands"),
        ("SLICE", [X, Input("INT32", (2,)), [-1, 1]], {}, "mapping.not-constant"),
        ("SLICE", [X, [0, 0], Input("INT32", (2,))], {}, "mapping.not-constant"),
        ("STRIDED_SLICE", [X, [0], [1], [0]], {}, "tflite.operands"),
        ("STRIDED_SLICE", [X, [4], [5], [1]], {"shrink_axis_mask": 1}, "tflite.operands"),
        ("STRIDED_SLICE", [X, [2], [0], [-1]], {"shrink_axis_mask": 1}, "tflite.operands"),
        ("STRIDED_SLICE", [X, [0, 0], [1, 1], [1, 1]], {"ellipsis_mask": 3}, "tflite.operands"),
        ("STRIDED_SLICE", [X, [0], [1], [1]], {"new_axis_mask": 2}, "tflite.operands"),
        ("STRIDED_SLICE", [X, [0], [1], [1]], {"offset": True}, "tflite.operands"),
        ("STRIDED_SLICE", [X, [3, 0], [2, 1], [1, 1]], {"offset": True}, "tflite.operands"),
        ("STRIDED_SLICE", [X, Input("INT32", (1,)), [3], [1]], {}, "mapping.not-constant"),
        ("STRIDED_SLICE", [X, [0], Input("INT32", (1,)), [1]], {}, "mapping.not-constant"),
        ("DYNAMIC_UPDATE_SLICE", [X, Input("FLOAT32", (5, 1)), [0, 0]], {}, "tflite.operands"),
    ],
)
def test_refusals(op, operands, options, rule):
    assert refusals(op, operands, "FLOAT32", **options) == [rule]
