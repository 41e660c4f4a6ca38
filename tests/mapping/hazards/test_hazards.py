"""Each warning is given where the results do part, and not for the nearest form in which they agree."""

from math import inf

import numpy as np
import pytest

from tests.checking import checked
from tests.mapping.operators.test_integer_recurrent import svdf
from tests.mapping.recurrent_models import BATCH, STEPS, UNITS, FloatModel
from tests.mapping.single import Value, single
from tests.oracles import run_litert, run_micro, run_reference
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.verify.differences import gap_between
from tosa_validator.verify.made_inputs import EXTREMES, random_values

FAULT, OVERFLOW, DISAGREE = "mapping.kernel-fault", "mapping.overflow", "mapping.runtimes-disagree"
SAME = {"padding": "SAME", "stride_w": 1, "stride_h": 1}


def i8(scale, *shape, zero_point=0, data=None):
    return Value("INT8", shape, scale, zero_point, data)


def i16(scale, *shape, data=None):
    return Value("INT16", shape, scale, 0, data)


def dense(weight, bias_type="INT32", depth=1024, bias=0, out_scale=1.0):
    operands = [
        i16(1e-4, 1, depth),
        i8(0.01, data=np.full((2, depth), weight)),
        Value(bias_type, (), 1e-6, 0, [bias] * 2),
    ]
    return single("FULLY_CONNECTED", operands, i16(out_scale, 1, 2), quantized_bias_type=bias_type)


def transposed(bias_type):
    operands = [[1, 2, 2, 2], i8(0.01, data=np.ones((2, 1, 1, 2))), i16(1e-4, 1, 2, 2, 2)]
    bias = Value(bias_type, (), 1e-6, 0, [5000, 9000])
    return single("TRANSPOSE_CONV", [*operands, bias], i16(1e-4, 1, 2, 2, 2), quantized_bias_type=bias_type, **SAME)


def compared(op, a, b):
    return single(op, [Value(a.type, (64, 1), a.scale), Value(b.type, (64,), b.scale)], Value("BOOL", (64, 64)))


def divided(dividend, divisor, scale):
    return single("DIV", [dividend, divisor], Value(dividend.type, dividend.shape, scale))


def embedding(width):
    table = Value("INT4", (), 0.5, 0, np.arange(8 * width).reshape(8, width) % 13 - 6)
    return single("EMBEDDING_LOOKUP", [Value("INT32", (4,)), table], Value("FLOAT32"))


def pooled(scale):
    options = {"filter_height": 1, "filter_width": 1, "fused_activation_function": "RELU6", **SAME}
    return single("MAX_POOL_2D", [i8(0.1, 1, 4, 4, 2)], i8(scale, 1, 4, 4, 2), **options)


