"""The rules that Arm's generated graphs do not reach: REQUIREs, errata, and what is not known."""

from math import inf, nan

import pytest

from tests.engine.graphs import INT, add, const, conv, dims, judged, node, rescale, rules, t, zeros
from tosa_validator.core.findings import verdict_of
from tosa_validator.graph.constants import Computed, Elided
from tosa_validator.graph.nodes import Tensor

I32_MAX, I32_MIN = 2**31 - 1, -(2**31)


def binary(op, first, second, **attributes):
    return node(op, [first, second], [t(first.dtype, *first.shape)], **attributes)


def mul(first, second, shift):
    return node("MUL", [first, second, const("i8", [shift])], [t("i32", *first.shape)])


def gather(*indices):
    return node("GATHER", [t("i8", 1, 4, 1), const("i32", indices, (1, len(indices)))], [t("i8", 1, len(indices), 1)])


def scatter(indices):
    batches, count = indices.shape
    return node("SCATTER", [t("i8", batches, 4, 1), indices, t("i8", batches, count, 1)], [t("i8", batches, 4, 1)])


def table(dtype, entries):
    return node("TABLE", [t(dtype, 2), const(dtype, entries)], [t("i8" if dtype == "i8" else "i32", 2)])


def matmul(dtype, acc, zero_point):
    return node(
        "MATMUL", [t(dtype, 1, 2, 3), t(dtype, 1, 3, 4), const(dtype, [zero_point]), zeros(dtype, 1)], [t(acc, 1, 2, 4)]
    )


def resize(mode, out):
    return node(
        "RESIZE", [t("i8", 1, 2, 2, 1), dims(1, 1, 1, 1), dims(0, 0), dims(0, 0)], [t(out, 1, 2, 2, 1)], mode=mode
    )


def clamp(dtype, least, most):
    return node("CLAMP", [t(dtype, 2)], [t(dtype, 2)], min_val=least, max_val=most)


def crossed(op, dtype, rows, columns):
    return node(op, [const(dtype, rows, (2, 1)), const(dtype, columns, (1, 2))], [t(dtype, 2, 2)])


