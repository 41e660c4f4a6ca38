"""LiteRT has kernels for few of these, so most are compared with numpy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.checking import checked
from tests.oracles import assert_close, assert_witnessed, run_reference, tosa_opt_accepts
from tosa_rules import parse_target
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder

FLOAT_TARGET = "TOSA-1.0+FP+8k"


def values(*shape, dtype="float32", seed=0):
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        return rng.integers(max(least, -30000), min(most, 30000), shape, endpoint=True).astype(dtype)
    return np.asarray(rng.normal(size=shape) > 0 if dtype == "bool" else 3 * rng.normal(size=shape), dtype)


def type_of(array):
    return array.dtype.name.upper()


def single(op, inputs, results, m=None, **options):
    m = m or ModelBuilder()
    operands = [m.input(type_of(x), x.shape) for x in inputs]
    m.op(op, operands, [m.output(type_of(result), result.shape) for result in results], **options)
    return m.build()


def assert_gives(op, inputs, *results, m=None, target="TOSA-1.0+INT+FP+8k", warning="tflite.litert-refuses", **options):
    inputs, results = [np.asarray(x) for x in inputs], [np.asarray(x) for x in results]
    model = single(f"STABLEHLO_{op}", inputs, results, m, **options)
    part = checked(model, parse_target(target))
    assert {finding.rule for finding in part.findings} <= {warning}
    assert tosa_opt_accepts(part.graph, part.requires)
    for got, want in zip(run_reference(part.graph, [inputs])[0], results, strict=True):
        assert_close(got, want)


def body(m, op, type="FLOAT32"):
    """The index of a subgraph that combines two scalars. With no `op`, it gives the second."""
    graph = m.subgraph()
    operands = [graph.input(type, ()), graph.input(type, ())]
    if op:
        graph.op(op, operands, [graph.output(type, ())])
    else:
        graph.outputs.append(operands[1])
    return graph.index


@pytest.mark.parametrize(
    ("op", "function", "positive"),
    [
        ("ABS", np.abs, False),
        ("CBRT", np.cbrt, False),
        ("COSINE", np.cos, False),
        ("EXPONENTIAL", np.exp, False),
        ("FLOOR", np.floor, False),
        ("LOG", np.log, True),
        ("LOGISTIC", lambda x: 1 / (1 + np.exp(-x)), False),
        ("NEGATE", np.negative, False),
        ("RSQRT", lambda x: 1 / np.sqrt(x), True),
        ("TANH", np.tanh, False),
    ],
)
def test_unary(op, function, positive):
    x = np.abs(values(2, 5)) if positive else np.append(values(9), np.float32(0))
    assert_gives(op, [x], function(x), target=FLOAT_TARGET)


def truncated_quotient(a, b):
    return (a / b).astype(a.dtype)


ARITHMETIC = {
    "ADD": np.add, "SUBTRACT": np.subtract, "MULTIPLY": np.multiply, "MAXIMUM": np.maximum, "MINIMUM": np.minimum,
    "DIVIDE": truncated_quotient, "REMAINDER": np.fmod,
}  # fmt: skip
BITWISE = {"AND": np.bitwise_and, "OR": np.bitwise_or}


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        *((op, dtype) for op in ARITHMETIC for dtype in ("float32", "uint8", "int32")),
        *((op, dtype) for op in BITWISE for dtype in ("bool", "uint8", "int16")),
        *((op, "bool") for op in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM")),
        ("MULTIPLY", "int8"),
        ("ADD", "int16"),
    ],
)
def test_binary(op, dtype):
    a, b = values(4, 6, dtype=dtype), values(4, 6, dtype=dtype, seed=1)
    b = b if dtype == "bool" else np.where(b == 0, b + 1, b)
    assert_gives(op, [a, b], (ARITHMETIC | BITWISE)[op](a, b))


@pytest.mark.parametrize("op", ["ADD", "MULTIPLY", "MAXIMUM", "MINIMUM", "AND"])
def test_litert_agrees_that_integers_wrap(op):
    a, b = values(4, 6, dtype="int8"), values(4, 6, dtype="int8", seed=1)
    assert_witnessed(single(f"STABLEHLO_{op}", [a, b], [a]), inputs=[a, b])


def test_power():
    a, b = np.float32([2, -2, 0.5, 9]), np.float32([3, 3, -2, 0.5])
    assert_gives("POWER", [a, b], a**b)


def test_a_shift_that_is_out_of_range_gives_zero():
    operands = [np.int16([3, -3, 3, 3, 3]), np.int16([2, 14, 16, 40, -1])]
    assert_gives("SHIFT_LEFT", operands, np.int16([12, 16384, 0, 0, 0]), warning="mapping.kernel-fault")


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize(
    ("direction", "function"),
    {
        "EQ": np.equal,
        "NE": np.not_equal,
        "GE": np.greater_equal,
        "GT": np.greater,
        "LE": np.less_equal,
        "LT": np.less,
    }.items(),
)
def test_compare(direction, function, dtype):
    a, b = np.array([1, 200, 3], dtype), np.array([200, 1, 3], dtype)
    assert_gives("COMPARE", [a, b], function(a, b), comparison_direction=f"STABLEHLO_COMPARISON_DIRECTION_{direction}")


def test_select_clamp_and_convert():
    x, other, mask = values(2, 3), values(2, 3, seed=1), values(2, 3, dtype="bool", seed=2)
    assert_gives("SELECT", [mask, x, other], np.where(mask, x, other))
    assert_gives("CLAMP", [np.float32(-1), x, np.float32(2)], np.clip(x, -1, 2))
    assert_gives("CONVERT", [x], x.astype(np.int32))


@pytest.mark.parametrize("dtype", ["float32", "uint32"])
def test_movement(dtype):
    x = values(2, 3, 4, dtype=dtype)
    assert_gives("RESHAPE", [x], x.reshape(6, 4))
    assert_gives("TRANSPOSE", [x], x.transpose(2, 0, 1), permutation=[2, 0, 1])
    assert_gives("CONCATENATE", [x, x[:, :1]], np.concatenate([x, x[:, :1]], 1), dimension=1)
    assert_gives("SLICE", [x], x[1:, ::2, 1::2], start_indices=[1, 0, 1], limit_indices=[2, 3, 4], strides=[1, 2, 2])
    spread = np.broadcast_to(x[:, :, :1].transpose(1, 2, 0)[:, None], (3, 2, 5, 2))
    assert_gives("BROADCAST_IN_DIM", [x[:, :, :1]], spread, broadcast_dimensions=[3, 0, 2])


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int32"])
def test_iota(dtype):
    m, want = ModelBuilder(), np.broadcast_to(np.arange(3, dtype=dtype)[:, None], (2, 3, 4))
    model = single("STABLEHLO_IOTA", [], [want], m, iota_dimension=1)
    assert_close(run_reference(checked(model).graph, [[]])[0][0], want)


@pytest.mark.parametrize("target", [FLOAT_TARGET, "TOSA-1.0+INT+FP+8k"])
def test_the_start_of_a_dynamic_slice_is_clamped(target):
    x, update, starts = values(4, 5), values(2, 2, seed=1), [np.int32(-3), np.int32(9)]
    assert_gives("DYNAMIC_SLICE", [x, *starts], x[:2, 3:], slice_sizes=[2, 2], target=target)
    want = x.copy()
    want[:2, 3:] = update
    assert_gives("DYNAMIC_UPDATE_SLICE", [x, update, *starts], want, target=target)


EDGES = st.tuples(st.integers(-1, 2), st.integers(-1, 2))


@given(EDGES, EDGES, st.tuples(st.integers(0, 2), st.integers(0, 2)))
def test_pad(low, high, gaps):
    x, value = values(3, 4), np.float32([7])
    options = {"edge_padding_low": low, "edge_padding_high": high, "interior_padding": gaps}
    assert_witnessed(single("STABLEHLO_PAD", [x, value], [value[0]], **options), FLOAT_TARGET)


@pytest.mark.parametrize(("dtype", "result"), [("float32", "float32"), ("int8", "int32"), ("int16", "int16")])
def test_dot_general(dtype, result):
    a, b = values(3, 2, 5, 4, dtype=dtype), values(4, 6, 2, 3, dtype=dtype, seed=1)
    a, b = (a // 64, b // 64) if dtype == "int16" else (a, b)
    axes = {"lhs_batching_dimensions": [1], "rhs_batching_dimensions": [2]}
    axes |= {"lhs_contracting_dimensions": [3, 0], "rhs_contracting_dimensions": [0, 3]}
    assert_gives("DOT_GENERAL", [a, b], np.einsum("kbml,lnbk->bmn", a.astype(result), b.astype(result)), **axes)


@pytest.mark.parametrize(("count", "groups"), [(1, 1), (2, 2), (3, 1)])
def test_convolution(count, groups):
    """Channels come first. The input is dilated and the window reversed, as for a transposed convolution."""
    x, kernel = values(2, 4, *[4] * count), values(6, 4 // groups, *[2] * count, seed=1)
    spread = np.zeros((2, 4, *[9] * count), np.float32)
    spread[(..., *[slice(2, None, 2)] * count)] = x
    spatial = tuple(range(2, 2 + count))
    windows = np.lib.stride_tricks.sliding_window_view(spread[(..., *[slice(-1)] * count)], [4] * count, spatial)
    windows = windows[(..., *[slice(None, None, 2)] * count, *[slice(None, None, -3)] * count)]
    sums = [
        np.tensordot(part, weights, ([1, *range(-count, 0)], range(1, 2 + count)))
        for part, weights in zip(np.split(windows, groups, 1), np.split(kernel, groups), strict=True)
    ]
    options = {f"{tensor}_spatial_dimensions": spatial for tensor in ("input", "kernel", "output")}
    options |= {"input_feature_dimension": 1, "kernel_input_feature_dimension": 1, "output_feature_dimension": 1}
    options |= {"window_strides": [2] * count, "lhs_dilation": [2] * count, "rhs_dilation": [3] * count}
    options |= {"padding": [2, -1] * count, "window_reversal": [True] * count, "feature_group_count": groups}
    assert_gives("CONVOLUTION", [x, kernel], np.moveaxis(np.concatenate(sums, -1), -1, 1), **options)


@pytest.mark.parametrize("axes", [(), (1,), (2, 0), (0, 1, 2)])
@pytest.mark.parametrize(("op", "function"), [("STABLEHLO_ADD", np.sum), ("MAXIMUM", np.max)])
def test_reduce(op, function, axes):
    m, x, initial = ModelBuilder(), values(3, 7, 2), np.float32(0.5)
    options = {"dimensions": axes, "body_subgraph_index": body(m, op)}
    assert_gives("REDUCE", [x, initial], function(x, axes, initial=initial), m=m, target=FLOAT_TARGET, **options)


def test_a_reduction_of_two_inputs_finds_the_first_maximum():
    m = ModelBuilder()
    graph = m.subgraph()
    best, best_at, other, other_at = (graph.input(type, ()) for type in ("FLOAT32", "INT32") * 2)
    keeps = graph.tensor("BOOL", ())
    graph.op("STABLEHLO_COMPARE", [best, other], [keeps], comparison_direction="STABLEHLO_COMPARISON_DIRECTION_GE")
    for pair in ([best, other], [best_at, other_at]):
        graph.op("STABLEHLO_SELECT", [keeps, *pair], [graph.output(pair[0].type, ())])
    x = np.round(values(8, 11) / 3)
    inputs = [x, np.tile(np.arange(11, dtype=np.int32), (8, 1)), np.float32(-np.inf), np.int32(0)]
    assert_gives(
        "REDUCE", inputs, x.max(1), np.int32(x.argmax(1)), m=m, dimensions=[1], body_subgraph_index=graph.index
    )


PAIR = st.tuples(st.integers(1, 2), st.integers(1, 3))


@given(st.sampled_from(["ADD", "MAXIMUM"]), st.tuples(st.integers(1, 3), st.integers(1, 7)), PAIR, PAIR, PAIR, EDGES)
def test_stablehlo_reduce_window(op, sizes, strides, steps, dilations, edges):
    m, x, initial = ModelBuilder(), values(7, 21), np.float32(0.25)
    options = {"window_dimensions": sizes, "window_strides": strides, "base_dilations": steps}
    options |= {"window_dilations": dilations, "padding": edges * 2, "body_subgraph_index": body(m, f"STABLEHLO_{op}")}
    assert_witnessed(single("STABLEHLO_REDUCE_WINDOW", [x, initial], [initial], m, **options), FLOAT_TARGET)


@pytest.mark.parametrize(
    ("function", "type"),
    [("ADD", "INT8"), ("MUL", "FLOAT32"), ("MINIMUM", "UINT8"), ("MAXIMUM", "INT32"), ("ALL", "BOOL"), ("ANY", "BOOL")],
)
def test_reduce_window(function, type):
    m = ModelBuilder()
    window = [m.constant(each, "INT64") for each in ([2, 3], [2, 1], [1, 2])]
    operands = [m.input(type, (5, 8)), m.constant(function != "ANY", type), *window]
    m.op("REDUCE_WINDOW", operands, [m.output(type, ())], reduce_function=function)
    assert_witnessed(m.build())


@pytest.mark.parametrize("target", [FLOAT_TARGET, None])
@pytest.mark.parametrize(
    ("indices", "vector_axis", "start_axes", "sizes", "collapsed", "offset_axes"),
    [
        ((6, 1), 1, [0], [1, 4, 2], [0], [1, 2]),
        ((2, 3, 2), 2, [1, 0], [1, 2, 2], [0], [2, 3]),
        ((2, 5), 0, [2, 1], [2, 3, 1], [], [0, 2, 3]),
    ],
)
def test_gather(indices, vector_axis, start_axes, sizes, collapsed, offset_axes, target):
    x, starts = values(3, 4, 2), values(*indices, dtype="int32") % 5
    shape = [size for axis, size in enumerate(indices) if axis != vector_axis]
    for place, size in zip(offset_axes, np.delete(sizes, collapsed) if collapsed else sizes, strict=True):
        shape.insert(place, size)
    result = values(*shape)
    options = {"offset_dims": offset_axes, "collapsed_slice_dims": collapsed, "start_index_map": start_axes}
    model = single(
        "STABLEHLO_GATHER", [x, starts], [result], index_vector_dim=vector_axis, slice_sizes=sizes, **options
    )
    assert_witnessed(model, target, inputs=[x, starts])


def test_gather_clamps_a_negative_start():
    x, options = values(3, 4), {"offset_dims": [1], "collapsed_slice_dims": [0], "start_index_map": [0]}
    assert_gives("GATHER", [x, np.int32([-5, 1])], x[:2], index_vector_dim=1, slice_sizes=[1, 4], **options)


@pytest.mark.parametrize("target", [FLOAT_TARGET, None])
@pytest.mark.parametrize(
    ("op", "unique", "starts"),
    [
        (None, True, [[0, 2], [1, -1], [2, 3], [9, 0]]),
        (None, False, [[0, 2], [1, 0], [0, 2], [-1, 0]]),
        ("STABLEHLO_ADD", False, [[0, 2], [0, 1], [0, 2], [2, 3]]),
        ("STABLEHLO_MAXIMUM", False, [[0, 2], [0, 1], [0, 2], [2, 3]]),
    ],
)
def test_scatter_combines_repeats_and_drops_what_is_out_of_bounds(op, unique, starts, target):
    m, inputs = ModelBuilder(), [values(3, 4, 3), np.int32(starts), values(2, 4, 2, seed=1)]
    options = {"update_window_dims": [0, 2], "inserted_window_dims": [0], "scatter_dims_to_operand_dims": [0, 1]}
    options |= {"index_vector_dim": 1, "unique_indices": unique, "update_computation_subgraph_index": body(m, op)}
    assert_witnessed(single("STABLEHLO_SCATTER", inputs, inputs[:1], m, **options), target, inputs=inputs)


@pytest.mark.parametrize(
    ("op", "options"),
    [
        ("TRANSPOSE", {"permutation": [0, 0]}),
        ("BROADCAST_IN_DIM", {"broadcast_dimensions": [0, 2]}),
        ("SLICE", {"start_indices": [0, 0], "limit_indices": [3, 3], "strides": [1, 1]}),
        ("SLICE", {"start_indices": [0, 0], "limit_indices": [1, 1], "strides": [0, 1]}),
        ("CONCATENATE", {"dimension": 2}),
    ],
)
def test_axes_that_do_not_fit_are_refused(op, options):
    report = validate(single(f"STABLEHLO_{op}", [values(2, 3)], [values(2, 3)], **options))
    assert report.verdict == "violates"
    assert report.findings[0].rule.startswith("tflite.")


def test_a_body_that_is_not_elementwise_is_refused():
    m, x = ModelBuilder(), values(4)
    options = {"dimensions": [0], "body_subgraph_index": body(m, "STABLEHLO_DOT_GENERAL")}
    [finding] = validate(single("STABLEHLO_REDUCE", [x, x[0]], [x[0]], m, **options)).findings
    assert (finding.rule, finding.location.operator) == ("mapping.not-mapped", "STABLEHLO_REDUCE")
