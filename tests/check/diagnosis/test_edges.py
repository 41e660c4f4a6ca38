"""Which conversions lie at a model's edges."""

from tosa_validator.check.edges import edges_of
from tosa_validator.check.library import open_source
from tosa_validator.formats.tflite.builder import ModelBuilder


def edges(m):
    found = edges_of(open_source(m.build()).parts[0].content)
    return [(edge.outer.name, [op.type for op in edge.operators], edge.inner and edge.inner.name) for edge in found]


def test_conversions_are_found_behind_reshapes_and_transposes():
    m = ModelBuilder()
    x, flat = m.input("FLOAT32", (2, 3), name="x"), m.tensor("FLOAT32", (6,))
    q, d = m.tensor("INT8", (6,), name="q", scale=0.5), m.tensor("FLOAT32", (6,))
    m.op("RESHAPE", [x, m.constant([6])], [flat])
    m.op("QUANTIZE", [flat], [q])
    m.op("DEQUANTIZE", [q], [d])
    m.op("TRANSPOSE", [d, m.constant([0])], [m.output("FLOAT32", (6,), name="y")])
    assert edges(m) == [("x", ["QUANTIZE", "RESHAPE"], "q"), ("y", ["DEQUANTIZE", "TRANSPOSE"], "q")]


def test_a_float_that_the_model_also_computes_with_is_no_edge():
    m = ModelBuilder()
    x, q, y = m.input("FLOAT32", (4,)), m.tensor("INT8", (4,), scale=0.5), m.output("FLOAT32", (4,))
    m.op("QUANTIZE", [x], [q])
    m.op("DEQUANTIZE", [q], [y])
    m.op("ADD", [x, y], [m.output("FLOAT32", (4,))])
    assert edges(m) == []


def test_an_input_that_is_quantized_in_two_ways_has_no_single_form():
    m = ModelBuilder()
    x = m.input("FLOAT32", (4,), name="x")
    for scale in 0.5, 0.25:
        m.op("QUANTIZE", [x], [m.output("INT8", (4,), scale=scale)])
    assert edges(m) == [("x", ["QUANTIZE", "QUANTIZE"], None)]


def test_casts_of_int64_are_edges_and_dequantized_weights_are_not():
    m = ModelBuilder()
    m.op("CAST", [m.input("INT64", (4,), name="ids")], [m.output("INT32", (4,), name="narrow")])
    m.op("DEQUANTIZE", [m.constant([1, 2], "INT8", scale=0.5)], [m.output("FLOAT32", (2,))])
    assert edges(m) == [("ids", ["CAST"], "narrow")]
