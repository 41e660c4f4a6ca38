"""Models of one operator, and the targets that must suffice for them."""

from dataclasses import dataclass

import numpy as np

from tests.checking import checked
from tests.oracles import assert_witnessed, run_reference
from tosa_rules import parse_target
from tosa_validator.formats.tflite.builder import ModelBuilder

FP = "TOSA-1.0+FP+8k"
INT = "TOSA-1.0+INT+doubleround+8k"
BOTH = "TOSA-1.0+INT+FP+doubleround+8k"
INT64 = "TOSA-1.1+INT+FP+int64+8k"
QUANTIZED = ("INT8", "UINT8", "INT16")


@dataclass
class Value:
    """An input, a result, or with `data` a constant."""

    type: str
    shape: tuple = ()
    scale: object = None
    zero_point: object = 0
    data: object = None
    axis: int = 0


def quantized(type, shape=(), spread=4.0, offset=0):
    """A tensor whose values run to about `spread`. An 8-bit one has its zero `offset` from the middle."""
    if type == "INT16":
        return Value(type, shape, spread / 32767)
    return Value(type, shape, spread / 127, offset + (128 if type == "UINT8" else 0))


def every_value(type):
    """All the values of an 8-bit type. Of int16, those near zero and the ends, and a spread of the others."""
    limits = np.iinfo(type.lower())
    if limits.bits == 8:
        return np.arange(limits.min, limits.max + 1)
    return np.concatenate([np.arange(-200, 200), np.arange(limits.min, limits.max, 13), [limits.max]])


def single(op, operands, result, **options):
    """An operand that is not a Value is a constant."""
    m = ModelBuilder()

    def details(value):
        return {"scale": value.scale, "zero_point": value.zero_point, "axis": value.axis}

    def tensor(value):
        if not isinstance(value, Value):
            return m.constant(value)
        if value.data is None:
            return m.input(value.type, value.shape, **details(value))
        return m.constant(value.data, value.type, **details(value))

    m.op(op, [tensor(value) for value in operands], [m.output(result.type, result.shape, **details(result))], **options)
    return m.build()


def witness(op, operands, result, target, inputs=None, tolerance=0, warnings=(), **options):
    """Assert that the operator conforms, with just these warnings, and that its graph computes what LiteRT does."""
    part = assert_witnessed(single(op, operands, result, **options), target, inputs=inputs, tolerance=tolerance)
    # What TFLite Micro makes of it is no part of this comparison.
    assert [each.rule for each in part.findings if each.rule != "mapping.runtimes-disagree"] == list(warnings)
    return part


def run_graph(op, operands, result, target, inputs, warnings=(), **options):
    """The graph's result, for a form of the operator that LiteRT cannot run."""
    part = checked(single(op, operands, result, **options), parse_target(target))
    assert [finding.rule for finding in part.findings if finding.rule != "tflite.litert-refuses"] == list(warnings)
    return run_reference(part.graph, [inputs])[0][0]


def broken_rules(op, operands, result, target=BOTH, **options):
    findings = checked(single(op, operands, result, **options), parse_target(target)).findings
    return [finding.rule for finding in findings if finding.severity == "error"]