def lstm(activation):
    m = FloatModel()
    operands = [m.sequence(False), *m.lstm_cell(""), *m.lstm_states(""), *[None] * 4]
    result = m.output("FLOAT32", (BATCH, STEPS, UNITS))
    m.op("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, [result], fused_activation_function=activation)
    return m.build()


def hybrid_rnn(scales):
    m = FloatModel("INT8")
    operands = [m.sequence(True), *m.rnn_cell()]
    operands[1].scale = scales
    m.op("UNIDIRECTIONAL_SEQUENCE_RNN", operands, [m.output("FLOAT32", ())], time_major=True)
    return m.build()


def reduced(op, x, scale):
    return single(op, [x, [1]], Value(x.type, x.shape[:1], scale))


def unary(op, x, scale):
    return single(op, [x], Value(x.type, x.shape, scale))


# The rule, a model that breaks it, and a near one that does not.
IN_LITERT = {
    "32-bit sums": (OVERFLOW, dense(65), dense(63)),
    "64-bit sums": (OVERFLOW, dense(127), dense(127, "INT64")),
    "the bias": (OVERFLOW, dense(1, bias=2**31 - 10**7), dense(1, bias=2**31 - 10**8)),
    "scaled sums": (OVERFLOW, *(dense(127, "INT64", out_scale=scale) for scale in (1e-6, 1e-5))),
    "wide mean": (OVERFLOW, *(reduced("MEAN", i16(1e-4, 1, count), 1e-4) for count in (65537, 65536))),
    "scaled sum": (OVERFLOW, *(reduced("SUM", i16(1e-3, 2, 100), scale) for scale in (1e-6, 1e-5))),
    "product": (OVERFLOW, *(single("MUL", [i16(0.01, 64)] * 2, i16(scale, 64)) for scale in (1e-5, 2e-4))),
    "running product": (OVERFLOW, *(reduced("REDUCE_PROD", i16(4e-4, 8, count), 4e-4) for count in (6, 3))),
    "change of scale": (OVERFLOW, *(unary("RELU", i16(1.0, 64), scale) for scale in (1e-5, 1e-4))),
    "scale of 2": (FAULT, compared("LESS", i8(2.0), i8(0.25)), compared("LESS", i8(0.9), i8(0.25))),
    "no scale": (FAULT, compared("NOT_EQUAL", i16(None), i16(None)), compared("EQUAL", i16(None), i16(None))),
    "small quotient": (FAULT, *(divided(i8(0.25, 4096), i8(0.25, data=[by]), 0.25) for by in (100, 2))),
    "large quotient": (FAULT, *(divided(i16(1e-5, 64), i16(1e-5, data=[1]), scale) for scale in (1e-6, 1e-2))),
    "odd rows": (FAULT, embedding(3), embedding(4)),
    "pool": (FAULT, pooled(None), pooled(0.1)),
    "slopes": (FAULT, *(single("PRELU", [i16(1e-3, 9, 3), x(0.01, data=[0, 9, 70])], i16(1e-3)) for x in (i16, i8))),
    "diagonal": (
        FAULT,
        *(single("MATRIX_SET_DIAG", [Value(t, (2, 3)), Value(t, (2,))], Value(t)) for t in ("FLOAT16", "FLOAT32")),
    ),
    "transform": (
        FAULT,
        *(single("RFFT2D", [Value("FLOAT32", (4, 4)), lengths], Value("COMPLEX64")) for lengths in ([4, 1], [1, 4])),
    ),
    "wide LOGISTIC": (OVERFLOW, *(unary("LOGISTIC", i16(scale, 4096), 2**-15) for scale in (5.34, 5.33))),
    "wide TANH": (OVERFLOW, *(unary("TANH", i16(scale, 4096), 2**-15) for scale in (5.34, 5.33))),
    "wide exponent": (FAULT, *(unary("EXP", i16(top / 32768, 4096), 2**-15) for top in (100, 2))),
    "steep logarithm": (FAULT, *(unary("LOG", i16(0.011, 4096), scale) for scale in (2.7e-5, 2e-3))),
    "linear LSTM": (FAULT, lstm("NONE"), lstm("TANH")),
    "scales of an RNN": (FAULT, hybrid_rnn([0.004, 0.005, 0.006, 0.007]), hybrid_rnn(0.004)),
    "int8 state": (FAULT, svdf("INT8").build(), svdf("INT16").build()),
}
IN_MICRO = {
    "RSQRT": (DISAGREE, *(unary("RSQRT", i16(3e-5, 4096), scale) for scale in (4e-4, 1e-5))),
    "RELU6": (DISAGREE, *(unary("RELU6", i8(0.05, 256), scale) for scale in (0.049, 0.0499))),
    "GREATER": (DISAGREE, compared("GREATER", i16(1e-4), i16(1e-4)), compared("GREATER", i8(0.1), i8(0.1))),
    "activation of an LSTM": (DISAGREE, lstm("RELU"), lstm("TANH")),
    "LOGISTIC": (DISAGREE, *(single("LOGISTIC", [i8(x, 999)], i8(2**-8, 999, zero_point=-128)) for x in (4.3, 5.3))),
    "TANH": (DISAGREE, *(unary("TANH", i8(scale, 999), 2**-7) for scale in (8.0, 7.9))),
    "bias": (FAULT, transposed("INT32"), transposed("INT64")),
    "CUMSUM": (FAULT, *(single("CUMSUM", [i8(0.1, 2, 8, zero_point=z), 1], i8(0.2, 2, 8)) for z in (20, 0))),
    "long CUMSUM": (OVERFLOW, *(single("CUMSUM", [i8(0.1, 2, n), 1], i8(4.0, 2, n)) for n in (40, 32))),
}


def parts_ways(model, run):
    """Whether the graph is over a step from a runtime, or unpredictable, on random or extreme inputs."""
    rng, entry = np.random.default_rng(0), read_model(model).subgraphs[0]
    calls = [
        [make(np.dtype(x.type.lower()), x.shape, bool(x.scales), rng) for x in entry.inputs]
        for make in (random_values, *EXTREMES.values())
    ]
    if entry.operators[0].type in ("LOG", "RSQRT"):
        calls = [[np.maximum(x, 1) >> rng.integers(0, 8, x.shape, np.int16) | 1] for [x] in calls]
    expected = run(model, calls)
    try:
        actual = run_reference(checked(model).graph, calls)
        gap = max(gap_between(got, want).size for [got], [want] in zip(actual, expected, strict=True))
    except AssertionError:
        gap = inf
    return gap > {"b": 0, "f": 1e-3, "c": 1e-3}.get(expected[0][0].dtype.kind, 1)


def rules_of(model):
    return {finding.rule for finding in checked(model).findings} & {FAULT, OVERFLOW, DISAGREE}


@pytest.mark.parametrize("name", [*IN_LITERT, *IN_MICRO])
def test_a_warning_is_given_just_where_results_part(name):
    (rule, faulty, sound), run = (IN_LITERT[name], run_litert) if name in IN_LITERT else (IN_MICRO[name], run_micro)
    assert rule in rules_of(faulty)
    assert parts_ways(faulty, run)
    assert not rules_of(sound)
    assert not parts_ways(sound, run)


def test_a_model_that_tflite_micro_cannot_run_hears_nothing_of_it():
    m = ModelBuilder()
    m.op("RELU6", [m.input("INT8", (4,), scale=0.1)], [y := m.output("INT8", (4,), scale=0.02)])
    assert rules_of(m.build()) == {DISAGREE}
    m.op("GELU", [y], [m.output("INT8", (4,), scale=0.02)])
    assert not rules_of(m.build())


@pytest.mark.parametrize("op", ["GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL"])
@pytest.mark.parametrize("scale", [2**-15, 2**-12])
def test_int16_is_ordered_as_it_is_stored(op, scale):
    model, near = compared(op, i16(2**-15), i16(scale)), np.arange(-32, 32, dtype=np.int16)
    call = [near.reshape(64, 1), near]
    assert gap_between(run_reference(checked(model).graph, [call])[0][0], run_litert(model, [call])[0][0]).size == 0
    assert (FAULT in rules_of(model)) == (scale != 2**-15)


@pytest.mark.parametrize(
    ("op", "weights", "options"),
    [
        ("CONV_2D", Value("INT8", (), 0.01, 9, np.arange(8).reshape(2, 1, 1, 4) * 15), SAME),
        ("FULLY_CONNECTED", Value("UINT8", (), [0.01, 0.02], [0, 0], np.arange(8).reshape(2, 4) * 30), {}),
    ],
)
def test_hybrid_weights_are_signed_and_have_no_zero_point(op, weights, options):
    model = single(op, [Value("FLOAT32", (1, 3, 3, 4)), weights, np.float32([1, 2])], Value("FLOAT32"), **options)
    assert not parts_ways(model, run_litert)
