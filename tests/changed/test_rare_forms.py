"""Forms that a quick run of changed models seldom meets. Each has its finding, and would be silent without it."""

import pytest

from tests.changed.judging import Trial, judge, judge_results
from tests.changed.plain_models import FLOATS, IMAGE, INDICES, MATRIX, Y, data, fixed, ints, plain_model
from tests.mapping.recurrent_models import integer_lstm
from tests.mapping.weighted import weighted_draft

FAULT, DISAGREE = "mapping.kernel-fault", "mapping.runtimes-disagree"
NEITHER, LITERT, MICRO = "tflite.kernel-setup", "tflite.litert-refuses", "tflite.micro-refuses"
PAIR = [MATRIX, MATRIX]
PADDED_BLOCKS = [IMAGE, ints([2, 2]), ints([[1, 1], [0, 0]])]


def edited(m, index, **fields):
    vars(m.tensors[index]).update(fields)
    return m


def depthwise(multiplier):
    options = {"stride_w": 1, "stride_h": 1, "depth_multiplier": multiplier}
    return weighted_draft("DEPTHWISE_CONV_2D", "float", (1, 3, 3, 2), (1, 2, 2, 4), 3, **options)


def lstm(inputs=24, left_out=None):
    m = integer_lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", units=4)
    m.operators[0].inputs = [None if at == left_out else x for at, x in enumerate(m.operators[0].inputs[:inputs])]
    return m


FORMS = {
    "unscaled sum": (plain_model("SUM", [MATRIX, ints([0])], Y, {}, "INT8"), FAULT),
    "half table": (plain_model("EMBEDDING_LOOKUP", [ints([2, 0]), MATRIX], FLOATS, {}, "FLOAT16"), FAULT),
    "table's zero point": (edited(plain_model("GELU", [MATRIX], Y, {}, "QINT16"), 1, zero_point=99), FAULT),
    "raw products": (plain_model("BATCH_MATMUL", [MATRIX, data(4, 2)], INDICES, {}, "QINT8"), FAULT),
    "broadcast shift": (plain_model("STABLEHLO_SHIFT_LEFT", [MATRIX, data(4)], Y, {}, "INT32"), FAULT),
    "padded blocks": (plain_model("SPACE_TO_BATCH_ND", PADDED_BLOCKS, Y, {}, "QINT8"), DISAGREE),
    "clamped sum": (plain_model("ADD", PAIR, Y, {"fused_activation_function": "RELU6"}, "INT32"), DISAGREE),
    "depth multiplier": (depthwise(1), DISAGREE),
    "cell's zero point": (edited(lstm(), 1, zero_point=127), DISAGREE),
    "short cell": (lstm(inputs=20), MICRO),
    "half a gate": (lstm(left_out=1), NEITHER),
    "unset type": (plain_model("ARG_MAX", [MATRIX, ints(0)], INDICES, {}, "FLOAT32"), LITERT),
    "no axes": (plain_model("REVERSE_V2", [MATRIX, ints([])], Y, {}, "FLOAT32"), LITERT),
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


def test_the_right_depth_multiplier_is_quiet(worker):
    assert judge(Trial(depthwise(2)), worker).kind == "agrees"
