"""Has the interpreter compute nodes whose operands are known. It loads numpy, so it is imported late."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from typing import Any

import numpy as np

from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.interpreter.arrays import Array, constant_array, converted
from tosa_validator.interpreter.errors import UnpredictableError
from tosa_validator.interpreter.limits import Limits
from tosa_validator.interpreter.runner import Interpreter

# The evaluation budget bounds this work instead.
_NO_LIMITS = Limits(inf, sys.maxsize)
_EVERY_VALUE = range(-128, 128)
# TOSA leaves an overflow of these unpredictable. A mapping uses them where TFLite's kernel wraps at the same width.
_WRAPPING: dict[str, Callable[..., Any]] = {
    "ABS": np.abs,
    "ADD": np.add,
    "SUB": np.subtract,
    "REDUCE_SUM": np.sum,
}


def folded_values(node: Node) -> Array:
    """Computes the one result of a node whose operands are constant, flat."""
    [result] = node.outputs
    if 0 in result.shape:
        return converted([], result.dtype)
    arrays = {x: constant_array(x) for x in dict.fromkeys(node.inputs)}
    try:
        return _run(list(arrays), [node], result, list(arrays.values())).ravel()
    except UnpredictableError:
        operands = [arrays[x] for x in node.inputs]
        if node.op == "CAST":
            # C leaves a NaN open too, and it is given the least value.
            return _run(list(arrays), [node], result, [np.where(np.isnan(operands[0]), -inf, operands[0])]).ravel()
        if node.op not in _WRAPPING:
            raise
        return converted(_WRAPPING[node.op](*operands, **node.attributes), result.dtype).ravel()


def for_every_input(root: Tensor, chain: Sequence[Node]) -> list[int]:
    """Computes a chain of elementwise nodes for each value of its 8-bit `root`. Only a TABLE's constant may vary.

    A value for which TOSA gives no result gets that of the nearest one for which it does.
    """
    flat = {root: Tensor(root.dtype, (256,))}
    nodes = []
    for node in chain:
        if node.op == "RESHAPE":
            flat[node.outputs[0]] = flat[node.inputs[0]]
            continue
        flat[node.outputs[0]] = Tensor(node.outputs[0].dtype, (256,))
        inputs = [flat.get(x) or (x if node.op == "TABLE" else _first_value(x)) for x in node.inputs]
        nodes.append(Node(node.op, inputs, [flat[node.outputs[0]]], node.attributes, node.origin))

    def results(values: range) -> list[int]:
        entries: list[int] = _run([flat[root]], nodes, flat[chain[-1].outputs[0]], [np.array(values)]).tolist()
        return entries

    try:
        return results(_EVERY_VALUE)
    except UnpredictableError:
        known: dict[int, int] = {}
        for value in _EVERY_VALUE:
            with suppress(UnpredictableError):
                [known[value]] = results(range(value, value + 1))
        if not known:
            raise
        return [known[min(known, key=lambda each: abs(each - value))] for value in _EVERY_VALUE]


def _first_value(x: Tensor) -> Tensor:
    return Tensor(x.dtype, (1,), Listed(x.dtype, [constant_array(x).item(0)]))


def _run(inputs: list[Tensor], nodes: list[Node], result: Tensor, arrays: Sequence[Array]) -> Array:
    return Interpreter(Graph([Region("", inputs, nodes, [result])]), _NO_LIMITS).run(arrays)[0]
