from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from tosa_validator import Location, OperatorReport
from tosa_validator.report.fitting_runs import cut_points, fitting_runs, span

NODES = ("ABS(i32[1]) -> i32[1]",)


def listed(*operators):
    """Each operator is whether it fits, and then those that it reads."""
    return [
        OperatorReport(Location(index, "OP"), "conforms" if fits else "violates", tuple(sources), NODES)
        for index, (fits, *sources) in enumerate(operators)
    ]


def spans(*operators):
    return [span(run) for run in fitting_runs(listed(*operators))]


def test_conversions_between_the_heads_do_not_split_a_body():
    operators = listed([False], [True, 0], [True, 1], [False, 2], [True, 1], [False, 4], [True, 1], [True, 6])
    (run,) = fitting_runs(operators)
    assert span(run) == "#1 to #2, #4, #6 to #7"
    assert cut_points(operators, [run]) == [[operators[2], operators[4]]]


def test_a_branch_from_another_input_joins_the_body():
    assert spans([True], [False, 0], [False], [True, 2], [True, 0, 3]) == ["#0, #3 to #4"]


def test_a_way_round_a_misfit_does_not_join_its_two_sides():
    assert spans([True], [False, 0], [True, 0, 1]) == ["#0", "#2"]


def test_constants_alone_are_no_run():
    weights, reader = listed([True], [False, 0])
    assert fitting_runs([replace(weights, nodes=()), reader]) == []


def test_many_gaps_are_counted():
    assert spans(*[[index % 2 == 0] for index in range(20)]) == ["#0 to #18, with 9 gaps"]


@given(st.lists(st.tuples(st.booleans(), st.sets(st.integers(0, 11), max_size=3)), min_size=1, max_size=12))
def test_each_fitting_operator_is_in_one_run_that_waits_only_for_earlier_ones(drawn):
    operators = listed(*([fits, *{each % at for each in reads if at}] for at, (fits, reads) in enumerate(drawn)))
    runs = [{operator.location.index for operator in run} for run in fitting_runs(operators)]
    assert sorted(at for run in runs for at in run) == [at for at, (fits, _) in enumerate(drawn) if fits]
    ancestors = []
    for operator in operators:
        ancestors.append(set(operator.reads_from).union(*(ancestors[each] for each in operator.reads_from)))
    for position, run in enumerate(runs):
        outside = set().union(*(ancestors[at] for at in run)) - run
        assert not any(ancestors[at] & run for at in outside)
        assert not any(outside & later for later in runs[position + 1 :])