# The rule, its kind, how to build a node from a value, the last legal value, and the first illegal one.
BOUNDARIES = [
    ("RESCALE.shift-range", "unpredictable", lambda v: rescale(shift=const("i8", [v])), 2, 1),
    ("RESCALE.shift-range", "unpredictable", lambda v: rescale(shift=const("i8", [v])), 62, 63),
    ("RESCALE.multiplier-not-negative", "unpredictable", lambda v: rescale(multiplier=const("i32", [v])), 0, -1),
    ("RESCALE.input-range", "unpredictable", lambda v: rescale(const("i32", [v]), shift=const("i8", [8])), 127, 128),
    ("RESCALE.multiplier-type", "illegal", lambda v: rescale(multiplier=const(v, [1])), "i32", "i16"),
    ("RESCALE.channel-count", "illegal", lambda v: rescale(per_channel=v), False, True),
    (
        "RESCALE.unsigned-input-zero-point",
        "illegal",
        lambda v: rescale(t("i16", 2), input_zp=v, input_unsigned=True),
        -32768,
        1,
    ),
    ("MUL.shift-range", "unpredictable", lambda v: mul(t("i32", 2), t("i32", 2), v), 63, 64),
    ("MUL.shift-zero", "unpredictable", lambda v: mul(t("i8", 2), t("i8", 2), v), 0, 1),
    ("MUL.overflow", "unpredictable", lambda v: mul(const("i32", [I32_MAX]), const("i32", [v]), 1), 2, 3),
    ("ADD.overflow", "unpredictable", lambda v: binary("ADD", const("i32", [I32_MAX, 0]), const("i32", [v, 5])), 0, 1),
    ("SUB.overflow", "unpredictable", lambda v: crossed("SUB", "i32", [0, I32_MIN + 1], [v, 0]), 1, 2),
    ("ABS.overflow", "unpredictable", lambda v: node("ABS", [const("i32", [v])], [t("i32", 1)]), I32_MIN + 1, I32_MIN),
    (
        "INTDIV.divisor-not-zero",
        "unpredictable",
        lambda v: binary("INTDIV", t("i32", 3), const("i32", [-1, v, 1])),
        2,
        0,
    ),
    (
        "INTDIV.overflow",
        "unpredictable",
        lambda v: binary("INTDIV", const("i32", [I32_MIN]), const("i32", [v])),
        -2,
        -1,
    ),
    (
        "LOGICAL_LEFT_SHIFT.amount-range",
        "unpredictable",
        lambda v: binary("LOGICAL_LEFT_SHIFT", t("i8", 1), const("i8", [v])),
        7,
        8,
    ),
    (
        "LOGICAL_RIGHT_SHIFT.amount-range",
        "unpredictable",
        lambda v: binary("LOGICAL_RIGHT_SHIFT", t("i32", 1), const("i32", [v])),
        0,
        -1,
    ),
    (
        "POW.base-not-negative",
        "unpredictable",
        lambda v: binary("POW", const("fp32", [v]), const("fp32", [2.0])),
        0.0,
        -0.5,
    ),
    ("POW.finite", "unpredictable", lambda v: binary("POW", t("fp32", 2), const("fp32", [1.0, v])), -3.0, inf),
    ("POW.zero-base", "unpredictable", lambda v: crossed("POW", "fp32", [1.0, 0.0], [v, 1.0]), 0.5, 0.0),
    ("POW.zero-base-possible", "warning", lambda v: binary("POW", const("fp32", [v]), t("fp32", 1)), 0.5, 0.0),
    ("GATHER.index-range", "unpredictable", lambda v: gather(0, v), 3, 4),
    ("GATHER.index-range", "unpredictable", lambda v: gather(v, 3), 0, -1),
    ("SCATTER.indices-distinct", "unpredictable", lambda v: scatter(const("i32", [0, 1, 1, v], (2, 2))), 0, 1),
    ("SCATTER.index-count", "unpredictable", lambda v: scatter(t("i32", 1, v)), 4, 5),
    ("TABLE.table-shape", "unpredictable", lambda v: table("i8", [0] * v), 256, 255),
    ("TABLE.table-shape", "unpredictable", lambda v: table("i16", [0] * v), 513, 512),
    ("TABLE.slope-range", "warning", lambda v: table("i16", [-32768] * 512 + [v]), -1, 0),
    ("ARGMAX.index-range", "warning", lambda v: node("ARGMAX", [t("i8", v)], [t("i32")], axis=0), 2**31, 2**31 + 1),
    ("CLAMP.bounds-not-nan", "illegal", lambda v: clamp("fp32", 0.0, v), inf, nan),
    ("CLAMP.max-val-value", "illegal", lambda v: clamp("i8", 0, v), 127, 128),
    ("CONST.int4-range", "illegal", lambda v: node("CONST", [], [const("i4", [7, v])]), -7, -8),
    ("MATMUL.a-zero-point", "illegal", lambda v: matmul(*v, 5), ("i8", "i32"), ("i16", "i48")),
    ("RESIZE.mode-types", "illegal", lambda v: resize("BILINEAR", v), "i32", "i8"),
    ("RESIZE.mode-types", "illegal", lambda v: resize("NEAREST_NEIGHBOR", v), "i8", "i32"),
    (
        "REDUCE_SUM.output-shape",
        "illegal",
        lambda v: node("REDUCE_SUM", [t("i32", 2, 3)], [t("i32", 1, v)], axis=0),
        3,
        4,
    ),
    (
        "CONCAT.output-shape",
        "illegal",
        lambda v: node("CONCAT", [t("i8", 1, 3), t("i8", 1, 3)], [t("i8", 2, v)], axis=0),
        3,
        4,
    ),
    (
        "RESHAPE.output-shape",
        "illegal",
        lambda v: node("RESHAPE", [t("i8", 6), dims(*v)], [t("i8", 2, 3)]),
        (2, 3),
        (2, -1),
    ),
]


@pytest.mark.parametrize(
    ("rule", "kind", "build", "legal", "illegal"), BOUNDARIES, ids=[case[0] for case in BOUNDARIES]
)
@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_boundary(version, rule, kind, build, legal, illegal):
    assert rules(build(legal), target=version) == []
    assert [(each.rule, each.kind) for each in judged(build(illegal), target=version).findings] == [(rule, kind)]


def test_nodes_that_look_alike_are_told_apart_by_their_values():
    found = judged(*(rescale(shift=const("i8", [shift])) for shift in (31, 1, 31, 63))).findings
    assert [finding.location.index for finding in found] == [1, 3]


def test_independent_failures_are_all_reported_and_dependent_ones_are_not():
    broken = conv("fp32", stride=(0, 1), zero_point=const("fp32", [1.0]))
    assert rules(broken, target=INT) == ["CONV2D.types", "CONV2D.input-zero-point", "CONV2D.stride-positive"]


