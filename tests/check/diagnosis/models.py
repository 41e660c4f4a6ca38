"""Small models in the shapes that converters write."""

import numpy as np

from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder

DEVICE = "ethos-u85"


class Chain:
    """Operators one after another, on rows of 8 values. `x` is the latest result."""

    def __init__(self, type="INT8", name="x", shape=(1, 8), **details):
        self.m = ModelBuilder()
        self.x = self.m.input(type, shape, name=name, **self._scaled(type, details))

    @staticmethod
    def _scaled(type, details):
        return {"scale": 0.5} | details if type == "INT8" else details

    def then(self, operator, type=None, *operands, shape=None, details=None, **options):
        type = type or self.x.type
        y = self.m.tensor(type, self.x.shape if shape is None else shape, **self._scaled(type, details or {}))
        if operator.isupper():
            self.m.op(operator, [self.x, *operands], [y], **options)
        else:
            self.m.custom(operator, [self.x, *operands], [y])
        self.x = y
        return self

    def dense(self, weights=None):
        weights = weights or self.x.type
        w = self.m.constant(np.ones((8, 8)), weights, **({"scale": 0.01} if weights == "INT8" else {}))
        if weights == "FLOAT16":
            w, stored = self.m.tensor("FLOAT32", (8, 8)), w
            self.m.op("DEQUANTIZE", [stored], [w])
        return self.then("FULLY_CONNECTED", None, w, None)

    def quantize(self):
        return self.then("QUANTIZE", "INT8")

    def dequantize(self):
        return self.then("DEQUANTIZE", "FLOAT32")

    def reshape(self, *shape):
        return self.then("RESHAPE", None, self.m.constant(list(shape)), shape=shape)

    def cumsum(self):
        return self.then("CUMSUM", None, self.m.constant(1))

    def argmax(self):
        return self.then("ARG_MAX", "INT64", self.m.constant(1), shape=self.x.shape[:1], output_type="INT64")

    def build(self):
        self.m.outputs[:] = [self.x]
        return self.m.build()

    def check(self, target=DEVICE, **options):
        return validate(self.build(), target, **options)


def float_io(name="x"):
    return Chain("FLOAT32", name, (2, 4)).reshape(1, 8).quantize().dense().dequantize()


def float_section():
    return Chain().dense().dequantize().cumsum().quantize().dense()


def placeholders():
    """The batch is open, and the RESHAPE's result is stored as 1x1, as Keras stores it."""
    chain = Chain(shape=(1, 2, 8), signature=(-1, 2, 8))
    rows = chain.m.constant([-1, 8])
    return chain.then("RESHAPE", None, rows, shape=(1, 1), details={"signature": (-1, -1)})


SCORES = {"scale": 1 / 256, "zero_point": -128}


def offset(scale):
    chain = Chain().dense()
    constant = chain.m.constant(np.full((1, 8), -127), "INT8", scale=scale)
    return chain.then("ADD", None, constant, details={"scale": scale})


def masked(scale):
    return offset(scale).then("SOFTMAX", details=SCORES, beta=1.0)
