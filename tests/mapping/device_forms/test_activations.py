"""The forms that a device gets for activations and softmax."""

import numpy as np
import pytest

from tests.checking import checked
from tests.mapping.device_forms.forms import EVERY_INT16, U55, U85, operators, softmax
from tests.mapping.single import INT, Value, every_value, quantized, single
from tests.oracles import assert_witnessed, run_reference
from tosa_validator.formats.tflite.builder import ModelBuilder


@pytest.mark.parametrize("device", [U55, U85])
def test_a_function_of_one_8_bit_tensor_is_one_table(device):
    m = ModelBuilder()

    def op(name, *operands, type="INT8", scale=0.04, zero_point=-11, **options):
        details = {} if type == "BOOL" else {"scale": scale, "zero_point": zero_point}
        m.op(name, operands, [result := m.tensor(type, (4, 64), **details)], **options)
        return result

    x, constant = m.input("INT8", (4, 64), scale=0.05, zero_point=3), m.constant(40, "INT8", scale=0.01)
    swish = op("MUL", x, op("LOGISTIC", x, scale=1 / 256, zero_point=-128))
    leak = op("LEAKY_RELU", op("SUB", op("ABS", x), constant, scale=0.07), alpha=-0.3)
    slopes = m.constant([30] * 64, "INT8", scale=0.01)
    m.outputs.append(op("PRELU", op("SELECT", op("GREATER", x, constant, type="BOOL"), leak, swish), slopes))
    assert operators(m.build(), device, inputs=[every_value("INT8").reshape(4, 64)]) == ["TABLE"]


@pytest.mark.parametrize("alpha", [0.2, 1.7, -0.4])
def test_an_int16_leaky_rectifier_needs_no_select(alpha):
    values = every_value("INT16")
    model = single("LEAKY_RELU", [quantized("INT16", values.shape)], quantized("INT16", (), 3.1), alpha=alpha)
    assert "SELECT" not in operators(model, U55, inputs=[values], exact=True)


@pytest.mark.parametrize(("alpha", "gain"), [(0.1, 1), (0.3, 0.99999), (-0.4, 0.71), (1.7, 0.4)])
def test_a_close_int16_leaky_rectifier_is_one_table(alpha, gain):
    model = single("LEAKY_RELU", [Value("INT16", (65536,), 1e-4 * gain)], Value("INT16", (), 1e-4), alpha=alpha)
    assert operators(model, U55, inputs=[EVERY_INT16], close=1) == ["TABLE", "RESCALE"]


def test_a_leak_that_rounding_makes_the_steeper_side_is_exact_too():
    model = single("LEAKY_RELU", [Value("INT16", (65536,), 0.5)], Value("INT16", (), 1.0), alpha=0.9)
    assert "MAXIMUM" not in operators(model, U55, inputs=[EVERY_INT16], exact=True)


@pytest.mark.parametrize(
    ("slopes", "last"), [([30] * 4, "TABLE"), ([-90, 0, 9, 99], "MAXIMUM"), ([1, 2, 3, 127], "ADD")]
)
def test_slopes_take_the_fewest_passes_that_they_allow(slopes, last):
    operands = [quantized("INT8", (256, 4), offset=17), Value("INT8", (), 0.01, data=slopes)]
    model, rows = single("PRELU", operands, quantized("INT8", (), 3.0, -30)), every_value("INT8")[:, None]
    found = operators(model, U55, inputs=[np.repeat(rows, 4, axis=1)])
    assert [op for op in found if op != "RESCALE"][-1] == last


def test_the_constants_of_an_exact_int16_sum_are_scaled_beforehand():
    operands = [Value("INT16", (64, 3), 2.4e-4), Value("INT16", (), 3.1e-5, data=[32767, -20001, 3])]
    part = assert_witnessed(single("ADD", operands, Value("INT16", (), 2.5e-4)), U55, exact=True)
    assert all(node.inputs[0].data is None for node in part.graph.entries[0].nodes)


