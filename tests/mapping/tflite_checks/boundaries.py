"""For each set-up condition, how to make a model that keeps it and one that breaks it, of any of its operators."""

import numpy as np

from tests.changed.catalogue import with_body
from tests.changed.plain_models import MATRIX, X, data, fixed, ints, longs
from tests.mapping.tflite_checks.edits import (
    OUTPUT,
    as_column,
    as_int8,
    as_row,
    cell,
    computed,
    cut_to,
    edited,
    fed,
    flattened,
    integer_cell,
    left_out,
    of_rank,
    option,
    per_channel,
    plain,
    reshaped,
    retyped,
    scaled,
    setting,
    shifted,
    unscaled,
    weighted,
)
from tests.mapping.weighted import weighted_draft
from tosa_validator.mapping import lstm_positions as lstm

FLOAT, INT8, UINT8, INT16 = plain(), plain("QINT8"), plain("QUINT8"), plain("QINT16")
FULL_CELL = cell("peephole projection norm")


def broken_by(make, *edits):
    return make, edited(make, *edits)


def between(make, kept, broken):
    """`make` gives the maker for a value, and these two values are on either side of the condition."""
    return make(kept), make(broken)


def output_scales(make, kept, broken):
    return between(lambda scale: edited(make, setting(OUTPUT, scale=scale)), kept, broken)


def input_scales(make, kept, broken):
    return between(lambda scale: edited(make, setting(0, scale=scale)), kept, broken)


def highest_rank(rank):
    """For an operator whose other operands need not change with the rank of its first."""
    return between(lambda rank: edited(FLOAT, of_rank(0, rank)), rank, rank + 1)


def broadcast(rank):
    return edited(FLOAT, reshaped(0, lambda shape: (2, *[1] * (rank - len(shape) - 1), *shape)))


def moved(rank):
    """Makes an operator that moves the elements of a tensor of this rank."""
    shape = (1,) * (rank - 1) + (2,)
    zeros, ones, pairs = ints([0] * rank), ints([1] * rank), ints([[0, 1]] * rank)
    others = {
        "BROADCAST_TO": [ints((2, *shape[1:]))], "SLICE": [zeros, ones], "STRIDED_SLICE": [zeros, ones, ones],
        "TRANSPOSE": [ints(np.arange(rank)[::-1])], "PAD": [pairs], "PADV2": [pairs, fixed(3)],
    }  # fmt: skip
    return lambda op: plain(operands=[data(*shape), *others[op]])(op)


def blocks(rank):
    return plain(operands=[data(2, *[2] * (rank - 1)), ints([1] * (rank - 2)), ints([[0, 0]] * (rank - 2))])


def joined(count):
    return plain(operands=[X] * count)


def branching(shape):
    branches = {"then_subgraph_index": None, "else_subgraph_index": None}
    return edited(
        lambda op: with_body(op, [data(1, type="BOOL"), MATRIX, MATRIX], "FLOAT32", **branches),
        setting(1, shape=shape),
        setting(2, shape=shape),
    )


def grouped(scheme):
    return lambda op: weighted_draft(op, scheme, (1, 2, 2, 4), (4, 1, 1, 2), stride_w=1, stride_h=1)


def int16_of_any(op):
    if "CONV" in op:
        return weighted("int16")(op)
    return plain("QINT16", results=[data(type="FLOAT32")] if op == "DEQUANTIZE" else None)(op)


def inputs_per_channel(m):
    """Gives them the same scales, since the mapping refuses to compare by different ones."""
    for x in m.inputs:
        x.shape, x.scale = (2, 3), [0.01, 0.02]


def as_diagonal(m):
    reshaped(lstm.RECURRENT_WEIGHTS[lstm.FORGET_GATE], lambda shape: shape[:1])(m)


def stated_bias_type(type):
    return weighted("int16", quantized_bias_type=type)


