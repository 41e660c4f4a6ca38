"""Which TOSA type carries each TFLite type.

Inside the graph a uint8 is an i8 that is 128 less, with its zero point moved along, so one mapping serves both.
At the graph's inputs and outputs it has the model's own bits. Wider unsigned types keep their bits throughout.
A complex number is a trailing pair of floats. Constants of under 8 bits are widened to i8.
"""

from __future__ import annotations

from functools import partial
from math import prod

from tosa_validator.formats.tflite import model
from tosa_validator.graph.constants import Computed, Constant, Listed, Packed
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.refusals import BeyondTosa, NotMapped

UINT8_OFFSET = 128
PLAIN_TYPES = {
    "FLOAT32": "fp32", "FLOAT16": "fp16", "BFLOAT16": "bf16", "BOOL": "bool",
    "INT8": "i8", "UINT8": "i8", "INT16": "i16", "INT32": "i32", "INT64": "i64",
}  # fmt: skip
# A mapping that took these for their carriers would be wrong, so it must ask for them.
OPT_IN_TYPES = {
    "UINT16": "i16", "UINT32": "i32", "UINT64": "i64", "COMPLEX64": "fp32", "RESOURCE": "resource",
    "FLOAT8_E4M3FN": "fp8e4m3", "FLOAT8_E5M2": "fp8e5m2",
}  # fmt: skip
# Those that a mapping can take if it only moves elements about.
MOVABLE_SCALARS = ("UINT16", "UINT32", "UINT64", "FLOAT8_E4M3FN", "FLOAT8_E5M2")
MOVABLE_TYPES = (*MOVABLE_SCALARS, "COMPLEX64")
SUB_BYTE_BITS = {"INT4": 4, "UINT4": 4, "INT2": 2}
CARRIERS = PLAIN_TYPES | OPT_IN_TYPES | dict.fromkeys(SUB_BYTE_BITS, "i8")

_TYPE_HINTS = {
    "STRING": "Handle text outside the model, and give it numbers.",
    "FLOAT64": "Convert the model to float32.",
    "COMPLEX128": "Convert the model to complex64.",
    "VARIANT": "Replace tensor lists with tensors of a fixed shape.",
}


def refusal_of_type(tensor: model.Tensor) -> BeyondTosa | NotMapped:
    if tensor.type in _TYPE_HINTS:
        return BeyondTosa(f"TOSA has no type for {tensor.type.lower()} values", _TYPE_HINTS[tensor.type])
    return NotMapped(f"{tensor.type.lower()} values here", "Use a signed integer or a floating-point type.")


def carried_shape(tensor: model.Tensor, shape: tuple[int, ...]) -> tuple[int, ...]:
    return (*shape, 2) if tensor.type == "COMPLEX64" else shape


def constant_of(tensor: model.Tensor) -> Tensor:
    """The literal for a constant tensor. No byte of it is read until its values are asked for."""
    dtype, shape, stored = CARRIERS[tensor.type], carried_shape(tensor, tensor.shape), tensor.data
    count = prod(shape)
    data: Constant
    if stored is None:
        data = Listed(dtype, ())
    elif tensor.sparsity is not None or tensor.type in SUB_BYTE_BITS:
        data = Computed(dtype, count, partial(_expanded, tensor))
    elif tensor.type == "UINT8":
        data = Computed(dtype, count, partial(flip_sign_bits, stored[:count]))
    else:
        data = Packed(dtype, count, stored)
    return Tensor(dtype, shape, data, tensor.name)


def flip_sign_bits(data: bytes | memoryview) -> bytes:
    return bytes(data).translate(bytes(range(UINT8_OFFSET, 256)) + bytes(range(UINT8_OFFSET)))


def _expanded(tensor: model.Tensor) -> bytes:
    from tosa_validator.mapping.stored_weights import expand  # Imports numpy.

    data = expand(tensor)
    return flip_sign_bits(data) if tensor.type == "UINT8" else data
