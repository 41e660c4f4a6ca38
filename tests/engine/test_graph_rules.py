"""Definitions, regions, variables, attributes, and how findings are told."""

import pytest

from tests.engine.graphs import INT, add, branch, const, conv, dims, judged, node, region, rescale, rules, t, zeros
from tosa_validator.core.findings import Finding, Location
from tosa_validator.graph.nodes import Graph, Region


def copy(source, result):
    return node("IDENTITY", [source], [result])


def test_a_tensor_that_nothing_gives():
    result = t("i8", 1)
    assert rules(Graph([Region("main", [], [copy(t("i8", 1), result)], [result])])) == ["graph.undefined"]
    assert rules(Graph([Region("main", [], [], [result])])) == ["graph.undefined"]


def test_use_before_definition_and_cycles():
    a, b, values = t("i8", 1), t("i8", 1), zeros("i8", 1)
    assert rules(copy(a, b), copy(b, a)) == ["graph.order"]
    assert rules(copy(a, a)) == ["graph.order"]
    assert rules(copy(values, a), node("CONST", [], [values])) == ["graph.order"]


def test_a_tensor_defined_twice():
    a, b = t("i8", 1), t("i8", 1)
    assert rules(copy(a, b), copy(a, b)) == ["graph.redefined"]
    assert rules(Graph([Region("main", [a, a], [], [a])])) == ["graph.redefined"]


@pytest.mark.parametrize("maker", [lambda out: node("CONST", [], [out]), lambda out: copy(t("bool"), out)])
def test_a_branch_cannot_see_outside(maker):
    outer = zeros("bool")
    arm = Region("arm", [], [], [outer])
    choice = node("COND_IF", [outer], [t("bool")], then_graph=arm, else_graph=arm)
    assert rules(maker(outer), choice) == ["graph.undefined"]


def test_a_region_that_holds_itself():
    outer = branch(branch())
    outer.nodes[0].attributes["then_graph"] = outer
    assert rules(Graph([outer])) == ["graph.recursion"]


def test_branches_must_agree_in_type():
    arm = Region("arm", [t("bool")], [node("CONST", [], [number := zeros("i8")])], [number])
    outer = branch(branch())
    outer.nodes[0].attributes["else_graph"] = arm
    assert rules(Graph([outer])) == ["COND_IF.else-outputs"]


def test_signatures():
    shape = t("shape", 1)
    assert rules(Graph([Region("main", [shape], [], [])])) == ["graph.shape-in-signature"]
    assert rules(Graph([Region("main", [], [], [dims(1)])])) == ["graph.shape-in-signature"]
    assert rules(Graph([Region("main", [t("i64", 1)], [], [])])) == ["graph.type"]
    assert rules(Graph([Region("main", [t("fp32", 1)], [], [])]), target=INT) == []
    assert rules(Graph([Region("main", [], [], [zeros("fp32", 1)])]), target=INT) == ["CONST.types"]
    assert rules(Graph([])) == ["graph.empty"]


def test_dimensions_and_constants():
    assert set(rules(copy(t("i8", 0), t("i8", 0)))) == {"graph.dimension"}
    assert rules(copy(const("i8", [1], (2,)), t("i8", 2))) == ["graph.constant"]
    assert rules(node("CONST", [], [t("i8", 2)])) == ["graph.constant"]


def test_an_operator_of_a_later_version():
    (finding,) = judged(node("ADD_SHAPE", [dims(1), dims(1)], [t("shape", 1)])).findings
    assert (finding.rule, finding.hint) == ("graph.operator", "Target TOSA-1.1, which has it.")


def test_a_custom_operator_is_named_and_its_operands_need_a_type():
    custom = node("CUSTOM", [t("fp32", 1)], [t("i8", 1)], operator_name="nms", domain_name="acme")
    judgement = judged(custom)
    assert [(each.kind, "acme.nms" in each.detail) for each in judgement.findings] == [("warning", True)]
    assert str(judgement.requires) == "TOSA-1.0+FP+8k"
    assert "graph.type" in rules(custom, target=INT)


def test_what_a_reader_has_reported_is_not_reported_again():
    foreign = t("f64", 1)
    nodes = node("tfl.custom", [t("i8", 1)], [foreign]), copy(foreign, t("f64", 1))
    judgement = judged(Graph([region(*nodes)], findings=[Finding("mlir.dialect", "illegal", "")]))
    assert [finding.rule for finding in judgement.findings] == ["mlir.dialect"]
    assert judgement.requires is None
    assert rules(*nodes) == ["graph.operator", "IDENTITY.types"]


@pytest.mark.parametrize(
    "value", [None, "1", (1.5, 1), (True, True), 1, {"y": 1}, (1 << 31, 1), (1 << 99999, 1)], ids=type
)
def test_an_attribute_of_the_wrong_kind(value):
    assert rules(conv(stride=value)) == ["CONV2D.stride-value"]


