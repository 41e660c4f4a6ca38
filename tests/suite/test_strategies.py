"""The public strategies' arguments. tests/properties holds their graphs to their labels."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tosa_validator import UsageError, strategies, validate
from tosa_validator.strategies import illegal_graphs, legal_graphs, targets

TARGET = "TOSA-1.0+INT+8k"


@given(legal_graphs("ethos-u85", "CONV2D"))
def test_an_operator_can_be_chosen(case):
    assert [node.op for node in case.graph.entries[0].nodes] == ["CONV2D"]
    assert (case.legal, case.rule, case.also) == (True, None, frozenset())


@pytest.mark.parametrize(
    "rule", ["CONV2D.output-height", "RESCALE.rounding-mode-extension", "ADD.types", "FFT2D.types", "graph.order"]
)
@settings(max_examples=settings().max_examples // 5)
@given(data=st.data())
def test_a_rule_can_be_chosen(rule, data):
    case = data.draw(illegal_graphs(TARGET, rule))
    assert (case.legal, case.rule, case.target) == (False, rule, TARGET)
    assert [finding.rule for finding in validate(case.to_bytes(), TARGET).findings] == [rule]


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: legal_graphs("TOSA-1.0+INTT"), "did you mean 'INT'"),
        (lambda: legal_graphs(TARGET, "DIM"), "TOSA 1.0 has no operator 'DIM'"),
        (lambda: legal_graphs(TARGET, "FFT2D"), "has no type row of FFT2D"),
        (lambda: illegal_graphs(TARGET, "ADD.nothing"), "by breaking 'ADD.nothing'"),
        (lambda: illegal_graphs(TARGET, "graph.level-nesting"), "by breaking 'graph.level-nesting'"),
        (lambda: illegal_graphs(TARGET + "+dynamic", "MUL.shift-constant"), "by breaking 'MUL.shift-constant'"),
        (lambda: targets("0.80"), "they are 1.0, 1.1"),
    ],
)
def test_what_cannot_be_made_is_refused_at_once(make, said):
    with pytest.raises(UsageError, match=said):
        make()


def test_without_hypothesis_the_error_says_what_to_install():
    script = "import sys; sys.modules['hypothesis'] = None; import tosa_validator.strategies"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "needs hypothesis: pip install hypothesis" in result.stderr


@pytest.mark.parametrize(
    ("cases", "shown"),
    [
        (legal_graphs(TARGET, "MAX_POOL2D"), ["legal:", "MAX_POOL2D(i8[", "stride=("]),
        (illegal_graphs(TARGET, "graph.order"), ["breaks graph.order:", "LOGICAL_NOT(bool[2,3])"]),
    ],
)
def test_a_failure_prints_the_graph(cases, shown):
    @settings(database=None)
    @given(cases)
    def fails(case):
        raise ValueError("refused")

    with pytest.raises(ValueError, match="refused") as raised:
        fails()
    printed = "\n".join(raised.value.__notes__)
    assert all(each in printed for each in shown), printed
    assert "Random" not in printed


def test_the_public_names():
    assert strategies.__all__ == ["Case", "illegal_graphs", "legal_graphs", "targets"]
