"""Types, and the values of constants in each way that MLIR writes them."""

import math
import tracemalloc

import pytest

from tests.formats.mlir.texts import check, constant, function, read, rules
from tosa_validator.core.errors import UnreadableError
from tosa_validator.graph.constants import Splat


def data_of(text):
    return read(text).entries[0].nodes[0].outputs[0].data


@pytest.mark.parametrize(
    ("type", "expected"),
    [
        ("tensor<f16>", ("fp16", (), True)),
        ("tensor<0x3xf8E4M3FN>", ("fp8e4m3", (0, 3), True)),
        ("tensor< 2 x ? x i1 >", ("bool", (2, -1), True)),
        ("tensor<*xbf16>", ("bf16", (), False)),
        ("tensor<2xui8>", ("i8", (2,), True)),
        ("tensor<2x!quant.uniform<i8<-127:127>:f32:0, {0.5, 2.0E-4:3}>>", ("i8", (2,), True)),
        ("tensor<2x!quant.uniform<u8:f32, 0.5:128>>", ("i8", (2,), True)),
        ("tensor<2x!quant.uniform<i48:f32, 1.0>>", ("i48", (2,), True)),
        ("tensor<2xi32, #other.encoding<(d0) -> (d0)>>", ("i32", (2,), True)),
        ("tensor<2x!tosa.mxint8>", ("mxint8", (2,), True)),
        ("tensor<32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:mxi8>>", ("bs32_fp8ue8m0_mxint8", (32,), True)),
        ("!tosa.shape<3>", ("shape", (3,), True)),
    ],
)
def test_types(type, expected):
    tensor = read(function("", f"%x: {type}")).entries[0].inputs[0]
    assert (tensor.dtype, tensor.shape, tensor.ranked) == expected


@pytest.mark.parametrize(
    ("value", "type", "expected"),
    [
        ("dense<[[1, -2], [0x7F, 255]]>", "tensor<2x2xi8>", [1, -2, 127, -1]),
        ("dense<[1, // one\n 2]>", "tensor<2xi16>", [1, 2]),
        ("dense<200>", "tensor<2xui8>", [-56, -56]),
        ("dense<[true, false]>", "tensor<2xi1>", [True, False]),
        ("dense<[1.5, 0xFF800000, 1.0e39]>", "tensor<3xf32>", [1.5, -math.inf, math.inf]),
        ("dense<[1.962890e-01, 0x7F80]>", "tensor<2xbf16>", [201 / 1024, math.inf]),
        ("dense<[1.0, -6.0]>", "tensor<2xf4E2M1FN>", [1, -6]),
        ('dense<"0x0100FEFF">', "tensor<2xi16>", [1, -2]),
        ('dense<"0x0000803F">', "tensor<3xf32>", [1, 1, 1]),
        ('dense<"0x010E03">', "tensor<3xi4>", [1, -2, 3]),
        ('dense<"0xFEFFFFFFFFFF010000000000">', "tensor<2xi48>", [-2, 1]),
        ('dense<"0x010001">', "tensor<3xi1>", [True, False, True]),
        ('dense<"0x0501">', "tensor<9xi1>", [True, False, True, False, False, False, False, False, True]),
        ("dense<>", "tensor<0xi32>", []),
    ],
)
def test_values(value, type, expected):
    assert list(data_of(constant(value, type)).values()) == expected


def test_a_list_longer_than_one_piece():
    values = [index % 30011 for index in range(200_000)]
    assert list(data_of(constant(f"dense<{values}>", "tensor<200000xi16>")).values()) == values


def test_a_quantized_constant_holds_its_storage_values():
    quantized = "tensor<2x!quant.uniform<i8:f32, 0.5>>"
    text = function(f'%0 = "tosa.const"() <{{values = dense<[1, 2]> : tensor<2xi8>}}> : () -> {quantized}')
    assert (list(data_of(text).values()), rules(text)) == ([1, 2], [])


