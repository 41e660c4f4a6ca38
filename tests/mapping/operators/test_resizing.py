import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.checking import checked
from tests.mapping.moved import INT, Input, check, model_of, refusals
from tests.oracles import run_reference
from tosa_validator import validate

NEAREST, BILINEAR = "RESIZE_NEAREST_NEIGHBOR", "RESIZE_BILINEAR"
INT16 = "TOSA-1.0+INT+int16+8k"
PLACINGS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
SIZES = st.tuples(st.integers(1, 12) | st.integers(1, 90), st.integers(1, 12) | st.integers(1, 90))


def resize(op, type, old, new, **options):
    return check(op, [Input(type, (2, *old, 3)), new], type, **options)


@pytest.mark.parametrize("placing", PLACINGS)
@pytest.mark.parametrize("op", [NEAREST, BILINEAR])
@pytest.mark.parametrize(("type", "target"), [("FLOAT32", None), ("INT8", INT), ("UINT8", INT), ("INT16", INT16)])
def test_an_ordinary_resize_is_one_exact_node(op, type, target, placing):
    new = (9, 17) if "align_corners" in placing else (10, 20)
    assert resize(op, type, (5, 5), new, target=target, **placing).count("RESIZE") == 1


@pytest.mark.parametrize("op", [NEAREST, BILINEAR])
def test_int16_needs_no_extension(op):
    assert "RESIZE" not in resize(op, "INT16", (3, 4), (6, 8), target=INT)


@pytest.mark.parametrize("op", [NEAREST, BILINEAR])
@pytest.mark.parametrize("type", ["FLOAT32", "INT8"])
@pytest.mark.parametrize(
    ("old", "new", "one_node"),
    [(30, 2, True), (32, 2, False), (2, 512, True), (2, 1024, False), (16384, 8192, False)],
    ids=["shrinks by 15", "shrinks by 16", "the level's scale", "past the level's scale", "too wide"],
)
def test_what_resize_cannot_do_is_gathered(op, type, old, new, one_node):
    assert ("RESIZE" in resize(op, type, (2, old), (2, new))) == one_node


@pytest.mark.parametrize("op", [NEAREST, BILINEAR])
def test_a_long_numerator(op):
    assert "RESIZE" not in resize(op, "FLOAT32", (1, 100), (1, 2051), tolerance=1e-4)


def test_nearest_follows_the_rounding_errors_of_litert():
    # In float32, 23 * (14 / 46) falls short of 7.
    assert "RESIZE" not in resize(NEAREST, "INT8", (1, 14), (1, 46))


@given(st.sampled_from(["FLOAT32", "INT8", "UINT8", "INT16"]), SIZES, SIZES, st.booleans(), st.booleans())
def test_any_nearest(type, old, new, corners, centres):
    resize(NEAREST, type, old, new, align_corners=corners, half_pixel_centers=centres)


@given(st.sampled_from([("INT8", INT), ("INT16", INT), ("INT16", INT16)]), SIZES, SIZES, st.sampled_from(PLACINGS))
def test_any_signed_bilinear_is_exact(kind, old, new, placing):
    assume(not refusals(BILINEAR, [Input(kind[0], (2, *old, 3)), new], kind[0], **placing))
    resize(BILINEAR, kind[0], old, new, target=kind[1], **placing)


@pytest.mark.parametrize(("old", "sound", "overrunning"), [(1, 69, 70), (33, 512, 513)])
def test_the_edge_is_repeated_where_litert_reads_past_it(old, sound, overrunning):
    resize(BILINEAR, "INT8", (2, old), (2, sound))
    part = checked(model_of(BILINEAR, [Input("INT8", (1, 1, old, 1)), [1, overrunning]], "INT8"))
    assert [finding.rule for finding in part.findings] == ["mapping.approximate"]
    [[result]] = run_reference(part.graph, [[np.arange(1, old + 1).reshape(1, 1, old, 1)]])
    assert result[0, 0, -1, 0] == old


@given(st.sampled_from([("FLOAT32", 1e-4), ("UINT8", 1)]), SIZES, SIZES, st.sampled_from(PLACINGS))
def test_any_other_bilinear_is_close(kind, old, new, placing):
    resize(BILINEAR, kind[0], old, new, tolerance=kind[1], warnings=["mapping.approximate"], **placing)


def test_uint8_says_when_it_may_be_a_step_off():
    report = validate(model_of(BILINEAR, [Input("UINT8", (1, 2, 2, 1)), [6, 6]], "UINT8"))
    assert (report.verdict, [finding.rule for finding in report.findings]) == ("conforms", ["mapping.approximate"])


@pytest.mark.parametrize(
    ("shape", "size", "options", "rule"),
    [
        ((1, 2, 2, 1), [0, 2], {}, "tflite.operands"),
        ((2, 2, 1), [4, 4], {}, "tflite.operands"),
        ((1, 2, 2, 1), [4, 4], {"align_corners": True, "half_pixel_centers": True}, "tflite.operands"),
        ((1, 2, 2, 1), Input("INT32", (2,)), {}, "mapping.not-constant"),
        ((1, 2, 2, 1), [2, 2**31 - 1], {}, "mapping.not-mapped"),
    ],
)
def test_refusals(shape, size, options, rule):
    assert refusals(BILINEAR, [Input("FLOAT32", shape), size], "FLOAT32", **options) == [rule]


@pytest.mark.parametrize(("width", "rules"), [(8, []), (9, ["mapping.approximate"])])
def test_widening_a_lone_uint8_column_is_exact_only_by_a_power_of_two(width, rules):
    operands = [Input("UINT8", (18, 3, 1, 2)), [8, width]]
    assert refusals("RESIZE_BILINEAR", operands, "UINT8", half_pixel_centers=True) == rules
    check("RESIZE_BILINEAR", operands, "UINT8", tolerance=len(rules), warnings=rules, half_pixel_centers=True)
