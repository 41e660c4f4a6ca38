import math

import numpy as np
import pytest

from tosa_validator.graph import narrow_floats, packing
from tosa_validator.graph.constants import Listed, Splat

ML_DTYPES = {
    "bf16": "bfloat16", "fp8e4m3": "float8_e4m3fn", "fp8e5m2": "float8_e5m2", "fp8ue8m0": "float8_e8m0fnu",
    "fp6e2m3": "float6_e2m3fn", "fp6e3m2": "float6_e3m2fn", "fp4e2m1": "float4_e2m1fn",
}  # fmt: skip


def peer_types(dtype):
    ml_dtypes = pytest.importorskip("ml_dtypes", reason="needs ml_dtypes, which tosa-tools installs")
    return getattr(ml_dtypes, ML_DTYPES[dtype]), np.uint16 if dtype == "bf16" else np.uint8


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("dtype", ML_DTYPES)
def test_every_code_has_the_value_that_ml_dtypes_gives(dtype):
    theirs, bits = peer_types(dtype)
    codes = range(1 << packing.BITS[dtype])
    ours = [narrow_floats.decode(dtype, code) for code in codes]
    np.testing.assert_array_equal(ours, np.array(codes, bits).view(theirs).astype(np.float64))
    assert all(narrow_floats.encode(dtype, ours[code]) == code for code in codes if not math.isnan(ours[code]))


@pytest.mark.parametrize("dtype", [dtype for dtype in ML_DTYPES if dtype != "fp8ue8m0"])
def test_rounding_agrees_with_ml_dtypes(dtype):
    theirs, bits = peer_types(dtype)
    values = np.arange(-6, 6, 1 / 256, dtype=np.float32)
    assert [narrow_floats.encode(dtype, value) for value in values.tolist()] == values.astype(theirs).view(
        bits
    ).tolist()


@pytest.mark.parametrize(
    ("dtype", "values", "data"),
    [
        ("i4", [1, -1, -7], b"\xf1\x09"),
        ("i48", [-2], b"\xfe\xff\xff\xff\xff\xff"),
        ("fp4e2m1", [0.5, -6.0, 1.0], b"\xf1\x02"),
        ("fp6e2m3", [0.125, -7.5, 0.0, 1.0, 0.25], b"\xc1\x0f\x20\x02"),
        ("mxint8", [1.0, -2.0], b"\x40\x80"),
        ("bs32_fp8ue8m0_fp4e2m1", [12.0] * 32 + [-0.5], b"\x77" * 16 + b"\x0e" + b"\x80\x7c"),
    ],
)
def test_layout(dtype, values, data):
    assert packing.pack(dtype, values) == data
    assert packing.byte_size(dtype, len(values)) == len(data)
    assert list(packing.unpack(dtype, data + b"\xff", len(values))) == values


@pytest.mark.parametrize(
    ("dtype", "stored"),
    [
        ("fp32", math.inf),
        ("fp16", math.inf),
        ("bf16", math.inf),
        ("fp8e5m2", math.inf),
        ("fp8e4m3", 448),
        ("fp4e2m1", 6),
    ],
)
def test_too_large_a_value_is_infinite_or_saturates(dtype, stored):
    assert list(packing.unpack(dtype, packing.pack(dtype, [1e300, -1e300, 1]), 3)) == [stored, -stored, 1]


@pytest.mark.parametrize(("dtype", "value"), [("i4", 8), ("fp4e2m1", math.nan)])
def test_a_value_with_no_code_is_refused(dtype, value):
    with pytest.raises(ValueError, match=dtype):
        packing.pack(dtype, [value])


@pytest.mark.parametrize("dtype", packing.BITS)
@pytest.mark.parametrize("count", [1, 4, 67])
def test_a_splat_packs_as_its_values_do(dtype, count):
    assert b"".join(Splat(dtype, count, 3).chunks()) == Listed(dtype, [3] * count).raw()
