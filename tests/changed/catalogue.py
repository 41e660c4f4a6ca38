"""Small models of every operator that a runtime has a kernel for. They leave the shapes of their results unstated."""

from collections import defaultdict
from functools import partial

import numpy as np

from tests.changed.plain_models import MATRIX, QUANTIZATION, TYPES, USES, Y, data, fixed, ints, plain_model
from tests.mapping.recurrent_models import BATCH, DEPTH, UNITS, FloatModel, clips, integer_lstm, per_gate
from tests.mapping.weighted import SCHEMES, weighted_draft
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS

_STRIDES = {"stride_w": 2, "stride_h": 1}
_CELLS = ("", "cifg", "peephole projection clip", "norm")


def _weighted():
    # Several axes of the weights have one size, so that scales along the wrong one still fit.
    for scheme in SCHEMES:
        yield partial(weighted_draft, "CONV_2D", scheme, (1, 4, 4, 2), (2, 2, 3, 2), **_STRIDES)
        yield partial(weighted_draft, "CONV_2D", scheme, (1, 3, 3, 4), (4, 1, 1, 2), **_STRIDES)
        yield partial(
            weighted_draft, "DEPTHWISE_CONV_2D", scheme, (1, 4, 4, 2), (1, 2, 3, 2), 3, depth_multiplier=1, **_STRIDES
        )
        yield partial(weighted_draft, "FULLY_CONNECTED", scheme, (2, 4), (4, 4))
        yield partial(weighted_draft, "FULLY_CONNECTED", scheme, (2, 1, 4), (3, 4), bias=False, keep_num_dims=True)
        yield partial(
            weighted_draft, "TRANSPOSE_CONV", scheme, (1, 2, 2, 2), (2, 2, 3, 2), result_shape=(1, 2, 4, 2), **_STRIDES
        )
    for scheme in "hybrid", "hybrid-per-tensor":
        yield partial(weighted_draft, "BATCH_MATMUL", scheme, (2, 3, 4), (4, 4), 1, bias=False)
    volume, kernel, options = (1, 2, 2, 2, 2), (2, 1, 2, 3, 2), {"stride_d": 1, **_STRIDES}
    yield partial(weighted_draft, "CONV_3D", "float", volume, (2, 1, 2, 2, 3), 4, **options)
    yield partial(
        weighted_draft, "CONV_3D_TRANSPOSE", "float", volume, kernel, 3, result_shape=(1, 2, 2, 4, 3), **options
    )


def float_cell(op, weights, features=""):
    m = FloatModel(weights)
    x = m.sequence(False) if "SEQUENCE" in op else m.input("FLOAT32", (BATCH, DEPTH))
    options = {"fused_activation_function": "TANH"} | ({"time_major": False} if "SEQUENCE" in op else {})
    ways = 2 if op.startswith("BI") else 1
    if op == "SVDF":
        operands = [m.weights(2 * UNITS, DEPTH), m.weights(2 * UNITS, 3), m.real(UNITS), m.state(6 * UNITS)]
        options = {"rank": 2, "fused_activation_function": "RELU"}
    elif op.endswith("RNN"):
        operands = [tensor for _ in range(ways) for tensor in m.rnn_cell()] + [None] * 3 * (ways - 1)
    else:
        operands = [tensor for part in (m.lstm_cell, m.lstm_states) for _ in range(ways) for tensor in part(features)]
        operands += (
            [None] * 9 if ways == 2 else per_gate(features, lambda: m.real(UNITS) if "norm" in features else None)
        )
        options |= clips(features)
    m.op(op, [x, *operands], [m.output("FLOAT32", ()) for _ in range(ways)], **options)
    return m


def integer_svdf():
    m, rng = ModelBuilder(), np.random.default_rng(0)
    operands = [
        m.input("INT8", (BATCH, DEPTH), scale=0.03, zero_point=4),
        m.constant(rng.integers(-127, 128, (UNITS, DEPTH)), "INT8", scale=0.01),
        m.constant(rng.integers(-2000, 2000, (UNITS, 3)), "INT16", scale=2**-11),
        m.constant(rng.integers(-2000, 2000, UNITS), "INT32", scale=2**-20),
        m.tensor("INT16", (BATCH, 3 * UNITS), variable=True, scale=2**-9),
    ]
    m.op("SVDF", operands, [m.output("INT8", (), scale=0.1, zero_point=-128)], rank=1, fused_activation_function="RELU")
    return m