def test_block_scaled_values_are_scaled():
    element = "BLOCK_SHAPE_32:f8E8M0FNU:f8E4M3FN"
    values = f"dense<tensor<64x!tosa.block_scaled<{element}, {{2.0, 0.5}}>> : 3.0 : f8E4M3FN>"
    text = function(f"%0 = tosa.const values({values}) : () -> tensor<64x!tosa.block_scaled<{element}>>")
    assert list(data_of(text).values()) == [6] * 32 + [1.5] * 32
    with pytest.raises(UnreadableError, match="1 scales for 2 blocks"):
        read(text.replace("2.0, ", ""))


@pytest.mark.parametrize(
    ("value", "type", "problem"),
    [
        ("dense<[1, 2]>", "tensor<3xi8>", "not nested as its shape"),
        ("dense<[[1, 2, 3], [4]]>", "tensor<2x2xi8>", "not nested as its shape"),
        ("dense<[1]>", "tensor<i8>", "not nested as its shape"),
        ("dense<>", "tensor<1xi8>", "not nested as its shape"),
        ("dense<[1, ]>", "tensor<2xi8>", "'' is not a value of type i8"),
        ("dense<256>", "tensor<1xi8>", "'256' is not a value of type i8"),
        ("dense<1.5>", "tensor<1xi8>", "'1.5' is not a value of type i8"),
        ("dense<nan>", "tensor<1xf32>", "'nan' is not a value of type fp32"),
        (f"dense<{'9' * 5000}>", "tensor<1xi32>", "is not a value of type i32"),
        ('dense<"0x010203">', "tensor<2xi16>", "holds 3 bytes, and its type calls for 4"),
        ('dense<"0x0G">', "tensor<1xi8>", "pairs of hexadecimal digits"),
        ('dense<"0x010">', "tensor<1xi8>", "pairs of hexadecimal digits"),
        ("dense<1>", "tensor<?xi8>", "must have a static shape"),
    ],
    ids=lambda each: each[:30],
)
def test_values_that_do_not_suit_their_type(value, type, problem):
    with pytest.raises(UnreadableError, match=rf"^line 2, column \d+: .*{problem}"):
        read(constant(value, type))


def _resources(blob):
    return (
        f'{{-# dialect_resources: {{ builtin: {{ "w.0": "{blob}" }} }}, external_resources: {{ a: {{ b: true }} }} #-}}'
    )


def test_a_resource_follows_its_alignment():
    text = constant('dense_resource<"w.0">', "tensor<2xi16>")
    assert list(data_of(text + _resources("0x020000000100FFFF")).values()) == [1, -1]
    with pytest.raises(UnreadableError, match=r"^line 2, column 32: the constant holds 2 bytes"):
        read(text + _resources("0x020000000100"))


@pytest.mark.parametrize("value", ["dense_resource<__elided__>", "dense_resource<gone>", "sparse<0, 1>", 'dense<"0x">'])
def test_missing_values_matter_only_where_a_rule_needs_them(value):
    zero_point = f"%z = tosa.const values({value} : tensor<1xi32>) : () -> tensor<1xi32>\n"
    negate = "%0 = tosa.negate %x, %z, %z : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>"
    assert check(function(zero_point, "%x: tensor<2xi32>")).verdict == "conforms"
    assert check(function(zero_point + negate, "%x: tensor<2xi32>")).verdict == "undecided"


@pytest.mark.parametrize("value", ["dense<[1, -8]>", "dense<8>", 'dense<"0x0108">'])
def test_int4_has_no_minus_eight(value):
    assert rules(constant(value, "tensor<2xi4>")) == ["CONST.int4-range"]


def test_a_splat_is_not_expanded():
    data = data_of(constant("dense<7>", "tensor<1000000x1000000xi32>"))
    assert isinstance(data, Splat)
    assert (data.count, data.bounds()) == (10**12, (7, 7))


def test_hexadecimal_is_not_decoded_by_a_check():
    size = 4_000_000
    text = constant(f'dense<"0x{"7B" * size}">', f"tensor<{size}xi8>").encode()
    tracemalloc.start()
    try:
        data = data_of(text)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size // 4
    assert data.raw() == b"{" * size
