import pytest

from tests.mapping.recurrent_models import BATCH, DEPTH, UNITS, FloatModel, clips, per_gate
from tests.oracles import assert_witnessed, tosa_opt_accepts
from tosa_validator import validate
from tosa_validator.core import limits

FLOAT_TARGET = "TOSA-1.0+FP+variable+8k"
WEIGHTS = ["FLOAT32", "INT8", "UINT8"]
LSTM_FEATURES = ["", "cifg", "peephole", "projection clip", "norm", "cifg peephole projection norm clip"]


def witnessed(m, warnings=()):
    hybrid = m.weight_type != "FLOAT32"
    part = assert_witnessed(m.build(), FLOAT_TARGET, steps=3)
    assert [finding.rule for finding in part.findings] == (["mapping.approximate"] if hybrid else list(warnings))
    return part


def results(m, merged):
    return [m.output("FLOAT32", ()) for _ in range(1 if merged else 2)]


@pytest.mark.parametrize("activation", ["NONE", "RELU", "RELU6", "RELU_N1_TO_1", "TANH"])
def test_rnn(activation):
    m = FloatModel()
    operands = [m.input("FLOAT32", (BATCH, DEPTH)), *m.rnn_cell()]
    m.op("RNN", operands, [m.output("FLOAT32", ())], fused_activation_function=activation)
    witnessed(m)


@pytest.mark.parametrize("time_major", [True, False])
@pytest.mark.parametrize("weights", WEIGHTS)
def test_sequence_rnn(weights, time_major):
    m = FloatModel(weights)
    operands, y = [m.sequence(time_major), *m.rnn_cell()], m.output("FLOAT32", ())
    m.op("UNIDIRECTIONAL_SEQUENCE_RNN", operands, [y], time_major=time_major, fused_activation_function="TANH")
    witnessed(m)


@pytest.mark.parametrize(("time_major", "merged"), [(True, True), (False, False)])
@pytest.mark.parametrize("auxiliary", ["none", "weighted", "for the backward cell"])
def test_bidirectional_rnn(auxiliary, time_major, merged):
    m = FloatModel()
    operands = [m.sequence(time_major), *m.rnn_cell(), *m.rnn_cell()]
    operands.append(None if auxiliary == "none" else m.sequence(time_major))
    operands += [m.weights(UNITS, DEPTH) if auxiliary == "weighted" else None for _ in range(2)]
    options = {"time_major": time_major, "merge_outputs": merged, "fused_activation_function": "TANH"}
    m.op("BIDIRECTIONAL_SEQUENCE_RNN", operands, results(m, merged), **options)
    witnessed(m)


def lstm(op, features, weights="FLOAT32", activation="TANH", shape=None, **options):
    m = FloatModel(weights)
    x = m.input("FLOAT32", shape, name="x") if shape else m.sequence(options.get("time_major"))
    norms = per_gate(features, lambda: m.real(UNITS) if "norm" in features else None)
    operands = [x, *m.lstm_cell(features), *m.lstm_states(features), *norms]
    m.op(op, operands, [m.output("FLOAT32", ())], fused_activation_function=activation, **clips(features), **options)
    return m


@pytest.mark.parametrize("features", LSTM_FEATURES)
def test_lstm(features):
    witnessed(lstm("LSTM", features, shape=(BATCH, DEPTH)))


