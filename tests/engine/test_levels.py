"""Every level limit, on both sides of its boundary."""

import pytest

import tosa_rules
from tests.engine.graphs import conv, dims, judged, nested, node, rules, t, zeros
from tosa_rules.target import Target
from tosa_validator.core import limits
from tosa_validator.engine.judge import judge
from tosa_validator.graph.nodes import Graph, Region

# From the specification's table of levels.
LEVELS = {
    "8K": {"KERNEL": 8192, "STRIDE": 8192, "SCALE": 256, "RANK": 6, "LOG2_SIZE": 31, "NESTING": 6, "LIST": 64},
    "none": {
        "KERNEL": 2**31 - 1,
        "STRIDE": 2**31 - 1,
        "SCALE": 2048,
        "RANK": 32,
        "LOG2_SIZE": 63,
        "NESTING": 256,
        "LIST": 256,
    },
}
MAX_SHAPE_LEN = {"8K": 16, "none": 64}
each_level = pytest.mark.parametrize("level", LEVELS)


def at_level(level, version="1.0"):
    return str(Target(version, tosa_rules.widest_target(version).features, level))


def assert_boundary(build, most, rule, level, version="1.0"):
    assert rules(build(most), target=at_level(level, version)) == []
    assert rule in rules(build(most + 1), target=at_level(level, version))


def probe(operator, limit, value):
    """A node in which the limited quantity has `value`, and everything else is 1. It may break other rules."""
    names = {word: 1 for argument in operator.arguments for word in argument.elements}
    count = value if limit.value.startswith("length") else 1
    names[limit.value.replace("/", " ").split()[0]] = value

    def operands(argument):
        length = count if argument.name == limit.argument else 1
        if argument.elements:
            return [dims(*(names[word] for word in argument.elements))]
        if argument.kind.startswith("shape"):
            return [dims(1) for _ in range(length)] if argument.is_list else [dims(*[1] * length)]
        shape = [names.get(word, 1) for word in argument.shape.strip("[]").split(",")]
        return [t("fp32", *shape) for _ in range(length)]

    attributes = {
        each.name: tuple(names[word] for word in each.elements) for each in operator.attributes if each.elements
    }
    inputs, outputs = (
        [tensor for each in side for tensor in operands(each)] for side in (operator.inputs, operator.outputs)
    )
    return node(operator.name, inputs, outputs, **attributes)


@each_level
@pytest.mark.parametrize("version", tosa_rules.VERSIONS)
def test_every_limit_of_every_operator(version, level):
    values = {f"MAX_{name}": most for name, most in LEVELS[level].items()}
    values |= {"MAX_TENSOR_LIST_SIZE": LEVELS[level]["LIST"], "MAX_SHAPE_LEN": MAX_SHAPE_LEN[level]}
    tried = 0
    for name in tosa_rules.operator_names(version):
        operator = tosa_rules.operator(version, name)
        for limit in operator.limits:
            most, rule = values[limit.limit], f"{name}.{limit.rule}"
            assert rule not in rules(probe(operator, limit, most), target=at_level(level, version))
            past = rules(probe(operator, limit, most + 1), target=at_level(level, version))
            # One more than the greatest i32 is no longer a value of an i32 attribute.
            assert rule in past or (most == 2**31 - 1 and any(each.endswith("-value") for each in past)), rule
            tried += 1
    assert tried > 60


def test_a_legal_convolution_at_the_kernel_limit():
    assert_boundary(
        lambda size: conv(size=(size, 1), kernel=(size, 1), out=(1, 1)), 8192, "CONV2D.level-dilation-y-kh", "8K"
    )


def test_the_kernel_limit_counts_dilation():
    def dilated(gap):
        return conv(size=(gap + 1, 1), kernel=(2, 1), out=(1, 1), dilation=(gap, 1))

    assert_boundary(dilated, 4096, "CONV2D.level-dilation-y-kh", "8K")


def test_the_scale_is_an_integer_quotient():
    def resize(numerator):
        operands = [t("fp32", 1, 1, 1, 1), dims(numerator, 2, 1, 1), dims(0, 0), dims(0, 0)]
        return node("RESIZE", operands, [t("fp32", 1, 1, 1, 1)], mode="BILINEAR")

    assert_boundary(resize, 513, "RESIZE.level-scale-y-n-d", "8K")


@each_level
@pytest.mark.parametrize(("op", "attributes"), [("ABS", {}), ("IDENTITY", {}), ("REDUCE_SUM", {"axis": 0})])
def test_rank(level, op, attributes):
    def build(rank):
        return node(op, [t("i32", *[1] * rank)], [t("i32", *[1] * rank)], **attributes)

    assert_boundary(build, LEVELS[level]["RANK"], f"{op}.level-rank", level)


@each_level
def test_rank_of_an_unused_input(level):
    def build(rank):
        return Graph([Region("main", [t("i8", *[1] * rank)], [], [])])

    assert_boundary(build, LEVELS[level]["RANK"], "graph.level-rank", level)


@each_level
@pytest.mark.parametrize(("dtype", "width"), [("i4", 1), ("bool", 1), ("i16", 2), ("fp32", 4), ("i48", 6)])
def test_tensor_size(level, dtype, width):
    def build(count):
        return node("IDENTITY", [t(dtype, count)], [t(dtype, count)])

    assert_boundary(build, (2 ** LEVELS[level]["LOG2_SIZE"] - 1) // width, "graph.level-tensor-size", level)


def test_size_of_a_literal():
    def build(count):
        return node("REDUCE_MAX", [zeros("i8", count)], [t("i8", 1)], axis=0)

    assert_boundary(build, 2**31 - 1, "graph.level-tensor-size", "8K")


@each_level
@pytest.mark.parametrize("mirror", [lambda value: value, lambda value: -1 - value])
def test_shape_values(level, mirror):
    def build(value):
        return node("CONST_SHAPE", [], [dims(mirror(value))])

    assert_boundary(build, 2 ** LEVELS[level]["LOG2_SIZE"] - 1, "graph.level-shape-value", level)


@each_level
def test_power_of_two_shape(level):
    def build(exponent):
        return node("EXP2_SHAPE", [dims(exponent)], [t("shape", 1)])

    assert_boundary(build, LEVELS[level]["LOG2_SIZE"] - 1, "graph.level-shape-value", level, "1.1")


@each_level
def test_nesting(level):
    assert_boundary(nested, LEVELS[level]["NESTING"], "graph.level-nesting", level)


def test_deep_shared_regions_take_neither_recursion_nor_exponential_time():
    assert rules(nested(10 * limits.MAX_NESTING)) == ["graph.level-nesting"]


def test_requires_names_the_level_that_fits():
    def identity(rank):
        return node("IDENTITY", [t("i8", *[1] * rank)], [t("i8", *[1] * rank)])

    assert str(judged(identity(6)).requires) == "TOSA-1.0+INT+8k"
    assert str(judged(identity(7), target="TOSA-1.0+INT+8k").requires) == "TOSA-1.0+INT"
    assert judged(identity(33)).requires is None
    assert str(judge(nested(7), tosa_rules.parse_target("ethos-u85")).requires) == "TOSA-1.0+INT+controlflow"


@pytest.mark.parametrize(("op", "operands"), [("EXP2_SHAPE", [1 << 30]), ("MUL_SHAPE", [1 << 40, 1 << 40])])
def test_a_shape_value_beyond_64_bits_fits_no_level(op, operands):
    beyond = node(op, list(map(dims, operands)), [t("shape", 1)])
    assert rules(beyond, target="TOSA-1.1+INT+shape") == ["graph.level-shape-value"]
