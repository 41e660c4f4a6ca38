"""The activations that bend at zero instead of cutting off."""

from __future__ import annotations

from math import pi, sqrt

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder, broadcast_shape
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.lookups import apply_curve
from tosa_validator.mapping.shared_steps.quantized import reach_of, requantize, scale_of, scale_to, to_output
from tosa_validator.mapping.shared_steps.rescaling import centre, fixed_point


@maps("LEAKY_RELU")
def leaky_relu(op: Call, g: Builder) -> Tensor:
    """SELECT between the input and its product with the slope. Quantized, each side has its own RESCALE."""
    x, alpha, output = op.operand(0), op.options["alpha"], op.output
    if x.is_float:
        return _where_negative(g, x.value, x.value, g.mul(x.value, alpha))
    centred = centre(g, x.value, x.zero_point)
    factor = fixed_point(x.scale * abs(alpha) / scale_of(output))
    # The kernel negates after it has rounded. `~(y + ~zero)` is `zero - y`, and saturates as that would.
    zero_point = ~output.zero_point if alpha < 0 else output.zero_point
    leak = scale_to(g, centred, factor, reach_of(x), output.dtype, (0, zero_point))
    if alpha < 0:
        leak = g.unary("BITWISE_NOT", leak)
    return _where_negative(g, centred, requantize(g, x.value, x, output), leak)


@maps("PRELU")
def prelu(op: Call, g: Builder) -> Tensor:
    """SELECT between the input and its product with the slopes. Quantized, each side has its own RESCALE."""
    (x, alpha), output = op.operands(2), op.output
    if broadcast_shape((x.shape, alpha.shape)) != x.shape:
        raise Invalid(f"slopes of the shape {list(alpha.shape)} do not broadcast to {list(x.shape)}")
    if x.is_float:
        return _where_negative(g, x.value, x.value, g.mul(x.value, alpha.value))
    centred = centre(g, x.value, x.zero_point)
    product = g.mul(centred, centre(g, alpha.value, alpha.zero_point))
    leak = to_output(g, product, x.scale * alpha.scale / scale_of(output), reach_of(x) * reach_of(alpha), output)
    return _where_negative(g, centred, requantize(g, x.value, x, output), leak)


def _where_negative(g: Builder, x: Tensor, usual: Tensor, negative: Tensor) -> Tensor:
    return g.select(g.binary("GREATER_EQUAL", x, 0), usual, negative)


@maps("ELU")
def elu(op: Call, g: Builder) -> Tensor:
    """EXP, SUB and SELECT, or a TABLE if it is quantized."""
    x = op.operand(0)
    if not x.is_float:
        return apply_curve(g, op.type, x, op.output)
    return _where_negative(g, x.value, x.value, g.sub(g.unary("EXP", x.value), 1))


@maps("GELU")
def gelu(op: Call, g: Builder) -> Tensor:
    """ERF, or TANH for the approximate form, with MUL and ADD. Quantized, it is a table."""
    x, by_tanh = op.operand(0), op.options["approximate"]
    if not x.is_float:
        return apply_curve(g, "GELU_BY_TANH" if by_tanh else "GELU", x, op.output)
    value = g.cast(x.value, "fp32")
    if by_tanh:
        cubic = g.mul(value, g.add(g.mul(g.mul(value, value), 0.044715), 1))
        gate = g.unary("TANH", g.mul(cubic, sqrt(2 / pi)))
    else:
        gate = g.unary("ERF", g.mul(value, sqrt(0.5)))
    return g.cast(g.mul(g.mul(value, 0.5), g.add(gate, 1)), x.dtype)
