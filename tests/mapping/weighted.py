"""Models of one operator with weights and a bias, in each of TFLite's schemes of quantization."""

import numpy as np

from tosa_validator.formats.tflite.builder import ModelBuilder

# The types of the activations, the weights and the bias, and whether each channel has its own scale.
SCHEMES = {
    "float": ("FLOAT32", "FLOAT32", "FLOAT32", False),
    "int8": ("INT8", "INT8", "INT32", True),
    "int8-per-tensor": ("INT8", "INT8", "INT32", False),
    "int4": ("INT8", "INT4", "INT32", True),
    "uint8": ("UINT8", "UINT8", "INT32", False),
    "int16": ("INT16", "INT8", "INT64", True),
    "int16-int32-bias": ("INT16", "INT8", "INT32", True),
    "hybrid": ("FLOAT32", "INT8", "FLOAT32", True),
    "hybrid-per-tensor": ("FLOAT32", "INT8", "FLOAT32", False),
    "hybrid-uint8": ("FLOAT32", "UINT8", "FLOAT32", False),
}
_WEIGHT_RANGE = {"INT8": (-127, 128), "INT4": (-8, 8), "UINT8": (0, 256)}
_ZERO_POINT = {"INT8": -7, "UINT8": 121, "INT16": 0}


def activation(type, spread=4.0, shift=0):
    """The quantization of a tensor whose values run to about `spread`."""
    if type == "FLOAT32":
        return {}
    if type == "INT16":
        return {"scale": spread / 32768}
    return {"scale": spread / 128, "zero_point": _ZERO_POINT[type] + shift}


def weighted_model(*arguments, **options):
    return weighted_draft(*arguments, **options).build()


def weighted_draft(op, scheme, x_shape, weight_shape, channel_axis=0, *, bias=True, result_shape=None, **options):
    """With `result_shape`, the operands come in the order of a transposed convolution."""
    rng = np.random.default_rng(0)
    type, weight_type, bias_type, per_channel = SCHEMES[scheme]
    channels = weight_shape[channel_axis]
    m = ModelBuilder()
    x = m.input(type, x_shape, **activation(type))
    if weight_type == "FLOAT32":
        weight = m.constant(rng.uniform(-1, 1, weight_shape), "FLOAT32")
    else:
        low, high = _WEIGHT_RANGE["INT8" if scheme == "hybrid-uint8" else weight_type]
        scales = rng.uniform(1, 2, channels if per_channel else 1) / (high - low)
        zero_point = 131 if type == "UINT8" else None
        values = rng.integers(low, high, weight_shape)
        weight = m.constant(values, weight_type, scale=scales, zero_point=zero_point, axis=channel_axis)
    if not bias:
        offsets = None
    elif bias_type == "FLOAT32":
        offsets = m.constant(rng.uniform(-1, 1, channels), bias_type)
    else:
        offsets = m.constant(rng.integers(-2000, 2000, channels), bias_type, scale=scales * x.scale)
    y = m.output(type, (), **activation(type, spread=13.0, shift=10))
    operands = [m.constant(list(result_shape)), weight, x] if result_shape else [x, weight]
    m.op(op, [*operands, *([offsets] if bias else [])], [y], **options)
    return m


def tolerance_of(scheme):
    """LiteRT's hybrid kernels sum in integers, and the mappings in floating point."""
    return 1e-4 if scheme.startswith("hybrid") else 0
