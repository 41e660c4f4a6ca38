"""Look-ups, and the operators that reorder by run-time data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mapping.moved import COMMON, FP, INT64, WIDE, Input, check, given_at_run_time, noise, refusals, shapes
from tests.oracles import assert_witnessed
from tosa_validator.core import limits
from tosa_validator.formats.tflite.builder import ModelBuilder

X = Input("FLOAT32", (4, 5))


@pytest.mark.parametrize("type", WIDE)
def test_gathers(type):
    check("GATHER", [noise(type, (3, 4, 2)), np.array([[3, 0], [1, 1]])], type, axis=1)
    check("GATHER", [noise(type, (3, 4, 2)), given_at_run_time([2, 0])], type)
    if type != "FLOAT16":
        check("GATHER_ND", [noise(type, (3, 4, 2)), np.array([[2, 3], [0, 1]])], type)
        check("GATHER_ND", [noise(type, (3, 4, 2)), given_at_run_time([[2, 3], [0, 1]])], type)


def test_other_types_of_index():
    check("GATHER", [X, given_at_run_time([2, 0], "INT16")], "FLOAT32")
    check("GATHER", [X, given_at_run_time([2, 0], "INT64")], "FLOAT32", INT64)


def test_bool_is_gathered_under_either_profile():
    check("GATHER", [Input("BOOL", (9,)), given_at_run_time([2, 0, 8, 5])], "BOOL", FP)


@given(shapes(), shapes(0, 2), st.sampled_from(["FLOAT32", "INT8"]), st.booleans(), st.data())
def test_any_gather(shape, extra, type, constant, data):
    axis = data.draw(st.integers(0, len(shape) - 1))
    batch_dims = data.draw(st.integers(0, axis))
    indices = np.random.default_rng(0).integers(shape[axis], size=shape[:batch_dims] + extra).astype(np.int32)
    operands = [Input(type, shape), indices if constant else given_at_run_time(indices)]
    check("GATHER", operands, type, axis=axis - data.draw(st.sampled_from([0, len(shape)])), batch_dims=batch_dims)


@given(shapes(), shapes(0, 2), st.sampled_from(["FLOAT32", "INT8"]), st.booleans(), st.data())
def test_any_gather_nd(shape, leading, type, constant, data):
    depth = data.draw(st.integers(1, len(shape)))
    indices = np.random.default_rng(0).integers(shape[:depth], size=(*leading, depth)).astype(np.int32)
    check("GATHER_ND", [Input(type, shape), indices if constant else given_at_run_time(indices)], type)


@pytest.mark.parametrize("type", ["FLOAT32", "INT8", "INT32"])
def test_embedding_lookup(type):
    check("EMBEDDING_LOOKUP", [given_at_run_time([3, 0, 3]), noise(type, (4, 2, 3))], type)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("type", "scales"),
    [("INT8", "one"), ("INT8", "rows"), ("UINT8", "one"), ("INT4", "rows"), ("INT4", "blocks"), ("INT2", "rows")],
)
def test_quantized_embedding_with_a_float_result(type, scales, large, monkeypatch):
    if large:
        monkeypatch.setattr(limits, "MAX_FOLDED_ELEMENTS", 100)
    m, rng = ModelBuilder(), np.random.default_rng(0)
    factors = rng.uniform(0.1, 1, (4, 2))
    quantization = {
        "one": lambda: {"scale": 0.3},
        "rows": lambda: {"scale": factors[:, 0]},
        "blocks": lambda: {"blockwise": (m.constant(factors.astype(np.float16)), None, 32)},
    }[scales]()
    table = m.constant(rng.integers(-128, 128, (4, 64)), type, **quantization)
    m.op("EMBEDDING_LOOKUP", [m.input("INT32", (3,)), table], [m.output("FLOAT32", (3, 64))])
    graph = assert_witnessed(m.build(), None if large else FP, inputs=[[3, 0, 2]]).graph
    first_gather = next(node for node in reversed(graph.entries[0].nodes) if node.op == "GATHER")
    assert first_gather.inputs[0].dtype == ("i8" if large else "fp32")


@given(shapes(1, 3, 6), st.sampled_from(COMMON), st.data())
def test_any_top_k_breaks_ties_as_litert_does(shape, type, data):
    limit = np.finfo(np.float32) if type == "FLOAT32" else np.iinfo(type.lower())
    pool = np.array([limit.min, limit.max, 0, 1], type.lower())
    values = np.random.default_rng(data.draw(st.integers(0, 99))).choice(pool, shape)
    check("TOPK_V2", [Input(type, shape, values), data.draw(st.integers(1, shape[-1]))], [type, "INT32"])


def test_top_k_puts_nan_last():
    values = [[np.nan, -np.inf, 1, np.inf, np.nan, -np.inf, 1]]
    check("TOPK_V2", [Input("FLOAT32", (1, 7), values), 7], ["FLOAT32", "INT32"])


@pytest.mark.parametrize("type", ["FLOAT32", "INT8"])
def test_top_k_with_int16_indices(type):
    check("TOPK_V2", [Input(type, (2, 9)), np.int16(3)], [type, "INT16"])


@given(shapes(2, 4), st.sampled_from([type for type in COMMON if type != "INT8"]), st.booleans(), st.data())
def test_any_reverse_sequence(shape, type, constant, data):
    batch, along = data.draw(st.permutations(range(len(shape))))[:2]
    lengths = [data.draw(st.integers(0, shape[along])) for _ in range(shape[batch])]
    operands = [noise(type, shape), np.array(lengths) if constant else given_at_run_time(lengths)]
    check("REVERSE_SEQUENCE", operands, type, batch_dim=batch, seq_dim=along)


@pytest.mark.parametrize(
    ("op", "operands", "options"),
    [
        ("GATHER", [X, 4], {}),
        ("GATHER", [X, [0]], {"axis": 2}),
        ("GATHER", [X, [[0]]], {"axis": 1, "batch_dims": 1}),
        ("GATHER_ND", [X, [[0, 5]]], {}),
        ("GATHER_ND", [X, [[0, 0, 0]]], {}),
        ("EMBEDDING_LOOKUP", [[[0]], X], {}),
        ("EMBEDDING_LOOKUP", [[0], Input("INT8", (4, 5))], {}),
        ("REVERSE_SEQUENCE", [X, [1, 1, 1, 6]], {"seq_dim": 1}),
        ("REVERSE_SEQUENCE", [X, [1, 1, 1, 1]], {}),
    ],
)
def test_what_makes_no_sense_is_refused(op, operands, options):
    assert refusals(op, operands, "FLOAT32", **options) == ["tflite.operands"]


def test_a_constant_index_out_of_range_is_left_to_the_rules():
    (rule,) = refusals("GATHER", [X, [0, 4]], "FLOAT32")
    assert rule.startswith("GATHER.")


@pytest.mark.parametrize(
    ("k", "rule"), [(5001, "tflite.operands"), (4097, "mapping.not-mapped"), (Input("INT32"), "mapping.not-constant")]
)
def test_refusals_of_top_k(k, rule):
    assert refusals("TOPK_V2", [Input("FLOAT32", (5000,)), k], ["FLOAT32", "INT32"]) == [rule]