@pytest.mark.parametrize("time_major", [True, False])
@pytest.mark.parametrize(
    ("features", "weights", "activation"),
    [
        (LSTM_FEATURES[-1], "FLOAT32", "TANH"),
        ("diagonal", "FLOAT32", "RELU"),
        ("peephole projection", "INT8", "TANH"),
        ("cifg", "UINT8", "TANH"),
    ],
)
def test_sequence_lstm(features, weights, activation, time_major):
    part = witnessed(lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", features, weights, activation, time_major=time_major))
    assert tosa_opt_accepts(part.graph, FLOAT_TARGET)


@pytest.mark.parametrize(("time_major", "merged"), [(True, True), (False, False)])
@pytest.mark.parametrize(
    ("auxiliary", "features"), [("none", "peephole projection clip"), ("weighted", "cifg"), ("backward", "")]
)
def test_bidirectional_lstm(auxiliary, features, time_major, merged):
    m = FloatModel()
    operands = [m.sequence(time_major), *m.lstm_cell(features), *m.lstm_cell(features)]
    operands += [*m.lstm_states(features), *m.lstm_states(features)]
    operands.append(None if auxiliary == "none" else m.sequence(time_major))
    for _ in range(2):
        operands += per_gate(features, lambda: m.weights(UNITS, DEPTH) if auxiliary == "weighted" else None)
    options = {"time_major": time_major, "merge_outputs": merged, "fused_activation_function": "TANH"}
    m.op("BIDIRECTIONAL_SEQUENCE_LSTM", operands, results(m, merged), **options, **clips(features))
    witnessed(m)


@pytest.mark.parametrize("op", ["LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM"])
def test_a_hybrid_cell_may_round_its_inputs_about_a_zero_point(op):
    shape = (BATCH, DEPTH) if op == "LSTM" else None
    witnessed(lstm(op, "projection norm", "INT8", shape=shape, asymmetric_quantize_inputs=True))


def test_basic_lstm():
    m = FloatModel()
    operands = [m.input("FLOAT32", (BATCH, DEPTH)), m.state(UNITS)]
    operands += [m.real(4 * UNITS, DEPTH + UNITS), m.real(4 * UNITS), m.state(UNITS)]
    outputs = [m.output("FLOAT32", ()) for _ in range(4)]
    m.op("LSTM", operands, outputs, kernel_type="BASIC", fused_activation_function="TANH")
    witnessed(m)


def svdf(weights, rank, memory, biased=True, filters=None):
    m, filters = FloatModel(weights), filters or UNITS * rank
    operands = [m.input("FLOAT32", (BATCH, DEPTH)), m.weights(filters, DEPTH), m.weights(filters, memory)]
    operands += [m.real(UNITS) if biased else None, m.state(filters * memory)]
    m.op("SVDF", operands, [m.output("FLOAT32", ())], rank=rank, fused_activation_function="RELU")
    return m


@pytest.mark.parametrize(("rank", "memory", "biased"), [(1, 1, True), (2, 2, False), (3, 4, True)])
@pytest.mark.parametrize("weights", WEIGHTS)
def test_svdf(weights, rank, memory, biased):
    witnessed(svdf(weights, rank, memory, biased), [] if biased else ["tflite.micro-refuses"])


@pytest.mark.parametrize(
    ("model", "rule", "words"),
    [
        (svdf("FLOAT32", 3, 2, filters=UNITS), "tflite.operands", "the rank 3"),
        (lstm("LSTM", "", shape=(BATCH + 1, DEPTH)), "tflite.operands", "a batch of 3 needs [3, 4]"),
        (lstm("LSTM", "", shape=(BATCH, DEPTH + 1)), "tflite.operands", "do not fit 6 features"),
        (lstm("LSTM", "", shape=(DEPTH,)), "tflite.operands", "not a batch of steps"),
        (lstm("LSTM", "", shape=(limits.MAX_UNROLLED_STEPS + 1, BATCH, DEPTH)), "mapping.not-mapped", "4,097 steps"),
    ],
)
def test_a_cell_that_cannot_be_mapped_says_why(model, rule, words):
    [finding] = validate(model.build()).findings
    assert finding.rule == rule
    assert words in finding.detail


def test_the_steps_of_a_sequence_share_their_weights():
    graph = witnessed(lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", "")).graph
    assert len({node.inputs[1] for node in graph.entries[0].nodes if node.op == "CONV2D"}) == 8
