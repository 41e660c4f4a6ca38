"""One node whose operands are constants, and what the interpreter makes of it."""

import numpy as np

from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.interpreter.runner import evaluate

INT32_MIN, INT32_MAX = -(1 << 31), (1 << 31) - 1


def c(dtype, values):
    array = np.array(values, object)
    return Tensor(dtype, array.shape, Listed(dtype, array.ravel().tolist()))


def op(name, *inputs, out=None, shape=None, **attributes):
    """The result has the type and the shape of the first input, unless `out` and `shape` say otherwise."""
    return Node(name, inputs, [Tensor(out or inputs[0].dtype, inputs[0].shape if shape is None else shape)], attributes)


def result(node, **options):
    [array] = evaluate(node, **options)
    assert array.shape == node.outputs[0].shape
    return array


def rescale(x, multiplier, shift, out="i32", zero_points=(0, 0), **changes):
    attributes = {"scale32": True, "rounding_mode": "SINGLE_ROUND", "per_channel": False}
    attributes |= {"input_unsigned": False, "output_unsigned": False} | changes
    scale = c("i32" if attributes["scale32"] else "i16", [multiplier]), c("i8", [shift])
    return op("RESCALE", x, *scale, c(x.dtype, zero_points[:1]), c(out, zero_points[1:]), out=out, **attributes)


def dot(values, weights, bias=0):
    """A CONV2D that gives one sum of products of i8 values. The zero points widen them to 255 at most."""
    operands = c("i8", [[[values]]]), c("i8", [[[weights]]]), c("i32", [bias]), c("i8", [-128]), c("i8", [0])
    attributes = {"pad": (0, 0, 0, 0), "stride": (1, 1), "dilation": (1, 1), "acc_type": "INT32"}
    return op("CONV2D", *operands, out="i32", shape=(1, 1, 1, 1), **attributes)