@pytest.mark.parametrize("constant", [32767, -20001, 3, 0])
def test_an_int16_sum_with_one_constant_is_one_operator(constant):
    operands = [Value("INT16", (65536,), 2.4e-4), Value("INT16", (), 3.1e-5, data=[constant])]
    model = single("ADD", operands, Value("INT16", (), 2.5e-4))
    assert len(operators(model, U55, inputs=[EVERY_INT16], exact=True)) == 4


@pytest.mark.parametrize("type", ["INT8", "UINT8"])
def test_slopes_by_channel_need_no_select(type):
    slopes = Value(type, (), 0.02, 50, data=[0, 49, 60, 127])
    model = single("PRELU", [quantized(type, (256, 4), offset=17), slopes], quantized(type, (), 3.0, -30))
    assert "SELECT" not in operators(model, U55, inputs=[np.repeat(every_value(type)[:, None], 4, axis=1)])


@pytest.mark.parametrize("spread", [0.7, 5.3, 8.0, 10.6, 21.2, 90.0, 5e4, 1.7e5])
@pytest.mark.parametrize(("op", "steps"), [("LOGISTIC", 3), ("TANH", 5)])
def test_int16_sigmoids_for_every_input(op, steps, spread):
    model = single(op, [Value("INT16", (65536,), spread / 32768)], Value("INT16", (), 2.0**-15))
    assert operators(model, U55, inputs=[EVERY_INT16], close=steps).count("TABLE") == 1
    assert operators(model, U55, inputs=[EVERY_INT16], exact=True).count("TABLE") == 2


@pytest.mark.parametrize("scale", [5.4, 18.6, 1e6])
@pytest.mark.parametrize(("device", "exact"), [(INT, True), (U55, True), (U55, False)])
def test_int16_sigmoids_follow_the_curve_where_litert_wraps_around(device, exact, scale):
    x = every_value("INT16")
    for op, curve in (("TANH", np.tanh(x * scale)), ("LOGISTIC", (1 + np.tanh(x * scale / 2)) / 2)):
        part = checked(single(op, [Value("INT16", x.shape, scale)], Value("INT16", (), 2.0**-15)), device, exact=exact)
        [[got]] = run_reference(part.graph, [[x.astype(np.int16)]])
        assert np.abs(got - 32768 * curve).max() <= 2


@pytest.mark.parametrize("op", ["EXP", "GELU"])
def test_an_int16_curve_is_a_table(op):
    model = single(op, [quantized("INT16", (65536,), 2.0)], quantized("INT16", (), 7.5))
    assert operators(model, U85, inputs=[EVERY_INT16]) == ["TABLE", "RESCALE"]


@pytest.mark.parametrize("scale", [0.004, 0.05, 0.7])
@pytest.mark.parametrize(("device", "classes"), [(U85, 2), (U85, 200), (U55, 1), (U55, 16)])
def test_a_close_softmax_is_within_a_step(device, classes, scale):
    # Errors add up most where all but the largest are equal.
    level = np.repeat(every_value("INT8")[:, None], classes, axis=1)
    level[:, 0] = 127
    for inputs in (None, [level]):
        assert len(operators(softmax(classes, scale), device, close=1, inputs=inputs)) < 16


@pytest.mark.parametrize(("device", "classes", "exact"), [(U55, 10, True), (U55, 17, False), (U85, 201, False)])
def test_an_exact_softmax_needs_no_gather(device, classes, exact):
    assert "GATHER" not in operators(softmax(classes), device, exact=exact)


def test_other_softmaxes_need_no_gather():
    model = single("SOFTMAX", [quantized("INT16", (40, 9))], Value("INT16", (), 2.0**-15), beta=1.0)
    assert "GATHER" not in operators(model, U55)
    assert_witnessed(softmax(9, op="LOG_SOFTMAX"), U55, tolerance=1)
