"""Warnings for the forms of an operator in which its graph and a runtime, or the two runtimes, part.

Each check states the condition under which they do, and stays quiet outside it.
"""

from __future__ import annotations

from tosa_validator.core import lazy
from tosa_validator.mapping.operator_call import Call

_8_BITS = ("INT8", "UINT8")
_INT16 = ("INT16",)
_QUANTIZED = (*_8_BITS, *_INT16)
_FLOAT = ("FLOAT32",)
_ANY = None
_COMPARISONS = "EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL"
_LSTMS = "LSTM UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM"
_RNNS = "RNN UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN SVDF"

# The operators, the types of result that it concerns, and the check. A module loads only if a model needs it.
CHECKS = (
    ("CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV FULLY_CONNECTED", _QUANTIZED, "overflow:weighted_sums"),
    ("MEAN SUM", _QUANTIZED, "overflow:plain_sums"),
    ("MUL PRELU SQUARED_DIFFERENCE", _QUANTIZED, "overflow:products"),
    ("REDUCE_PROD", _QUANTIZED, "overflow:running_product"),
    ("ABS LEAKY_RELU QUANTIZE RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1", _INT16, "overflow:change_of_scale"),
    ("LOGISTIC TANH", _INT16, "overflow:sigmoid_position"),
    ("AVERAGE_POOL_2D MAX_POOL_2D", _QUANTIZED, "overflow:pool"),
    (_COMPARISONS, _ANY, "litert:comparison"),
    ("DIV", _QUANTIZED, "litert:division"),
    ("FULLY_CONNECTED", _QUANTIZED, "litert:mixed_product"),
    ("DEPTHWISE_CONV_2D", _INT16, "litert:packed_filter"),
    ("EMBEDDING_LOOKUP", _ANY, "litert:packed_rows"),
    ("MATRIX_DIAG MATRIX_SET_DIAG", _ANY, "litert:diagonal"),
    ("PRELU", _INT16, "litert:wide_slopes"),
    ("RFFT2D", _ANY, "litert:narrow_transform"),
    ("SVDF", _8_BITS, "litert:narrow_state"),
    (_LSTMS, _FLOAT, "litert:linear_lstm"),
    (f"{_LSTMS} {_RNNS}", _FLOAT, "litert:recurrent_scales"),
    (f"{_LSTMS} BIDIRECTIONAL_SEQUENCE_RNN SVDF", _FLOAT, "recurrent:one_weight_type"),
    ("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", _FLOAT, "recurrent:whole_normalization"),
    ("EXP GELU LOG RSQRT", _INT16, "tables:broken_table"),
    ("RSQRT", _INT16, "tables:coarse_rsqrt"),
    ("CUMSUM", _8_BITS, "micro:running_sum"),
    ("DEPTHWISE_CONV_2D TRANSPOSE_CONV", _INT16, "micro:narrow_bias"),
    ("FULLY_CONNECTED", _INT16, "micro:dense_rounding"),
    ("GREATER", _ANY, "micro:wide_greater"),
    ("LOGISTIC TANH", ("INT8",), "micro:sigmoid"),
    ("LOGISTIC", ("INT8",), "micro:fixed_logistic"),
    ("CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV", _INT16, "micro:symmetric_convolution"),
    ("TANH", ("INT8",), "micro:fixed_tanh"),
    ("RELU6", ("INT8", "INT16"), "micro:relu6"),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", _ANY, "micro:lstm"),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", ("INT8",), "micro:hidden_state"),
    ("REDUCE_PROD SUM", _QUANTIZED, "assumed:one_scale"),
    ("EMBEDDING_LOOKUP", _FLOAT, "assumed:half_table"),
    ("DEPTHWISE_CONV_2D", _FLOAT, "assumed:scale_for_each_channel"),
    ("GELU", _INT16, "assumed:symmetric_table"),
    ("BATCH_MATMUL", ("INT32",), "assumed:raw_products"),
    ("STABLEHLO_SHIFT_LEFT", _ANY, "assumed:one_shape"),
    ("STABLEHLO_SHIFT_LEFT", _ANY, "assumed:shift_in_range"),
    ("ADD", ("INT32",), "assumed:plain_sum"),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", _QUANTIZED, "assumed:symmetric_weights"),
    ("SPACE_TO_BATCH_ND", ("INT8",), "assumed:zero_padding"),
)
_BY_OPERATOR: dict[str, list[tuple[tuple[str, ...] | None, str]]] = {}
for _operators, _types, _check in CHECKS:
    for _operator in _operators.split():
        _BY_OPERATOR.setdefault(_operator, []).append((_types, f"mapping.hazards.{_check}"))


def warn_of_hazards(op: Call) -> None:
    """For an operator that has been mapped, whose operands are therefore in order."""
    for types, check in _BY_OPERATOR.get(op.type, ()):
        if types is _ANY or op.output.type in types:
            lazy.load(check)(op, op.walk.g)
