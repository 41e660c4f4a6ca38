"""Shapes that follow from the rules, and rules that no size would meet."""

import operator
from itertools import product
from random import Random

import pytest

from tests.engine.graphs import add, conv, dims, node, region, t, zeros
from tests.formats.tosa.graphs import conditional_accumulator, countdown
from tosa_rules import VERSIONS, widest_target
from tosa_validator import Graph, Tensor, UsageError, validate
from tosa_validator.core import limits
from tosa_validator.engine.inference.propagation import infer_shapes
from tosa_validator.engine.inference.sizes import Size
from tosa_validator.graph.traversal import regions_within
from tosa_validator.suite.generator import tables_of
from tosa_validator.suite.single import legal_case

TABLES = [table for version in VERSIONS for table in tables_of(version)]


def tensors_in(graph):
    regions = list(regions_within(graph.entries))
    made = [tensor for each in regions for made_by in each.nodes for tensor in made_by.outputs]
    return [tensor for tensor in (*(tensor for each in regions for tensor in each.inputs), *made) if not tensor.data]


def shapes_in(graph):
    return [tensor.shape if tensor.ranked else None for tensor in tensors_in(graph)]


def erase_all_but_inputs(graph):
    for tensor in set(tensors_in(graph)).difference(*(entry.inputs for entry in graph.entries)):
        tensor.shape, tensor.ranked = (), False


def unranked(dtype):
    return Tensor(dtype, (), ranked=False)


def graph_of(*nodes, version="1.0"):
    return Graph([region(*nodes)], version=version)


def violations(report):
    return [finding.rule for finding in report.findings if finding.kind != "undecided"]


@pytest.mark.parametrize("table", [each for each in TABLES if each.name != "CUSTOM"], ids=repr)
def test_every_operator_gets_its_shapes_back_and_is_never_refused_for_unknown_ones(table):
    target, random = widest_target(table.version), Random(table.name)
    for _ in range(3):
        graph = legal_case(table, target, random).graph
        tensors, shapes = tensors_in(graph), shapes_in(graph)
        erase_all_but_inputs(graph)
        assert shapes_in(infer_shapes(graph, target, {}).graph) == shapes
        for tensor, shape in zip(tensors, shapes, strict=True):
            tensor.ranked = random.random() < 0.8
            tensor.shape = tuple(random.choice((size, -1)) for size in shape) if tensor.ranked else ()
        assert validate(graph, str(target)).verdict in ("undecided", "conforms")


@pytest.mark.parametrize("make", [conditional_accumulator, countdown])
def test_shapes_pass_through_control_flow_and_variables(make):
    graph = make()
    shapes = shapes_in(graph)
    for tensor in tensors_in(graph):
        tensor.shape, tensor.ranked = (), False
    given = dict(zip(graph.entries[0].inputs, shapes, strict=False))
    assert shapes_in(infer_shapes(graph, widest_target("1.0"), given).graph) == shapes
    assert validate(graph, input_shapes=dict(enumerate(given.values()))).conforms
    assert validate(graph).verdict == "undecided" and set(shapes_in(graph)) == {None}


def flattening():
    """Works out [N * 6] from the input's own shape."""
    x, batch, total = t("fp32", -1, 6), t("shape", 1), t("shape", 1)
    steps = [node("DIM", [x], [batch], axis=0), node("MUL_SHAPE", [batch, dims(6)], [total])]
    return graph_of(*steps, node("RESHAPE", [x, total], [unranked("fp32")]), version="1.1")


def test_shape_operators_are_computed():
    graph = flattening()
    inferred = infer_shapes(graph, widest_target("1.1"), {graph.entries[0].inputs[0]: (7, 6)})
    assert inferred.graph.entries[0].outputs[0].shape == (42,)
    report = validate(graph, input_shapes={0: (7, 6)})
    assert report.conforms and list(report.assumptions) == ['input "0" is ?x6, and was checked as 7x6']


@pytest.mark.parametrize(
    ("size", "target", "broken"),
    [
        (9, None, []),
        (8, None, ["CONV2D.output-height"]),
        (2**30 + 1, "TOSA-1.0+INT+8k", ["graph.level-tensor-size"]),
    ],
)
def test_the_inferred_graph_is_judged_like_any_other(size, target, broken):
    graph = graph_of(conv(size=(-1, 9), out=(-1, -1), stride=(2, 2)))
    assert violations(validate(graph, target, input_shapes={0: (1, size, 9, 1)})) == broken


