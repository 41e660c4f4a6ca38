import numpy as np
import pytest

import tosa_validator as tv
from tests.fix.fixing import fixed, fixed_alike, float_io, main_of, operators_of, quantized, then
from tosa_validator.formats.tflite.builder import ModelBuilder


def test_the_host_is_told_what_to_do():
    data, changes = fixed_alike(float_io())
    assert operators_of(data) == ["ADD"]
    assert [(c.kind, c.name, c.scale, c.zero_point) for c in changes] == [
        ("conversion", "image", np.float32(0.05), 3),
        ("conversion", "scores", 0.125, -7),
    ]
    assert "q = round(x / 0.05) + 3, clamped to [-128, 127]" in changes[0].message
    assert "x = (q + 7) * 0.125" in changes[1].message


def test_a_target_with_floats_needs_no_change():
    assert fixed(float_io(), "TOSA-1.0+INT+FP") == (float_io().build(), ())


@pytest.mark.parametrize(("type", "version"), [("INT8", 2), ("INT16", 5)])
def test_a_transpose_gets_the_version_of_its_new_type(type, version):
    m = ModelBuilder()
    x = then(m, "TRANSPOSE", [m.input("FLOAT32", (2, 3)), m.constant([1, 0])], shape=(3, 2))
    m.outputs.append(quantized(m, x, type, zero_point=0))
    (op,) = main_of(fixed_alike(m)[0]).operators
    assert (op.type, op.version, op.outputs[0].type) == ("TRANSPOSE", version, type)


def test_a_model_of_conversions_alone_keeps_both_names():
    m = ModelBuilder()
    m.outputs.append(then(m, "DEQUANTIZE", [quantized(m, m.input("FLOAT32", (4,)))], "FLOAT32"))
    assert operators_of(fixed_alike(m)[0]) == ["RESHAPE"]


def test_an_input_with_two_scales_cannot_move():
    m = ModelBuilder()
    x = m.input("FLOAT32", (4,))
    m.outputs += quantized(m, x), quantized(m, x, scale=0.5)
    with pytest.raises(tv.ConformanceError):
        fixed(m)


@pytest.mark.parametrize("builtin", ["ADD", "LESS"])
def test_a_cast_to_float_becomes_a_scale_of_one(builtin):
    m = ModelBuilder()
    y = then(m, builtin, [m.input("INT32", (4,)), m.constant([2])], "BOOL" if builtin == "LESS" else "INT32")
    m.outputs.append(then(m, "CAST", [y], "FLOAT32"))
    data, (change,) = fixed_alike(m)
    assert (change.scale, change.zero_point) == (1, 0)
    assert not main_of(data).operators[0].outputs[0].scales


def test_a_cast_that_ignores_a_scale_stays():
    m = ModelBuilder()
    m.outputs.append(then(m, "CAST", [m.input("INT8", (4,), scale=0.5)], "FLOAT32"))
    with pytest.raises(tv.ConformanceError):
        fixed(m)


def test_every_signature_is_fixed():
    m = float_io()
    other = m.subgraph("other")
    x = other.input("INT8", (2,), scale=0.5)
    other.outputs.append(then(other, "DEQUANTIZE", [then(other, "RELU", [x])], "FLOAT32", name="more"))
    m.signature("second", other)
    assert [change.name for change in fixed(m)[1]] == ["image", "scores", "more"]
    assert [change.name for change in fixed(m, signature="second")[1]] == ["more"]
