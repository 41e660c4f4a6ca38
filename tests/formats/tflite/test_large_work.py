"""Small files that ask for much work, each checked by the command under a cap on memory and CPU time."""

import numpy as np
import pytest

from tests.capped import capped_verdict, run_capped
from tests.formats.tflite.models import calling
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


def chain_of_sums(length, distinct=False):
    """Each sum is short enough to fold. With `distinct`, each is also an output."""
    m = ModelBuilder()
    x = first = m.tensor("FLOAT32", (FOLDABLE,))
    m.op("RANGE", [m.constant(0.0), m.constant(float(FOLDABLE)), m.constant(1.0)], [x])
    for _ in range(length):
        operands, x = [x, first if distinct else x], m.tensor("FLOAT32", x.shape)
        m.op("ADD", operands, [x])
        m.outputs = [*m.outputs, x] if distinct else [x]
    return m.build()


def long_range():
    m = ModelBuilder()
    m.op("RANGE", [m.constant(0), m.constant(4 * FOLDABLE), m.constant(1)], [m.output("INT32", ())])
    return m.build()


def many_dense_tables():
    m = ModelBuilder()
    for place in range(40):
        operands = [m.constant([place]), m.constant([4 * FOLDABLE]), m.constant([1.0]), m.constant(0.0)]
        m.op("SPARSE_TO_DENSE", operands, [m.output("FLOAT32", ())])
    return m.build()


def shared_weights(type):
    m = ModelBuilder()
    x, weights = m.input(type, (1,)), m.constant(np.arange(50_000), type)
    for _ in range(3000):
        m.op("MAXIMUM", [x, weights], [m.output(type, ())])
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
    "dense tables": (many_dense_tables, "conforms"),
    "shared wide weights": (lambda: shared_weights("INT64"), "error"),
    "endless sequence": (endless_sequence, "unmappable"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_small_file_gets_a_verdict_within_the_caps(tmp_path, name):
    build, verdict = CASES[name]
    assert capped_verdict(build(), tmp_path) == verdict


EXPORTS = {
    "chain of sums": (lambda: chain_of_sums(1000), ".tosa", True),
    "long range": (long_range, ".tosa", True),
    "many sums": (lambda: chain_of_sums(200, distinct=True), ".mlir", False),
    "dense tables": (many_dense_tables, ".mlir", False),
    "shared weights": (lambda: shared_weights("INT32"), ".tosa", False),
    "huge fill": (huge_fill, ".tosa", False),
    "huge sparse": (huge_sparse, ".mlir", False),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_small_file_is_exported_or_refused_within_the_caps(tmp_path, name):
    build, suffix, is_written = EXPORTS[name]
    output = tmp_path / f"graph{suffix}"
    process = run_capped(build(), tmp_path, "export", "-o", output)
    assert output.exists() == is_written, process.stderr
    assert is_written or "past a limit" in process.stderr
    output.unlink(missing_ok=True)
