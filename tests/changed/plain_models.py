"""One use of each operator that has neither weights nor state, in whatever type is asked."""

from dataclasses import dataclass

import numpy as np

from tests.formats.tflite.samples import FIXED_OUTPUTS
from tosa_validator.formats.tflite.builder import ModelBuilder

# A leading Q asks for a scale and a zero point.
TYPES = (
    "FLOAT32", "QINT8", "QUINT8", "QINT16", "INT8", "UINT8", "INT16", "INT32", "INT64", "BOOL", "FLOAT16", "UINT16",
    "UINT32", "COMPLEX64",
)  # fmt: skip
QUANTIZATION = {"INT8": (0.031, -3), "UINT8": (0.031, 125), "INT16": (1.3e-4, 0)}


@dataclass(frozen=True)
class Operand:
    """A `type` of None is the one that is asked for. With `values` it is a constant."""

    shape: tuple = ()
    type: str | None = None
    values: object = None


def data(*shape, type=None):
    return Operand(shape, type)


def fixed(values, type=None):
    return Operand(np.shape(values), type, values)


def ints(values):
    return fixed(values, "INT32")


def longs(values):
    return fixed(values, "INT64")


Y, FLAGS, INDICES, FLOATS = [data()], [data(type="BOOL")], [data(type="INT32")], [data(type="FLOAT32")]
X, MATRIX, IMAGE = data(2, 3, 4), data(3, 4), data(1, 4, 4, 4)
WINDOW = {"stride_w": 2, "stride_h": 1, "filter_width": 2, "filter_height": 3}
_USES = [
    ("ABS NEG SIGN CEIL FLOOR ROUND SIN COS SQUARE EXP LOG SQRT RSQRT RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 HARD_SWISH "
     "LOGISTIC TANH GELU ELU LOG_SOFTMAX L2_NORMALIZATION LOGICAL_NOT ZEROS_LIKE BITCAST QUANTIZE CAST MATRIX_DIAG "
     "STABLEHLO_ABS STABLEHLO_NEGATE STABLEHLO_TANH", [X], Y, {}),
    ("LEAKY_RELU", [X], Y, {"alpha": 0.2}),
    ("SOFTMAX", [X], Y, {"beta": 1.0}),
    ("FAKE_QUANT", [X], Y, {"min": -1.0, "max": 1.5, "num_bits": 8}),
    ("ADD SUB MUL DIV ADD_N FLOOR_DIV FLOOR_MOD POW ATAN2 SQUARED_DIFFERENCE MAXIMUM MINIMUM BITWISE_XOR RIGHT_SHIFT "
     "LOGICAL_AND LOGICAL_OR PRELU STABLEHLO_ADD STABLEHLO_AND STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MULTIPLY "
     "STABLEHLO_SHIFT_LEFT", [X, X], Y, {}),
    ("ADD SUB MUL DIV FLOOR_DIV FLOOR_MOD POW SQUARED_DIFFERENCE MAXIMUM MINIMUM BITWISE_XOR RIGHT_SHIFT LOGICAL_AND "
     "LOGICAL_OR PRELU", [data(2, 1, 3, 4), data(3, 1)], Y, {}),
    ("EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL", [data(2, 1, 3, 4), data(3, 1)], FLAGS, {}),
    ("SELECT SELECT_V2", [data(2, 3, 4, type="BOOL"), X, X], Y, {}),
    ("SELECT", [data(2, type="BOOL"), X, X], Y, {}),
    ("SELECT_V2", [data(3, 1, type="BOOL"), data(2, 1, 3, 4), data(4)], Y, {}),
    ("MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ALL REDUCE_ANY", [X, ints([1])], Y, {}),
    ("MEAN SUM REDUCE_MAX", [IMAGE, ints([1, 2])], Y, {"keep_dims": True}),
    ("ARG_MAX ARG_MIN", [X, ints(1)], INDICES, {"output_type": "INT32"}),
    ("ARG_MAX ARG_MIN", [X, ints([2])], [data(type="INT64")], {"output_type": "INT64"}),
    ("CUMSUM", [X, ints(1)], Y, {}),
    ("TOPK_V2", [X, ints(2)], Y + INDICES, {}),
    ("BUCKETIZE", [X], INDICES, {"boundaries": [0.5, 3.0]}),
    ("SEGMENT_SUM", [MATRIX, ints([0, 0, 1])], Y, {}),
    ("UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM",
     [MATRIX, ints([1, 0, 1]), ints(2)], Y, {}),
    ("CAST DEQUANTIZE REAL IMAG COMPLEX_ABS", [X], FLOATS, {}),
    ("CAST QUANTIZE", [data(2, 3, type="FLOAT32")], Y, {}),
    ("CAST BITCAST", [data(2, 3, type="INT32")], Y, {}),
    ("QUANTIZE", [data(2, 3, type="QINT8")], Y, {}),
    ("QUANTIZE", [data(2, 3, type="QINT16")], Y, {}),
    ("RFFT2D", [data(4, 4), ints([4, 4])], [data(type="COMPLEX64")], {}),
    ("BATCH_MATMUL", [X, data(1, 4, 2)], Y, {}),
    ("BATCH_MATMUL", [data(2, 3, 3), fixed(np.arange(9).reshape(3, 3))], Y, {}),
    ("AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", [IMAGE], Y, WINDOW),
    ("LOCAL_RESPONSE_NORMALIZATION", [IMAGE], Y, {"radius": 1, "bias": 1.0, "alpha": 0.5, "beta": 0.75}),
    ("SHAPE", [X], INDICES, {"out_type": "INT32"}),
    ("RANK", [X], INDICES, {}),
    ("RANGE", [fixed(1), fixed(7), fixed(2)], Y, {}),
    ("BROADCAST_ARGS", [fixed([2, 1]), fixed([4, 1, 3])], Y, {}),
    ("FILL", [ints([2, 3]), data()], Y, {}),
    ("RESHAPE", [X, ints([6, -1])], Y, {}),
    ("RESHAPE", [X], Y, {"new_shape": [4, 6]}),
    ("SQUEEZE", [data(2, 1, 3, 1)], Y, {"squeeze_dims": [1]}),
    ("EXPAND_DIMS", [X, ints(1)], Y, {}),
    ("BROADCAST_TO", [data(3, 1), ints([2, 3, 4])], Y, {}),
    ("TILE", [MATRIX, ints([2, 1])], Y, {}),
    ("TRANSPOSE", [X, ints([2, 0, 1])], Y, {}),
    ("TRANSPOSE", [data(1, 2, 1, 3, 1, 2), ints([5, 1, 0, 2, 4, 3])], Y, {}),
    ("REVERSE_V2", [X, ints([0, 1])], Y, {}),
    ("REVERSE_SEQUENCE", [X, ints([3, 2])], Y, {"seq_dim": 1}),
    ("MATRIX_SET_DIAG", [X, data(2, 3)], Y, {}),
    ("SPACE_TO_DEPTH DEPTH_TO_SPACE", [IMAGE], Y, {"block_size": 2}),
    ("SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", [data(4, 2, 2, 3), ints([2, 2]), ints([[1, 1], [0, 0]])], Y, {}),
    ("PAD MIRROR_PAD", [MATRIX, ints([[1, 2], [0, 1]])], Y, {}),
    ("PAD MIRROR_PAD", [IMAGE, ints([[0, 0], [1, 2], [1, 1], [0, 0]])], Y, {}),
    ("PADV2", [MATRIX, ints([[1, 2], [0, 1]]), fixed(3)], Y, {}),
    ("CONCATENATION", [X, data(2, 1, 4)], Y, {"axis": 1}),
    ("PACK", [MATRIX, MATRIX], Y, {"values_count": 2, "axis": 1}),
    ("UNPACK", [X], Y * 2, {"num": 2}),
    ("SPLIT", [ints(2), X], Y * 2, {"num_splits": 2}),
    ("SPLIT_V", [X, ints([1, 3]), ints(2)], Y * 2, {"num_splits": 2}),
    ("SLICE", [X, ints([0, 1, 1]), ints([2, -1, 2])], Y, {}),
    ("STRIDED_SLICE", [X, ints([0, 2, 1]), ints([2, 0, 4]), ints([1, -1, 2])], Y, {}),
    ("DYNAMIC_UPDATE_SLICE", [MATRIX, data(2, 2), ints([1, 1])], Y, {}),
    ("DILATE", [MATRIX, ints([2, 1]), fixed(1)], Y, {}),
    ("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", [data(1, 2, 3, 2), ints([4, 6])], Y, {}),
    ("GATHER", [X, ints([[0, 2], [1, 1]])], Y, {"axis": 1}),
    ("GATHER_ND", [X, ints([[0, 2], [1, 1]])], Y, {}),
    ("SCATTER_ND", [ints([[0], [2]]), data(2, 3), ints([4, 3])], Y, {}),
    ("SPARSE_TO_DENSE", [ints([[0, 1], [2, 0]]), ints([3, 2]), data(2), fixed(1)], Y, {}),
    ("ONE_HOT", [ints([0, 2]), ints(3), data(), fixed(0)], Y, {"axis": -1}),
    ("EMBEDDING_LOOKUP", [ints([2, 0]), MATRIX], Y, {}),
    ("EMBEDDING_LOOKUP", [ints([2, 0]), fixed(np.arange(12).reshape(3, 4))], FLOATS, {}),
    ("REDUCE_WINDOW", [MATRIX, fixed(0), longs([2, 2]), longs([1, 2]), longs([1, 1])], Y, {"reduce_function": "ADD"}),
    ("STABLEHLO_PAD", [MATRIX, fixed([1])], Y,
     {"edge_padding_low": [1, 0], "edge_padding_high": [0, 2], "interior_padding": [0, 1]}),
    ("STABLEHLO_GATHER", [MATRIX, ints([[2], [0]])], Y,
     {"offset_dims": [1], "collapsed_slice_dims": [0], "start_index_map": [0], "index_vector_dim": 1,
      "slice_sizes": [1, 4]}),
]  # fmt: skip
USES = [(op, *use) for ops, *use in _USES for op in ops.split()]


def plain_model(op, operands, results, options, type, m=None):
    m = m or ModelBuilder()

    def typed(operand, by_type=QUANTIZATION):
        name = operand.type or type
        if name[0] != "Q":
            return name, {}
        scale, zero_point = by_type.get(name[1:], QUANTIZATION[name[1:]])
        return name[1:], {"scale": scale, "zero_point": zero_point}

    def tensor(operand):
        name, details = typed(operand)
        if operand.values is None:
            return m.input(name, operand.shape, **details)
        return m.constant(operand.values, name, **details)

    inputs = [tensor(operand) for operand in operands]
    kinds = [typed(result, FIXED_OUTPUTS.get(op, QUANTIZATION)) for result in results]
    m.op(op, inputs, [m.output(name, (), **details) for name, details in kinds], **options)
    return m
