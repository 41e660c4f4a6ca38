"""The interpreter keeps up with the generated tables: a new operator, argument or type row fails here."""

from random import Random

import numpy as np
import pytest

from tosa_rules import VERSIONS, widest_target
from tosa_validator.core.errors import RunError
from tosa_validator.graph.element_types import ELEMENT_TYPES
from tosa_validator.interpreter.arrays import DTYPES, FLOAT_TYPES, unpacked
from tosa_validator.interpreter.errors import LimitError, UnpredictableError
from tosa_validator.interpreter.limits import Limits
from tosa_validator.interpreter.runner import Interpreter
from tosa_validator.suite import generator

TABLES = [table for version in VERSIONS for table in generator.tables_of(version)]
TRIES = 40


def zeros(tensor):
    count = int(np.prod(tensor.shape))
    return unpacked(tensor.dtype, bytes(9 * count), count).reshape(tensor.shape)


def runs(table, row, precise):
    """Whether some legal node of the row runs. Zeros break a requirement of some nodes, so several are tried."""
    random, seen = Random(0), []
    for _ in range(TRIES):
        labelled = generator.Sample(table, row, widest_target(table.version), generator.new_seed(random)).labelled
        if labelled.broken:
            continue
        graph = labelled.graph
        inputs = [zeros(x) for x in graph.entries[0].inputs]
        if table.name in ("POW", "INTDIV"):
            inputs = [np.ones_like(each) for each in inputs]
        try:
            interpreter = Interpreter(graph, Limits(seconds=0.5, memory=1 << 24), precise=precise)
            interpreter.run(inputs, observe=lambda node, _, outputs: seen.append((node, outputs)))
        except (UnpredictableError, LimitError):
            continue
        for node, outputs in seen:
            for tensor, array in zip(node.outputs, outputs, strict=True):
                is_wide = precise and tensor.dtype in FLOAT_TYPES
                assert array.shape == tensor.shape
                held = array["value"].dtype if is_wide and array.dtype.names else array.dtype
                assert held == (np.float64 if is_wide else DTYPES[tensor.dtype])
        return any(node.op == table.name for node, _ in seen) or table.is_constant
    return False


@pytest.mark.parametrize("table", [each for each in TABLES if each.name != "CUSTOM"], ids=repr)
def test_every_type_row_runs(table):
    assert table.rows
    assert [row.types for row in table.rows if not runs(table, row, False)] == []
    assert [row.types for row in table.rows[::3] if not runs(table, row, True)] == []


@pytest.mark.parametrize("table", [each for each in TABLES if each.name == "CUSTOM"], ids=repr)
def test_custom_is_refused_by_name(table):
    with pytest.raises(RunError, match=r"CUSTOM '.*' cannot be run"):
        runs(table, table.rows[0], False)


def test_every_element_type_has_an_array_type():
    assert DTYPES.keys() == ELEMENT_TYPES.keys()
