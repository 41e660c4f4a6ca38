"""One small, right use of each builtin that LiteRT has a kernel for, in whatever type is asked."""

from dataclasses import dataclass

import numpy as np

from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.model import BITS


@dataclass(frozen=True)
class Operand:
    """A `type` of None is the sample's own. Inputs are constants, so that they hold values that make sense."""

    shape: tuple
    type: str | None = None
    values: object = None
    variable: bool = False


def data(*shape, type=None):
    return Operand(shape, type)


def ints(values, type="INT32"):
    return Operand(np.shape(values), type, values)


def state(*shape):
    return Operand(shape, variable=True)


ROW, IMAGE, SCALAR = data(4), data(1, 2, 2, 4), data()
FLAGS = data(4, type="BOOL")
STRIDES = {"stride_w": 1, "stride_h": 1}
SQUARE = data(4, 4)
LSTM_CELL = [*[SQUARE] * 8, None, None, None, *[ROW] * 4, None, None]

_SAMPLES = {
    "ABS NEG SIGN CEIL FLOOR ROUND SIN COS SQUARE EXP LOG SQRT RSQRT RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 LEAKY_RELU "
    "HARD_SWISH LOGISTIC TANH GELU ELU LOG_SOFTMAX L2_NORMALIZATION LOGICAL_NOT ZEROS_LIKE SQUEEZE BITCAST": (
        [ROW], [ROW], {}),
    "SOFTMAX": ([ROW], [ROW], {"beta": 1.0}),
    "ADD SUB MUL DIV ADD_N FLOOR_DIV FLOOR_MOD POW ATAN2 SQUARED_DIFFERENCE MAXIMUM MINIMUM PRELU BITWISE_XOR "
    "RIGHT_SHIFT LOGICAL_AND LOGICAL_OR BROADCAST_ARGS STABLEHLO_ADD STABLEHLO_AND STABLEHLO_MAXIMUM STABLEHLO_MINIMUM "
    "STABLEHLO_MULTIPLY STABLEHLO_SHIFT_LEFT": ([ROW, ROW], [ROW], {}),
    "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL": ([ROW, ROW], [FLAGS], {}),
    "SELECT SELECT_V2": ([FLAGS, ROW, ROW], [ROW], {}),
    "MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ALL REDUCE_ANY": ([SQUARE, ints([0])], [ROW], {}),
    "ARG_MAX ARG_MIN": ([SQUARE, ints(0)], [data(4, type="INT32")], {"output_type": "INT32"}),
    "CUMSUM": ([ROW, ints(0)], [ROW], {}),
    "TOPK_V2": ([ROW, ints(2)], [data(2), data(2, type="INT32")], {}),
    "BUCKETIZE": ([ROW], [data(4, type="INT32")], {"boundaries": [0.5]}),
    "SEGMENT_SUM": ([ROW, ints([0, 0, 1, 1])], [data(2)], {}),
    "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM": (
        [ROW, ints([0, 0, 1, 1]), ints(2)], [data(2)], {}),
    "CAST DEQUANTIZE REAL IMAG COMPLEX_ABS": ([ROW], [data(4, type="FLOAT32")], {}),
    "QUANTIZE": ([data(4, type="FLOAT32")], [ROW], {}),
    "RFFT2D": ([SQUARE, ints([4, 4])], [data(4, 3, type="COMPLEX64")], {}),
    "CONV_2D": ([IMAGE, data(4, 1, 1, 4), ROW], [IMAGE], STRIDES),
    "DEPTHWISE_CONV_2D": ([IMAGE, data(1, 1, 1, 4), ROW], [IMAGE], STRIDES),
    "TRANSPOSE_CONV": ([ints([1, 2, 2, 4]), data(4, 1, 1, 4), IMAGE], [IMAGE], STRIDES),
    "CONV_3D": ([data(1, 1, 1, 1, 1)] * 2, [data(1, 1, 1, 1, 1)], {**STRIDES, "stride_d": 1}),
    "CONV_3D_TRANSPOSE": (
        [ints([1] * 5), *[data(1, 1, 1, 1, 1)] * 2], [data(1, 1, 1, 1, 1)], {**STRIDES, "stride_d": 1}),
    "FULLY_CONNECTED BATCH_MATMUL": ([SQUARE, SQUARE], [SQUARE], {}),
    "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D": ([IMAGE], [IMAGE], {**STRIDES, "filter_width": 1, "filter_height": 1}),
    "LOCAL_RESPONSE_NORMALIZATION": ([IMAGE], [IMAGE], {"bias": 1.0}),
    "SHAPE": ([ROW], [data(1, type="INT32")], {"out_type": "INT32"}),
    "RANK": ([ROW], [data(type="INT32")], {}),
    "RANGE": ([SCALAR] * 3, [data(0)], {}),
    "FILL": ([ints([4]), SCALAR], [ROW], {}),
    "RESHAPE BROADCAST_TO": ([ROW, ints([4])], [ROW], {}),
    "TILE": ([ROW, ints([1])], [ROW], {}),
    "TRANSPOSE REVERSE_V2": ([ROW, ints([0])], [ROW], {}),
    "EXPAND_DIMS": ([ROW, ints(0)], [data(1, 4)], {}),
    "MATRIX_DIAG": ([ROW], [SQUARE], {}),
    "MATRIX_SET_DIAG": ([SQUARE, ROW], [SQUARE], {}),
    "SPACE_TO_DEPTH DEPTH_TO_SPACE": ([IMAGE], [IMAGE], {"block_size": 1}),
    "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND": ([IMAGE, ints([1, 1]), ints([[0, 0], [0, 0]])], [IMAGE], {}),
    "REVERSE_SEQUENCE": ([SQUARE, ints([1, 1, 1, 1])], [SQUARE], {"seq_dim": 1}),
    "PAD MIRROR_PAD": ([ROW, ints([[1, 1]])], [data(6)], {}),
    "PADV2": ([ROW, ints([[1, 1]]), SCALAR], [data(6)], {}),
    "CONCATENATION": ([ROW, ROW], [data(8)], {}),
    "PACK": ([ROW, ROW], [data(2, 4)], {"values_count": 2}),
    "UNPACK": ([data(2, 4)], [ROW, ROW], {"num": 2}),
    "SPLIT": ([ints(0), data(8)], [ROW, ROW], {"num_splits": 2}),
    "SPLIT_V": ([data(8), ints([4, 4]), ints(0)], [ROW, ROW], {"num_splits": 2}),
    "SLICE": ([ROW, ints([0]), ints([4])], [ROW], {}),
    "STRIDED_SLICE": ([ROW, ints([0]), ints([4]), ints([1])], [ROW], {}),
    "DYNAMIC_UPDATE_SLICE": ([ROW, data(2), ints([0])], [ROW], {}),
    "DILATE": ([ROW, ints([1]), SCALAR], [ROW], {}),
    "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR": ([IMAGE, ints([2, 2])], [IMAGE], {}),
    "GATHER": ([ROW, ints([0, 1])], [data(2)], {}),
    "GATHER_ND": ([ROW, ints([[0], [1]])], [data(2)], {}),
    "SCATTER_ND": ([ints([[0], [1]]), data(2), ints([4])], [ROW], {}),
    "SPARSE_TO_DENSE": ([ints([0, 1]), ints([4]), data(2), SCALAR], [ROW], {}),
    "ONE_HOT": ([ints([0, 1]), ints(4), SCALAR, SCALAR], [data(2, 4)], {"axis": -1}),
    "EMBEDDING_LOOKUP": ([ints([0, 1]), SQUARE], [data(2, 4)], {}),
    "RNN": ([SQUARE, SQUARE, SQUARE, ROW, state(4, 4)], [SQUARE], {}),
    "UNIDIRECTIONAL_SEQUENCE_RNN": ([data(4, 1, 4), SQUARE, SQUARE, ROW, state(4, 4)], [data(4, 1, 4)], {}),
    "BIDIRECTIONAL_SEQUENCE_RNN": (
        [data(4, 1, 4), *[SQUARE, SQUARE, ROW, state(4, 4)] * 2, None, None, None], [data(4, 1, 4)] * 2, {}),
    "SVDF": ([SQUARE, SQUARE, SQUARE, ROW, state(4, 16)], [SQUARE], {"rank": 1}),
    "LSTM": ([SQUARE, *LSTM_CELL, state(4, 4), state(4, 4)], [SQUARE], {}),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": (
        [data(4, 1, 4), *LSTM_CELL, state(4, 4), state(4, 4), *[None] * 4], [data(4, 1, 4)], {}),
    "BIDIRECTIONAL_SEQUENCE_LSTM": (
        [data(1, 4, 4), *LSTM_CELL * 2, *[state(4, 4)] * 4, *[None] * 9], [data(1, 4, 4)] * 2, {}),
}  # fmt: skip
SAMPLES = {builtin: sample for builtins, sample in _SAMPLES.items() for builtin in builtins.split()}

