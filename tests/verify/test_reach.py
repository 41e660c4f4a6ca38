"""The bounds by which an output is known not to vary. Wrong ones would pass off a still output as proved."""

import numpy as np
import pytest

from tests.compile.models import int8, taken, unary
from tests.oracles import need_litert
from tosa_validator.check.options import Options
from tosa_validator.core.worker import Worker
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.run.ports import entries_of
from tosa_validator.verify.reach import output_bounds
from tosa_validator.verify.session import Session, Trial
from tosa_validator.verify.tolerances import Tolerances


def applied(m, builtin, operands, *shape, **options):
    m.op(builtin, operands, [y := int8(m, *shape)], **options)
    return y


def least_of_padded(m, x):
    padded = applied(m, "PAD", [unary(m, "RELU", x), m.constant([[0, 0], [1, 0]])], 1, 5)
    return applied(m, "REDUCE_MIN", [padded, m.constant([1])], 1)


def narrow_logistic(m, x):
    return unary(m, "LOGISTIC", unary(m, "QUANTIZE", x, int8(m, 1, 4, scale=1e-4, zero_point=127)), probability(m, 4))


def probability(m, classes):
    return int8(m, 4 // classes, classes, scale=1 / 256, zero_point=-128)


def softmax(m, x, classes):
    rows = applied(m, "RESHAPE", [x, m.constant([4 // classes, classes])], 4 // classes, classes)
    m.op("SOFTMAX", [rows], [y := probability(m, classes)], beta=1.0)
    return y


@pytest.fixture(scope="module")
def worker():
    need_litert()
    with Worker() as started:
        yield started


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (least_of_padded, (3, 3)),
        (lambda m, x: m.constant(np.int8([4, 5]), scale=1.0), (4, 5)),
        (narrow_logistic, (-2, 0)),
        (lambda m, x: softmax(m, x, 1), (127, 127)),
        (lambda m, x: softmax(m, x, 2), (-128, 127)),
        (lambda m, x: applied(m, "SUB", [x, x], 1, 4), (3, 3)),
        (lambda m, x: applied(m, "SUB", [x, unary(m, "RELU", x)], 1, 4), (-128, 127)),
        (lambda m, x: applied(m, "SQUARED_DIFFERENCE", [x, x], 1, 4), (3, 3)),
        (lambda m, x: applied(m, "SQUARED_DIFFERENCE", [x, unary(m, "RELU", x)], 1, 4), (-128, 127)),
        # Both ends of its operand give the same result.
        (lambda m, x: applied(m, "MUL", [x, x], 1, 4), (3, 127)),
        (lambda m, x: unary(m, "SIN", unary(m, "DEQUANTIZE", x, real(m)), real(m)), None),
    ],
)
def test_the_bounds_hold_for_every_input(build, expected, worker):
    m = ModelBuilder()
    m.outputs.append(build(m, taken(m, 1, 4)))
    model = read_model(data := m.build())
    session = Session(data, model, entries_of(model, None)[0], None, Options(), Tolerances(), worker)
    calls = [[np.full((1, 4), 9, np.int8)]]
    [bounds] = output_bounds(session, Trial("", calls, session.run_litert(calls)))
    assert (bounds and (bounds.low.min(), bounds.high.max())) == expected


def real(m):
    return m.tensor("FLOAT32", (1, 4))
