"""A damaged file is refused or judged. It never raises anything else."""

import random

import pytest

from tests.formats.tosa.files import block, file_of, operator, tensor
from tests.formats.tosa.graphs import EXAMPLES
from tests.oracles import tosa_bytes
from tosa_rules import widest_target
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import verdict_of
from tosa_validator.engine.judge import judge
from tosa_validator.formats.tosa.reader import read_graph

MUTATIONS = 500


def verdict(data):
    try:
        graph = read_graph(data)
    except UnreadableError:
        return "error"
    return verdict_of(judge(graph, widest_target(graph.version)).findings)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 4))):
        word = 4 * rng.randrange(len(data) // 4)
        kind = rng.randrange(4)
        if kind == 0:
            data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        elif kind == 1:
            data[word] = rng.randrange(104)
        elif kind == 2:
            data[word] = (data[word] + rng.choice((-4, -1, 1, 4))) % 256
        else:
            data[word : word + 4] = rng.choice((0, 1, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)).to_bytes(4, "little")
    return bytes(data)


@pytest.mark.parametrize("make", EXAMPLES)
def test_mutations(make):
    data, rng = tosa_bytes(make()), random.Random(make.__name__)
    assert verdict(data) == "conforms"
    assert {"error", "violates"} <= {verdict(mutated(data, rng)) for _ in range(MUTATIONS)}


@pytest.mark.parametrize("options", [{}, {"max_inline_bytes": 0}], ids=["inline", "external"])
@pytest.mark.parametrize("make", EXAMPLES)
def test_every_truncation_is_refused(make, options):
    data = tosa_bytes(make(), **options)
    assert {verdict(data[:size]) for size in range(0, len(data), 3)} | {verdict(data[:-1])} == {"error"}


def _block(*operators, data=None):
    return file_of(block("main", list(operators), [tensor("x"), tensor("a", data=data), tensor("y")], ["x"], ["y"]))


ADD, CONST, VALUES = operator("ADD", ["x", "a"], ["y"]), operator("CONST", [], ["a"]), bytes(8)


def test_the_graph_that_the_faults_below_are_made_in_conforms():
    assert verdict(_block(CONST, ADD, data=VALUES)) == "conforms"


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(_block(ADD, data=VALUES), id="bytes with no CONST"),
        pytest.param(_block(ADD, CONST, data=VALUES), id="a CONST after its use"),
        pytest.param(_block(CONST, CONST, ADD, data=VALUES), id="two producers"),
        pytest.param(_block(operator("ABS", ["y"], ["a"]), ADD), id="a cycle"),
        pytest.param(_block(CONST, data=VALUES), id="an output that nothing makes"),
        pytest.param(_block(operator("ADD", ["x"], ["y"])), id="too few operands"),
        pytest.param(_block(operator(250, ["x"], ["y"])), id="an unknown operator"),
        pytest.param(_block(operator("REVERSE", ["x"], ["y"], table=0)), id="no attributes"),
        pytest.param(_block(operator("IDENTITY", ["a"], ["y"], "VARIABLE_READ")), id="no such variable"),
    ],
)
def test_a_fault_that_the_reader_leaves_to_the_rules(data):
    assert not read_graph(data).findings
    assert verdict(data) == "violates"
