"""Fix a model, and hold the result against the original in LiteRT."""

import tempfile
from pathlib import Path

import numpy as np

import tosa_validator as tv
from tests.oracles import run_litert
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.reader import read_model

INT = "TOSA-1.0+INT+int16+controlflow+variable+doubleround"


def as_bytes(model):
    return model.build() if isinstance(model, ModelBuilder) else model


def fixed(model, target=INT, **options):
    """The new file, and its changes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fixed.tflite")
        result = tv.fix_model(as_bytes(model), path, target, **options)
        return path.read_bytes(), result.changes


def main_of(data):
    return read_model(as_bytes(data)).subgraphs[0]


def operators_of(data):
    return [op.custom_code or op.type for op in main_of(data).operators]


def random_values(tensor, rng):
    if tensor.type == "BOOL":
        return rng.random(tensor.shape) < 0.5
    if tensor.type == "FLOAT32":
        return rng.normal(0, 3, tensor.shape).astype(np.float32)
    dtype = np.dtype(tensor.type.lower())
    # A wide integer may be an index.
    low, high = (0, 3) if dtype.itemsize > 2 else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return rng.integers(low, high, tensor.shape, dtype, endpoint=True)


def assert_same(original, data, changes, seed=0):
    """Feeds the original anything, and the fixed model what a host would that does only what the changes say."""
    old, new = main_of(original), main_of(data)
    assert [t.name for t in (*new.inputs, *new.outputs)] == [t.name for t in (*old.inputs, *old.outputs)]
    told = {change.name: change for change in changes if change.scale}
    rng, old_inputs, new_inputs = np.random.default_rng(seed), [], []
    for was, now in zip(old.inputs, new.inputs, strict=True):
        was.shape = now.shape
        old_inputs.append(values := random_values(was, rng))
        if change := told.get(now.name):
            steps, limits = values / np.float32(change.scale), np.iinfo(now.type.lower())
            rounded = np.trunc(steps.astype(np.float64) + np.copysign(0.5, steps))
            values = np.clip(rounded + change.zero_point, limits.min, limits.max)
        new_inputs.append(values)
    (wanted,), (results,) = run_litert(as_bytes(original), [old_inputs]), run_litert(data, [new_inputs])
    for tensor, want, got in zip(new.outputs, wanted, results, strict=True):
        assert tensor.shape == got.shape or tensor.signature
        if change := told.get(tensor.name):
            # Our reader passes over a scale on a bool.
            stored = (*tensor.scales, *tensor.zero_points)
            assert stored == (change.scale, change.zero_point) or tensor.type == "BOOL"
            got = (got.astype(np.float64) - change.zero_point) * change.scale
        np.testing.assert_array_equal(got.astype(want.dtype), want, strict=True)


def fixed_alike(model, target=INT, **options):
    data, changes = fixed(model, target, **options)
    assert_same(model, data, changes)
    return data, changes


def then(m, builtin, inputs, type=None, shape=None, name=None, details=None, **options):
    """Adds an operator with one result, which by default is like its first operand."""
    x = inputs[0]
    like = {} if type else {"scale": x.scale, "zero_point": x.zero_point}
    like |= {"signature": x.signature} if shape is None else {}
    y = m.tensor(type or x.type, x.shape if shape is None else shape, name, **like | (details or {}))
    m.op(builtin, inputs, [y], **options)
    return y


def quantized(m, x, type="INT8", scale=0.05, zero_point=3):
    return then(m, "QUANTIZE", [x], type, details={"scale": scale, "zero_point": zero_point})


def float_io(signature=None):
    """QUANTIZE, ADD and DEQUANTIZE, with a signature."""
    m = ModelBuilder()
    x = quantized(m, m.input("FLOAT32", (1, 4), name="image", signature=signature))
    y = then(m, "ADD", [x, x], details={"scale": 0.125, "zero_point": -7}, name="sum")
    m.outputs.append(then(m, "DEQUANTIZE", [y], "FLOAT32", name="scores"))
    m.signature("serve", inputs={"x": m.inputs[0]}, outputs={"y": m.outputs[0]})
    return m
