"""Damage that leaves a sound flatbuffer, and that LiteRT finds only as it sets a kernel up."""

import numpy as np
import pytest

from tests.formats.tflite.litert import outcomes
from tests.oracles import assert_witnessed
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder


def convolution(op="CONV_2D", zero_point=(0, 0), stride=1):
    m = ModelBuilder()
    x, y = m.input("INT8", (1, 2, 2, 2), scale=0.5), m.output("INT8", (), scale=4.0)
    scale, axis = [0.25] * len(zero_point), 0 if op == "CONV_2D" else 3
    shape = (2, 1, 1, 2) if op == "CONV_2D" else (1, 1, 1, 2)
    weights = m.constant(np.full(shape, 3), "INT8", scale=scale, zero_point=zero_point, axis=axis)
    m.op(op, [x, weights, m.constant([1, 2], "INT32", scale=[0.125] * len(scale))], [y], stride_h=1, stride_w=stride)
    return m.build()


def dense(zero_point=(0,), bias_scale=None):
    """Quantized if the bias has a scale, and otherwise hybrid."""
    m = ModelBuilder()
    type, scale = ("INT8", 0.5) if bias_scale else ("FLOAT32", None)
    weights = m.constant(np.ones((2, 2)), "INT8", scale=[0.25] * len(zero_point), zero_point=zero_point)
    bias = m.constant([1, 2], "INT32" if bias_scale else "FLOAT32", scale=bias_scale)
    m.op("FULLY_CONNECTED", [m.input(type, (1, 2), scale=scale), weights, bias], [m.output(type, (1, 2), scale=scale)])
    return m.build()


def reshaped(rank):
    m = ModelBuilder()
    m.op("RESHAPE", [m.input("FLOAT32", (1,))], [m.output("FLOAT32", (1,) * rank)], new_shape=[1] * rank)
    return m.build()


def sliced(stated=(2,)):
    m = ModelBuilder()
    m.op("SLICE", [m.input("FLOAT32", (4,)), m.constant([1]), m.constant([2])], [m.output("FLOAT32", stated)])
    return m.build()


def composite(without=None):
    m = ModelBuilder()
    body = m.subgraph()
    body.op("ABS", [body.input("FLOAT32", (2,))], [body.output("FLOAT32", (2,))])
    options = {"name": "abs", "composite_attributes": [], "decomposition_subgraph_index": body.index}
    options.pop(without, None)
    m.op("STABLEHLO_COMPOSITE", [m.input("FLOAT32", (2,))], [m.output("FLOAT32", (2,))], **options)
    return m.build()


@pytest.mark.parametrize(
    ("sound", "damaged", "said"),
    [
        (convolution(), convolution(zero_point=(0, 5)), "has the zero point 5"),
        (convolution(stride=32767), convolution(stride=32768), "stride_w is 32768"),
        (dense(), dense(zero_point=(1,)), "has the zero point 1"),
        (dense(zero_point=(0, 0)), dense(zero_point=(0, 1)), "has the zero point 1"),
        (dense(bias_scale=0.134), dense(bias_scale=0.136), "its bias has the scale 0.136"),
        (reshaped(8), reshaped(9), "new_shape has 9 entries"),
        (sliced(), sliced((3,)), "gives its result the shape [3]"),
        (composite(), composite(without="name"), "name is missing"),
        (composite(), composite(without="composite_attributes"), "composite_attributes is missing"),
    ],
    ids=["zero-point", "stride", "hybrid", "hybrid-channels", "bias", "axes", "slice", "name", "attributes"],
)
def test_we_refuse_what_litert_does(sound, damaged, said):
    assert validate(sound).verdict == "conforms"
    report = validate(damaged)
    assert report.verdict == "violates"
    assert said in report.findings[0].message
    assert [outcome == "runs" for outcome in outcomes([sound, damaged])] == [True, False]


def test_a_depthwise_convolution_ignores_the_zero_point_of_signed_weights():
    assert_witnessed(convolution("DEPTHWISE_CONV_2D", zero_point=(5,)))
