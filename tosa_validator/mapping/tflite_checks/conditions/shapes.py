"""Conditions on ranks and sizes, and on which operands are constants."""

from __future__ import annotations

from tosa_validator.core.limits import MAX_RANK
from tosa_validator.mapping.calls import Call
from tosa_validator.mapping.kernels.windows import slide
from tosa_validator.mapping.tflite_checks.conditions import BOTH, LITERT, MICRO, Condition, Test, in_type

_MICRO_JOINED_INPUTS = 10
# The places of an LSTM's peepholes and biases, and then of its coefficients of normalization.
_CELL_VECTORS = (9, 10, 11, 12, 13, 14, 15, 17)
_LSTM_VECTORS = (*_CELL_VECTORS, 20, 21, 22, 23)


def _rank(places: tuple[int, ...], least: int, most: int | None = None) -> Test:
    """The inputs at these places have the rank `least`, or one from that to `most`."""
    most = least if most is None else most

    def test(op: Call) -> str | None:
        for place in places:
            x = op.optional(place)
            if x and not least <= len(x.shape) <= most:
                bound = "" if least == most else " or more" if len(x.shape) < least else " or less"
                needed = least if len(x.shape) < least else most
                return f"input {place} has the shape {list(x.shape)}, and the kernel needs rank {needed}{bound}"
        return None

    return test


def _pairs(place: int) -> Test:
    def test(op: Call) -> str | None:
        shape = op.operand(place).shape
        return None if shape[1:] == (2,) else f"input {place} has the shape {list(shape)}, not that of a list of pairs"

    return test


def _stored(*places: int) -> Test:
    def test(op: Call) -> str | None:
        for place in places:
            x = op.optional(place)
            if x and x.tensor.data is None and 0 not in x.shape:
                return f"input {place} is computed, and the kernel needs a constant"
        return None

    return test


def _one_shape(op: Call) -> str | None:
    first, *others = (x.shape for x in op.operands())
    other = next((shape for shape in others if shape != first), None)
    return None if other is None else f"its inputs have the shapes {list(first)} and {list(other)}, which differ"


def _several_inputs(op: Call) -> str | None:
    return "it has only one input" if len(op.inputs) < 2 else None


def _few_inputs(op: Call) -> str | None:
    count = len(op.inputs)
    return (
        f"it has {count} inputs, and the kernel takes {_MICRO_JOINED_INPUTS}" if count > _MICRO_JOINED_INPUTS else None
    )


def _has_elements(op: Call) -> str | None:
    shape = op.operand(0).shape
    return f"input 0 has the shape {list(shape)}, with no elements" if 0 in shape else None


def _result_gives_input(op: Call) -> str | None:
    """A convolution with the same window, over the stated result, must give the input's size."""
    given, weights, x = op.operands(3)
    if not given.is_constant:
        return None
    shape, options = given.values("the shape of the result"), op.options
    for axis, name in (1, "stride_h"), (2, "stride_w"):
        size, _, _ = slide(shape[axis], weights.shape[axis], options[name], 1, options["padding"])
        if size != x.shape[axis]:
            return (
                f"with its filter and strides, a result of {list(shape)} does not come from an input of {list(x.shape)}"
            )
    return None


def _integer_weights_are_stored(op: Call) -> str | None:
    """The kernel sums their rows as it is set up."""
    is_full_integer = op.output.quantized and op.options.get("kernel_type") != "BASIC"
    return _stored(*range(1, 9), 16)(op) if is_full_integer else None


CONDITIONS: tuple[Condition, ...] = (
    ("TRANSPOSE_CONV", LITERT, _result_gives_input),
    ("TRANSPOSE_CONV CONV_3D_TRANSPOSE", LITERT, _rank((0,), 1)),
    ("BROADCAST_TO RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2 TRANSPOSE", BOTH, _rank((1,), 1)),
    (
        "DILATE REVERSE_SEQUENCE RFFT2D SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND SPARSE_TO_DENSE SPLIT_V",
        LITERT,
        _rank((1,), 1),
    ),
    ("DYNAMIC_UPDATE_SLICE SCATTER_ND", BOTH, _rank((2,), 1)),
    ("EMBEDDING_LOOKUP FILL", BOTH, _rank((0,), 1)),
    ("SLICE", LITERT, _rank((1, 2), 1)),
    ("STRIDED_SLICE", LITERT, _rank((1, 2, 3), 1)),
    ("FILL", BOTH, _rank((1,), 0)),
    ("RANGE", LITERT, _rank((0, 1, 2), 0)),
    ("UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM", LITERT, _rank((2,), 0, 1)),
    ("EXPAND_DIMS", MICRO, _rank((1,), 0, 1)),
    ("PAD PADV2", LITERT, _pairs(1)),
    ("MIRROR_PAD", BOTH, _pairs(1)),
    ("SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", LITERT, _pairs(2)),
    ("SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", BOTH, _rank((0,), 3, 4)),
    ("BATCH_MATMUL", BOTH, _rank((0, 1), 2, 5)),
    ("EMBEDDING_LOOKUP", BOTH, _rank((1,), 2, MAX_RANK)),
    ("DILATE", LITERT, _rank((0,), 1, MAX_RANK)),
    ("LOCAL_RESPONSE_NORMALIZATION", LITERT, _rank((0,), 4)),
    ("REVERSE_V2 SQUEEZE", BOTH, _rank((0,), 0, 8)),
    ("PAD PADV2", BOTH, _rank((0,), 0, 5)),
    ("BROADCAST_TO SLICE STRIDED_SLICE TRANSPOSE", MICRO, _rank((0,), 0, 5)),
    ("PRELU", MICRO, in_type("FLOAT32", _rank((0, 1), 0, 4))),
    ("UNIDIRECTIONAL_SEQUENCE_RNN", LITERT, _rank((3,), 1)),
    ("L2_NORMALIZATION", MICRO, _rank((0,), 0, 4)),
    ("ADD_N ATAN2", BOTH, _one_shape),
    (
        "STABLEHLO_ADD STABLEHLO_AND STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MULTIPLY",
        LITERT,
        _one_shape,
    ),
    ("RNN UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN SVDF", BOTH, _rank((4,), 2)),
    ("BIDIRECTIONAL_SEQUENCE_RNN", LITERT, _rank((8,), 2)),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", BOTH, _rank(_LSTM_VECTORS, 1)),
    ("LSTM", LITERT, _rank(_LSTM_VECTORS, 1)),
    ("BIDIRECTIONAL_SEQUENCE_LSTM", LITERT, _rank((*_CELL_VECTORS, *(place + 17 for place in _CELL_VECTORS)), 1)),
    ("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", LITERT, _integer_weights_are_stored),
    ("ADD_N", BOTH, _several_inputs),
    ("CONCATENATION", MICRO, _few_inputs),
    ("UNPACK", LITERT, _has_elements),
    ("FILL SPLIT", MICRO, _stored(0)),
    ("BROADCAST_TO EXPAND_DIMS PAD PADV2 RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR TRANSPOSE", MICRO, _stored(1)),
    ("SPLIT_V", MICRO, _stored(2)),
    ("STRIDED_SLICE", MICRO, _stored(1, 2, 3)),
)
