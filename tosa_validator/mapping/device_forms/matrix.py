"""Other forms of FULLY_CONNECTED."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.device_forms.choosing import fallback_form
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.linear.matrix import finish_rows, matmul
from tosa_validator.mapping.shared_steps.products import Product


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
