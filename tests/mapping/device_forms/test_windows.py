"""The forms that a device gets for convolutions, pools and resizing."""

import pytest

from tests.devices.test_own_device import limit
from tests.mapping.device_forms.forms import U55, U85, operators
from tests.mapping.single import INT, QUANTIZED, Value, quantized, single
from tests.mapping.weighted import weighted_model
from tests.oracles import assert_witnessed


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
