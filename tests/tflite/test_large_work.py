"""Small files that ask for much work, each checked by the command under a cap on memory and CPU time."""

import pytest

from tests.capped import capped_verdict
from tests.tflite.models import calling
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.writer import Writer

HUGE = 2**30
FOLDABLE = 2**22


class Repeating(Writer):
    """Lists every operator and subgraph many times over, at four bytes each."""

    def tables(self, offsets):
        return super().tables(list(offsets) * 3000)


def shared_tables():
    m = ModelBuilder()
    m.op("ABS", [m.input("FLOAT32", (1,))], [m.output("FLOAT32", (1,))])
    return m.build(Repeating())


def shared_name():
    m = ModelBuilder()
    result = m.output("FLOAT32", (1,), name="n" * 100_000)
    for _ in range(2000):
        m.custom("op", [], [result])
    return m.build()


def long_list():
    m = ModelBuilder()
    m.op("CONCATENATION", [m.input("UINT64", (1,))] * 200_000, [m.output("UINT64", (200_000,))])
    return m.build()


def huge_fill():
    m = ModelBuilder()
    filled = m.tensor("FLOAT32", (HUGE, 2**10))
    m.op("FILL", [m.constant(filled.shape), m.constant(1.0)], [filled])
    m.op("ADD", [filled, filled], [m.output("FLOAT32", filled.shape)])
    return m.build()


def huge_range():
    m = ModelBuilder()
    m.op("RANGE", [m.constant(0), m.constant(HUGE), m.constant(1)], [m.output("INT32", (HUGE,))])
    return m.build()


def many_long_ranges(builtin, index_shape):
    """Each range is short enough to fold, but not all of them together."""
    m = ModelBuilder()
    x = m.input("INT32", (FOLDABLE,))
    for _ in range(300):
        numbers, shaped = m.tensor("INT32", (FOLDABLE,)), m.tensor("INT32", index_shape)
        m.op("RANGE", [m.constant(0), m.constant(FOLDABLE), m.constant(1)], [numbers])
        m.op("RESHAPE", [numbers, m.constant(index_shape)], [shaped])
        m.op(builtin, [x, shaped], [m.output("INT32", (FOLDABLE,))])
    return m.build()


def huge_sparse():
    m = ModelBuilder()
    weights = m.constant([[0.0, 1.0]], sparsity=True)
    weights.shape = (1, HUGE)
    m.op("DENSIFY", [weights], [m.output("FLOAT32", weights.shape)])
    return m.build()


def endless_sequence():
    m = ModelBuilder()
    weights, state = m.constant([[1.0]]), m.tensor("FLOAT32", (1, 1), variable=True)
    operands = [m.input("FLOAT32", (1, HUGE, 1)), weights, weights, m.constant([0.0]), state]
    m.op("UNIDIRECTIONAL_SEQUENCE_RNN", operands, [m.output("FLOAT32", (1, HUGE, 1))])
    return m.build()


CASES = {
    "shared tables": (shared_tables, "error"),
    "shared name": (shared_name, "error"),
    "doubling calls": (lambda: calling(60, calls=2).build(), "error"),
    "deep calls": (lambda: calling(2000).build(), "error"),
    "endless calls": (lambda: calling(3, last=0).build(), "violates"),
    "many divisors": (lambda: many_long_ranges("DIV", (FOLDABLE,)), "error"),
    "many positions": (lambda: many_long_ranges("GATHER_ND", (FOLDABLE, 1)), "error"),
    "many segments": (lambda: many_long_ranges("SEGMENT_SUM", (FOLDABLE,)), "error"),
    "long list": (long_list, "violates"),
    "huge fill": (huge_fill, "conforms"),
    "huge range": (huge_range, "unmappable"),
    "huge sparse": (huge_sparse, "conforms"),
    "endless sequence": (endless_sequence, "unmappable"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_small_file_gets_a_verdict_within_the_caps(tmp_path, name):
    build, verdict = CASES[name]
    assert capped_verdict(build(), tmp_path) == verdict
