"""Writing and reading a graph, and printing and parsing a target, lose nothing."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tosa_rules
from tests.formats.mlir import texts
from tests.oracles import tosa_bytes
from tests.properties.judging import any_case, any_legal, reported
from tosa_rules import parse_target
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.strategies import targets
from tosa_validator.suite import generator

pytestmark = pytest.mark.parametrize("version", tosa_rules.VERSIONS)


def meaning(graph):
    """`outline` follows the outputs, so the nodes whose results are shapes are listed as well."""
    for node in graph.entries[0].nodes:
        if node.op == "CAST":  # Neither format tells this flag's default from its absence.
            node.attributes.setdefault("input_unsigned", False)
    nodes = [node for node in graph.entries[0].nodes if node.op not in ("CONST", "CONST_SHAPE")]
    operands = [[(each.dtype, each.shape, each.data and bytes(each.data.raw())) for each in n.inputs] for n in nodes]
    return texts.outline(graph), operands, [[(each.dtype, each.shape) for each in node.outputs] for node in nodes]


def assert_survives(graph):
    for copy in (read_graph(tosa_bytes(graph)), texts.read(texts.written(graph))):
        assert (copy.version, copy.findings) == (graph.version, [])
        assert meaning(copy) == meaning(graph)


def test_every_operator_survives_both_formats(version):
    for table in generator.tables_of(version):
        assert_survives(next(generator.samples(table, tosa_rules.widest_target(version), Random(0))).labelled.graph)


@settings(max_examples=2 * settings().max_examples)
@given(data=st.data())
def test_a_random_graph_survives_both_formats(version, data):
    assert_survives(data.draw(any_legal(version)).graph)


@settings(max_examples=2 * settings().max_examples)
@given(data=st.data())
def test_a_file_that_is_read_and_written_again_is_judged_alike(version, data):
    case = data.draw(any_case(version))
    first, target = read_graph(case.to_bytes()), parse_target(case.target)
    assert reported(read_graph(tosa_bytes(first)), target) == reported(first, target)


@given(data=st.data())
def test_a_target_survives_printing_in_any_order_and_case(version, data):
    text = data.draw(targets(version))
    target = parse_target(text)
    assert str(target) == text
    head, *words = text.split("+")
    assert len(words) == len(target.features) + (target.level != "none")
    respelt = [data.draw(st.sampled_from([word, word.upper(), word.lower()])) for word in words]
    assert parse_target("+".join([head, *data.draw(st.permutations(respelt))])) == target
