"""Reshapes, transposes, padding, joins and splits."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.checking import checked
from tests.mapping.moved import (
    COMMON,
    EVERY,
    FP,
    INT,
    WIDE,
    Input,
    add_operator,
    check,
    model_of,
    noise,
    refusals,
    shapes,
    target_for,
)
from tests.oracles import assert_witnessed, run_reference, tosa_opt_accepts
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder

X = Input("FLOAT32", (2, 1, 3))


@pytest.mark.parametrize("type", EVERY)
def test_changes_of_shape(type):
    m = ModelBuilder()
    (x,) = add_operator(m, "RESHAPE", [Input(type, (2, 3, 4)), [4, 1, -1, 1]], [type])
    (x,) = add_operator(m, "SQUEEZE", [x], [type], squeeze_dims=[-1])
    (x,) = add_operator(m, "EXPAND_DIMS", [x, np.int64(-1)], [type])
    m.outputs += add_operator(m, "TRANSPOSE", [x, [-2, 3, 0, 1]], [type])
    assert_witnessed(m.build(), target_for(type))


@pytest.mark.parametrize(("shape", "option"), [((2, 3), [3, -1]), ((1, 1), [0]), ((1,), [])])
def test_reshape_takes_its_shape_from_the_options(shape, option):
    check("RESHAPE", [Input("FLOAT32", shape)], "FLOAT32", new_shape=option)


def test_reshape_with_no_shape_at_all_follows_its_result_as_tflite_micro_does():
    m = ModelBuilder()
    m.op("RESHAPE", [m.input("FLOAT32", (2, 3))], [m.output("FLOAT32", (6,))])
    assert checked(m.build()).graph.entries[0].outputs[0].shape == (6,)


def test_squeeze_without_axes_drops_every_unit():
    check("SQUEEZE", [Input("INT8", (1, 2, 1, 3))], "INT8")


@given(shapes(1, 6, 3).flatmap(lambda shape: st.tuples(st.just(shape), st.permutations(range(len(shape))))))
def test_any_transpose(case):
    check("TRANSPOSE", [Input("INT8", case[0]), case[1]], "INT8")


@pytest.mark.parametrize(
    ("op", "operands"),
    [
        ("TRANSPOSE", [[6, 0, 5, 1, 4, 2, 3]]),
        ("TILE", [[1, 2, 1, 1, 1, 1, 3]]),
        ("REVERSE_V2", [[5, 6]]),
        ("MIRROR_PAD", [[[1, 0]] + [[0, 0]] * 5 + [[1, 1]]]),
        ("STRIDED_SLICE", [[0, 1, 0, 0, 0, 0, -1], [2, 2, 2, 2, 2, 2, -9], [1, 1, 1, 1, 1, 1, -2]]),
        ("GATHER", [[1, 1, 0]]),
    ],
)
def test_rank_seven_inside_a_model_fits_level_8k(op, operands):
    m = ModelBuilder()
    (x,) = add_operator(m, "RESHAPE", [Input("FLOAT32", (192,)), [2, 2, 2, 2, 2, 2, 3]], ["FLOAT32"])
    (x,) = add_operator(m, op, [x, *operands], ["FLOAT32"])
    m.outputs += add_operator(m, "RESHAPE", [x, [-1]], ["FLOAT32"])
    assert_witnessed(m.build(), FP)


@pytest.mark.parametrize("type", WIDE)
def test_pad(type):
    padding = np.array([[0, 1], [2, 0]], np.int64)
    check("PAD", [noise(type, (2, 3)), padding], type)
    assert "PAD" in check("PADV2", [noise(type, (2, 3)), padding, np.array(7).astype(type.lower())], type)
    check("PADV2", [noise(type, (2, 3)), padding, Input(type)], type)


@pytest.mark.parametrize("quantization", [{"scale": 0.25}, {"scale": 0.5, "zero_point": 1}])
def test_a_padding_value_must_be_quantized_as_the_result_is(quantization):
    m = ModelBuilder()
    operands = [m.input("INT8", (2,), scale=0.5), m.constant([[1, 1]]), m.constant([7], "INT8", **quantization)]
    m.op("PADV2", operands, [m.output("INT8", (4,), scale=0.5)])
    assert [finding.rule for finding in validate(m.build()).findings] == ["tflite.operands"]


@given(shapes(1, 5, 3), st.sampled_from(COMMON), st.data())
def test_any_padding(shape, type, data):
    padding = [data.draw(st.tuples(st.integers(0, 2), st.integers(0, 2))) for _ in shape]
    check("PADV2", [noise(type, shape), padding, *data.draw(st.sampled_from([[], [Input(type)]]))], type)


@pytest.mark.parametrize("type", [*WIDE, "UINT32"])
def test_concatenation(type):
    check("CONCATENATION", [noise(type, (2, 1, 3)), Input(type, (2, 2, 3))], type, axis=-2)


def test_concatenation_of_many_is_nested():
    assert check("CONCATENATION", [Input("INT8", (1, 2))] * 66, "INT8", axis=1).count("CONCAT") == 3


def test_concatenation_passes_over_an_empty_part():
    check("CONCATENATION", [X, np.zeros((2, 0, 3), np.float32), X], "FLOAT32", axis=1)


def test_concatenation_of_constant_scalars():
    check("CONCATENATION", [4, 5], "INT32")


def requantizing(type, scale, zero_point, out_scale, out_zero_point):
    m = ModelBuilder()
    same = {"scale": out_scale, "zero_point": out_zero_point}
    parts = [m.input(type, (256,), scale=scale, zero_point=zero_point), m.input(type, (1,), **same)]
    m.op("CONCATENATION", parts, [m.output(type, (257,), **same)])
    return m.build()


@given(st.floats(0.01, 2), st.integers(0, 255), st.floats(0.01, 2), st.integers(0, 255))
def test_concatenation_requantizes_uint8_bit_for_bit(scale, zero_point, out_scale, out_zero_point):
    model = requantizing("UINT8", scale, zero_point, out_scale, out_zero_point)
    assert_witnessed(model, INT, inputs=[np.arange(256), None])


def test_concatenation_requantizes_int8_which_litert_refuses():
    stored = np.arange(-128, 128)
    [[result]] = run_reference(checked(requantizing("INT8", 1.0, 3, 0.5, -7)).graph, [[stored, [9]]])
    assert result.tolist() == [*np.clip((stored - 3) * 2 - 7, -128, 127), 9]


@pytest.mark.parametrize(
    ("type", "extension"), [("BFLOAT16", "bf16"), ("FLOAT8_E4M3FN", "fp8e4m3"), ("FLOAT8_E5M2", "fp8e5m2")]
)
def test_narrow_floats_need_only_their_extension(type, extension):
    m = ModelBuilder()
    (x,) = add_operator(m, "PAD", [Input(type, (2, 3)), [[1, 0], [0, 1]]], [type])
    (x,) = add_operator(m, "STRIDED_SLICE", [x, [0, 3], [3, 0], [2, -2]], [type])
    (x,) = add_operator(m, "GATHER", [x, [1, 0, 1]], [type], axis=1)
    m.outputs += add_operator(m, "CONCATENATION", [x, x], [type])
    part = checked(m.build())
    assert str(part.requires) == f"TOSA-1.0+FP+{extension}+8k"
    assert part.graph.entries[0].outputs[0].shape == (4, 3)
    assert tosa_opt_accepts(part.graph, part.requires)


def test_concatenation_copies_int16_whatever_the_scales():
    assert_witnessed(requantizing("INT16", 1.0, 0, 0.5, 0), INT)


@given(shapes(0, 3), st.integers(1, 3), st.sampled_from([*COMMON, "UINT32"]), st.data())
def test_any_pack(shape, count, type, data):
    axis = data.draw(st.integers(-len(shape) - 1, len(shape)))
    check("PACK", [Input(type, shape)] * count, type, axis=axis, values_count=count)


@given(shapes(), st.sampled_from([type for type in WIDE if type != "INT64"]), st.data())
def test_any_unpack(shape, type, data):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    check("UNPACK", [noise(type, shape)], [type] * shape[axis], axis=axis, num=shape[axis])


@pytest.mark.parametrize("type", COMMON)
def test_splits(type):
    check("SPLIT", [-1, noise(type, (2, 6))], [type] * 3, num_splits=3)
    check("SPLIT_V", [noise(type, (6, 2)), np.array([1, -1, 2]), 0], [type] * 3, num_splits=3)


def flattening(shape_type):
    """What a converter writes for a flatten whose batch is unknown."""
    m = ModelBuilder()
    x = m.input("FLOAT32", (1, 2, 3), name="x", signature=(-1, 2, 3))
    (shape,) = add_operator(m, "SHAPE", [x], [shape_type], out_type=shape_type)
    (batch,) = add_operator(m, "STRIDED_SLICE", [shape, [0], [1], [1]], [shape_type], shrink_axis_mask=1)
    (shape,) = add_operator(m, "PACK", [batch, np.array(6, shape_type.lower())], [shape_type], values_count=2)
    (ones,) = add_operator(m, "FILL", [shape, np.float32(1)], ["FLOAT32"])
    (flat,) = add_operator(m, "RESHAPE", [x, [-1, 6]], ["FLOAT32"])
    m.outputs += add_operator(m, "CONCATENATION", [flat, ones], ["FLOAT32"], axis=1)
    return m.build()


@pytest.mark.parametrize("shape_type", ["INT32", "INT64"])
def test_shape_arithmetic_leaves_no_integer_behind(shape_type):
    graph = assert_witnessed(flattening(shape_type), FP, input_shapes={"x": (5, 2, 3)}).graph
    assert [node.op for node in graph.entries[0].nodes] == ["RESHAPE", "CONCAT"]


def test_shape_arithmetic_needs_no_numpy():
    script = (
        "import sys, tosa_validator as t; print(t.validate(sys.stdin.buffer.read()).verdict, 'numpy' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=flattening("INT32"), capture_output=True, check=True)
    assert done.stdout.split() == [b"conforms", b"False"]


@pytest.mark.parametrize(
    ("op", "operands", "options"),
    [
        ("RESHAPE", [X, [4, -1]], {}),
        ("RESHAPE", [X, [-1, -1]], {}),
        ("RESHAPE", [X, [0, -1]], {}),
        ("RESHAPE", [X, [-2, -3]], {}),
        ("RESHAPE", [X, [1] * 65], {}),
        ("SQUEEZE", [X], {"squeeze_dims": [0]}),
        ("EXPAND_DIMS", [X, 4], {}),
        ("TRANSPOSE", [X, [0, 0, 1]], {}),
        ("PAD", [X, [[0, 0], [0, -1], [0, 0]]], {}),
        ("PAD", [X, [[0, 1]]], {}),
        ("PAD", [X, [[0, 0], [0, 2**31 - 1], [0, 0]]], {}),
        ("CONCATENATION", [X, Input("FLOAT32", (2, 2, 2))], {"axis": 1}),
        ("CONCATENATION", [X, X], {"fused_activation_function": "RELU"}),
        ("PACK", [X, Input("FLOAT32", (2, 3))], {"values_count": 2}),
        ("UNPACK", [X], {"num": 1}),
        ("SPLIT_V", [X, [3], 0], {"num_splits": 1}),
    ],
)
def test_what_makes_no_sense_is_refused(op, operands, options):
    assert refusals(op, operands, "FLOAT32", **options) == ["tflite.operands"]


def test_a_shape_that_comes_at_run_time_is_unmappable():
    report = validate(model_of("RESHAPE", [X, Input("INT32", (2,))], "FLOAT32"))
    assert (report.verdict, report.findings[0].rule) == ("unmappable", "mapping.not-constant")
