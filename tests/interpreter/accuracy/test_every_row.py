"""Every rule can be applied to every operator that it names, and allows the interpreter's own result."""

from contextlib import suppress
from math import prod
from random import Random

import pytest

from tests.interpreter.test_tables import TABLES
from tosa_rules import widest_target
from tosa_validator.interpreter.accuracy.graphs import BoundingInterpreter, judge
from tosa_validator.interpreter.arrays import FLOAT_TYPES, unpacked
from tosa_validator.interpreter.errors import LimitError, UnpredictableError
from tosa_validator.interpreter.limits import Limits
from tosa_validator.suite import generator

TRIES = 24


def float_rows(table):
    return [row for row in table.rows if not FLOAT_TYPES.isdisjoint(row.types)]


def any_bits(tensor, random):
    """Floats are of every size, with NaNs and subnormals. Integers are 0, which any index or zero point may be."""
    count = prod(tensor.shape)
    is_free = tensor.dtype in FLOAT_TYPES and tensor.shape != (1,)
    return unpacked(tensor.dtype, random.randbytes(9 * count) if is_free else bytes(9 * count), count).reshape(
        tensor.shape
    )


@pytest.mark.parametrize("table", [each for each in TABLES if float_rows(each)], ids=repr)
def test_our_own_result_is_allowed(table):
    random, verdicts = Random(0), []
    for row in random.choices(float_rows(table), k=TRIES):
        labelled = generator.Sample(table, row, widest_target(table.version), generator.new_seed(random)).labelled
        tensors = labelled.graph.entries[0].inputs
        if not labelled.broken and all(prod(x.shape) < 1 << 14 for x in tensors):
            with suppress(UnpredictableError, LimitError):
                interpreter = BoundingInterpreter(labelled.graph, table.version, Limits(memory=1 << 24))
                expected = interpreter.run([any_bits(x, random) for x in tensors])
                verdicts.append(judge(expected, [each.value for each in expected]))
    assert any(verdicts)
    assert [str(each) for each in verdicts if each.verdict == "wrong"] == []
