"""Holds an operator against what its kernels ask as they are set up, and says which runtime would refuse it."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from tosa_validator.formats.tflite.schema import KERNEL_VERSIONS
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.tflite_checks.conditions import Test
from tosa_validator.mapping.tflite_checks.kernel_types import NOT_IN_LITERT

# The modules of `conditions`, and the operators for which each is loaded.
SUBJECTS = {
    "broadcasting": "ADD BITWISE_XOR DIV EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL LOGICAL_AND "
    "LOGICAL_OR MAXIMUM MINIMUM MUL NOT_EQUAL POW PRELU RIGHT_SHIFT SELECT_V2 SQUARED_DIFFERENCE SUB",
    "multipliers": "ADD ADD_N CUMSUM DEQUANTIZE DIV EQUAL GREATER GREATER_EQUAL HARD_SWISH LESS LESS_EQUAL LOG_SOFTMAX "
    "NOT_EQUAL QUANTIZE REDUCE_PROD SOFTMAX SQUARED_DIFFERENCE SUB",
    "options": "ARG_MAX ARG_MIN CONCATENATION FAKE_QUANT L2_NORMALIZATION MUL RESIZE_BILINEAR REVERSE_V2 SHAPE SLICE "
    "SVDF TRANSPOSE",
    "recurrent": "BIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_RNN LSTM RNN SVDF UNIDIRECTIONAL_SEQUENCE_LSTM "
    "UNIDIRECTIONAL_SEQUENCE_RNN",
    "scales": "ABS ADD AVERAGE_POOL_2D BATCH_TO_SPACE_ND CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEQUANTIZE EXP "
    "EXPAND_DIMS FILL L2_NORMALIZATION LEAKY_RELU LOG LOGISTIC LOG_SOFTMAX MAX_POOL_2D MEAN MIRROR_PAD "
    "PACK PAD PADV2 QUANTIZE REDUCE_MAX REDUCE_MIN REDUCE_PROD RSQRT SOFTMAX SPACE_TO_BATCH_ND SQRT "
    "SQUARED_DIFFERENCE SUB SUM TANH TRANSPOSE_CONV UNPACK",
    "shapes": "ADD_N ATAN2 BATCH_MATMUL BATCH_TO_SPACE_ND BROADCAST_TO CONCATENATION CONV_3D_TRANSPOSE DILATE "
    "DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP EXPAND_DIMS FILL IF L2_NORMALIZATION "
    "LOCAL_RESPONSE_NORMALIZATION MIRROR_PAD PAD PADV2 PRELU RANGE REDUCE_PROD RESIZE_BILINEAR "
    "RESIZE_NEAREST_NEIGHBOR REVERSE_SEQUENCE REVERSE_V2 RFFT2D SCATTER_ND SLICE SPACE_TO_BATCH_ND "
    "SPARSE_TO_DENSE SPLIT SPLIT_V SQUEEZE STABLEHLO_ADD STABLEHLO_AND STABLEHLO_GATHER "
    "STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MULTIPLY STRIDED_SLICE TRANSPOSE TRANSPOSE_CONV UNPACK "
    "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM",
    "weights": "BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D EMBEDDING_LOOKUP FULLY_CONNECTED TRANSPOSE_CONV",
}
# These are passed over where a shape is only a stand-in.
_OF_SHAPES = ("broadcasting", "recurrent", "shapes")


@cache
def _conditions_of(builtin: str, with_shapes: bool) -> list[tuple[int, Test]]:
    return [
        (runtimes, test)
        for subject, builtins in SUBJECTS.items()
        if f" {builtin} " in f" {builtins} " and (with_shapes or subject not in _OF_SHAPES)
        for operators, runtimes, test in import_module(f"{__package__}.conditions.{subject}").CONDITIONS
        if builtin in operators.split()
    ]


def check_setup(op: Call) -> None:
    """For an operator that has been mapped. Adds at most one finding."""
    reasons: dict[int, str] = {}
    for runtimes, test in _conditions_of(op.type, not op.walk.mapping_unsure):
        if reason := test(op):
            reasons.setdefault(runtimes, reason)
    lacking = _lacking_in_litert(op)
    if reasons or lacking:
        from tosa_validator.mapping.tflite_checks.blame import blame

        blame(op, reasons, lacking)


def _lacking_in_litert(op: Call) -> str | None:
    if op.type not in KERNEL_VERSIONS:
        return "has no kernel for it"
    if types := _types_not_in_litert(op.type):
        for x in op.operand(0), op.output:
            if x.type in types:
                return f"has no {x.type.lower()} kernel for it"
    return None


@cache
def _types_not_in_litert(builtin: str) -> list[str]:
    return [type for type, builtins in NOT_IN_LITERT.items() if f" {builtin} " in f" {builtins} "]
