"""Legal graphs give the same integers here as in Arm's reference model, and are unpredictable on the same inputs."""

import re
from random import Random

import numpy as np
import pytest
from hypothesis import settings

from tests.oracles import need_arm_tools, reference, tosa_bytes
from tosa_rules import parse_target
from tosa_validator.core.errors import RunError
from tosa_validator.graph.packing import integer_range
from tosa_validator.interpreter.arrays import DTYPES
from tosa_validator.interpreter.errors import UnpredictableError
from tosa_validator.interpreter.runner import Interpreter
from tosa_validator.suite import generator

TARGET = parse_target("TOSA-1.0+INT+int4+int16+doubleround+8k")
BIAS_OVERFLOW = re.compile(r"with its bias is (-?\d+), which does not fit (\w+)")
TABLES = [each for each in generator.tables_of("1.0") if each.inputs and generator.enabled_rows(each, TARGET)]


def made_input(tensor, kind, rng):
    if tensor.dtype == "bool":
        return rng.random(tensor.shape) < 0.5
    least, greatest = integer_range(tensor.dtype)
    if kind == "extreme":
        return np.array(rng.choice([least, least + 1, -1, 0, 1, greatest], tensor.shape), DTYPES[tensor.dtype])
    span = (0, 3) if kind == "small" else (least, greatest)
    return rng.integers(*span, tensor.shape, DTYPES[tensor.dtype], endpoint=True)


def ours(graph, inputs):
    try:
        return [each.tolist() for each in Interpreter(graph).run(inputs)]
    except UnpredictableError as error:
        return error.finding.detail


def arms(graph, inputs):
    try:
        return [each.tolist() for each in reference.run_reference(tosa_bytes(graph), [inputs])[0]]
    except RunError as error:
        return str(error)


@pytest.mark.parametrize("table", [each for each in TABLES if each.name != "CUSTOM"], ids=lambda table: table.name)
def test_both_give_the_same(table):
    need_arm_tools()
    random, rng, rows, compared = Random(1), np.random.default_rng(1), generator.enabled_rows(table, TARGET), 0
    for row in (rows * settings().max_examples)[: max(len(rows), settings().max_examples // 25)]:
        labelled = generator.Sample(table, row, TARGET, generator.new_seed(random)).labelled
        for kind in ("small", "random", "extreme") if not labelled.broken else ():
            inputs = [made_input(x, kind, rng) for x in labelled.graph.entries[0].inputs]
            got, wanted = ours(labelled.graph, inputs), arms(labelled.graph, inputs)
            compared += 1
            if isinstance(got, str) and (overflow := BIAS_OVERFLOW.search(got)) and not isinstance(wanted, str):
                # The specification requires this sum to fit, and the reference model wraps i32 and saturates i48.
                total = np.int64(overflow[1])
                theirs = total.astype(np.int32) if overflow[2] == "i32" else np.clip(total, *integer_range("i48"))
                assert theirs in np.array(wanted)
            elif not (isinstance(got, str) and "unpredictable" in wanted):
                assert got == wanted, (labelled.graph.entries[0].nodes, inputs)
    assert compared