# The output scale and zero point that some kernels insist on, by type.
_UNIT = {"INT8": (1 / 256, -128), "UINT8": (1 / 256, 0), "INT16": (1 / 32768, 0)}
_SIGNED_UNIT = {"INT8": (1 / 128, 0), "UINT8": (1 / 128, 128), "INT16": (1 / 32768, 0)}
FIXED_OUTPUTS = {
    "SOFTMAX": _UNIT,
    "LOGISTIC": _UNIT,
    "TANH": _SIGNED_UNIT,
    "L2_NORMALIZATION": _SIGNED_UNIT,
    "LOG_SOFTMAX": {"INT8": (1 / 16, 127), "UINT8": (1 / 16, 255)},
}


def sample_model(builtin, type, quantized=False, retyped=None):
    """`retyped` gives single operands another type, by their place among the inputs and then the outputs."""
    inputs, outputs, options = SAMPLES[builtin]
    model = ModelBuilder()
    tensors = []
    for place, operand in enumerate([*inputs, *outputs]):
        if operand is None:
            tensors.append(None)
            continue
        own = (retyped or {}).get(place) or operand.type or type
        is_output = place >= len(inputs)
        scale, zero_point = (FIXED_OUTPUTS.get(builtin, {}) if is_output else {}).get(own, (0.5, 0))
        is_scaled = quantized and "INT" in own and operand.values is None
        details = {"scale": scale, "zero_point": zero_point} if is_scaled else {}
        if is_output:
            tensors.append(model.output(own, operand.shape, **details))
        elif operand.variable:
            tensors.append(model.tensor(own, operand.shape, variable=True, **details))
        else:
            tensors.append(_constant(model, operand, own, details))
    model.op(builtin, tensors[: len(inputs)], tensors[len(inputs) :], **options)
    return model.build()


def _constant(model, operand, type, details):
    values = np.ones(operand.shape, int) if operand.values is None else np.array(operand.values)
    if type == "STRING":
        return model.constant(values.astype(str))
    stored_as = "UINT8" if BITS[type] == 8 and "FLOAT" in type else type
    tensor = model.constant(values, stored_as, **details)
    tensor.type = type
    return tensor