def test_a_wrong_rank_silences_only_the_rules_about_that_shape():
    assert rules(conv(size=(8,), dilation=(0, 1))) == ["CONV2D.input-rank", "CONV2D.dilation-positive"]


def test_an_unknown_dimension_is_undecided_while_the_other_rules_still_report():
    assert verdict_of(judged(conv(size=(-1, 8))).findings) == "undecided"
    assert rules(conv(size=(-1, 8), out=(99, 5))) == ["graph.unknown-dimension", "CONV2D.output-width"]
    assert rules(add(t("i32", -1, 2), t("i32", 4, 3), t("i32", 4, 3))) == ["graph.unknown-dimension", "ADD.broadcast"]


def test_an_unranked_tensor_is_undecided():
    unranked = Tensor("i8", (), ranked=False)
    judgement = judged(node("TILE", [unranked, dims(2, 2)], [t("i8", 4, 4)]))
    assert [finding.rule for finding in judgement.findings] == ["graph.unknown-dimension"]
    assert judgement.requires is None


def test_a_missing_value_is_undecided_only_if_a_rule_needs_it():
    assert rules(conv("i8", zero_point=Tensor("i8", (1,), Elided("i8", 1)))) == []
    assert rules(conv("fp32", zero_point=Tensor("fp32", (1,), Elided("fp32", 1)))) == ["graph.unknown-value"]
    assert rules(rescale(shift=Tensor("i8", (1,), Elided("i8", 1)))) == ["graph.unknown-value"]
    padding = Tensor("shape", (2,), Elided("shape", 2))
    assert rules(node("PAD", [t("i8", 2), padding, zeros("i8", 1)], [t("i8", 3)])) == ["graph.unknown-value"]


def test_a_run_time_operand_needs_the_dynamic_extension_and_is_then_the_callers_to_keep():
    dynamic = conv("fp32", zero_point=t("fp32", 1))
    assert rules(dynamic, target="TOSA-1.0+FP") == ["CONV2D.input-zp-constant"]
    assert rules(dynamic, target="TOSA-1.0+FP+dynamic") == []
    assert str(judged(dynamic, target="TOSA-1.0+FP").requires) == "TOSA-1.0+FP+dynamic+8k"


def test_a_copy_of_a_constant_is_not_a_constant():
    copy = t("i8", 1)
    assert rules(node("IDENTITY", [zeros("i8", 1)], [copy]), conv(zero_point=copy), target=INT) == [
        "CONV2D.input-zp-constant"
    ]


def test_weights_are_never_read():
    convolution = conv()
    convolution.inputs[1].data = Computed("i8", 9, lambda: pytest.fail("the weights were read"))
    assert rules(convolution) == []


def test_a_huge_splat_is_never_spread_out():
    count = 1 << 40
    operands = [t("i8", 1, count, 1), zeros("i32", 1, count), t("i8", 1, count, 1)]
    assert rules(node("SCATTER", operands, [t("i8", 1, count, 1)])) == ["SCATTER.indices-distinct"]
    assert rules(binary("INTDIV", zeros("i32", count), zeros("i32", count))) == ["INTDIV.divisor-not-zero"]


def test_a_large_constant_is_not_read_again_for_each_node():
    reads = []
    divisor = Tensor("i32", (5000,), Computed("i32", 5000, lambda: reads.append(1) or [1] * 5000))
    assert rules(*(binary("INTDIV", t("i32", 5000), divisor) for _ in range(50))) == []
    assert len(reads) <= 2


def test_too_much_reading_is_undecided():
    rows, columns = const("i32", [1] * 3000, (3000, 1)), const("i32", [1] * 3000, (1, 3000))
    assert rules(add(rows, columns, t("i32", 3000, 3000))) == ["graph.too-many-values"]


