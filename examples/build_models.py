"""Write three small models: `fits` conforms to ethos-u85, `float_io` does once fixed, and `does_not_fit` does not.

python examples/build_models.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np

from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.drafts import TensorDraft

IMAGE = (1, 32, 32, 3)
CLASSES = 4
SCALE = 0.05
WEIGHT_SCALE = 0.01


def activation(m: ModelBuilder, name: str, *shape: int) -> TensorDraft:
    return m.tensor("INT8", shape, name, scale=SCALE)


def parameters(m: ModelBuilder, *shape: int) -> list[TensorDraft]:
    """Untrained weights and a bias."""
    weights = np.random.default_rng(len(m.tensors)).integers(-127, 128, shape, np.int8)
    bias = np.zeros(shape[0], np.int32)
    return [m.constant(weights, scale=WEIGHT_SCALE), m.constant(bias, scale=SCALE * WEIGHT_SCALE)]


def convolve(m: ModelBuilder, name: str, x: TensorDraft, stride: int = 1) -> TensorDraft:
    _, height, width, channels = x.shape
    y = activation(m, name, 1, height // stride, width // stride, 8)
    options = {"padding": "SAME", "stride_h": stride, "stride_w": stride, "fused_activation_function": "RELU"}
    m.op("CONV_2D", [x, *parameters(m, 8, 3, 3, channels)], [y], **options)
    return y


def int8_image(m: ModelBuilder) -> TensorDraft:
    return m.input("INT8", IMAGE, name="image", scale=SCALE)


def backbone(m: ModelBuilder, image: TensorDraft) -> TensorDraft:
    """An int8 image classifier, as far as its logits."""
    stem = convolve(m, "stem", image, stride=2)
    block = convolve(m, "block", stem)
    residual = activation(m, "residual", *block.shape)
    m.op("ADD", [stem, block], [residual])
    pooled = activation(m, "pooled", 1, 1, 1, 8)
    m.op(
        "AVERAGE_POOL_2D",
        [residual],
        [pooled],
        padding="VALID",
        stride_h=1,
        stride_w=1,
        filter_height=16,
        filter_width=16,
    )
    logits = activation(m, "logits", 1, CLASSES)
    m.op("FULLY_CONNECTED", [pooled, *parameters(m, CLASSES, 8)], [logits])
    return logits


def fits() -> bytes:
    m = ModelBuilder()
    logits = backbone(m, int8_image(m))
    m.op("SOFTMAX", [logits], [m.output("INT8", logits.shape, name="scores", scale=1 / 256, zero_point=-128)], beta=1.0)
    return m.build()


def float_io() -> bytes:
    """The same with a float input and output, which is what a converter makes of an int8 model by default."""
    m = ModelBuilder()
    quantized = activation(m, "quantized_image", *IMAGE)
    m.op("QUANTIZE", [m.input("FLOAT32", IMAGE, name="image")], [quantized])
    logits = backbone(m, quantized)
    scores = m.tensor("INT8", logits.shape, "quantized_scores", scale=1 / 256, zero_point=-128)
    m.op("SOFTMAX", [logits], [scores], beta=1.0)
    m.op("DEQUANTIZE", [scores], [m.output("FLOAT32", logits.shape, name="scores")])
    return m.build()


def does_not_fit() -> bytes:
    """The same with its last layer left in floating point, as a converter leaves what it is not told to quantize."""
    m = ModelBuilder()
    logits = backbone(m, int8_image(m))
    real = m.tensor("FLOAT32", logits.shape, "real_logits")
    m.op("DEQUANTIZE", [logits], [real])
    m.op("SOFTMAX", [real], [m.output("FLOAT32", logits.shape, name="scores")], beta=1.0)
    return m.build()


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "models")
    folder.mkdir(parents=True, exist_ok=True)
    for build in fits, float_io, does_not_fit:
        path = folder / f"{build.__name__}.tflite"
        path.write_bytes(build())
        print("wrote", path)
