"""The real numbers that an operand stands for."""

from __future__ import annotations

from math import prod

from tosa_validator.formats.tflite.model import Blockwise
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.layout import replaced
from tosa_validator.mapping.carriers import UINT8_OFFSET, constant_of
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.refusals import Invalid


def dequantize(g: Builder, x: Operand, dtype: str = "fp32") -> Tensor:
    """Scales may be for the tensor, for each channel or for each block. A constant gives a constant."""
    if x.is_float:
        return g.cast(x.value, dtype)
    values, tensor = g.cast(x.value, "fp32"), x.tensor
    if tensor.blockwise is not None:
        return g.cast(_by_block(g, values, tensor.blockwise), dtype)
    if not x.quantized:
        raise Invalid(f"its {x.type.lower()} operand has no scale", "Quantize the model again.")
    if tensor.is_per_tensor:
        return g.cast(g.mul(g.sub(values, x.zero_point) if x.zero_point else values, x.scale), dtype)
    # A vector has one axis for its channels to be on, whatever old converters wrote.
    axis = x.axis(tensor.channel_axis) if len(x.shape) != 1 else 0
    along = replaced((1,) * len(x.shape), axis, len(tensor.scales))
    offset = UINT8_OFFSET if x.type == "UINT8" else 0
    if len(tensor.zero_points) != len(tensor.scales):
        values = g.sub(values, x.zero_point)
    elif offset or any(tensor.zero_points):
        values = g.sub(values, g.const("fp32", along, [zero_point - offset for zero_point in tensor.zero_points]))
    return g.cast(g.mul(values, g.const("fp32", along, tensor.scales)), dtype)


def _by_block(g: Builder, values: Tensor, blockwise: Blockwise) -> Tensor:
    count = prod(blockwise.scales.shape)
    blocks = g.reshape(values, (count, blockwise.block_size))
    if blockwise.zero_points is not None:
        blocks = g.sub(blocks, g.reshape(g.cast(constant_of(blockwise.zero_points), "fp32"), (count, 1)))
    scales = g.reshape(g.cast(constant_of(blockwise.scales), "fp32"), (count, 1))
    return g.reshape(g.mul(blocks, scales), values.shape)
