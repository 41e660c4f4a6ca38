"""The forms that a device gets. Each is held against LiteRT, and must be the form that the test is about."""

import numpy as np
import pytest

from tests.checking import checked
from tests.devices.test_own_device import limit
from tests.mapping.recurrent_models import integer_lstm
from tests.mapping.single import INT, QUANTIZED, Value, every_value, quantized, single
from tests.mapping.weighted import weighted_model
from tests.oracles import assert_witnessed, run_reference
from tosa_rules import parse_target
from tosa_validator import UsageError, validate
from tosa_validator.cli.main import run
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.graph.nodes import Graph, Region, Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.shared_steps.exponentials import as_nodes, lstm_gate, lstm_gate_table

U55, U85 = "ethos-u55", "ethos-u85"
CLOSE = "mapping.close-form"
EVERY_INT16 = np.arange(-32768, 32768)


def operators(model, device, *, close=0, **options):
    """Those of a graph that is exact, or that says that it is not and is within `close` steps."""
    part = assert_witnessed(model, device, tolerance=close, **options)
    assert (CLOSE in [finding.rule for finding in part.findings]) == bool(close)
    return [node.op for node in part.graph.entries[0].nodes if node.op != "RESHAPE"]


def every_pair(type):
    return [every_value(type).reshape(256, 1), every_value(type).reshape(1, 256)]


@pytest.mark.parametrize("seed", range(6))
def test_an_8_bit_sum_is_one_operator_and_exact_for_every_pair(seed):
    rng, op = np.random.default_rng(seed), ["ADD", "SUB"][seed % 2]
    a, b, result = (
        quantized("INT8", shape, rng.uniform(1, 9), rng.integers(-99, 99)) for shape in ((256, 1), (1, 256), ())
    )
    assert operators(single(op, [a, b], result), U85, inputs=every_pair("INT8")) == [
        "RESCALE",
        "RESCALE",
        op,
        "RESCALE",
    ]


@pytest.mark.parametrize("scale", [0.08, 0.1, 0.2, 0.0731])
@pytest.mark.parametrize("op", ["ADD", "SUB"])
def test_a_sum_of_equal_scales_is_exact_and_has_scales_that_the_u55_fuses(op, scale):
    operands = [Value("INT8", (256, 1), 0.05, 3), Value("INT8", (1, 256), 0.05, -9)]
    part = assert_witnessed(single(op, operands, Value("INT8", (), scale, 0)), U55, inputs=every_pair("INT8"))
    multiplier, shift = (x.data.values()[0] for x in part.graph.entries[0].nodes[0].inputs[1:3])
    assert multiplier >> shift == 1 << 14


def test_a_sum_that_one_rounding_would_change_is_exact_too():
    operands = [Value("INT8", (256, 1), 0.0425, 0), Value("INT8", (1, 256), 0.06, 0)]
    assert len(operators(single("ADD", operands, Value("INT8", (), 0.0956, 0)), U85, inputs=every_pair("INT8"))) == 4


def test_an_int16_sum_is_close_or_exact():
    model = single("SUB", [quantized("INT16", (4096,), 3.3), quantized("INT16", (4096,), 2.1)], quantized("INT16"))
    assert len(operators(model, U55, close=1)) == 4 < len(operators(model, U55, exact=True))


@pytest.mark.parametrize("type", ["INT8", "INT16"])
@pytest.mark.parametrize("op", ["MUL", "MAXIMUM", "MINIMUM", "ABS"])
def test_zero_points_and_widths_change_through_rescale(op, type):
    x = quantized(type, (4, 50), offset=9)
    assert set(operators(single(op, [x] if op == "ABS" else [x, x], x), U55)) == {op, "RESCALE"}


@pytest.mark.parametrize("type", QUANTIZED)
@pytest.mark.parametrize(("op", "axes"), [("MEAN", [1, 2]), ("MEAN", [2]), ("SUM", [1, 3]), ("MEAN", [3])])
def test_only_the_channels_of_narrow_values_are_summed_with_reduce_sum(op, axes, type):
    model = single(op, [quantized(type, (1, 5, 7, 6), offset=-20), axes], quantized(type, (), 9.0, 5), keep_dims=False)
    found = operators(model, U55)
    assert ("REDUCE_SUM" in found, "DEPTHWISE_CONV2D" in found) == (3 in axes, axes != [3])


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


