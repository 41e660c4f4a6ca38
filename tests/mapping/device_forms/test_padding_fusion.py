"""A PAD or a crop before a convolution or a pool, which a device gets as part of that operator."""

import numpy as np
import pytest

from tests.mapping.device_forms.forms import U55, U85, operators
from tosa_validator.formats.tflite.builder import ModelBuilder


def after(edge, amounts, op, type="INT8", zero_point=-9, stride=2, padding="VALID", is_returned=False):
    """`op`, with a kernel of 3x3, on an image of 8x8 that `edge` has padded or cut."""
    m, quantization = ModelBuilder(), {"scale": 0.05, "zero_point": zero_point if type == "INT8" else 0}
    x = m.input(type, (1, 8, 8, 4), **quantization)
    edged = (m.output if is_returned else m.tensor)(type, (), **quantization)
    filler = [m.constant(3, type, **quantization)] if edge == "PADV2" else []
    m.op(edge, [x, *map(m.constant, amounts), *filler], [edged])
    options = {"stride_h": stride, "stride_w": stride, "padding": padding}
    if "POOL" in op:
        m.op(op, [edged], [m.output(type, (), **quantization)], filter_height=3, filter_width=3, **options)
    else:
        values = np.random.default_rng(0).integers(-127, 128, (4 if op == "CONV_2D" else 1, 3, 3, 4))
        bias = m.constant([5, -6, 7, 8], "INT32" if type == "INT8" else "INT64", scale=5e-5)
        weight = m.constant(values, "INT8", scale=0.001)
        m.op(op, [edged, weight, bias], [m.output(type, (), **quantization)], **options)
    return m.build()


def padded(rows, columns, *arguments, channels=(0, 0), **options):
    return after("PAD", [[(0, 0), rows, columns, channels]], *arguments, **options)


@pytest.mark.parametrize("device", [U55, U85])
@pytest.mark.parametrize("type", ["INT8", "INT16"])
@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D"])
@pytest.mark.parametrize("amounts", [(1, 1), (0, 1), (2, 1), (0, 2)])
def test_a_pad_becomes_the_padding_of_a_convolution(amounts, op, type, device):
    assert len(operators(padded(amounts, amounts, op, type), device)) == 2


def test_a_pad_adds_to_the_padding_that_is_there():
    assert operators(padded((1, 0), (0, 1), "CONV_2D", stride=1, padding="SAME"), U55) == ["CONV2D", "RESCALE"]


def test_a_pad_of_the_least_value_becomes_the_padding_of_a_pool():
    assert operators(padded((1, 1), (1, 1), "MAX_POOL_2D", zero_point=-128), U55) == ["MAX_POOL2D"]


@pytest.mark.parametrize(
    "model",
    [
        padded((1, 1), (1, 1), "MAX_POOL_2D"),
        padded((1, 1), (1, 1), "AVERAGE_POOL_2D"),
        padded((1, 1), (1, 1), "MAX_POOL_2D", zero_point=-128, channels=(1, 0)),
        padded((3, 0), (0, 1), "CONV_2D"),
        padded((1, 1), (1, 1), "CONV_2D", is_returned=True),
        after(
            "PADV2",
            [
                [(0, 0), (0, 1), (0, 1), (0, 0)],
            ],
            "CONV_2D",
        ),
    ],
    ids=["maximum", "average", "channels", "beyond the kernel", "returned", "another value"],
)
def test_a_pad_stays_where_it_is_needed(model):
    assert "PAD" in operators(model, U55)


@pytest.mark.parametrize("type", ["INT8", "INT16"])
@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D"])
@pytest.mark.parametrize(("start", "columns"), [(0, 8), (1, 7), (1, 5)])
def test_zero_weights_stand_in_for_a_crop_of_columns(start, columns, op, type):
    model = after("SLICE", [[0, 0, start, 0], [1, 8, columns, 4]], op, type, stride=1 if start else 2)
    assert operators(model, U55).count("SLICE") == (not start)


def test_a_crop_stays_where_padding_takes_its_place():
    model = after("SLICE", [[0, 0, 1, 0], [1, 8, 7, 4]], "CONV_2D", stride=1, padding="SAME")
    assert "SLICE" in operators(model, U55)