def test_attributes():
    assert rules(conv(stride=[1, 1])) == []
    assert rules(conv(stride=(1, 1, 1))) == ["CONV2D.stride-shape"]
    assert rules(conv(acc_type="INT8")) == ["CONV2D.acc-type-value"]
    assert rules(conv(acc_type="INT48")) == ["CONV2D.types"]
    assert rules(conv(groups=2)) == ["CONV2D.attributes"]
    assert rules(rescale(), rescale(scale32=1)) == ["RESCALE.scale32-value"]
    assert rules(node("REVERSE", [t("i8", 2)], [t("i8", 2)])) == ["REVERSE.axis-value"]


@pytest.mark.parametrize(("unsigned", "expected"), [(False, []), (True, ["CAST.attributes"])])
def test_a_later_versions_flag_is_an_error_only_when_set(unsigned, expected):
    assert rules(node("CAST", [t("i8", 1)], [t("i32", 1)], input_unsigned=unsigned)) == expected


def declare(**changes):
    return node("VARIABLE", [], [], **{"name": "v", "var_shape": (2,), "type": "INT8"} | changes)


def read(dtype="i8", size=2):
    return node("VARIABLE_READ", [], [t(dtype, size)], name="v")


def write(size=2):
    return node("VARIABLE_WRITE", [t("i8", size)], [], name="v")


@pytest.mark.parametrize(
    ("declarations", "entries", "expected"),
    [
        ([declare()], [[write(), read()]], []),
        ([], [[declare(), write(), read()]], []),
        ([declare(initial_value=zeros("i8", 2))], [[read()]], []),
        ([declare()], [[read(), write()]], ["graph.variable-unwritten"]),
        ([declare()], [[read()], [write()]], ["graph.variable-maybe-unwritten"]),
        ([], [[write(), declare()]], ["graph.variable-undeclared"]),
        ([declare(), declare()], [[write()]], ["graph.variable-redeclared"]),
        ([declare()], [[write(3)]], ["graph.variable-mismatch"]),
        ([declare()], [[write(), read("fp32")]], ["graph.variable-mismatch"]),
        ([declare(initial_value=zeros("i8", 3))], [[read()]], ["VARIABLE.initial-value-shape"]),
        ([declare(initial_value=zeros("fp32", 2))], [[read()]], ["VARIABLE.types"]),
        ([declare(type="INT32")], [[conv()]], ["VARIABLE.types"]),
        ([declare(var_shape=(0,))], [[conv()]], ["graph.dimension"]),
    ],
)
def test_variables(declarations, entries, expected):
    assert rules(Graph([region(*nodes) for nodes in entries], declarations)) == expected


def test_a_missing_profile_is_told_once_for_an_origin_on_its_most_telling_node():
    nodes = [node("RESHAPE", [t("fp32", 1), dims(1, 1)], [t("fp32", 1, 1)]), conv("fp32"), conv("fp32")]
    for each in nodes:
        each.origin = Location(3, "FULLY_CONNECTED", "logits")
    (finding,) = judged(*nodes, target=INT).findings
    assert finding.rule == "CONV2D.types"
    assert finding.message.startswith("FULLY_CONNECTED: in TOSA's CONV2D,")
    assert "PRO-FP" in finding.detail
    assert "+FP" in finding.hint


def test_a_failed_row_names_the_nearest_signature_and_a_later_version():
    (narrow,) = judged(add(t("i8", 1), t("i8", 1), t("i8", 1)), target=INT).findings
    assert narrow.detail == "input1 and input2 and output are i8, where the nearest signature in TOSA 1.0 has i32"
    (wide,) = judged(node("ARGMAX", [t("i8", 4)], [t("i64")], axis=0), target=INT).findings
    assert wide.detail == "output is i64, which TOSA 1.0 lacks"
    assert wide.hint == "Use types that it has (input i8, output i32), or target TOSA-1.1 (a draft) with +int64."


@pytest.mark.parametrize(
    ("dtype", "target", "requires"),
    [
        ("bool", "TOSA-1.0+FP", "TOSA-1.0+FP+8k"),
        ("bool", "1.0", "TOSA-1.0+INT+8k"),
        ("bf16", INT, "TOSA-1.0+FP+bf16+8k"),
        ("i64", "TOSA-1.1+FP", "TOSA-1.1+FP+int64+8k"),
        ("i64", "1.0", "None"),
    ],
)
def test_requires_is_smallest_and_stays_within_the_target(dtype, target, requires):
    assert str(judged(copy(t(dtype, 1), t(dtype, 1)), target=target).requires) == requires


def test_needs_says_who_is_responsible():
    nodes = conv(), rescale(rounding_mode="DOUBLE_ROUND"), copy(t("bf16", 1), t("bf16", 1)), copy(t("bool"), t("bool"))
    needs = {feature: [each.index for each in places] for feature, places in judged(*nodes).needs.items()}
    assert needs == {"PRO-INT": [0, 1], "EXT-DOUBLEROUND": [1], "PRO-FP": [2], "EXT-BF16": [2]}
