"""Holds our bounds to Arm's `tosa_verify`: it must take the last value that we allow, and refuse the next.

Its true results come from Arm's reference model in float64, and its settings are written here from the specification.
"""

import json
from math import pi

import numpy as np
import pytest

from tests.interpreter.accuracy.cases import allows, expected, single, sizes, zero
from tests.oracles import run_arm_tool, tosa_bytes
from tosa_validator import literal
from tosa_validator.graph.nodes import signature_of
from tosa_validator.interpreter.arrays import DTYPES, converted, real_values

RNG = np.random.default_rng(0)
SIGNED, POSITIVE = RNG.uniform(-4, 4, (2, 2, 12)), RNG.uniform(0.1, 4, (2, 2, 12))
IMAGE, FILTERS = RNG.uniform(-2, 2, (1, 4, 4, 3)), RNG.uniform(-2, 2, (2, 3, 3, 3))
TINY = {"fp32": 2.0**-126, "bf16": 2.0**-126, "fp16": 2.0**-14}


def ulps(count, **more):
    return {"mode": "ULP", "ulp_info": {"ulp": count, **more}}


def absolute(**info):
    return {"mode": "ABS_ERROR", "abs_error_info": info}


def dot_product(ksb, variance=1e9, data_set=0):
    info = {"s": data_set, "ksb": ksb, "abs_bound": 2 * ksb, "variance_error_bound": variance}
    return {"mode": "DOT_PRODUCT", "dot_product_info": info}


def float_cases(t):
    base, halved = 3 if t == "fp32" else 1, {"bound_as_magnitude": True, "normal_divisor": 2}
    for op, operands, settings in [
        ("ABS", [SIGNED[0]], {"mode": "EXACT"}),
        ("ADD", SIGNED, ulps(0.5)),
        ("RECIPROCAL", [SIGNED[0]], ulps(1)),
        ("RSQRT", [POSITIVE[0]], ulps(2)),
        ("ERF", [SIGNED[0]], ulps(5)),
        ("EXP", [SIGNED[0]], absolute(base_bound=base)),
        ("SIGMOID", [SIGNED[0]], absolute()),
        ("TANH", [SIGNED[0] / 40], absolute(base_bound=4 * base, lower_bound=0.5)),
        ("LOG", [POSITIVE[0]], absolute(lower_bound=0.5)),
        ("SIN", [SIGNED[0]], absolute(**halved, base_bound=2, max_compare=pi * TINY[t])),
        ("COS", [SIGNED[0]], absolute(**halved, base_bound=1)),
        ("POW", [POSITIVE[0], SIGNED[0]], {"mode": "PRECOMPUTED"}),
    ]:
        yield single(op, t, operands), settings
    settings = {"mode": "REDUCE_PRODUCT", "reduce_product_info": {"n": 12}}
    yield single("REDUCE_PRODUCT", t, [POSITIVE[0] / 2], [(t, (2, 1))], axis=1), settings
    largest = float(np.abs(real_values(converted(IMAGE, t))).max())
    settings = {"mode": "MAX_RELATIVE", "max_relative_info": {"max": largest, "scale": 0.006, "ulp_bound": 20}}
    operands = [IMAGE, sizes(2, 1, 2, 1), sizes(0, 0), sizes(0, 0)]
    yield single("RESIZE", t, operands, [(t, (1, 7, 7, 3))], mode="BILINEAR"), settings
    # An fp32 accumulator divides the 27 roundings by 2**6.5 for fp16, and by 2**8 for bf16.
    window = {"pad": (1, 1, 1, 1), "stride": (1, 1), "acc_type": "FP32"}
    for local in (False, True):
        operands = [IMAGE, FILTERS, [0.5, -1], zero(t), zero(t)]
        conv = single("CONV2D", t, operands, [(t, (1, 4, 4, 2))], **window, dilation=(1, 1), local_bound=local)
        yield conv, dot_product(28 if t == "fp32" else 2)
    pool = single("AVG_POOL2D", t, [IMAGE, zero(t), zero(t)], kernel=(3, 3), **window)
    yield pool, dot_product(9 if t == "fp32" else 1)
    # REDUCE_SUM has no `acc_type`, and its row gives bf16 an fp32 accumulator.
    yield single("REDUCE_SUM", t, [SIGNED[0]], [(t, (2, 1))], axis=1), dot_product(1 if t == "bf16" else 12)


def other_cases():
    for narrow in ("fp16", "bf16", "fp8e4m3", "fp8e5m2"):
        yield single("CAST", "fp32", [SIGNED[0]], [(narrow, (2, 12))]), ulps(0.5, ulp_lower=1)
    yield single("CAST", "i32", [SIGNED[0] * 9000], [("fp16", (2, 12))]), ulps(0.5)
    for local in (False, True):
        # The specification takes the largest of both inputs together, and Arm's tools that of each. Here those agree.
        signal = np.clip([IMAGE[..., 0], IMAGE[..., 1]], -1.7, 1.7)
        results = [("fp32", (1, 4, 4))] * 2
        yield single("FFT2D", "fp32", signal, results, inverse=False, local_bound=local), dot_product(32)
        yield single("RFFT2D", "fp32", signal[:1], [("fp32", (1, 4, 3))] * 2, local_bound=local), dot_product(16)
    scale = [literal("i32", (1,), [1 << 30]), literal("i8", (1,), [31]), zero("i32"), literal("i8", (1,), [3])]
    flags = {"scale32": True, "per_channel": False, "input_unsigned": False, "output_unsigned": False}
    rescale = single(
        "RESCALE", "i32", [SIGNED[0] * 50, *scale], [("i8", (2, 12))], **flags, rounding_mode="INEXACT_ROUND"
    )
    yield rescale, {"mode": "RESCALE_INEXACT", "rescale_inexact_info": {"unsigned_data": False}}


