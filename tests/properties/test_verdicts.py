"""How the verdict on random graphs follows their labels and their targets."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tosa_rules
from tests.properties.judging import any_illegal, any_legal, conforms, is_whole, reported, strictest, without
from tosa_rules import Target, parse_target
from tosa_validator import validate
from tosa_validator.engine.judge import judge
from tosa_validator.graph.nodes import Graph, Region
from tosa_validator.strategies import illegal_graphs, legal_graphs, targets

pytestmark = pytest.mark.parametrize("version", tosa_rules.VERSIONS)
more_examples = settings(max_examples=2 * settings().max_examples)


def joined(cases):
    """One graph of several, so that its needs have to be met together."""
    graphs = [case.graph for case in cases]
    # Each case names its variable alike.
    graphs = [graph for graph in graphs if not graph.variables] + [graph for graph in graphs if graph.variables][:1]
    parts = ([each for graph in graphs for each in getattr(graph.entries[0], part)] for part in Region.__slots__[1:])
    return Graph([Region("main", *parts)], graphs[-1].variables)


def mixed_graphs(version):
    """Mostly legal at some target, and now and then with a fault, which a target may or may not lift."""
    faults = st.lists(illegal_graphs(str(strictest(version))), max_size=1) | st.just([])
    return st.builds(list.__add__, st.lists(any_legal(version), min_size=1, max_size=4), faults).map(joined)


@more_examples
@given(data=st.data())
def test_a_legal_graph_conforms_in_memory_and_as_a_file(version, data):
    case = data.draw(any_legal(version))
    assert case.legal
    for source in (case.graph, case.to_bytes()):
        report = validate(source, case.target)
        assert report.verdict == "conforms", report.findings


@more_examples
@given(data=st.data())
def test_a_graph_with_one_rule_broken_reports_that_rule_in_memory_and_as_a_file(version, data):
    case = data.draw(any_illegal(version))
    for source in (case.graph, case.to_bytes()):
        report = validate(source, case.target)
        errors = {finding.rule for finding in report.findings if finding.severity == "error"}
        assert report.verdict == "violates"
        assert {case.rule} <= errors <= {case.rule, *case.also}


@more_examples
@given(data=st.data())
def test_a_wider_target_never_takes_conformance_away(version, data):
    target = parse_target(data.draw(targets(version)))
    graph = joined(data.draw(st.lists(legal_graphs(str(target)), min_size=1, max_size=3)))
    widest = tosa_rules.widest_target(version)
    wider = [Target(version, {*target.features, each}, target.level) for each in sorted(widest.features)]
    for each in filter(is_whole, [target, *wider, Target(version, target.features), widest]):
        assert conforms(graph, each), f"{each}: {reported(graph, each)}"


@given(data=st.data())
def test_conformance_grows_with_the_target_whatever_the_graph(version, data):
    graph = data.draw(mixed_graphs(version))
    target = tosa_rules.widest_target(version)
    chain = [target, Target(version, target.features, "8K")]
    for feature in data.draw(st.permutations(sorted(target.features))):
        chain.append(without(chain[-1], feature))
    verdicts = [conforms(graph, each) for each in filter(is_whole, chain)]
    assert verdicts == sorted(verdicts, reverse=True)


@more_examples
@given(data=st.data())
def test_requires_is_enough_and_minimal(version, data):
    graph, asked = data.draw(mixed_graphs(version)), parse_target(data.draw(targets(version)))
    requires = judge(graph, asked).requires
    assert (requires is not None) == conforms(graph, tosa_rules.widest_target(version))
    if requires:
        assert is_whole(requires)
        assert conforms(graph, requires)
        for lesser in filter(is_whole, (without(requires, feature) for feature in requires.features)):
            assert not conforms(graph, lesser), f"{lesser} would do in place of {requires}"
        assert (requires.level == "8K") == conforms(graph, Target(version, requires.features, "8K"))
        assert requires.features <= asked.features or not conforms(graph, asked)
