"""The values of the names that the formulas of spec/accuracy.toml use."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from tosa_rules import specification
from tosa_rules.accuracy import Terms
from tosa_rules.tables import Argument, OperatorTable
from tosa_validator.graph.nodes import Node
from tosa_validator.graph.packing import BITS, BLOCK_SCALED
from tosa_validator.interpreter.accuracy.bounds import format_of
from tosa_validator.interpreter.arrays import FLOAT_TYPES, Array, real_values

_FUNCTIONS = {
    "abs": np.abs, "min": np.minimum, "max": np.maximum, "log": np.log, "expm1": np.expm1, "where": np.where,
    "largest": lambda values: np.abs(values).max(),
}  # fmt: skip


def terms_of(node: Node, table: OperatorTable, operands: Sequence[Array]) -> Terms:
    """Gives every name but `ref` and `ksb`, which depend on the result and on the kind of rule."""
    in_t, out_t = (tensors[0].dtype if tensors else "" for tensors in (node.inputs, node.outputs))
    at = Terms(**_FUNCTIONS, pi=np.pi, in_t=in_t, out_t=out_t, acc_t=out_t, value_t=BLOCK_SCALED.get(out_t, out_t))
    at.float_in, at.float_out = in_t in FLOAT_TYPES, out_t in FLOAT_TYPES
    at.blocks_in, at.blocks_out = in_t in BLOCK_SCALED, out_t in BLOCK_SCALED
    bits = [BITS[x.dtype] for each, x in zip(table.inputs, node.inputs, strict=False) if is_factor(each)]
    at.narrow, at.wide = all(each <= 8 for each in bits), all(each == 32 for each in bits)
    if "acc_t" in table.columns:
        # An `acc_type` replaces this below. Without one, the input's type decides.
        column = table.columns.index("acc_t")
        at.acc_t = next(row.types[column] for row in table.rows if row.types[0] == in_t)
    if at.float_out:
        at.eps, at.tiny = format_of(out_t)[:2]
        at.size = lambda values: np.maximum(np.abs(values), at.tiny)
    named = vars(at)
    named.update(zip("xy", map(real_values, operands[:2]), strict=False))
    for argument, array in zip(table.inputs, operands, strict=False):
        named[argument.name] = array
        if argument.is_shape:
            named.update(zip(argument.elements, array.tolist(), strict=False))
        elif argument.shape.startswith("["):
            named.update(zip(re.findall(r"[^][,]+", argument.shape), array.shape, strict=False))
        else:
            named[argument.shape] = array.shape
    for argument in table.attributes:
        value = named[argument.name] = node.attributes.get(argument.name, argument.default)
        named.update(zip(argument.elements, value, strict=True) if argument.elements else ())
        if argument.column:
            named[argument.column] = specification(table.version).enums[argument.type][value].dtype
    return at


def is_factor(argument: Argument) -> bool:
    """Whether an input is multiplied in a dot product, apart from any scale."""
    return not (argument.is_shape or argument.name == "bias" or argument.name.endswith(("_zp", "_scale")))