_ARITHMETIC = {
    "broadcast-rank": between(broadcast, 8, 9),
    "add-multiplier": output_scales(INT8, 6e-8, 5.9e-8),
    "micro-sum-multiplier": output_scales(INT8, 6e-8, 5.9e-8),
    "squared-difference-multiplier": output_scales(INT8, 2.4e-7, 2.3e-7),
    "hard-swish-multiplier": output_scales(INT8, 2.5e-4, 2.4e-4),
    "softmax-multiplier": input_scales(INT8, 1.5e-8, 1.4e-8),
    "litert-compared-scales": input_scales(INT8, 0.99, 1.0),
    "micro-compared-scales": input_scales(INT8, 0.99, 1.01),
    "int16-per-tensor": broken_by(int16_of_any, inputs_per_channel),
    "equal-second-scale": broken_by(INT16, unscaled(1)),
    "divisor-per-tensor": broken_by(plain("INT32"), per_channel(1)),
    "add-n-inputs-alike": broken_by(INT8, scaled(1, 2)),
    "int32-without-scale": broken_by(plain("INT32"), setting(0, scale=0.5, zero_point=0)),
    "product-scaled-types": broken_by(plain("INT32"), setting(0, scale=0.5, zero_point=0)),
    "quantize-types": between(lambda type: plain("QUINT8", [data(2, type=type)]), "QINT8", "QINT16"),
}
_OPTIONS = {
    "l2-norm-activation": broken_by(FLOAT, option(fused_activation_function="RELU")),
    "svdf-activation": broken_by(integer_cell, option(fused_activation_function="NONE")),
    "slice-index-types": between(lambda size: plain(operands=[data(4), ints([1]), size]), ints([2]), longs([2])),
    "arg-output-type": broken_by(FLOAT, option(output_type="FLOAT32")),
    "shape-output-type": broken_by(FLOAT, option(out_type="FLOAT32")),
    "fake-quant-range": broken_by(FLOAT, option(narrow_range=True)),
    "reverse-has-axis": between(lambda axes: plain(operands=[X, ints(axes)]), [0], []),
    "reverse-adjacent-axes": between(lambda axes: plain(operands=[X, ints(axes)]), [1, 2], [0, 2]),
    "transpose-negative-axes": between(lambda axes: plain(operands=[MATRIX, ints(axes)]), [1, 0], [-1, 0]),
}
_RECURRENT = {
    "rnn-state-shape": broken_by(cell(), as_row(4)),
    "bidirectional-rnn-state-shape": broken_by(cell(), as_row(8)),
    "sequence-rnn-bias-rank": broken_by(cell(), as_row(3)),
    "rnn-bias-shape": broken_by(cell(), as_row(3)),
    "bidirectional-rnn-bias-shape": broken_by(cell(), as_row(7)),
    "svdf-has-bias": broken_by(cell(), left_out(3)),
    "svdf-bias-scale": between(lambda scale: edited(integer_cell, setting(3, scale=scale)), 1e-5, 1.2e-5),
    "lstm-matrix-rank": broken_by(cell(), as_diagonal),
    "lstm-vector-rank": broken_by(FULL_CELL, as_column(13)),
    "rnn-weight-types": broken_by(cell(), as_int8(2)),
    "lstm-weight-types": broken_by(cell(), as_int8(3)),
    "sequence-lstm-weight-types": broken_by(cell(), as_int8(6)),
    "sequence-lstm-output-gate-types": broken_by(cell(), as_int8(4)),
    "forward-lstm-weight-types": broken_by(cell(), as_int8(3)),
    "backward-lstm-weight-types": broken_by(cell(), as_int8(lstm.BACKWARD + 3)),
    "lstm-whole-parts": broken_by(cell("peephole"), left_out(10)),
    "backward-lstm-whole-parts": broken_by(cell("peephole"), left_out(lstm.BACKWARD + 10)),
    "lstm-constant-weights": broken_by(integer_cell, fed(2)),
    "sequence-lstm-vector-rank": broken_by(cell(), as_column(13)),
    "sequence-lstm-input-rank": broken_by(cell(), reshaped(0, lambda shape: shape[::2])),
    "sequence-lstm-input-count": broken_by(integer_cell, cut_to(20)),
    "bidirectional-rnn-input-count": broken_by(cell(), cut_to(9)),
    "bidirectional-lstm-input-count": broken_by(cell(), cut_to(39)),
    "bidirectional-lstm-matrix-rank": broken_by(cell(), as_diagonal),
    "bidirectional-lstm-vector-rank": broken_by(cell(), as_column(lstm.BACKWARD + 13)),
}
_SCALES = {
    "extreme-keeps-scale": broken_by(INT8, scaled(OUTPUT, 1.001)),
    "blocks-keep-scale": broken_by(INT8, scaled(OUTPUT, 1.001)),
    "reshaping-keeps-scale": broken_by(INT8, scaled(OUTPUT, 1.001)),
    "pack-keeps-scale": broken_by(INT8, scaled(1, 1.001)),
    "fill-keeps-scale": broken_by(INT8, scaled(OUTPUT, 1.001)),
    "product-keeps-scale": broken_by(plain("INT8"), setting(OUTPUT, scale=0.05, zero_point=0)),
    "padding-scale": broken_by(plain("QINT16", [MATRIX, ints([[1, 2], [0, 1]]), fixed(3)]), scaled(2, 1.001)),
    "concatenation-keeps-scale": broken_by(INT8, scaled(1, 1.001)),
    "pool-keeps-scale": output_scales(INT8, 0.0310009, 0.0310011),
    "int16-zero-point": broken_by(INT16, shifted),
    "litert-int16-zero-point": broken_by(int16_of_any, shifted),
    "quantize-int16-zero-point": broken_by(INT16, shifted),
    "logistic-int8-scale": broken_by(INT8, scaled(OUTPUT, 1.0001)),
    "logistic-uint8-scale": broken_by(UINT8, scaled(OUTPUT, 1.0001)),
    "logistic-int16-scale": broken_by(INT16, scaled(OUTPUT, 1.0001)),
    "logistic-int8-zero-point": broken_by(INT8, setting(OUTPUT, zero_point=-127)),
    "sigmoid-int16-scale": broken_by(INT16, scaled(OUTPUT, 1.0008)),
    "log-softmax-int8-scale": broken_by(INT8, scaled(OUTPUT, 1.0001)),
    "log-softmax-uint8-output": broken_by(UINT8, setting(OUTPUT, zero_point=254)),
    "l2-norm-int8-output": broken_by(INT8, setting(OUTPUT, zero_point=1)),
    "l2-norm-uint8-output": broken_by(UINT8, scaled(OUTPUT, 1.0001)),
    "softmax-int8-scale": broken_by(INT8, scaled(OUTPUT, 1.0001)),
    "softmax-int16-output": between(
        lambda point: edited(plain("QINT16", [data(4, type="QINT8")]), setting(OUTPUT, scale=2**-16, zero_point=point)),
        -32768,
        0,
    ),
}
_SHAPES = {
    "transpose-conv-result": between(lambda rows: weighted(result_shape=(1, rows, 2, 2), stride_h=2), 4, 5),
    "transpose-conv-shape-rank": broken_by(weighted(), as_row(0)),
    "second-input-vector": broken_by(FLOAT, as_row(1)),
    "litert-second-input-vector": broken_by(FLOAT, as_row(1)),
    "third-input-vector": broken_by(FLOAT, as_row(2)),
    "fill-shape-rank": broken_by(FLOAT, as_row(0)),
    "slice-vectors": broken_by(FLOAT, as_row(2)),
    "strided-slice-vectors": broken_by(FLOAT, as_row(3)),
    "fill-scalar": broken_by(FLOAT, as_row(1)),
    "range-scalars": broken_by(FLOAT, as_row(2)),
    "segment-count-rank": between(lambda rank: edited(FLOAT, of_rank(2, rank)), 1, 2),
    "expand-dims-axis-rank": between(lambda rank: edited(FLOAT, of_rank(1, rank)), 1, 2),
    "pad-pairs": broken_by(FLOAT, flattened(1)),
    "mirror-pad-pairs": broken_by(FLOAT, flattened(1)),
    "block-pairs": broken_by(FLOAT, flattened(2)),
    "block-input-rank": between(blocks, 4, 5),
    "matmul-rank": highest_rank(5),
    "dilate-rank": between(lambda rank: plain(operands=[data(*[2] * rank), ints([2] * rank), fixed(1)]), 1, 0),
    "input-rank-8": highest_rank(8),
    "pad-rank": between(moved, 5, 6),
    "micro-input-rank-5": between(moved, 5, 6),
    "strided-slice-rank": between(moved, 4, 5),
    "prelu-rank": highest_rank(4),
    "l2-norm-rank": highest_rank(4),
    "stablehlo-same-shapes": broken_by(FLOAT, as_row(1)),
    "add-n-input-count": between(joined, 2, 1),
    "concatenation-input-count": between(joined, 10, 11),
    "plain-strided-slice": broken_by(FLOAT, option(new_axis_mask=1)),
    "gather-index-vector": broken_by(FLOAT, option(index_vector_dim=2, offset_dims=[2])),
    "if-branch-sizes": between(branching, (3, 4), (2, 4)),
    "bool-product-not-constant": between(lambda x: plain("BOOL", [x, ints([0])]), data(2, 2), fixed([[1, 0], [1, 1]])),
    "unpack-not-empty": between(lambda size: plain(operands=[data(2, size)]), 1, 0),
    "constant-first-input": broken_by(FLOAT, computed(0)),
    "constant-second-input": broken_by(FLOAT, computed(1)),
    "split-v-constant-axis": broken_by(FLOAT, computed(2)),
    "strided-slice-constants": broken_by(FLOAT, computed(3)),
}
_WEIGHTS = {
    "conv-has-bias": broken_by(weighted(), left_out(2)),
    "hybrid-conv-groups": between(grouped, "hybrid", "hybrid-per-tensor"),
    "depthwise-bias-listed": (weighted(bias=False), edited(weighted(), left_out(2))),
    "depthwise-bias-rank": broken_by(weighted(), as_column(2)),
    "depthwise-int16-bias": between(weighted, "int16", "int16-int32-bias"),
    "hybrid-depthwise-scales": between(weighted, "hybrid", "hybrid-per-tensor"),
    "bias-zero-point": broken_by(weighted("int8-per-tensor"), setting(-1, zero_point=1)),
    "bias-type-option": between(stated_bias_type, "INT64", "INT32"),
    "uint8-bias-scale": broken_by(weighted("uint8"), scaled(-1, 100)),
    "transpose-conv-weight-type": between(weighted, "int8", "int4"),
    "hybrid-matmul-zero-point": broken_by(weighted("hybrid-per-tensor"), setting(1, zero_point=1)),
    "lookup-row-scales": broken_by(plain("QINT8", [ints([2, 0]), fixed([[1, 2], [3, 4], [5, 6]])]), per_channel(1)),
    "dense-float16": broken_by(weighted(), retyped(1, "FLOAT16")),
    "dense-uint8-scales": broken_by(weighted("uint8", bias=False), retyped(1, "INT8"), per_channel(1)),
    "dense-uint8-weight-type": broken_by(weighted("uint8"), retyped(1, "INT4", zero_point=0)),
}
PAIRS = _ARITHMETIC | _OPTIONS | _RECURRENT | _SCALES | _SHAPES | _WEIGHTS
