"""Signs of the TOSA dialect as it was before 1.0, which moved many attributes into operands."""

from tosa_validator.formats.mlir.syntax import Operation

_CONVOLUTIONS = ("conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d")
_OPERAND_COUNTS = {
    **dict.fromkeys(("tosa.avg_pool2d", "tosa.negate", "tosa.rescale", "tosa.reshape"), 1),
    **dict.fromkeys(("tosa.resize", "tosa.slice", "tosa.tile"), 1),
    **dict.fromkeys(("tosa.matmul", "tosa.mul", "tosa.pad", "tosa.transpose"), 2),
    **dict.fromkeys((f"tosa.{name}" for name in _CONVOLUTIONS), 3),
    "tosa.fully_connected": 3,
    "tosa.div": 2,
}
_ATTRIBUTES = {"tosa.const": "value", "tosa.const_shape": "value", "tosa.clamp": "min_int"}


def is_before_1_0(op: Operation) -> bool:
    return _OPERAND_COUNTS.get(op.name) == len(op.operands) or _ATTRIBUTES.get(op.name) in op.attributes