def test_a_size_that_could_be_either_of_two_stays_open():
    graph = graph_of(add(t("i32", -1), t("i32", -1), t("i32", -1)))
    report = validate(graph, input_shapes={0: [4]})
    assert report.verdict == "undecided" and "Pass --input-shape 1=?," in report.findings[0].hint


def test_a_result_that_does_not_follow_stays_undecided():
    custom = node("CUSTOM", [t("i8", -1)], [t("i8", -1)], operator_name="a", domain_name="b", implementation_attrs=b"")
    report = validate(graph_of(custom), input_shapes={0: [4]})
    assert report.verdict == "undecided" and "does not follow" in str(report)


def matmul(first, second, result):
    return node(
        "MATMUL", [t("fp32", *first), t("fp32", *second), zeros("fp32", 1), zeros("fp32", 1)], [t("fp32", *result)]
    )


def reshape(source, *shape):
    return node("RESHAPE", [source, dims(*shape)], [t("i32", *(-1 for _ in shape))])


def through_two_nodes(size):
    middle = t("i32", -1)
    return [node("ABS", [t("i32", 4)], [middle]), add(middle, t("i32", size), t("i32", -1))]


@pytest.mark.parametrize(
    ("nodes", "broken"),
    [
        ([matmul((-1, 3, 4), (2, 4, 6), (5, 3, 6))], ["MATMUL.output-shape"]),
        ([matmul((-1, 3, 4), (2, 4, 6), (2, 3, 6))], []),
        ([reshape(t("i32", -1, -1, 4), 6)], ["RESHAPE.element-count"]),
        ([reshape(t("i32", -1, -1, 4), 8)], []),
        ([node("CONCAT", [t("i32", -1), t("i32", 3)], [t("i32", 3)], axis=0)], ["CONCAT.output-shape"]),
        ([node("CONCAT", [t("i32", -1), t("i32", 3)], [t("i32", 4)], axis=0)], []),
        ([add(unranked("i32"), t("i32", 2), t("i32", 1, 2))], ["ADD.same-rank"]),
        ([add(t("i32", -1), t("i32", 1), t("i32", 5))], []),
        (through_two_nodes(3), ["ADD.broadcast"]),
        (through_two_nodes(1), []),
    ],
)
def test_only_a_rule_that_no_size_would_meet_is_broken(nodes, broken):
    report = validate(graph_of(*nodes))
    assert (report.verdict, violations(report)) == ("violates" if broken else "undecided", broken)


def test_what_is_said_of_a_size_holds_for_each_of_its_values():
    def expressions(x, y, number):
        return [
            x + number,
            x - number,
            x * number,
            x * 2 + y * 4,
            (x * 3 - number) * y,
            (x * 4 + number) // 3,
            x * 6 % 3,
        ]

    certain = 0
    for number, other, compare in product(
        range(-3, 5), range(-2, 14), (operator.ne, operator.gt, operator.ge, operator.lt)
    ):
        claims = [bool(compare(each, other)) for each in expressions(Size(), Size(), number)]
        certain += sum(claims)
        for x, y in product(range(1, 7), repeat=2):
            truths = (compare(each, other) for each in expressions(x, y, number))
            assert all(truth for claim, truth in zip(claims, truths, strict=True) if claim)
    assert certain > 500


def test_inference_stops_at_its_limit(monkeypatch):
    monkeypatch.setattr(limits, "SPARE_INFERENCE_WORK", 0)
    monkeypatch.setattr(limits, "MAX_INFERENCE_WORK_PER_NODE", 2)
    assert validate(flattening(), input_shapes={0: (7, 6)}).verdict == "undecided"


@pytest.mark.parametrize(
    ("shapes", "said"),
    [
        ({"y": (2, 6)}, r"no input 'y'; its inputs are 0 \('x'\)"),
        ({1: (2, 6)}, "no input '1'"),
        ({"x": (2, 5)}, r"is \?x6, so it cannot be 2x5"),
        ({"x": (2, 6), 0: (3, 6)}, "two shapes"),
    ],
)
def test_a_wrong_input_or_shape_is_refused(shapes, said):
    graph = flattening()
    graph.entries[0].inputs[0].name = "x"
    with pytest.raises(UsageError, match=said):
        validate(graph, input_shapes=shapes)


@pytest.mark.parametrize(
    ("name", "key"), [("image", "image"), ("my image", "0"), ("-x", "0"), ("x" * 99, "0"), ("", "0")]
)
def test_the_hint_names_an_input_in_a_way_that_can_be_typed(name, key):
    graph = flattening()
    graph.entries[0].inputs[0].name = name
    assert validate(graph).findings[0].hint == f"Pass --input-shape {key}=?x6, with a size for each '?'."
