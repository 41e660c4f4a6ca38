"""`supports` says of a node what `validate` says of a graph that holds only that node."""

import re
from inspect import getsource
from random import Random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import tosa_rules
from tests.devices.boundaries import BOUNDARIES
from tests.devices.graphs import graph
from tosa_rules.device_tables import DeviceCall
from tosa_validator import Graph, Node, Region, Tensor, supports, validate
from tosa_validator.devices.lookup import device_named
from tosa_validator.graph.nodes import CONSTANT_OPERATORS
from tosa_validator.strategies import illegal_graphs, legal_graphs, targets

DEVICES = ["ethos-u55", "ethos-u85"]
_ABOUT_NEIGHBOURS = {name for name in vars(DeviceCall) if name[0] != "_"} - {"refuse", "leave_undecided"}
ASK_AROUND = {
    limit.rule.id
    for device in DEVICES
    for limit in device_named(device).limits
    if limit.operator and _ABOUT_NEIGHBOURS & set(re.findall(r"call\.(\w+)", getsource(limit.table.check)))
}


def alone(node):
    inputs = [each for each in dict.fromkeys(node.inputs) if each.data is None]
    return Graph([Region("main", inputs, [node], [each for each in node.outputs if each.dtype != "shape"])])


def errors(findings):
    return {each.rule for each in findings if each.severity == "error"}


def assert_agrees(node, target):
    refused, answer = errors(validate(alone(node), target).findings), supports(node, target)
    certain = refused - ASK_AROUND - {"graph.variable-undeclared"}
    assert not (certain and answer), certain
    assert refused or answer, str(answer)
    return answer


def by_name(node, version, random):
    """Some of the node's arguments, of which some say less than the node does."""
    table = tosa_rules.operator(version, node.op)
    arguments = dict(node.attributes)
    for side, tensors in (table.inputs, node.inputs), (table.outputs, node.outputs):
        arguments |= {each.name: tensor for each, tensor in zip(side, tensors, strict=True)}
    for name, value in list(arguments.items()):
        if random.random() < 0.3:
            del arguments[name]
        elif isinstance(value, Tensor) and name not in node.attributes and random.random() < 0.5:
            sizes = ",".join(random.choice(["?", str(size)]) for size in value.shape)
            arguments[name] = random.choice([value.dtype, f"{value.dtype}[{sizes}]"])
    return arguments


@st.composite
def nodes(draw, graphs):
    """A node with its target. One of its constants may have become an input."""
    target = draw(targets() | st.sampled_from(DEVICES))
    case = draw(graphs(str(device_named(target).target)))
    candidates = [node for node in case.graph.entries[0].nodes if node.op not in CONSTANT_OPERATORS]
    assume(candidates)
    node = draw(st.sampled_from(candidates))
    freed = draw(st.none() | st.sampled_from([each for each in node.inputs if each.dtype != "shape"] or [None]))
    inputs = [Tensor(each.dtype, each.shape) if each is freed else each for each in node.inputs]
    assume(all(each.data or each.dtype != "shape" for each in inputs))
    return Node(node.op, inputs, node.outputs, node.attributes), target


@given(nodes(legal_graphs) | nodes(illegal_graphs))
def test_a_node_gets_the_verdict_of_its_graph(asked):
    assert_agrees(*asked)


@given(nodes(legal_graphs), st.integers(0, 1 << 32).map(Random))
def test_leaving_something_out_never_refuses_more(asked, random):
    node, target = asked
    version = device_named(target).target.version
    assume(not any(each.is_list for each in tosa_rules.operator(version, node.op).arguments))
    assume(supports(node, target))
    arguments = by_name(node, version, random)
    answer = supports(node.op, target, **arguments)
    assert answer, (node, arguments, str(answer))


@pytest.mark.parametrize("device", DEVICES)
def test_the_nodes_on_either_side_of_each_limit_of_a_device(device):
    sides = [graph(each) for _, _, *pair in BOUNDARIES for each in pair]
    answers = {bool(assert_agrees(node, device)) for each in sides for node in each.entries[0].nodes}
    assert answers == {True, False}
