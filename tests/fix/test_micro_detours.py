"""What TFLite Micro ran before a fix, it runs after it."""

import numpy as np
import pytest

import tosa_validator as tv
from tests.fix.fixing import INT, fixed, fixed_alike, main_of, operators_of, random_values, then
from tests.oracles import run_litert, run_micro
from tosa_validator.formats.tflite.builder import ModelBuilder


def indices(m, classes=8, type="INT32"):
    x = m.input("INT8", (2, 3, classes), scale=0.1)
    return then(m, "ARG_MAX", [x, m.constant(-1)], type, (2, 3), output_type=type)


def transposed(m, x):
    return then(m, "TRANSPOSE", [x, m.constant([1, 0])], shape=x.shape[::-1])


def as_float(m, x):
    return then(m, "DEQUANTIZE" if x.type == "UINT8" else "CAST", [x], "FLOAT32")


SOURCES = {
    "few classes": indices,
    "many classes": lambda m: indices(m, 300),
    "int64 indices": lambda m: indices(m, type="INT64"),
    "bool": lambda m: m.input("BOOL", (2, 3)),
    "uint8": lambda m: m.input("UINT8", (2, 3), scale=0.1, zero_point=7),
}
MOVES = {
    "transpose": transposed,
    "three transposes": lambda m, x: transposed(m, transposed(m, transposed(m, x))),
    "expand": lambda m, x: then(m, "EXPAND_DIMS", [x, m.constant(0)], shape=(1, 2, 3)),
}


@pytest.mark.parametrize("target", [INT, "ethos-u85"])
@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_moves_behind_a_conversion_still_run(source, move, target):
    m = ModelBuilder()
    m.outputs.append(move(m, as_float(m, source(m))))
    data, changes = fixed_alike(m, target)
    assert "runtime" not in [change.kind for change in changes]
    steps = [[random_values(main_of(data).inputs[0], np.random.default_rng(0))]]
    np.testing.assert_array_equal(run_micro(data, steps)[0][0], run_litert(data, steps)[0][0])


@pytest.mark.parametrize("shared", [False, True])
def test_a_conversion_stays_if_any_int32_would_be_transposed(shared):
    m = ModelBuilder()
    real = as_float(m, m.input("INT32", (2, 3)))
    m.outputs += [real] * shared + [transposed(m, real)]
    (cause,) = tv.validate(m.build(), INT).causes
    assert (cause.id, cause.command) == ("float-io", None)
    with pytest.raises(tv.ConformanceError):
        fixed(m)
    assert operators_of(fixed(m, accept_io=True)[0]) == ["CAST", "TRANSPOSE"]


def test_what_it_could_not_run_before_either_is_fixed_and_named():
    m = ModelBuilder()
    m.outputs.append(transposed(m, m.input("INT64", (2, 3))))
    assert "no kernel for this model's TRANSPOSE" in fixed_alike(m)[1][-1].message


def test_a_detour_keeps_an_open_batch():
    m = ModelBuilder()
    x = as_float(m, m.input("BOOL", (1, 3), signature=(-1, 3)))
    x.signature = (-1, 3)
    m.outputs.append(then(m, "TRANSPOSE", [x, m.constant([1, 0])], shape=(3, 1), details={"signature": (3, -1)}))
    (transpose,) = (op for op in main_of(fixed_alike(m)[0]).operators if op.type == "TRANSPOSE")
    assert (transpose.inputs[0].signature, transpose.outputs[0].signature) == ((-1, 3), (3, -1))
