"""Conditions on the scales and zero points of activations."""

from __future__ import annotations

from tosa_validator.mapping.operands import Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.tflite_checks.conditions import BOTH, LITERT, MICRO, Conditions, Test

conditions = Conditions()

_QUANTIZED = ("INT8", "UINT8", "INT16")
_POOL_TOLERANCE = 1e-6
_SCALE_TOLERANCE = 1e-3


def _parameters(x: Result) -> tuple[float, int]:
    """The scale and zero point as a kernel reads them, which is as zeros unless there is exactly one of each."""
    tensor = x.tensor
    return (tensor.scales[0], tensor.zero_points[0]) if tensor.is_per_tensor else (0.0, 0)


def _described(x: Result) -> str:
    scale, zero_point = _parameters(x)
    return f"the scale {scale:.8g} and the zero point {zero_point}" if scale else "no single scale"


def _kept(place: int | None = 0, types: tuple[str, ...] | None = _QUANTIZED, tolerance: float = 0) -> Test:
    """The input at `place` must be quantized as the results are, if they have one of the `types`.

    A `place` of None stands for every input, and `types` of None for every type.
    """

    def test(op: Call) -> str | None:
        if types and op.output.type not in types:
            return None
        for position, x in enumerate(op.inputs):
            if x is None or place not in (None, position):
                continue
            for y in op.outputs:
                (scale, zero_point), (wanted_scale, wanted_point) = _parameters(x), _parameters(y)
                if abs(scale - wanted_scale) > tolerance or zero_point != wanted_point:
                    return f"input {position} has {_described(x)}, but its output has {_described(y)}"
        return None

    return test


def _output(type: str, steps: int, zero_point: int | None = None, tolerance: float = 0) -> Test:
    """A result of `type` has the scale 1/`steps`, if that is not 0, and the zero point, if one is given."""

    def test(op: Call) -> str | None:
        if op.output.type != type:
            return None
        scale, has = _parameters(op.output)
        if steps and abs(scale * steps - 1) > tolerance:
            return f"its output has the scale {scale:.8g}, not 1/{steps}"
        return None if zero_point in (None, has) else f"its output has the zero point {has}, not {zero_point}"

    return test


conditions.add("extreme-keeps-scale", "REDUCE_MAX REDUCE_MIN", BOTH, _kept())
conditions.add("blocks-keep-scale", "BATCH_TO_SPACE_ND MIRROR_PAD SPACE_TO_BATCH_ND", LITERT, _kept())
conditions.add("reshaping-keeps-scale", "EXPAND_DIMS UNPACK", LITERT, _kept(types=None))
conditions.add("pack-keeps-scale", "PACK", LITERT, _kept(None, types=None))
conditions.add("fill-keeps-scale", "FILL", LITERT, _kept(1, types=None))


@conditions.define("product-keeps-scale", "REDUCE_PROD", LITERT)
def _product_kept(op: Call) -> str | None:
    """Only a quantized input has a kernel that scales."""
    return None if op.operand(0).quantized else _kept()(op)


@conditions.define("padding-scale", "PAD PADV2", LITERT)
def _padding_kept(op: Call) -> str | None:
    """An int16 input that is not quantized is padded as plain integers."""
    x = op.operand(0)
    return None if x.type == "INT16" and not x.quantized else _kept(2)(op)


conditions.add("concatenation-keeps-scale", "CONCATENATION", BOTH, _kept(None, ("INT8",)))
conditions.add("pool-keeps-scale", "AVERAGE_POOL_2D MAX_POOL_2D", MICRO, _kept(tolerance=_POOL_TOLERANCE))


@conditions.define("int16-zero-point", "ABS RSQRT", BOTH)
@conditions.define(
    "litert-int16-zero-point",
    "BATCH_TO_SPACE_ND CONV_2D DEPTHWISE_CONV_2D DEQUANTIZE EXP EXPAND_DIMS FILL LEAKY_RELU LOG MEAN "
    "MIRROR_PAD REDUCE_MAX REDUCE_MIN REDUCE_PROD SPACE_TO_BATCH_ND SQRT SUM TRANSPOSE_CONV",
    LITERT,
)
def _symmetric_int16(op: Call) -> str | None:
    for x in (*op.inputs, *op.outputs):
        if x and x.zero_point and x.type == "INT16":
            return f"an int16 operand has the zero point {x.zero_point}, not 0"
    return None


@conditions.define("quantize-int16-zero-point", "QUANTIZE", LITERT)
def _symmetric_between_int16(op: Call) -> str | None:
    return _symmetric_int16(op) if op.operand(0).type == op.output.type else None


conditions.add("logistic-int8-scale", "LOGISTIC", LITERT, _output("INT8", 256))
conditions.add("logistic-uint8-scale", "LOGISTIC", LITERT, _output("UINT8", 256))
conditions.add("logistic-int16-scale", "LOGISTIC", LITERT, _output("INT16", 32768))
conditions.add("logistic-int8-zero-point", "LOGISTIC", MICRO, _output("INT8", 0, -128))
conditions.add("sigmoid-int16-scale", "LOGISTIC TANH", BOTH, _output("INT16", 32768, tolerance=7e-4))
conditions.add("log-softmax-int8-scale", "LOG_SOFTMAX", BOTH, _output("INT8", 16))
conditions.add("log-softmax-uint8-output", "LOG_SOFTMAX", LITERT, _output("UINT8", 16, 255))
conditions.add("l2-norm-int8-output", "L2_NORMALIZATION", LITERT, _output("INT8", 128, 0))
conditions.add("l2-norm-uint8-output", "L2_NORMALIZATION", LITERT, _output("UINT8", 128, 128))
conditions.add("softmax-int8-scale", "SOFTMAX", MICRO, _output("INT8", 256))


@conditions.define("softmax-int16-output", "SOFTMAX", MICRO)
def _widened_softmax(op: Call) -> str | None:
    return _output("INT16", 65536, -32768, _SCALE_TOLERANCE)(op) if op.operand(0).type == "INT8" else None
