"""Other forms of FULLY_CONNECTED."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import OPERATORS_PER_NODE
from tosa_validator.mapping.device_forms.choosing import cheaper_form, fallback_form
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.linear.matrix import divisor_for_int32, finish_rows, matmul
from tosa_validator.mapping.shared_steps.products import Product, pointwise
from tosa_validator.mapping.shared_steps.rescaling import rescale


@fallback_form("FULLY_CONNECTED")
def by_matmul(op: Call, g: Builder) -> Tensor | None:
    """A MATMUL, for a device whose convolutions take only constant weights."""
    x, weight = op.operands(2)
    if x.dtype != "i8":
        return None
    units, depth = weight.shape
    product = Product(g, (x, weight, op.optional(2)), units, op.output, symmetric=weight.tensor.is_per_channel)
    rows = g.reshape(product.x, (prod(x.shape) // depth, depth))
    sums, _ = matmul(g, rows, g.transpose(product.weight, (1, 0)), *product.zero_points)
    return finish_rows(op, g, product, g.add(sums, g.cast(product.bias, "i32")) if product.bias else sums)


@cheaper_form("FULLY_CONNECTED")
def with_bias_apart(op: Call, g: Builder) -> Tensor | None:
    """Adds the bias of an int16 layer afterwards, if another layer has the same weights and not that bias.

    Both narrow their sums by the same scale, and Vela gives all convolutions of equal weights and scales one bias.
    """
    (x, weight), bias = op.operands(2), op.optional(2)
    if x.dtype != "i16" or bias is None or g.rounding == "double":
        return None
    operators = op.walk.subgraph.operators
    g.spend(len(operators) // OPERATORS_PER_NODE)
    if all(bias.tensor in other.inputs for other in operators if weight.tensor in other.inputs[1:2]):
        return None
    (units, depth), gain = weight.shape, divisor_for_int32(op, g)
    product = Product(g, (x, weight, bias), units, op.output, symmetric=weight.tensor.is_per_channel)
    rows = g.reshape(product.x, (prod(x.shape) // depth, 1, 1, depth))
    sums = pointwise(g, rows, g.reshape(product.weight, (units, 1, 1, depth)), None, product.zero_points)
    offsets = g.computed("i32", (units,), lambda: [round(each / gain) for each in bias.values("the bias")])
    return finish_rows(op, g, product, g.add(rescale(g, sums, 1 / gain, "i32"), offsets), gain)
