"""FULLY_CONNECTED, for a device whose convolutions take only constant weights."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.calls import Call
from tosa_validator.mapping.kernels.products import Product
from tosa_validator.mapping.operators.linear.matrix import finish_rows, matmul


def by_matmul(op: Call, g: Builder) -> Tensor | None:
    x, weight = op.operands(2)
    if x.dtype != "i8":
        return None
    units, depth = weight.shape
    product = Product(g, x, weight, op.optional(2), units, op.output, symmetric=len(weight.tensor.scales) > 1)
    rows = g.reshape(product.x, (prod(x.shape) // depth, depth))
    sums, _ = matmul(g, rows, g.transpose(product.weight, (1, 0)), *product.zero_points)
    return finish_rows(op, g, product, g.add(sums, g.cast(product.bias, "i32")) if product.bias else sums)
