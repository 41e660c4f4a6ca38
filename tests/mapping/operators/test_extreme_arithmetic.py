"""Scales, shapes and options that no converter would write. Each gets a verdict, and what conforms can be run."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.checking import checked
from tests.mapping.single import BOTH, Value, single
from tests.oracles import run_reference
from tosa_rules import parse_target

UNARY = "RELU RELU6 LOGISTIC TANH HARD_SWISH ELU GELU ABS EXP LOG SQRT RSQRT LOG_SOFTMAX L2_NORMALIZATION QUANTIZE"
BINARY = "ADD SUB MUL DIV ADD_N SQUARED_DIFFERENCE PRELU"
WITH_AXIS = "MEAN SUM REDUCE_MAX CUMSUM"
FLOAT_OPTION = {"SOFTMAX": "beta", "LEAKY_RELU": "alpha"}

scales = st.sampled_from([1e-45, 1e-20, 2.0**-15, 0.003, 0.07, 1.0, 3.3, 900.0, 1e7, 3e38])
shapes = st.lists(st.sampled_from([0, 1, 3, 3]), max_size=3).map(tuple)


@st.composite
def operators(draw):
    op = draw(st.sampled_from([*f"{UNARY} {BINARY} {WITH_AXIS} LESS".split(), *FLOAT_OPTION]))
    type, shape = draw(st.sampled_from(["INT8", "UINT8", "INT16"])), draw(shapes)
    limits = np.iinfo(type.lower())

    def value():
        return Value(type, shape, draw(scales), draw(st.sampled_from([0, 0, 0, limits.min, limits.max])))

    operands = [value() for _ in range(2 if op in [*BINARY.split(), "LESS"] else 1)]
    if op in WITH_AXIS.split():
        operands.append(draw(st.integers(-2, 2)))
    options = {FLOAT_OPTION[op]: draw(st.sampled_from([-2.0, 0.0, 1.0, 1e30]))} if op in FLOAT_OPTION else {}
    inputs = [np.resize([limits.min, limits.max, 1], shape).astype(limits.dtype)]
    inputs += [np.resize([limits.max, limits.max, limits.min], shape).astype(limits.dtype)]
    result = Value("BOOL") if op == "LESS" else value()
    return op, operands, result, options, inputs[: sum(isinstance(operand, Value) for operand in operands)]


@given(operators())
@settings(max_examples=12 * settings().max_examples)
def test_what_conforms_is_predictable_at_the_ends_of_its_range(case):
    op, operands, result, options, inputs = case
    model = single(op, operands, result, **options)
    part = checked(model, parse_target(BOTH))
    if all(finding.severity != "error" for finding in part.findings):
        ((got,),) = run_reference(part.graph, [inputs])
        assert got.shape == part.graph.entries[0].outputs[0].shape