def softmax(classes, scale=0.1, op="SOFTMAX"):
    result = Value("INT8", (), 1 / 256, -128) if op == "SOFTMAX" else Value("INT8", (), 1 / 16, 127)
    return single(op, [Value("INT8", (256, classes), scale, 5)], result, **({"beta": 1.0} if op == "SOFTMAX" else {}))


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


@pytest.mark.parametrize(
    ("reader", "scale", "is_close"),
    [("MUL", 2.0**-12, True), ("MUL", 2.0**-15, False), ("QUANTIZE", 2.0**-14, True), ("EXP", 2.0**-13, False)],
)
def test_a_close_form_is_not_taken_where_its_error_could_grow(reader, scale, is_close):
    m = ModelBuilder()
    x, gate = m.input("INT16", (999,), scale=2.0**-12), m.tensor("INT16", (999,), scale=2.0**-15)
    m.op("LOGISTIC", [x], [gate])
    m.op(reader, [gate, x] if reader == "MUL" else [gate], [m.output("INT16", (999,), scale=scale)])
    assert "TABLE" in operators(m.build(), U85, close=8 * is_close)


def test_the_errors_of_close_forms_are_added_up():
    m = ModelBuilder()
    x, *gates = m.input("INT16", (999,), scale=2.0**-12), *(m.tensor("INT16", (999,), scale=2.0**-15) for _ in "ab")
    for gate in gates:
        m.op("TANH", [x], [gate])
    m.op("MUL", gates, [m.output("INT16", (999,), scale=2.0**-15)])
    # The close form has one table, and the exact one has two.
    assert operators(m.build(), U85, close=5).count("TABLE") == 3