def _recurrent():
    for weights in "FLOAT32", "INT8":
        for op in "RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_RNN", "SVDF":
            yield partial(float_cell, op, weights)
        for op in "LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_LSTM":
            yield from (partial(float_cell, op, weights, features) for features in _CELLS)
    for op in "LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM":
        yield from (partial(integer_lstm, op, features, units=4) for features in _CELLS)
    yield integer_svdf


def with_body(op, operands, type, **options):
    """An operator that calls a subgraph which adds two values. An option of None is that subgraph's index."""
    m = ModelBuilder()
    shape = MATRIX.shape if operands[-2:] == [MATRIX] * 2 else ()
    body = plain_model("ADD" if shape else "STABLEHLO_ADD", [data(*shape)] * 2, Y, {}, type, m.subgraph())
    body.outputs[0].shape = shape
    indices = {name: [body.index] if name.endswith("indices") else body.index for name in options}
    options = {name: indices[name] if value is None else value for name, value in options.items()}
    return plain_model(op, operands, Y, options, type, m)


def loop(type):
    m = ModelBuilder()
    condition, body = m.subgraph(), m.subgraph()
    plain_model("LESS", [data(1), fixed([20])], [data(type="BOOL")], {}, type, condition).outputs[0].shape = (1,)
    plain_model("ADD", [data(1), fixed([7])], Y, {}, type, body).outputs[0].shape = (1,)
    return plain_model("WHILE", [data(1)], Y, {"cond_subgraph_index": 1, "body_subgraph_index": 2}, type, m)


def _variable(type):
    m = ModelBuilder()
    start = m.subgraph()
    details = dict(zip(("scale", "zero_point"), QUANTIZATION.get(type, ()), strict=False))
    m.op("CALL_ONCE", [], [], init_subgraph_index=start.index)
    first, handle = start.tensor("RESOURCE", ()), m.tensor("RESOURCE", ())
    start.op("VAR_HANDLE", [], [first], shared_name="state")
    start.op("ASSIGN_VARIABLE", [first, start.constant([1, 2], type, **details)], [])
    m.op("VAR_HANDLE", [], [handle], shared_name="state")
    m.op("READ_VARIABLE", [handle], [m.output(type, (), **details)])
    m.op("ASSIGN_VARIABLE", [handle, m.input(type, (2,), **details)], [])
    return m


def _densified(type):
    m = ModelBuilder()
    m.op("DENSIFY", [m.constant([[0, 1, 0], [2, 0, 3]], type, sparsity=True)], [m.output(type, ())])
    return m


def _with_subgraphs():
    window = {name: [1, 1] for name in ("window_strides", "base_dilations", "window_dilations")}
    window |= {"window_dimensions": [2, 2], "padding": [0, 1, 1, 0], "body_subgraph_index": None}
    scatter = {"update_window_dims": [1], "inserted_window_dims": [0], "scatter_dims_to_operand_dims": [0]}
    scatter |= {"index_vector_dim": 1, "update_computation_subgraph_index": None}
    composite = {"name": "sum", "composite_attributes": [], "decomposition_subgraph_index": None}
    for type in "FLOAT32", "INT32":
        branches = {"then_subgraph_index": None, "else_subgraph_index": None}
        yield partial(with_body, "IF", [data(1, type="BOOL"), MATRIX, MATRIX], type, **branches)
        yield partial(with_body, "STABLEHLO_CASE", [ints(0), MATRIX, MATRIX], type, branch_subgraph_indices=None)
        yield partial(with_body, "STABLEHLO_COMPOSITE", [MATRIX, MATRIX], type, **composite)
        yield partial(with_body, "STABLEHLO_REDUCE_WINDOW", [MATRIX, fixed(0)], type, **window)
        yield partial(with_body, "STABLEHLO_SCATTER", [MATRIX, ints([[2], [0]]), data(2, 4)], type, **scatter)
        yield partial(loop, type)
    for type in "FLOAT32", "INT8":
        yield partial(_variable, type)
        yield partial(_densified, type)


def catalogue():
    """For each operator, functions that build a new model of it. Many are in a type that it does not take."""
    makers = defaultdict(list)
    for use in USES:
        makers[use[0]] += [partial(plain_model, *use, type) for type in TYPES]
    for make in (*_weighted(), *_recurrent(), *_with_subgraphs()):
        for op in operators_of(make()):
            makers[op].append(make)
    return dict(makers)


def operators_of(m):
    return [BUILTIN_OPERATORS[list(m.codes)[op.code][0]] for op in m.operators]
