"""The forms that a device gets for slicing, searching, transposing and rows of rescales."""

import pytest

from tests.mapping.device_forms.forms import U55, U85, operators
from tests.mapping.single import Value, every_value, quantized, single
from tests.oracles import assert_witnessed
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder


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
