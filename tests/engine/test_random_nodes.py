"""Whatever a node holds, the engine answers with findings of known rules, and `requires` is right."""

import random
from math import prod

import pytest

import tosa_rules
from tests.engine.graphs import branch, node, region
from tosa_validator.core.findings import verdict_of
from tosa_validator.core.rules import declared_in, operator_rules
from tosa_validator.engine import rules as declared
from tosa_validator.engine.judge import judge
from tosa_validator.graph.constants import Elided, Listed
from tosa_validator.graph.nodes import Graph, Tensor

NUMBERS = [1, 1, 1, 1, 1, 2, 0, -1, 3, 32, 64, 9000]
ODD_VALUES = [None, "x", 1.5, (), True, [[1]], b"", -5]
NODES_PER_OPERATOR = 24


def random_tensor(rng, argument, types):
    dtype = "shape" if argument.kind.startswith("shape") else types.get(argument.type, argument.type)
    if dtype in ("", "mul_t") or rng.random() < 0.03:
        dtype = rng.choice(["i32", "i32", "i16", "fp32", "shape", "f64"])
    least, most = argument.rank_range({"MAX_RANK": 2}) if dtype != "shape" else (1, 1)
    rank = rng.randint(least, max(least, most)) if rng.random() < 0.95 else rng.randint(0, 7)
    shape = tuple(rng.choice(NUMBERS[:-1]) if rng.random() < 0.3 else 1 for _ in range(rank))
    tensor = Tensor(dtype, (len(argument.elements),) if argument.elements else shape, ranked=rng.random() < 0.97)
    tensor.shape = tensor.shape if tensor.ranked else ()
    count = abs(prod(tensor.shape))
    is_constant = argument.constant_under or (argument.category != "output" and rng.random() < 0.5)
    if is_constant and count < 200:
        values = [0 if "zp" in argument.name else rng.choice(NUMBERS) for _ in range(count)]
        tensor.data = Listed(dtype, values) if rng.random() < 0.9 else Elided(dtype, count)
    return tensor


def random_attribute(rng, argument, types, version):
    if rng.random() < 0.05:
        return rng.choice(ODD_VALUES)
    if argument.kind == "enum":
        values = tosa_rules.specification(version).enums[argument.type]
        return rng.choice([name for name in values if values[name].dtype == types.get(argument.column, "")] or [""])
    if argument.kind == "scalar":
        return rng.random() < 0.5 if argument.type == "bool" else rng.choice([0, *NUMBERS])
    if argument.type in types:
        return random_tensor(rng, argument, types)
    numbers = tuple(rng.choice([0, *NUMBERS]) for _ in range(len(argument.elements) or rng.randint(0, 2)))
    return {"graph": branch(), "string": "name"}.get(argument.kind, numbers)


def random_node(rng, operator):
    types = dict(zip(operator.columns, rng.choice(operator.rows).types, strict=True))

    def operands(arguments):
        counts = (rng.randint(0, 3) if each.is_list or rng.random() < 0.02 else 1 for each in arguments)
        return [
            random_tensor(rng, each, types) for each, count in zip(arguments, counts, strict=True) for _ in range(count)
        ]

    attributes = {each.name: random_attribute(rng, each, types, operator.version) for each in operator.attributes}
    return node(operator.name, operands(operator.inputs), operands(operator.outputs), **attributes)


@pytest.mark.parametrize("version", tosa_rules.VERSIONS)
def test_random_nodes(version):
    rng = random.Random(version)
    target = tosa_rules.parse_target(f"TOSA-{version}+INT+8k")
    operators = [tosa_rules.operator(version, name) for name in tosa_rules.operator_names(version)]
    known = {*declared_in(declared), *(rule for operator in operators for rule in operator_rules(operator))}
    curable = 0
    for operator in operators:
        for _ in range(NODES_PER_OPERATOR):
            graph = Graph([region(random_node(rng, operator))])
            judgement = judge(graph, target)
            assert {finding.rule for finding in judgement.findings} <= known
            assert all(finding.detail and finding.hint for finding in judgement.findings)
            best = judgement.requires or tosa_rules.widest_target(version)
            assert (verdict_of(judge(graph, best).findings) == "conforms") == bool(judgement.requires)
            curable += bool(judgement.requires)
    assert curable > 100
