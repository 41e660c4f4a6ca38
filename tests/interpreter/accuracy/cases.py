"""Nodes and graphs for the tests of accuracy, and what they are expected to give."""

import numpy as np

from tosa_validator import Graph, Node, Region, Tensor, literal
from tosa_validator.graph.constants import Packed
from tosa_validator.interpreter.accuracy.graphs import BoundingInterpreter
from tosa_validator.interpreter.arrays import converted, packed


def zero(dtype):
    return literal(dtype, (1,), [0])


def constant(dtype, values):
    return Tensor(dtype, values.shape, Packed(dtype, values.size, packed(dtype, converted(values, dtype))))


def sizes(*values):
    return literal("shape", (len(values),), values)


def single(op, dtype, operands, results=None, **attributes):
    """A graph of one node, with its inputs. An operand is a constant or values, and a result is a type and a shape."""
    tensors, arrays = [], {}
    for each in operands:
        if not isinstance(each, Tensor):
            array = converted(each, dtype)
            arrays[each := Tensor(dtype, array.shape, name=f"in{len(arrays)}")] = array
        tensors.append(each)
    outputs = [Tensor(*each, name=f"out{at}") for at, each in enumerate(results or [(dtype, tensors[0].shape)])]
    region = Region("main", list(arrays), [Node(op, tensors, outputs, attributes)], outputs)
    return Graph([region], version="1.0"), list(arrays.values())


def expected(graph, inputs, version="1.0"):
    return BoundingInterpreter(graph, version).run(inputs)


def allows(output, values):
    with np.errstate(all="ignore"):
        return output.judge(converted(values, output.tensor.dtype)).verdict == "allowed"
