"""Forms that a quick run of changed models seldom meets. Each has its finding, and would be silent without it."""

from math import prod

import numpy as np
import pytest

from tests.changed.catalogue import float_cell, loop
from tests.changed.changes import values_of
from tests.changed.judging import Trial, judge, judge_results
from tests.changed.plain_models import FLAGS, FLOATS, IMAGE, INDICES, MATRIX, Y, data, fixed, ints, plain_model
from tests.mapping.recurrent_models import integer_lstm
from tests.mapping.weighted import weighted_draft

FAULT, DISAGREE = "mapping.kernel-fault", "mapping.runtimes-disagree"
NEITHER, LITERT, MICRO = "tflite.kernel-setup", "tflite.litert-refuses", "tflite.micro-refuses"
PAIR = [MATRIX, MATRIX]
ROWS = {"offset_dims": [2], "collapsed_slice_dims": [0], "start_index_map": [0], "slice_sizes": [1, 4]}
ROWS |= {"index_vector_dim": 2}
PADDED_BLOCKS = [IMAGE, ints([2, 2]), ints([[1, 1], [0, 0]])]


def edited(m, index, **fields):
    vars(m.tensors[index]).update(fields)
    return m


def depthwise(multiplier, scheme="float"):
    options = {"stride_w": 1, "stride_h": 1, "depth_multiplier": multiplier}
    return weighted_draft("DEPTHWISE_CONV_2D", scheme, (1, 3, 3, 2), (1, 2, 2, 4), 3, **options)


def lstm():
    return integer_lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", units=4)


def cut(m, inputs=None, left_out=None):
    m.operators[0].inputs = [None if at == left_out else x for at, x in enumerate(m.operators[0].inputs[:inputs])]
    return m


def cell(op, bias_place):
    return edited(m := float_cell(op, "FLOAT32"), m.tensors.index(m.operators[0].inputs[bias_place]), shape=(1, 4))


def mixed(op, place, **fields):
    """A float cell with one int8 weight."""
    m = float_cell(op, "FLOAT32")
    weight = m.operators[0].inputs[place]
    vars(weight).update(type="INT8", scale=0.01, zero_point=0, **fields)
    weight.data = bytes(range(40, 40 + prod(weight.shape)))
    return m


def unscaled(op, results, type, index):
    return edited(plain_model(op, PAIR, results, {}, type), index, scale=None, zero_point=None)


def joined_channels(index):
    m = plain_model("CONCATENATION", PAIR, Y, {"axis": 1}, "QUINT8")
    return edited(edited(m, 2, shape=(3, 8)), index, scale=[0.031, 0.04, 0.05], zero_point=125)


def plain_product(type):
    return edited(plain_model("REDUCE_PROD", [MATRIX, ints([0])], Y, {}, type), 2, scale=0.05, zero_point=0)


def scaled_padding(type):
    m = plain_model("PADV2", [MATRIX, ints([[1, 2], [0, 1]]), fixed(3)], Y, {}, type)
    return edited(m, 2, scale=0.05, zero_point=0)


def wide_bias():
    m = weighted_draft("FULLY_CONNECTED", "int8", (2, 4), (4, 4))
    return edited(m, 2, type="INT64", data=values_of(m.tensors[2]).astype("int64").tobytes())


def halved(index):
    m = weighted_draft("FULLY_CONNECTED", "float", (2, 4), (4, 4))
    return edited(m, index, type="FLOAT16", data=values_of(m.tensors[index]).astype("float16").tobytes())


def deep(op, rank):
    return plain_model(op, [data(*[1] * (rank - 2), 3, 4), data(3, 1)], Y, {}, "FLOAT32")


def small_quotient():
    return edited(plain_model("DIV", [fixed([1]), fixed([-16384])], Y, {}, "QINT16"), 2, scale=1.3e-4)


def unsigned_channels():
    m = weighted_draft("FULLY_CONNECTED", "int16", (2, 4), (3, 4), bias=False)
    return edited(m, 0, type="UINT8", scale=0.031, zero_point=125)


def scaled_rows():
    m = plain_model("EMBEDDING_LOOKUP", [ints([2, 0]), fixed([[1, 2], [3, 4], [5, 6]])], Y, {}, "QINT8")
    return edited(m, 1, scale=[0.031, 0.04, 0.05], zero_point=0)


