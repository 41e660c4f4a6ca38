"""The rules about one tensor. Each fault is worded to follow the tensor's name."""

from __future__ import annotations

from math import isfinite, prod

from tosa_validator.core.findings import counted
from tosa_validator.core.rules import Fault
from tosa_validator.formats.tflite.model import BITS, UNKNOWN, Blockwise, Model, Tensor
from tosa_validator.mapping.tflite_checks import rules
from tosa_validator.mapping.tflite_checks.rules import NEWER_OR_DAMAGED
from tosa_validator.mapping.tflite_checks.sparsity import sparsity_fault

_ADDRESSABLE_BITS = 8 << 63
_COMPRESSION_METADATA = "COMPRESSION_METADATA"
_RANGE_OF_TYPE = {
    name: (0, (1 << bits) - 1) if name[0] == "U" else (-1 << bits - 1, (1 << bits - 1) - 1)
    for name, bits in BITS.items()
    if "INT" in name
}
_REQUANTIZE = "Quantize the model again, with calibration data that is finite and exercises this tensor."


def form_fault(tensor: Tensor, model: Model) -> Fault | None:
    """What keeps the runtime from loading a tensor, even one that nothing uses."""
    shape = tensor.shape
    bits = BITS.get(tensor.type, 0)
    if not bits and tensor.type.startswith(UNKNOWN):
        detail = f"has the unknown type {tensor.type.removeprefix(UNKNOWN)}"
        return Fault(rules.UNKNOWN_TYPE, detail, NEWER_OR_DAMAGED)
    if tensor.is_variable and tensor.type == "STRING":
        return Fault(rules.STATE, "is a variable, which a string tensor cannot be")
    if shape and min(shape) < 0:
        hint = "An unknown dimension is 1 in the shape and -1 in shape_signature: convert the model again."
        return Fault(rules.SHAPE, f"has a negative dimension in its shape {list(shape)}", hint)
    size = prod(shape) * bits
    if (size or 8 * prod(filter(None, shape))) >= _ADDRESSABLE_BITS:
        return Fault(rules.SHAPE, f"has the shape {list(shape)}, which no memory can hold")
    if tensor.data is not None and (fault := _storage_fault(tensor, len(tensor.data), size, model)):
        return fault
    return _channel_fault(tensor) if tensor.scales else None


def _storage_fault(tensor: Tensor, stored: int, bits: int, model: Model) -> Fault | None:
    if tensor.is_variable:
        return Fault(rules.STATE, "is a variable, but has a constant's data")
    if tensor.external is not None:
        return Fault(rules.BUFFER_SIZE, "has data both in this file and in another")
    if tensor.sparsity:
        return sparsity_fault(tensor, tensor.sparsity, stored)
    if 8 * stored >= bits:
        return None
    if _COMPRESSION_METADATA in model.metadata:
        detail = "is compressed for TFLite Micro, which this validator cannot expand"
        return Fault(rules.UNSUPPORTED_STORAGE, detail, "Check the model as it was before.")
    needs = f"{tensor.type.lower()} {list(tensor.shape)} needs {(bits + 7) // 8:,}"
    return Fault(rules.BUFFER_SIZE, f"has {counted(stored, 'byte')} of data, but {needs}")


def _channel_fault(tensor: Tensor) -> Fault | None:
    shape, axis, count = tensor.shape, tensor.channel_axis, len(tensor.scales)
    if count != len(tensor.zero_points):
        detail = f"has {counted(count, 'scale')} but {counted(len(tensor.zero_points), 'zero point')}"
    elif axis < 0 or (axis >= len(shape) and (shape or count > 1)):
        detail = f"is quantized along dimension {axis}, but has rank {len(shape)}"
    elif count > 1 and count != shape[axis]:
        detail = f"has {count:,} scales, but dimension {axis} of its shape {list(shape)} has {shape[axis]:,} channels"
    else:
        return None
    return Fault(rules.QUANTIZATION_CHANNELS, detail)


def value_fault(tensor: Tensor) -> Fault | None:
    """What keeps a builtin from computing with a well-formed tensor."""
    if tensor.external is not None:
        detail = f"has its values in another file, {tensor.external!r}, so what reads it was not checked"
        return Fault(rules.EXTERNAL_WEIGHTS, detail)
    if tensor.scales:
        return _scale_fault(tensor) or _zero_point_fault(tensor)
    if tensor.other_quantization:
        detail = f"has a kind of quantization that this validator does not map: {tensor.other_quantization}"
        hint = "Quantize it per tensor, per channel, or blockwise along its last dimension."
        return Fault(rules.UNSUPPORTED_STORAGE, detail, hint)
    return _blockwise_fault(tensor, tensor.blockwise) if tensor.blockwise else None


def _scale_fault(tensor: Tensor) -> Fault | None:
    scales = tensor.scales
    if min(scales) > 0 and isfinite(sum(scales)):
        return None
    # Converters give a scale of 0 to weights that are all zero, and nothing divides by a constant's scale.
    for scale in scales:
        if not isfinite(scale) or scale < 0 or (scale == 0 and tensor.data is None):
            return Fault(rules.SCALE, f"has the scale {scale:g}, which is not positive and finite", _REQUANTIZE)
    return None


def _zero_point_fault(tensor: Tensor) -> Fault | None:
    if not any(tensor.zero_points) or tensor.type not in _RANGE_OF_TYPE:
        return None
    lowest, highest = _RANGE_OF_TYPE[tensor.type]
    for point in tensor.zero_points:
        if not lowest <= point <= highest:
            detail = f"has the zero point {point}, outside {tensor.type.lower()}'s range of {lowest} to {highest}"
            return Fault(rules.ZERO_POINT, detail, _REQUANTIZE)
    return None


def _blockwise_fault(tensor: Tensor, blockwise: Blockwise) -> Fault | None:
    size = blockwise.block_size
    if size < 1 or not tensor.shape or tensor.shape[-1] % size:
        return Fault(rules.QUANTIZATION_BLOCKS, f"has the shape {list(tensor.shape)}, but blocks of {size}")
    blocks = prod(tensor.shape) // size
    for role, part in ("scales", blockwise.scales), ("zero points", blockwise.zero_points):
        if part is None:
            continue
        bits = BITS.get(part.type, 0)
        if not bits or part.data is None or part.sparsity or (role == "scales" and "FLOAT" not in part.type):
            return Fault(rules.QUANTIZATION_BLOCKS, f"has {role} that are not a dense constant of a fitting type")
        if min(prod(part.shape), 8 * len(part.data) // bits) != blocks:
            detail = f"has {counted(blocks, 'block')}, but its {role} have the shape {list(part.shape)}"
            return Fault(rules.QUANTIZATION_BLOCKS, detail)
    return None
