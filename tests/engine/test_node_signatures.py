"""Nodes that differ only in their dimensions share a signature, and each still gets the findings that are its own."""

import random
from itertools import pairwise
from math import prod

import pytest

import tosa_rules
from tests.engine.graphs import INT, add, const, conv, judged, node, region, rules, t, zeros
from tests.engine.test_random_nodes import random_node
from tosa_validator.engine.context import Context
from tosa_validator.engine.judge import judge
from tosa_validator.engine.node_cache import NodeCache
from tosa_validator.engine.tensors import INPUT, LITERAL
from tosa_validator.graph.constants import Splat
from tosa_validator.graph.nodes import Graph, Node, Tensor
from tosa_validator.suite.generator import tables_of
from tosa_validator.suite.single import legal_case

ZERO_POINTS = const("i32", [0]), const("i8", [0])


def doubled(*shape):
    x = t("i32", *shape)
    return add(x, x, t("i32", *shape))


def joined(*sizes, total):
    return node("CONCAT", [t("i8", size) for size in sizes], [t("i8", total)], axis=0)


def scaled(multiplier, shift):
    modes = {"scale32": True, "rounding_mode": "SINGLE_ROUND", "per_channel": False}
    operands = [t("i32", 4), const("i32", [multiplier]), const("i8", [shift]), *ZERO_POINTS]
    return node("RESCALE", operands, [t("i8", 4)], **modes, input_unsigned=False, output_unsigned=False)


def test_one_check_serves_every_constant_in_range(monkeypatch):
    table, ran = tosa_rules.operator("1.0", "RESCALE"), []
    monkeypatch.setattr(table, "check", lambda call, check=table.check: ran.append(check(call)))
    assert rules(*(scaled(1 << 20 | shift, shift) for shift in range(2, 63))) == []
    assert len(ran) == 1


def test_one_signature_serves_every_size():
    cache = NodeCache(Context(tosa_rules.widest_target("1.0")))
    nodes = [conv(size=(size, 8), out=(size - 2, 6)) for size in range(3, 30)]
    results = [cache.judge(each, [LITERAL if x.data else INPUT for x in each.inputs]) for each in nodes]
    assert not any(result.faults for result in results)
    assert len({result.signature for result in results}) == 1


@pytest.mark.parametrize(
    ("sound", "faulty", "rule"),
    [
        (conv(), conv(out=(5, 6)), "CONV2D.output-height"),
        (conv(), conv(size=(9, 8), out=(7, 6), stride=(True, 1)), "CONV2D.stride-value"),
        (scaled(5, 62), scaled(5, 63), "RESCALE.shift-range"),
        (scaled(0, 2), scaled(-1, 2), "RESCALE.multiplier-not-negative"),
        (joined(1, 2, total=3), joined(2, 2, total=3), "CONCAT.output-shape"),
        (doubled(2, 2), doubled(1 << 15, 1 << 14), "graph.level-tensor-size"),
        (doubled(2, 2), doubled(2, 0), "graph.dimension"),
        (doubled(2, 2), doubled(2, -1), "graph.unknown-dimension"),
    ],
)
def test_a_fault_stays_with_its_node(sound, faulty, rule):
    for nodes in (sound, faulty), (faulty, sound):
        findings = judged(*nodes, target=INT).findings
        assert {(finding.rule, finding.location.index) for finding in findings} == {(rule, nodes.index(faulty))}


def test_each_literal_is_judged_by_its_own_dimensions():
    blocks = "bs32_fp8ue8m0_mxint8"
    nodes = [node("CAST", [zeros(blocks, size)], [t("fp32", size)]) for size in (32, 33, 64)]
    findings = judged(*nodes, target="1.1").findings
    assert [finding.location.index for finding in findings if finding.rule == "CONST.output-blocks"] == [1]


def resized(rng, tensor):
    shape = tuple(rng.choice([1, 2, 3, 32, 0, -1, 1 << 29]) if rng.random() < 0.15 else size for size in tensor.shape)
    return Tensor(tensor.dtype, shape, tensor.data and Splat(tensor.dtype, abs(prod(shape)), 1), ranked=tensor.ranked)


def details(findings, index):
    return [(finding.rule, finding.detail) for finding in findings if finding.location.index == index]


@pytest.mark.parametrize("version", tosa_rules.VERSIONS)
def test_random_nodes_get_the_same_findings_together_as_alone(version):
    rng = random.Random(version)
    target = tosa_rules.parse_target(f"TOSA-{version}+INT+8k")
    operators = [tosa_rules.operator(version, name) for name in tosa_rules.operator_names(version)]
    for operator in 3 * [each for each in operators if each.group != "variable"]:
        first = random_node(rng, operator)
        nodes = [
            Node(
                first.op,
                *([resized(rng, each) for each in side] for side in (first.inputs, first.outputs)),
                first.attributes,
            )
            for _ in range(4)
        ]
        together = judge(Graph([region(*nodes)]), target).findings
        for index, each in enumerate(nodes):
            assert details(together, index) == details(judge(Graph([region(each)]), target).findings, 0)


def with_other_values(rng, tensor):
    """The same tensor, or one like it in which one of a constant's integers is nudged or is far out."""
    if not (tensor.data and tensor.data.known and 0 < tensor.data.count < 500):
        return Tensor(tensor.dtype, tensor.shape, tensor.data)
    values = list(tensor.data.values())
    at = rng.randrange(len(values))
    if type(values[at]) is not int or rng.random() < 0.6:
        return tensor
    values[at] = rng.choice([values[at] ^ 1, -1, 0, 1, 2, 7, 8, 31, 32, 62, 63])
    return const(tensor.dtype, values, tensor.shape)


@pytest.mark.parametrize("version", tosa_rules.VERSIONS)
def test_nodes_that_differ_only_in_constants_get_the_same_findings_together_as_alone(version):
    rng, target, followed_a_sound_node = random.Random(version), tosa_rules.widest_target(version), set()
    # Once a shape is past every level, the engine works out no more of them.
    operators = [each for each in tables_of(version) if each.group != "variable" and not each.gives_shape]
    for operator in 4 * operators:
        graph = legal_case(operator, target, rng).graph
        first = next(each for each in graph.entries[0].nodes if each.op == operator.name)
        nodes = [
            Node(
                first.op,
                [with_other_values(rng, each) for each in first.inputs],
                [Tensor(each.dtype, each.shape, each.data) for each in first.outputs],
                first.attributes,
            )
            for _ in range(12)
        ]
        together = judge(Graph([region(*nodes)]), target).findings
        alone = [details(judge(Graph([region(each)]), target).findings, 0) for each in nodes]
        assert [details(together, index) for index in range(len(nodes))] == alone
        if any(later and not earlier for earlier, later in pairwise(alone)):
            followed_a_sound_node.add(operator.name)
    assert followed_a_sound_node >= {"RESCALE", "MUL", "PAD", "SLICE"}
