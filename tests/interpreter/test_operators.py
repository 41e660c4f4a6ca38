"""Results at the edges, worked out from the specification."""

from math import inf, nan

import numpy as np
import pytest

from tests.interpreter.nodes import INT32_MAX, INT32_MIN, c, dot, op, rescale, result
from tosa_validator.graph import packing
from tosa_validator.graph.element_types import ELEMENT_TYPES
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.interpreter.arrays import converted, packed, real_values, unpacked
from tosa_validator.interpreter.runner import evaluate
from tosa_validator.interpreter.windows import Axis, taps

HALF = 1 << 30
FLOATS = c("fp32", [1, nan, 3, 3, nan])
WINDOW = {"pad": (0, 0, 1, 0), "stride": (1, 1)}
PADDED_INFINITY = op(
    "CONV2D",
    *(c("fp32", each) for each in ([[[[2]]]], [[[[inf], [3]]]], [1], [0], [0])),
    dilation=(1, 1),
    acc_type="FP32",
    **WINDOW,
)
ZERO = c("i8", [0])
CASES = [
    (op("ARGMAX", FLOATS, out="i32", shape=(), axis=0), 1),
    (op("ARGMAX", FLOATS, out="i32", shape=(), axis=0, nan_mode="IGNORE"), 2),
    (op("ARGMAX", c("fp16", [nan, -inf]), out="i32", shape=(), axis=0, nan_mode="IGNORE"), 1),
    (op("CLAMP", FLOATS, min_val=2, max_val=2.5, nan_mode="IGNORE"), [2, 2, 2.5, 2.5, 2]),
    (op("MAXIMUM", c("fp32", [-0.0, 0.0]), c("fp32", [0.0, -0.0])), [-0.0, 0.0]),
    (op("MINIMUM", c("bf16", [-0.0, 0.0]), c("bf16", [0.0, -0.0])), [0.0, -0.0]),
    (op("INTDIV", c("i32", [-7, 7, -8]), c("i32", [2, -2, 2])), [-3, -3, -4]),
    (op("MUL", c("i32", [65537]), c("i32", [65536]), ZERO), [65536]),
    (op("MUL", c("i32", [INT32_MIN, -3]), c("i32", [INT32_MIN, 1]), c("i8", [63])), [1, 0]),
    (op("ARITHMETIC_RIGHT_SHIFT", c("i8", [127, -3, 5]), c("i8", [1, 1, 0]), round=True), [64, -1, 5]),
    (op("LOGICAL_RIGHT_SHIFT", c("i16", [-1]), c("i16", [1])), [32767]),
    (op("CLZ", c("i64", [0, 1, (1 << 62) - 1, -1])), [64, 63, 2, 0]),
    (op("NEGATE", c("i8", [-128, 3]), c("i8", [1]), c("i8", [2])), [127, 0]),
    (op("CAST", c("fp32", [0.5, 1.5, -2.5, 3e9, -inf]), out="i32"), [0, 2, -2, INT32_MAX, INT32_MIN]),
    (op("CAST", c("i8", [-1]), out="i32", input_unsigned=True), [255]),
    (op("CAST", c("fp32", [464, 465]), out="fp8e4m3"), [448, nan]),
    # Rounded to float32 first, this would become a tie, and go down.
    (op("CAST", c("i32", [HALF + (1 << 22) + 1]), out="bf16"), [HALF + (1 << 23)]),
    (rescale(c("i32", [1, -1, 5]), HALF, 32), [0, 0, 1]),
    (rescale(c("i32", [1, -2, 5]), HALF, 32, rounding_mode="DOUBLE_ROUND"), [1, -1, 2]),
    (rescale(c("i8", [-1, 0]), HALF, 30, "i16", (-128, 0), input_unsigned=True), [127, -128]),
    (rescale(c("i16", [300, -4]), HALF, 30, "i8", output_unsigned=True), [-1, 0]),
    # An odd sum above 2**24 is more than a float32 holds.
    (dot([127] * 521, [127] * 521), [[[[255 * 127 * 521]]]]),
    (PADDED_INFINITY, [[[[7]]]]),
    (
        op("AVG_POOL2D", c("i8", [[[[-3], [-4]]]]), ZERO, ZERO, kernel=(1, 2), acc_type="INT32", **WINDOW),
        [[[[-3], [-4]]]],
    ),
]


@pytest.mark.parametrize(("node", "wanted"), CASES, ids=[node.op for node, _ in CASES])
def test_the_result(node, wanted):
    got, wanted = real_values(result(node)), np.array(wanted, float)
    np.testing.assert_array_equal(got, wanted)
    assert (np.signbit(got) == np.signbit(wanted))[wanted == 0].all()


def test_the_precise_mode_rounds_nothing():
    node = op("ADD", c("fp16", [2048]), c("fp16", [1]))
    assert (result(node).item(), result(node, precise=True).item()) == (2048, 2049)


@pytest.mark.parametrize(
    ("element", "greatest", "scale"),
    [
        ("fp8e4m3", 464, 1),
        ("fp8e4m3", 465, 2),
        ("fp4e2m1", 6.9, 1),
        ("fp4e2m1", 7, 2),
        ("mxint8", 0, 2.0**-127),
        ("fp6e2m3", inf, nan),
    ],
)
def test_a_block_s_scale_is_the_least_that_avoids_overflow(element, greatest, scale):
    got = result(op("CAST", c("fp32", [0] * 31 + [-greatest]), out=f"bs32_fp8ue8m0_{element}"))
    np.testing.assert_array_equal(got["scale"], [scale] * 32)
    assert np.isfinite(got["value"]).all()