@pytest.mark.parametrize(
    ("op", "operands", "result"),
    [
        ("ADD_SHAPE", [dims(1, 2), dims(2, 2)], (3, 4)),
        ("SUB_SHAPE", [dims(5, 6), dims(2, 2)], (3, 4)),
        ("MUL_SHAPE", [dims(1, 2), dims(3, 2)], (3, 4)),
        ("MOD_SHAPE", [dims(8, 9), dims(5, 5)], (3, 4)),
        ("DIV_FLOOR_SHAPE", [dims(7, 8), dims(2, 2)], (3, 4)),
        ("DIV_CEIL_SHAPE", [dims(5, 8), dims(2, 2)], (3, 4)),
        ("MAX_SHAPE", [dims(3, 1), dims(2, 4)], (3, 4)),
        ("MIN_SHAPE", [dims(3, 9), dims(5, 4)], (3, 4)),
        ("EXP2_SHAPE", [dims(0, 3)], (1, 8)),
        ("LOG2_FLOOR_SHAPE", [dims(15, 16)], (3, 4)),
        ("LOG2_CEIL_SHAPE", [dims(8, 9)], (3, 4)),
        ("CONCAT_SHAPE", [dims(3), dims(4)], (3, 4)),
        ("SLICE_SHAPE", [dims(9, 3, 4, 9), const("i32", [1]), const("i32", [2])], (3, 4)),
    ],
)
def test_shape_operators_are_computed_for_those_that_use_them(op, operands, result):
    def tiled(shape):
        multiples = t("shape", 2)
        return rules(
            node(op, operands, [multiples]), node("TILE", [t("i8", 1, 1), multiples], [t("i8", *shape)]), target="1.1"
        )

    assert tiled(result) == []
    assert tiled((result[0], result[1] + 1)) == ["TILE.output-shape"]


def test_a_shape_that_cannot_be_computed_silences_its_users():
    multiples = t("shape", 1)
    nodes = node("MOD_SHAPE", [dims(1), dims(0)], [multiples]), node("TILE", [t("i8", 1), multiples], [t("i8", 7)])
    assert rules(*nodes, target="1.1") == ["MOD_SHAPE.divisor-positive"]


def test_rounding_shifts_need_the_integer_profile_in_the_draft():
    shift = binary("ARITHMETIC_RIGHT_SHIFT", t("i64", 1), t("i64", 1), round=True)
    judgement = judged(shift, target="TOSA-1.1+FP+int64")
    assert [finding.rule for finding in judgement.findings] == ["ARITHMETIC_RIGHT_SHIFT.round-profile"]
    assert str(judgement.requires) == "TOSA-1.1+INT+int64+8k"


def test_the_dimension_of_a_run_time_tensor_is_known_at_compile_time():
    def tiled(size):
        multiples = t("shape", 1)
        dimension = node("DIM", [t("i8", 2, 3)], [multiples], axis=1)
        return rules(dimension, node("TILE", [t("i8", 1), multiples], [t("i8", size)]), target="1.1")

    assert (tiled(3), tiled(2)) == ([], ["TILE.output-shape"])


@pytest.mark.parametrize(
    ("values", "fits"), [([1, 127, -2, -128], True), ([1, 0, 2, 0], False), ([0, 128, 0, 0], False)]
)
def test_each_channel_of_a_constant_must_fit_its_own_shift(values, fits):
    scaled = rescale(const("i32", values, (2, 2)), const("i32", [1, 1]), const("i8", [2, 8]), per_channel=True)
    assert rules(scaled) == ["RESCALE.input-range"] * (not fits)


@pytest.mark.parametrize(("stored", "fits"), [(-121, True), (-120, False), (120, True), (119, False)])
def test_an_unsigned_constant_is_measured_from_its_unsigned_zero_point(stored, fits):
    scaled = rescale(const("i8", [stored]), shift=const("i8", [4]), input_zp=-128, input_unsigned=True)
    assert rules(scaled) == ["RESCALE.input-range"] * (not fits)


@pytest.mark.parametrize(("kernel", "verdict"), [(8, "undecided"), (9, "violates")])
def test_an_unknown_output_size_violates_when_no_size_could_be_right(kernel, verdict):
    window = {"stride": (1, 1), "pad": (0, 0, 0, 0)}
    pool = node("MAX_POOL2D", [t("i8", 1, 8, 1, 1)], [t("i8", 1, -1, 1, 1)], kernel=(kernel, 1), **window)
    inputs = [t("i8", 1, 1, 1, 1), zeros("i8", 1, 9, 1, 1), zeros("i32", 1), zeros("i8", 1), zeros("i8", 1)]
    cropped = {"out_pad": (-1, 1 - kernel, 0, 0), "stride": (1, 1), "acc_type": "INT32"}
    transposed = node("TRANSPOSE_CONV2D", inputs, [t("i32", 1, -1, 1, 1)], **cropped)
    inputs = [t("i8", 1, 9, 1, 1), dims(1, 1, 1, 1), dims(kernel, 0), dims(0, 0)]
    resize = node("RESIZE", inputs, [t("i8", 1, -1, 1, 1)], mode="NEAREST_NEIGHBOR")
    for each in conv(kernel=(kernel, 3), out=(-1, 6)), pool, transposed, resize:
        assert verdict_of(judged(each).findings) == verdict
