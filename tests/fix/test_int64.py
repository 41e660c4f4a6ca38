import numpy as np
import pytest

import tosa_validator as tv
from tests.fix.fixing import fixed, fixed_alike, main_of, operators_of, then
from tosa_validator.formats.tflite.builder import ModelBuilder


def arg_max(m):
    return then(m, "ARG_MAX", [m.input("INT8", (4, 5), scale=1.0), m.constant(1)], "INT64", (4,), output_type="INT64")


def wide(m, values):
    return m.constant(np.array(values, np.int64))


def test_an_index_behind_a_reshape():
    m = ModelBuilder()
    m.outputs.append(then(m, "RESHAPE", [arg_max(m), m.constant([2, 2])], shape=(2, 2), name="class"))
    data, (change,) = fixed_alike(m)
    assert main_of(data).operators[0].options["output_type"] == "INT32"
    assert change.message.startswith('The output "class" is now int32')
    assert fixed(m, "TOSA-1.1+INT+int64")[1] == ()


def test_indices_that_are_compared_and_gathered():
    m = ModelBuilder()
    tokens = m.input("INT64", (6,), name="tokens")
    table = m.constant(np.arange(8, dtype=np.int8).reshape(4, 2), scale=1.0)
    m.outputs += then(m, "GATHER", [table, tokens], shape=(6, 2)), then(m, "EQUAL", [tokens, wide(m, [2])], "BOOL")
    data, (change,) = fixed_alike(m)
    assert "INT64" not in {tensor.type for tensor in main_of(data).tensors}
    assert "must give values that fit in 32 bits" in change.message


def test_a_cast_that_no_longer_converts_is_removed():
    m = ModelBuilder()
    x = m.input("INT32", (4,))
    widened = then(m, "CAST", [then(m, "ADD", [x, x])], "INT64")
    m.outputs.append(then(m, "CONCATENATION", [widened, wide(m, [7])], shape=(5,)))
    assert operators_of(fixed_alike(m)[0]) == ["ADD", "CONCATENATION"]


def test_a_split_gets_the_version_that_takes_int32():
    m = ModelBuilder()
    m.op("SPLIT", [m.constant(0), m.input("INT64", (4,))], [m.output("INT64", (2,)) for _ in "ab"], num_splits=2)
    assert main_of(fixed_alike(m)[0]).operators[0].version == 3


def test_arithmetic_that_cannot_wrap():
    m = ModelBuilder()
    m.outputs.append(then(m, "MUL", [arg_max(m), wide(m, [2**28])]))
    assert main_of(fixed_alike(m)[0]).outputs[0].type == "INT32"


@pytest.mark.parametrize(
    "result",
    [
        lambda m: then(m, "MUL", [arg_max(m), wide(m, [2**29])]),
        lambda m: then(m, "ADD", [m.input("INT64", (4,)), wide(m, [1])]),
        lambda m: then(m, "MAXIMUM", [arg_max(m), wide(m, [2**31])]),
        lambda m: then(m, "SUM", [m.input("INT64", (4,)), m.constant([0])], shape=()),
    ],
    ids=["product", "input", "constant", "sum"],
)
def test_values_that_might_not_fit_stay_wide(result):
    m = ModelBuilder()
    m.outputs.append(result(m))
    with pytest.raises(tv.ConformanceError):
        fixed(m)
