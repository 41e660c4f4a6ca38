import numpy as np
import pytest

from tests.mapping.recurrent_models import BATCH, DEPTH, STEPS, UNITS, integer_lstm
from tests.oracles import assert_witnessed, tosa_opt_accepts
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.mapping.shared_steps.exponentials import lstm_gate_table

TARGET = "TOSA-1.0+INT+doubleround+variable+8k"
SEQUENCE = "UNIDIRECTIONAL_SEQUENCE_LSTM"


def exact(m, steps=4):
    part = assert_witnessed(m.build(), TARGET, steps=steps)
    assert not part.findings
    assert tosa_opt_accepts(part.graph, TARGET)


@pytest.mark.parametrize("op", ["LSTM", SEQUENCE])
@pytest.mark.parametrize(
    "features", ["", "cifg clip", "peephole", "projection clip", "norm", "cifg peephole projection norm"]
)
def test_int8_lstm(op, features):
    exact(integer_lstm(op, features), steps=3 if op == "LSTM" else 2)


@pytest.mark.parametrize("zero_point", [-128, 127])
def test_any_zero_point_before_a_projection(zero_point):
    m = integer_lstm("LSTM", "projection")
    m.operators[0].intermediates[-1].zero_point = zero_point
    exact(m)


def test_time_major():
    exact(integer_lstm(SEQUENCE, "peephole projection", time_major=True))


@pytest.mark.parametrize("exponent", range(-15, -8))
def test_every_scale_of_the_cell_state(exponent):
    exact(integer_lstm(SEQUENCE, cell_scale=2.0**exponent, units=128), steps=2)


@pytest.mark.parametrize("units", [1, 3, 100])
def test_normalization_of_any_number_of_units(units):
    exact(integer_lstm("LSTM", "norm", units=units), steps=2)


@pytest.mark.parametrize("scale", [2**-8, 2**-16, 0.0003])
def test_any_other_scale_of_the_cell_state_is_refused(scale):
    [finding] = validate(integer_lstm("LSTM", cell_scale=scale).build()).findings
    assert "not a power of two from" in finding.detail


def test_a_sequence_that_would_unroll_past_the_budget_is_refused():
    m = integer_lstm(SEQUENCE, "norm")
    m.inputs[0].shape = (BATCH, 4000, DEPTH)
    [finding] = validate(m.build()).findings
    assert finding.rule == "mapping.not-mapped"
    assert "unrolls to" in finding.detail


def basic_lstm(units, state_is_input=False):
    m, rng = ModelBuilder(), np.random.default_rng(0)
    activation, state = {"scale": 1 / 128, "zero_point": 128}, {"scale": 2**-11}
    held = m.input if state_is_input else lambda *operand, **details: m.tensor(*operand, variable=True, **details)
    operands = [
        m.input("UINT8", (BATCH, DEPTH), **activation),
        held("UINT8", (BATCH, units), **activation),
        m.constant(rng.integers(0, 256, (4 * units, DEPTH + units)), "UINT8", scale=0.003, zero_point=120),
        m.constant(rng.integers(-200000, 200000, 4 * units), "INT32", scale=0.003 / 128),
        held("INT16", (BATCH, units), **state),
    ]
    outputs = [m.output(type, (), **details) for type, details in [("UINT8", activation), ("INT16", state)] * 2]
    m.op("LSTM", operands, outputs, kernel_type="BASIC", fused_activation_function="TANH")
    return m


@pytest.mark.parametrize("state_is_input", [False, True])
def test_basic_lstm(state_is_input):
    exact(basic_lstm(200, state_is_input))


@pytest.mark.parametrize("bits", range(7))
def test_the_gate_tables_follow_their_functions(bits):
    x = np.arange(-32768, 32768) / 2 ** (15 - bits)
    for name, function in (("tanh", np.tanh), ("logistic", lambda x: 1 / (1 + np.exp(-x)))):
        assert np.abs(np.frombuffer(lstm_gate_table(name, bits), "<i2") - 32768 * function(x)).max() < 16


@pytest.mark.parametrize(("type", "intermediates"), [("INT16", True), ("INT8", False)])
@pytest.mark.parametrize("features", ["", "clip"])
def test_lstms_that_only_tflite_micro_runs(type, intermediates, features):
    m = integer_lstm(SEQUENCE, features, type, intermediates=intermediates)
    m.outputs[0].shape = (BATCH, STEPS, 16)
    assert "FP" not in str(assert_witnessed(m.build(), steps=3, micro=True).requires)


def svdf(state, zero_point=0, rank=2, memory=3, state_scale=2**-2):
    m, rng, filters = ModelBuilder(), np.random.default_rng(0), UNITS * rank
    wide = 64 if state == "INT16" else 1
    features, times = rng.integers(-127, 128, (filters, DEPTH)), rng.integers(-127, 128, (filters, memory))
    operands = [
        m.input("INT8", (BATCH, DEPTH), scale=2**-5, zero_point=-20),
        m.constant(features, "INT8", scale=2**-7),
        m.constant(times * wide, state, scale=2**-7 / wide),
        m.constant(np.arange(UNITS) * 500 * wide**2, "INT32", scale=2**-7 * state_scale / wide**2),
        m.tensor(state, (BATCH, filters * memory), variable=True, scale=state_scale / wide, zero_point=zero_point),
    ]
    m.op("SVDF", operands, [m.output("INT8", (), scale=0.3, zero_point=7)], rank=rank, fused_activation_function="RELU")
    return m


@pytest.mark.parametrize(("rank", "memory"), [(1, 1), (2, 3)])
def test_svdf(rank, memory):
    exact(svdf("INT16", rank=rank, memory=memory))


def with_state_shown(m, batch):
    """Enough values of 16 bits to show a scale that is wrong in its 24th."""
    for tensor in (m.inputs[0], *(tensor for tensor in m.tensors if tensor.variable)):
        tensor.shape = (batch, tensor.shape[1])
    m.outputs += [tensor for tensor in m.tensors if tensor.variable]
    return m


def test_scales_are_worked_out_in_the_precision_of_the_kernel():
    exact(with_state_shown(integer_lstm("LSTM", "norm", units=64), 300), steps=2)
    m = svdf("INT16", rank=16, state_scale=0.0913)
    m.tensors[0].scale, m.tensors[1].scale = 0.0317, 0.00713
    exact(with_state_shown(m, 300), steps=2)


def test_the_sums_of_svdf_wrap():
    exact(svdf("INT16", rank=64, memory=4, state_scale=2**-8))


@pytest.mark.parametrize("zero_point", [0, -30])
def test_svdf_with_int8_state_follows_tflite_micro(zero_point):
    m = svdf("INT8", zero_point)
    m.outputs[0].shape = (BATCH, UNITS)
    assert_witnessed(m.build(), TARGET, steps=4, micro=True)