@pytest.mark.parametrize("dtype", ELEMENT_TYPES)
def test_arrays_agree_with_the_packing_of_constants(dtype):
    data = np.random.default_rng(0).integers(0, 2 if dtype == "bool" else 256, packing.byte_size(dtype, 64), np.uint8)
    with np.errstate(all="ignore"):
        array = unpacked(dtype, data.tobytes(), 64)
        np.testing.assert_array_equal(real_values(array), np.array(packing.unpack(dtype, data.tobytes(), 64), float))
        assert packed(dtype, converted(array, dtype)) == data.tobytes() or np.isnan(real_values(array)).any()


def test_a_vast_kernel_costs_only_the_positions_that_touch_the_tensor():
    axis = Axis(size=2, windows=2, kernel=1 << 30, before=(1 << 30) - 1, stride=1 << 29)
    assert [tap.kernel for tap in taps([axis])] == [((1 << 29) - 1,), (1 << 29,), ((1 << 30) - 1,)]


@pytest.mark.parametrize(("name", "inverse"), [("FFT2D", False), ("FFT2D", True), ("RFFT2D", False)])
@pytest.mark.parametrize("first", [1, inf])
def test_a_fourier_transform_is_the_sum_of_its_terms(name, inverse, first):
    real, imag = np.random.default_rng(0).integers(-9, 9, (2, 1, 2, 4)).astype(float)
    real[0, 0, 0] = first
    is_real = name == "RFFT2D"
    inputs, shape = ([real], (1, 2, 3)) if is_real else ([real, imag], (1, 2, 4))
    outputs = [Tensor("fp32", shape), Tensor("fp32", shape)]
    got = evaluate(Node(name, [c("fp32", each) for each in inputs], outputs, {} if is_real else {"inverse": inverse}))
    y, x = np.ogrid[:2, :4]
    for oy, ox in np.ndindex(shape[1:]):
        turned = np.exp((2j if inverse else -2j) * np.pi * (y * oy / 2 + x * ox / 4))
        wanted = ((np.nan_to_num(real, posinf=0) + (0 if is_real else 1j * imag)) * turned).sum()
        # The first term has the angle 0. Only the real transform leaves out its product with the sine.
        parts = [wanted.real, wanted.imag] if first == 1 else [inf, wanted.imag if is_real else nan]
        np.testing.assert_allclose([each[0, oy, ox] for each in got], parts, atol=1e-5)


def test_every_form_of_block_scaled_product_applies_each_block_s_scale():
    left, right = [1.5] * 32 + [-2] * 32, [4] * 32 + [0.5] * 32
    wanted = 32 * (1.5 * 2 * 4 * 8 - 2 * 0.25 * 0.5 * 1)
    operands = [("fp4e2m1", left), ("fp8ue8m0", [2, 0.25]), ("fp4e2m1", right), ("fp8ue8m0", [8, 1])]
    options = {"out": "fp32", "block_size": "BLOCK_SIZE_32"}
    matrices = (c(dtype, [[values]]) for dtype, values in operands)
    assert result(op("MATMUL_T_BLOCK_SCALED", *matrices, shape=(1, 1, 1), **options)).item() == wanted
    images = [c(dtype, [[[values]]]) for dtype, values in operands]
    window = c("shape", [0] * 4), c("shape", [1, 1]), c("shape", [1, 1])
    node = op("CONV2D_BLOCK_SCALED", *images, c("fp32", [1]), *window, shape=(1, 1, 1, 1), **options)
    assert result(node).item() == wanted + 1
    joined = [c("bs32_fp8ue8m0_fp4e2m1", [[[[a] * 32 + [b] * 32]]]) for a, b in ((3, -0.5), (32, 0.5))]
    attributes = {"pad": (0, 0, 0, 0), "stride": (1, 1), "dilation": (1, 1), "acc_type": "FP32"}
    node = op("CONV2D", *joined, *[c("fp32", [0])] * 3, out="fp32", shape=(1, 1, 1, 1), **attributes)
    assert result(node).item() == wanted


@pytest.mark.parametrize("dtype", ["fp32", "fp16", "bf16"])
@pytest.mark.parametrize("at", [0, 1])
def test_a_signalling_nan_is_ignored_as_a_quiet_one_is(dtype, at):
    values = converted([[[[inf], [inf]]]], dtype)
    values.view(f"u{values.itemsize}").flat[at] += 1
    values.flat[1 - at] = 3
    x, other, one = Tensor(dtype, values.shape), Tensor(dtype, values.shape), (1, 1, 1, 1)

    def ignoring(name, *inputs, **attributes):
        node = op(name, *inputs, nan_mode="IGNORE", **attributes)
        return result(node, inputs=[values, values[:, :, ::-1]][: len(inputs)]).ravel().tolist()

    assert ignoring("MAXIMUM", x, other) == ignoring("MINIMUM", x, other) == [3, 3]
    assert ignoring("REDUCE_MAX", x, axis=2, shape=one) == ignoring("REDUCE_MIN", x, axis=2, shape=one) == [3]
    assert ignoring("MAX_POOL2D", x, kernel=(1, 2), stride=(1, 1), pad=(0, 0, 0, 0), shape=one) == [3]
    assert ignoring("ARGMAX", x, axis=2, out="i32", shape=(1, 1, 1)) == [1 - at]
    assert ignoring("CLAMP", x, min_val=-1.0, max_val=5.0)[at] == -1