CASES = [*(case for dtype in TINY for case in float_cases(dtype)), *other_cases()]


def save(path, array):
    """Arm's tools take fp8e5m2 as its bits."""
    array = np.ascontiguousarray(array)
    np.save(path, array.view(np.uint8) if array.dtype == DTYPES["fp8e5m2"] else array)


def arm_judge(folder, graph, inputs, settings):
    """Returns a function that says whether `tosa_verify` takes values for the graph's last output."""
    entry = graph.entries[0]
    output = entry.outputs[-1]
    data_type = output.dtype.upper().replace("I8", "INT8")
    compliance = {output.name: {**settings, "data_type": data_type, "shape": output.shape}}
    description = {"tosa_file": "graph.tosa", "meta": {"compliance": {"version": "1.2", "tensors": compliance}}}
    is_bounded = settings["mode"] in ("ABS_ERROR", "DOT_PRODUCT", "PRECOMPUTED", "RESCALE_INEXACT")
    description["test_requirements"] = {"bounds_file_required": is_bounded}
    for role, tensors in ("ifm", entry.inputs), ("ofm", entry.outputs):
        description |= {f"{role}_name": [x.name for x in tensors], f"{role}_file": [f"{x.name}.npy" for x in tensors]}
    (desc := folder / "desc.json").write_text(json.dumps(description))
    (folder / "graph.tosa").write_bytes(tosa_bytes(graph))
    for tensor, array in zip(entry.inputs, inputs, strict=True):
        save(folder / f"{tensor.name}.npy", array)
    ran = run_arm_tool("tosa_reference_model", "--test_desc", desc, "--precise_mode=1")
    assert ran.returncode == 0, ran.stderr
    options = ["--test_desc", desc, "--ofm_name", output.name, "--ref_result_file", folder / f"{output.name}.npy"]
    if is_bounded:
        options += ["--bnd_result_file", folder / f"bounds_{output.name}.npy"]

    def takes(values):
        save(folder / "ours.npy", values)
        return run_arm_tool("tosa_verify", *options, "--imp_result_file", folder / "ours.npy").returncode == 0

    return takes


def either_side(output, direction):
    """Returns the last value within each element's bound in one direction, and the next one."""
    edge = output.bounds[0].high if direction > 0 else output.bounds[0].low
    if edge.dtype.kind == "i":
        return edge, edge + direction
    inside = converted(edge, output.tensor.dtype)
    far = np.full_like(inside, float(direction) * np.finfo(np.float16).max if inside.itemsize > 1 else direction * 448)
    inside = np.where((real_values(inside) - edge) * direction > 0, np.nextafter(inside, -far), inside)
    return inside, np.nextafter(inside, far)


def name_of(case):
    return case["mode"] if isinstance(case, dict) else signature_of(case[0].entries[0].nodes[0])


@pytest.mark.parametrize(("case", "settings"), CASES, ids=name_of)
def test_arm_takes_the_last_value_that_we_allow_and_refuses_the_next(case, settings, tmp_path):
    output, arm_takes = expected(*case)[-1], arm_judge(tmp_path, *case, settings)
    for direction, positions in (1, (0, -2)), (-1, (1, -1)):
        inside, outside = either_side(output, direction)
        assert allows(output, inside)
        assert arm_takes(inside)
        for position in positions:
            values = inside.copy()
            values.flat[position] = outside.flat[position]
            assert not allows(output, values)
            assert not arm_takes(values)


@pytest.mark.parametrize(
    ("data_set", "roundings", "alternates", "is_allowed"),
    [(0, 9, False, True), (0, 11.5, True, False), (3, 9, True, True), (3, 1.4, False, True), (3, 1.8, False, False)],
)
def test_the_variance_and_the_bias_of_dot_products(data_set, roundings, alternates, is_allowed, tmp_path):
    """With 64 terms the mean square may be 102.4, and over 400 results the mean may be 1.6."""
    left, right = np.random.default_rng(1).uniform(-1, 1, (2, 1, 20, 64))
    case = single("MATMUL", "fp32", [left, right.swapaxes(1, 2), zero("fp32"), zero("fp32")], [("fp32", (1, 20, 20))])
    [output] = expected(*case)
    errors = roundings * np.resize([1, -1 if alternates else 1], (1, 20, 20))
    values = (output.spread.reference + errors * output.spread.unit).astype(np.float32)
    assert output.judge(values).verdict == "allowed"
    assert (output.judge(values, data_set).verdict == "allowed") == is_allowed
    assert arm_judge(tmp_path, *case, dot_product(64, 102.4, data_set))(values) == is_allowed
