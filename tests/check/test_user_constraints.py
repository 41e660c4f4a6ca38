import numpy as np
import pytest

from examples.device_constraints import CONSTRAINTS
from tests.cli.models import FP, INT, chain
from tosa_validator import UsageError, constraint, validate
from tosa_validator.formats.tflite.builder import ModelBuilder


def layers(stride, rows):
    m = ModelBuilder()
    image = m.output("FLOAT32", (1, 4 // stride, 4 // stride, 1))
    operands = [m.input("FLOAT32", (1, 4, 4, 1)), m.constant(np.full((1, 1, 1, 1), 7, np.float32)), m.constant([0.0])]
    m.op("CONV_2D", operands, [image], padding="SAME", stride_h=stride, stride_w=stride)
    operands = [m.input("FLOAT32", (rows, 3)), m.constant(np.ones((2, 3), np.float32))]
    m.op("FULLY_CONNECTED", operands, [m.output("FLOAT32", (rows, 2))])
    return m.build()


def refuse_all(node):
    """Nothing is
    allowed.

    Use another
    device.
    """
    return False


@pytest.mark.parametrize(
    ("stride", "rows", "found"),
    [(1, 1, []), (2, 1, [("user.unit-stride", "CONV_2D")]), (1, 2, [("user.single-batch", "FULLY_CONNECTED")])],
)
def test_the_worked_example(stride, rows, found):
    report = validate(layers(stride, rows), FP, constraints=CONSTRAINTS)
    assert [(finding.rule, finding.location.operator) for finding in report.findings] == found
    assert report.verdict == ("violates" if found else "conforms")


def test_the_docstring_is_the_message_once_for_each_operator():
    first, second = validate(layers(1, 1), FP, constraints=[refuse_all]).findings
    assert first.message.startswith("CONV_2D: Nothing is allowed; here: ")
    assert (first.rule, first.hint, second.location.index) == ("user.refuse-all", "Use another device.", 1)


def test_they_run_in_order_after_ours_on_operators_that_passed():
    def second(node):
        """Second."""
        return False

    findings = validate(chain("INT32", "FLOAT32"), INT, constraints=[refuse_all, second]).findings
    assert [(each.rule, each.location.index) for each in findings] == [
        ("ADD.types", 1),
        ("user.refuse-all", 0),
        ("user.second", 0),
    ]


def test_accepting_one_of_our_rules_does_not_hide_theirs():
    assert validate(chain("FLOAT32"), INT, constraints=[refuse_all], accept=["ADD.types"]).verdict == "violates"
    assert validate(chain("INT32"), INT, constraints=[refuse_all], accept=["user.refuse-all"]).verdict == "conforms"


def test_what_a_constraint_sees():
    seen = []

    @constraint("CONV2D", origin=["CONV_2D"])
    def look(node):
        """Looks."""
        seen.append(node)
        return np.bool_(True)

    assert validate(layers(2, 1), FP, constraints=[look]).conforms
    (node,) = seen
    assert (node.op, node.origin.index, tuple(node.attributes["stride"])) == ("CONV2D", 0, (2, 2))
    assert (node.outputs[0].dtype, node.outputs[0].shape) == ("fp32", (1, 2, 2, 1))
    assert (node.inputs[0].values(), node.inputs[1].values()) == (None, (7.0,))


@pytest.mark.parametrize("answer", [None, "too wide", [], 2])
def test_only_true_or_false_is_an_answer(answer):
    def vague(node):
        """Vague."""
        return answer

    with pytest.raises(UsageError, match="must return True or False"):
        validate(chain("INT32"), constraints=[vague])


def test_mistakes_are_named():
    with pytest.raises(UsageError, match="did you mean CONV2D"):
        constraint("CONV_2D")
    with pytest.raises(UsageError, match="did you mean CONV_2D"):
        constraint(origin="CONV2D")
    with pytest.raises(UsageError, match="names of operators"):
        constraint(refuse_all)
    with pytest.raises(UsageError, match="needs a docstring"):
        validate(chain("INT32"), constraints=[lambda node: True])
    with pytest.raises(UsageError, match="must be a function"):
        validate(chain("INT32"), constraints=["unit_stride"])