def hybrid_product(scheme):
    return weighted_draft("BATCH_MATMUL", scheme, (2, 3, 4), (4, 4), 1, bias=False)


def shifted(amount):
    return plain_model("STABLEHLO_SHIFT_LEFT", [data(2), fixed([1, amount])], Y, {}, "INT32")


FORMS = {
    "int16 padding with a zero point": (
        edited(plain_model("PAD", [MATRIX, ints([[1, 1], [0, 1]])], Y, {}, "QINT16"), 2, zero_point=-128),
        DISAGREE,
    ),
    "compared weights": (mixed("RNN", 2), NEITHER),
    "trusted weights": (mixed("LSTM", 8), FAULT),
    "quantized diagonal": (mixed("UNIDIRECTIONAL_SEQUENCE_LSTM", 6, shape=(4,)), FAULT),
    "long shift": (shifted(32), FAULT),
    "unscaled join": (unscaled("CONCATENATION", Y, "QUINT8", 2), FAULT),
    "join of channels": (joined_channels(0), FAULT),
    "join into channels": (joined_channels(2), FAULT),
    "scaled product of int8": (plain_product("INT8"), NEITHER),
    "scaled product of uint8": (plain_product("UINT8"), NEITHER),
    "scaled product of int16": (plain_product("INT16"), NEITHER),
    "scaled padding": (scaled_padding("QINT16"), LITERT),
    "half a comparison": (unscaled("EQUAL", FLAGS, "QINT16", 1), NEITHER),
    "tanh's scale": (edited(plain_model("TANH", [MATRIX], Y, {}, "QINT8"), 1, scale=0.003), DISAGREE),
    "logistic's scale": (edited(plain_model("LOGISTIC", [MATRIX], Y, {}, "QINT8"), 1, scale=0.01), FAULT),
    "convolution's zero point": (edited(depthwise(2, "int16"), -1, zero_point=127), FAULT),
    "hybrid zero point": (edited(hybrid_product("hybrid-per-tensor"), 1, zero_point=1), NEITHER),
    "hybrid zero points": (edited(hybrid_product("hybrid"), 1, zero_point=1), NEITHER),
    "wide bias": (wide_bias(), FAULT),
    "channels of uint8": (unsigned_channels(), NEITHER),
    "half weights": (halved(1), NEITHER),
    "half bias": (halved(2), NEITHER),
    "deep sum": (deep("ADD", 9), NEITHER),
    "deep power": (deep("POW", 9), NEITHER),
    "negated dividend": (small_quotient(), FAULT),
    "divisor's channels": (edited(plain_model("DIV", PAIR, Y, {}, "INT32"), 1, scale=[1, 2, 3], zero_point=0), NEITHER),
    "partly normalized": (cut(float_cell("LSTM", "FLOAT32", "norm"), left_out=21), FAULT),
    "short LSTM": (cut(float_cell("BIDIRECTIONAL_SEQUENCE_LSTM", "FLOAT32"), 39), NEITHER),
    "scaled rows": (scaled_rows(), LITERT),
    "bias as a row": (cell("SVDF", 3), NEITHER),
    "backward bias as a row": (cell("BIDIRECTIONAL_SEQUENCE_RNN", 7), NEITHER),
    "condition as a matrix": (edited(loop("FLOAT32"), 0, shape=(1, 1)), LITERT),
    "unscaled sum": (plain_model("SUM", [MATRIX, ints([0])], Y, {}, "INT8"), FAULT),
    "half table": (plain_model("EMBEDDING_LOOKUP", [ints([2, 0]), MATRIX], FLOATS, {}, "FLOAT16"), FAULT),
    "table's zero point": (edited(plain_model("GELU", [MATRIX], Y, {}, "QINT16"), 1, zero_point=99), FAULT),
    "raw products": (plain_model("BATCH_MATMUL", [MATRIX, data(4, 2)], INDICES, {}, "QINT8"), FAULT),
    "broadcast shift": (plain_model("STABLEHLO_SHIFT_LEFT", [MATRIX, data(4)], Y, {}, "INT32"), FAULT),
    "padded blocks": (plain_model("SPACE_TO_BATCH_ND", PADDED_BLOCKS, Y, {}, "QINT8"), DISAGREE),
    "clamped sum": (plain_model("ADD", PAIR, Y, {"fused_activation_function": "RELU6"}, "INT32"), DISAGREE),
    "depth multiplier": (depthwise(1), DISAGREE),
    "cell's zero point": (edited(lstm(), 1, zero_point=127), DISAGREE),
    "hidden state": (edited(lstm(), 13, scale=0.003), DISAGREE),
    "short RNN": (cut(float_cell("BIDIRECTIONAL_SEQUENCE_RNN", "FLOAT32"), 9), NEITHER),
    "filter without a bias": (cut(float_cell("SVDF", "FLOAT32"), left_out=3), MICRO),
    "bias as -1": (cut(depthwise(2), left_out=2), NEITHER),
    "short cell": (cut(lstm(), 20), MICRO),
    "half a gate": (cut(lstm(), left_out=1), NEITHER),
    "unset type": (plain_model("ARG_MAX", [MATRIX, ints(0)], INDICES, {}, "FLOAT32"), LITERT),
    "no axes": (plain_model("REVERSE_V2", [MATRIX, ints([])], Y, {}, "FLOAT32"), NEITHER),
    "constant product": (plain_model("REDUCE_PROD", [fixed([[1, 0], [1, 1]]), ints([0])], Y, {}, "BOOL"), NEITHER),
    "fine sum": (edited(plain_model("ADD", PAIR, Y, {}, "QINT8"), 2, scale=1e-8), NEITHER),
    "no exponent": (plain_model("SOFTMAX", [MATRIX], Y, {"beta": 0.0}, "QINT8"), NEITHER),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_finding_is_given_and_earned(worker, name):
    m, rule = FORMS[name]
    trial = Trial(m)
    assert rule in [finding.rule for finding in trial.part.findings]
    assert not judge(trial, worker).is_wrong
    assert judge_results(trial, worker).is_wrong


@pytest.mark.parametrize(
    "m",
    [
        depthwise(2),
        shifted(31),
        plain_model("REVERSE_V2", [MATRIX, ints([-1])], Y, {}, "FLOAT32"),
        scaled_padding("INT16"),
    ],
    ids=["depth multiplier", "short shift", "axis from the end", "plain padding"],
)
def test_the_form_beside_it_is_quiet(worker, m):
    assert judge(Trial(m), worker).kind == "agrees"


@pytest.mark.parametrize(
    ("m", "values"),
    [
        (plain_model("MUL", [data(2)] * 2, Y, {"fused_activation_function": "RELU_N1_TO_1"}, "UINT32"), [0, 3]),
        (plain_model("SOFTMAX", [data(2)], Y, {"beta": -1.0}, "FLOAT16"), [-10, 10]),
    ],
    ids=["unsigned bound", "negative beta"],
)
def test_a_fault_that_only_some_values_show(worker, m, values):
    trial = Trial(m)
    trial.given = {x: np.array(values, x.type.lower()) for x in m.inputs}
    assert judge(trial, worker).kind == "rightly warned of"
    assert judge_results(trial, worker).is_wrong


def test_an_implied_index_vector_is_refused():
    """LiteRT reads past the end of a shape here, and may or may not crash, so it is not asked."""
    trial = Trial(plain_model("STABLEHLO_GATHER", [MATRIX, ints([[2], [0]])], Y, ROWS, "FLOAT32"))
    assert NEITHER in [finding.rule for finding in trial.part.findings]


def test_a_sequence_without_an_axis_of_steps_is_refused():
    """Here too the runtimes read past the end of a shape."""
    m = float_cell("UNIDIRECTIONAL_SEQUENCE_LSTM", "FLOAT32")
    batch, _, depth = m.tensors[0].shape
    assert [finding.rule for finding in Trial(edited(m, 0, shape=(batch, depth))).part.findings] == [NEITHER]


def test_a_kernel_that_does_nothing_is_warned_of_and_not_refused(worker):
    m = edited(plain_model("NOT_EQUAL", PAIR, FLAGS, {}, "INT16"), 1, scale=[0.05, 0.075, 0.1], zero_point=0)
    assert judge(Trial(m), worker).kind == "rightly warned of"


def test_a_warning_of_something_else_excuses_nothing(worker):
    wrong = Trial(FORMS["unscaled join"][0])
    assert judge_results(wrong, worker, [MICRO, DISAGREE, "mapping.approximate"]).kind == "hidden: the export differs"
    refused = Trial(FORMS["unset type"][0])
    assert judge_results(refused, worker, [FAULT, MICRO]).kind == "hidden: LiteRT refuses it"
