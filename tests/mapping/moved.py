"""Models of one operator that moves data, and the check that its graph needs no more than it should."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from tests.oracles import assert_witnessed
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder

INT, FP, INT64 = "TOSA-1.0+INT+8k", "TOSA-1.0+FP+8k", "TOSA-1.1+INT+FP+int64+8k"
COMMON = ["FLOAT32", "INT8", "UINT8", "INT16", "INT32", "INT64"]
WIDE = [*COMMON, "BOOL", "FLOAT16"]
EVERY = [*WIDE, "UINT16", "UINT32", "COMPLEX64"]
_QUANTIZATION = {
    "INT8": {"scale": 0.5, "zero_point": -3},
    "UINT8": {"scale": 0.5, "zero_point": 140},
    "INT16": {"scale": 0.5},
}


@dataclass
class Input:
    """An operand that is an input of the model. Its values are random unless they are given."""

    type: str
    shape: tuple = ()
    values: object = None


def given_at_run_time(values, type="INT32"):
    return Input(type, np.shape(values), values)


def noise(type, shape):
    """Values that tell the elements apart better than the oracles' small integers do."""
    rng = np.random.default_rng(0)
    if type in ("INT32", "INT64", "UINT16", "UINT32"):
        return Input(type, shape, rng.integers(0 if type[0] == "U" else -9999, 9999, shape))
    return Input(type, shape)


def shapes(min_rank=1, max_rank=4, largest=4):
    return st.lists(st.integers(1, largest), min_size=min_rank, max_size=max_rank).map(tuple)


def target_for(type):
    if type == "INT64":
        return INT64
    return FP if type.startswith(("FLOAT", "COMPLEX")) else INT


def add_operator(m, op, operands, result_types, **options):
    """An operand is an Input, the values of a constant, or a tensor of the model. Gives the results."""

    def tensor(operand):
        if isinstance(operand, Input):
            return m.input(operand.type, operand.shape, **_QUANTIZATION.get(operand.type, {}))
        if hasattr(operand, "name"):
            return operand
        values = operand if isinstance(operand, np.ndarray | np.generic) else np.asarray(operand, np.int32)
        return m.constant(values, **_QUANTIZATION.get(values.dtype.name.upper(), {}))

    inputs = [tensor(operand) for operand in operands]
    results = [m.tensor(type, (), **_QUANTIZATION.get(type, {})) for type in result_types]
    m.op(op, inputs, results, **options)
    return results


def model_of(op, operands, results, **options):
    """`results` is the type of the one result, or a list of types."""
    m = ModelBuilder()
    m.outputs += add_operator(m, op, operands, [results] if isinstance(results, str) else results, **options)
    return m.build()


def check(op, operands, results, target=None, tolerance=0, warnings=(), **options):
    """Assert that the operator computes what LiteRT does, under one profile. Gives the names of its nodes."""
    target = target or target_for(results if isinstance(results, str) else results[0])
    inputs = [operand.values for operand in operands if isinstance(operand, Input)]
    part = assert_witnessed(model_of(op, operands, results, **options), target, inputs=inputs, tolerance=tolerance)
    assert {finding.rule for finding in part.findings} <= {"tflite.micro-refuses", *warnings}
    return [node.op for node in part.graph.entries[0].nodes]


def refusals(op, operands, results, **options):
    return [finding.rule for finding in validate(model_of(op, operands, results, **options)).findings]