def test_each_way_to_insist_on_exact_forms(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.tflite").write_bytes(softmax(10))

    def is_close(*flags):
        assert run(["check", "m.tflite", "-t", U85, *flags]) == 0
        return CLOSE in capsys.readouterr().out

    assert is_close()
    assert is_close("--accept", CLOSE)
    assert not is_close("--exact")
    (tmp_path / "pyproject.toml").write_text("[tool.tosa-validator]\nexact = true\n")
    assert not is_close()
    assert not validate("m.tflite", U85, exact=True).findings
    with pytest.raises(UsageError, match="exact is true or false"):
        validate("m.tflite", U85, exact="no")


def test_a_plain_target_gets_the_form_that_needs_least():
    assert validate(softmax(10), "TOSA-1.0+INT+int16+doubleround+8k").requires == "TOSA-1.0+INT+8k"
    assert "GATHER" in operators(softmax(10), INT)


def test_a_device_of_the_users_own_is_asked(tmp_path):
    device = tmp_path / "board.toml"
    device.write_text(f'name = "board"\ntarget = "{INT}"\noperators = ["TABLE"]\n')
    model = single("LEAKY_RELU", [quantized("INT8", (256,))], quantized("INT8", offset=-50), alpha=0.1)
    assert operators(model, str(device), inputs=[every_value("INT8")]) == ["TABLE"]


def large_means(count):
    """The cheaper form of each has 100,000 weights that no file holds."""
    m = ModelBuilder()
    x = m.input("INT8", (1, 7, 7, 2048), scale=0.1)
    for _ in range(count):
        m.op("MEAN", [x, m.constant([1, 2], "INT32")], [m.output("INT8", (1, 2048), scale=0.1)], keep_dims=False)
    return m.build()


def cheaper_means(count, device):
    part = checked(large_means(count), device)
    return [node.op for node in part.graph.entries[0].nodes].count("DEPTHWISE_CONV2D"), part.findings


@pytest.mark.parametrize("device", [U55, U85])
def test_a_built_in_device_needs_no_spare_steps(device, monkeypatch):
    monkeypatch.setattr("tosa_validator.core.limits.SPARE_LIMIT_STEPS", 0)
    assert cheaper_means(200, device) == (200, [])


def test_the_trials_of_a_model_share_one_budget(tmp_path, monkeypatch):
    device = tmp_path / "board.toml"
    device.write_text(f'target = "{U85}"\n' + limit("sum(weight) < 1 << 20", owner="DEPTHWISE_CONV2D.light"))
    monkeypatch.setattr("tosa_validator.core.limits.SPARE_LIMIT_STEPS", 2_000_000)
    assert cheaper_means(2, device) == (2, [])
    taken, findings = cheaper_means(20, device)
    assert 2 <= taken < 20 and findings == []


@pytest.mark.parametrize("scheme", ["int8", "uint8", "int16"])
@pytest.mark.parametrize(
    ("op", "stride", "dilation"), [("CONV_2D", 4, 1), ("CONV_2D", 5, 2), ("DEPTHWISE_CONV_2D", 4, 1)]
)
def test_convolutions_with_long_strides(op, stride, dilation, scheme):
    options = {"stride_h": stride, "stride_w": 6, "dilation_h_factor": dilation, "padding": "SAME"}
    weights = ((2, 5, 5, 3), 0) if op == "CONV_2D" else ((1, 5, 5, 3), 3)
    assert op.replace("_2D", "2D") in operators(weighted_model(op, scheme, (1, 13, 14, 3), *weights, **options), U55)


@pytest.mark.parametrize("type", QUANTIZED)
@pytest.mark.parametrize(("op", "size", "stride"), [("MAX", 5, 4), ("AVERAGE", 10, 1), ("AVERAGE", 6, 4)])
def test_padded_pools_that_are_large_or_far_apart(op, size, stride, type):
    x = quantized(type, (1, 13, 14, 8), offset=-9)
    options = {"filter_height": size, "filter_width": size, "stride_h": stride, "stride_w": stride, "padding": "SAME"}
    assert "AVG_POOL2D" not in operators(
        single(f"{op}_POOL_2D", [x], Value(type, (), x.scale, x.zero_point), **options), U55
    )


@pytest.mark.parametrize("scheme", ["int8", "uint8", "int16", "int16-int32-bias"])
@pytest.mark.parametrize(
    ("kernel", "stride", "padding", "size"),
    [(3, 2, "SAME", 9), (4, 3, "VALID", 16), (2, 4, "SAME", 20), (3, 1, "SAME", 5)],
)
def test_a_transposed_convolution_is_one_convolution_for_each_phase(kernel, stride, padding, size, scheme):
    options = {"stride_h": stride, "stride_w": stride, "padding": padding, "result_shape": (1, size, size, 2)}
    model = weighted_model("TRANSPOSE_CONV", scheme, (1, 5, 5, 3), (2, kernel, kernel, 3), **options)
    assert operators(model, U55).count("CONV2D") == stride * stride
    assert "TRANSPOSE_CONV2D" in operators(model, None)


def test_weights_that_are_computed_at_run_time_take_matmul():
    operands = [
        quantized("INT8", (2, 4, 6), offset=7),
        quantized("INT8", (3, 6)),
        Value("INT32", (), 0.001, data=[900, 0, -70]),
    ]
    assert "MATMUL" in operators(single("FULLY_CONNECTED", operands, quantized("INT8", (), 30.0)), U55)


def resize(op, type, size, **options):
    x = quantized(type, (1, 4, 5, 3))
    return single(f"RESIZE_{op}", [x, size], Value(type, (), x.scale, x.zero_point), **options)


@pytest.mark.parametrize("type", QUANTIZED)
@pytest.mark.parametrize(
    ("size", "mode"),
    [([8, 10], "half_pixel_centers"), ([4, 20], "half_pixel_centers"), ([16, 20], ""), ([7, 9], "align_corners")],
)
def test_bilinear_enlarging_is_a_convolution_or_an_average(size, mode, type):
    found = operators(resize("BILINEAR", type, size, **({mode: True} if mode else {})), U55)
    assert ("DEPTHWISE_CONV2D" if mode == "half_pixel_centers" else "AVG_POOL2D") in found


@pytest.mark.parametrize(("size", "form"), [([16, 20], "RESIZE"), ([12, 10], "TILE"), ([7, 3], "CONCAT")])
def test_nearest_enlarging(size, form):
    assert set(operators(resize("NEAREST_NEIGHBOR", "INT8", size), U55)) - {"SLICE"} == {form}


def test_bilinear_sums_are_rounded_in_one_pass():
    assert operators(resize("BILINEAR", "INT8", [8, 10], half_pixel_centers=True), U85, close=1) == [
        "RESIZE",
        "RESCALE",
    ]
    model = resize("BILINEAR", "INT16", [7, 13], half_pixel_centers=True)
    assert operators(model, U85, close=1) == ["RESIZE", "RESCALE"]
    assert "RESIZE" not in operators(model, U85, exact=True)


@pytest.mark.parametrize("size", [[12, 10], [4, 15], [7, 13], [3, 2], [32, 9]])
@pytest.mark.parametrize("mode", [{}, {"half_pixel_centers": True}, {"align_corners": True}])
def test_an_8_bit_bilinear_sum_is_only_shifted(size, mode):
    *_, last = assert_witnessed(resize("BILINEAR", "INT8", size, **mode), U85, exact=True).graph.entries[0].nodes
    assert (last.op, list(last.inputs[1].data.values())) == ("RESCALE", [1 << 30])


@pytest.mark.parametrize("type", ["INT8", "INT16"])
def test_a_lone_row_is_repeated_after_a_bilinear_sum(type):
    x = quantized(type, (1, 1, 5, 3))
    model = single("RESIZE_BILINEAR", [x, [3, 10]], Value(type, (), x.scale, x.zero_point))
    assert operators(model, U85, close=1) == ["RESIZE", "RESCALE", "TILE"]
    assert {"AVG_POOL2D", "TILE"} <= set(operators(model, U55))


def test_an_exact_int16_enlargement_is_a_convolution():
    assert "DEPTHWISE_CONV2D" in operators(
        resize("BILINEAR", "INT16", [8, 10], half_pixel_centers=True), U85, exact=True
    )


def dilations(op, scheme, factors, device):
    weights = ((2, 3, 2, 3), 0) if op == "CONV_2D" else ((1, 3, 2, 6), 3)
    options = {"dilation_h_factor": factors[0], "dilation_w_factor": factors[1], "stride_h": 1, "stride_w": 1}
    model = weighted_model(op, scheme, (1, 13, 14, 3), *weights, padding="SAME", **options)
    nodes = assert_witnessed(model, device).graph.entries[0].nodes
    return [tuple(node.attributes["dilation"]) for node in nodes if "dilation" in node.attributes]


@pytest.mark.parametrize("scheme", ["int8", "uint8", "int16"])
@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D"])
@pytest.mark.parametrize(("factors", "kept"), [((2, 1), (2, 1)), ((3, 4), (1, 2)), ((33, 1), (33, 1))])
def test_a_long_dilation_becomes_zeros_between_the_weights(op, scheme, factors, kept):
    assert dilations(op, scheme, factors, U55) == [kept]


@pytest.mark.parametrize("scheme", ["int8", "uint8", "int16"])
@pytest.mark.parametrize(
    ("kernel", "stride", "padding"), [((4, 4), (4, 4), "VALID"), ((7, 5), (4, 2), "SAME"), ((1, 9), (1, 5), "SAME")]
)
def test_a_long_stride_becomes_a_convolution_over_patches(kernel, stride, padding, scheme):
    options = {"stride_h": stride[0], "stride_w": stride[1], "padding": padding}
    model = weighted_model("CONV_2D", scheme, (2, 17, 18, 3), (2, *kernel, 3), **options)
    nodes = assert_witnessed(model, U85).graph.entries[0].nodes
    assert [tuple(node.attributes["stride"]) for node in nodes if node.op == "CONV2D"] == [(1, 1)]


@pytest.mark.parametrize("scheme", ["int8", "uint8", "int16"])
def test_a_multiplier_on_a_large_image_repeats_the_channels_first(scheme):
    options = {"stride_h": 1, "stride_w": 1, "padding": "SAME"}
    model = weighted_model("DEPTHWISE_CONV_2D", scheme, (1, 257, 256, 2), (1, 2, 2, 6), 3, **options)
    assert [each for each in operators(model, U55) if each != "RESCALE"] == ["CONV2D", "DEPTHWISE_CONV2D"]


def test_a_device_without_dilations_gets_none(tmp_path):
    device = tmp_path / "board.toml"
    device.write_text(f'target = "{INT}"\n' + limit("dilation == [1, 1]"))
    assert dilations("CONV_2D", "int8", (2, 4), device) == [(1, 1)]
    assert dilations("CONV_2D", "int8", (2, 4), INT) == [(2, 4)]


@pytest.mark.parametrize("type", ["INT8", "INT16"])
@pytest.mark.parametrize(
    ("shape", "strides", "forms"),
    [
        ((2, 9, 8, 3), [1, 2, 3, 1], {"SLICE", "MAX_POOL2D"}),
        ((9, 4), [-3, 1], {"SLICE", "MAX_POOL2D", "REVERSE"}),
        ((3, 2, 9, 8, 4), [2, 1, 1, 3, 3], {"SLICE", "MAX_POOL2D", "PAD"}),
        ((9, 4), [4, 1], {"SLICE", "PAD"}),
        ((9,), [2], {"SLICE", "PAD"}),
    ],
)
def test_a_strided_slice_is_a_pool_of_one_pixel(shape, strides, forms, type):
    x, everything, zeros = quantized(type, shape), (1 << len(shape)) - 1, [0] * len(shape)
    model = single("STRIDED_SLICE", [x, zeros, zeros, strides], x, begin_mask=everything, end_mask=everything)
    assert {"SLICE", *operators(model, U55)} == forms


@pytest.mark.parametrize(("rows", "forms"), [(15, ["REDUCE_MAX"]), (16, ["TRANSPOSE", "REDUCE_MAX"])])
def test_many_rows_are_searched_as_channels(rows, forms):
    x = quantized("INT8", (rows, 1, 7))
    assert operators(single("REDUCE_MAX", [x, [2]], Value("INT8", (), x.scale), keep_dims=False), U55) == forms


@pytest.mark.parametrize(
    ("op", "operand", "options"),
    [("REDUCE_MIN", [1], {"keep_dims": False}), ("RESIZE_NEAREST_NEIGHBOR", [32, 32], {"half_pixel_centers": True})],
)
def test_unsigned_edges_are_kept_apart_from_what_a_device_refuses_beside_them(op, operand, options):
    x = quantized("UINT8", (1, 16, 16, 1))
    model = single(op, [x, operand], Value("UINT8", (), x.scale, x.zero_point), **options)
    for device, entering in (U55, (1 << 30) + 1), (U85, 1 << 30):
        part = assert_witnessed(model, device, inputs=[every_value("UINT8").reshape(x.shape)])
        rescales = [node for node in part.graph.entries[0].nodes if node.op == "RESCALE"]
        assert part.findings == []
        assert [node.inputs[1].data.values()[0] for node in rescales] == [entering, (1 << 30) + 1]


@pytest.mark.parametrize(("order", "joined"), [([3, 0, 1, 2], (49, 2048)), ([1, 3, 2, 0], (7, 7, 2048))])
def test_a_large_transposition_takes_as_few_axes_as_it_can(order, joined):
    x = quantized("INT8", (1, 7, 7, 2048))
    nodes = assert_witnessed(single("TRANSPOSE", [x, order], Value("INT8", (), x.scale)), U55).graph.entries[0].nodes
    assert [node.inputs[0].shape for node in nodes if node.op == "TRANSPOSE"] == [joined]


@pytest.mark.parametrize("device", [U55, U85])
def test_a_row_of_rescales_of_scale_one_is_broken(device):
    m = ModelBuilder()
    x, total = m.input("INT16", (1, 4, 4, 8), scale=0.001), m.tensor("INT16", (1, 1, 4, 8), scale=0.001)
    m.op("SUM", [x, m.constant([1], "INT32")], [total], keep_dims=True)
    m.op("ABS", [total], [m.output("INT16", total.shape, scale=0.001)])
    assert validate(m.build(), device).findings == ()
    computing = [name for name in operators(m.build(), device) if name != "TILE"]
    assert computing == ["DEPTHWISE_CONV2D", "RESCALE", "RESCALE", "RESCALE", "ABS", "RESCALE"]


def test_searching_reversing_and_gathering_along_other_axes():
    x = quantized("INT8", (2, 5, 6))
    assert "ARGMAX" in operators(single("ARG_MIN", [x, [1]], Value("INT32"), output_type="INT32"), U55)
    assert operators(single("REVERSE_V2", [x, [2]], x), U55) == ["REVERSE"]
    gather = single("GATHER", [x, [4, 5, 0]], Value("INT8", (), x.scale), axis=2)
    assert operators(gather, U55) == ["SLICE", "SLICE", "CONCAT"]


def test_an_integer_lstm_needs_no_gather():
    assert "GATHER" not in operators(integer_lstm("UNIDIRECTIONAL_SEQUENCE_LSTM").build(), U55, steps=2)


@pytest.mark.parametrize(("name", "bits"), [("logistic", 3), *(("tanh", bits) for bits in range(7))])
def test_a_computed_gate_is_its_table(name, bits):
    g, x = Builder(parse_target(INT), None, 1000), Tensor("i32", (65536,))
    graph = Graph([Region("main", [x], g.nodes, [lstm_gate(as_nodes(g), name, bits, x)])], version="1.0")
    [[got]] = run_reference(graph, [[EVERY_INT16]])
    assert (got == np.frombuffer(lstm_gate_table(name, bits), "<i2")).all()
