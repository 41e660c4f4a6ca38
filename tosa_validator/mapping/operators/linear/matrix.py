"""Matrix products."""

from __future__ import annotations

from math import frexp, prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder, broadcast_shape
from tosa_validator.mapping.building.emitter import as_float32
from tosa_validator.mapping.error_bounds import errors_if_off
from tosa_validator.mapping.hazards.overflow import largest_sums, sum_bound
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.products import Product, float_weight, hybrid_input, pointwise, sum_type
from tosa_validator.mapping.shared_steps.quantized import reach_of, scale_of
from tosa_validator.mapping.shared_steps.rescaling import activate, rescale


@maps("FULLY_CONNECTED")
def fully_connected(op: Call, g: Builder) -> Tensor:
    """A 1x1 CONV2D, then RESCALE and CLAMP."""
    x, weight = op.operand(0), op.operand(1)
    units, depth = weight.shape_of_rank(2, "the weights")
    if op.options["weights_format"] != "DEFAULT":
        raise NotMapped("shuffled weights", "Convert the model again, with the default format of weights.")
    keeps_rank = op.options["keep_num_dims"]
    if not depth or prod(x.shape) % depth or (keeps_rank and x.shape[-1:] != (depth,)):
        raise Invalid(f"weights of the shape {list(weight.shape)} do not fit an input of {list(x.shape)}")
    product = Product(g, (x, weight, op.optional(2)), units, op.output, symmetric=weight.tensor.is_per_channel)
    rows = g.reshape(product.x, (prod(x.shape) // depth, 1, 1, depth))
    asymmetric = op.options["asymmetric_quantize_inputs"] or weight.tensor.blockwise is not None
    rows = hybrid_input(g, rows, weight, (3,), asymmetric)
    sums = pointwise(g, rows, g.reshape(product.weight, (units, 1, 1, depth)), product.bias, product.zero_points)
    return finish_rows(op, g, product, sums)


def finish_rows(op: Call, g: Builder, product: Product, sums: Tensor) -> Tensor:
    """Scale, activate and reshape the sums of a FULLY_CONNECTED."""
    rows = op.operand(0).shape[:-1] if op.options["keep_num_dims"] else (prod(sums.shape[:-1]),)
    if g.rounding == "double":
        result = _scaled_as_in_micro(op, g, product, sums)
    else:
        result = _scaled_as_in_litert(op, g, product, sums)
    result = activate(g, result, op.options["fused_activation_function"], op.output)
    return g.reshape(result, (*rows, sums.shape[-1]))


def _scaled_as_in_micro(op: Call, g: Builder, product: Product, sums: Tensor) -> Tensor:
    """TFLite Micro rounds sums of 32 bits twice, and gives wider ones a multiplier of 15 bits."""
    if product.bias is None and sums.dtype == "i48" and op.options["quantized_bias_type"] == "INT32":
        sums = rescale(g, sums, 1.0, "i32")
    return product.requantize(g, product.narrowed(g, sums))


def _scaled_as_in_litert(op: Call, g: Builder, product: Product, sums: Tensor) -> Tensor:
    """LiteRT's reference kernel scales in floating point and rounds once, with halves away from zero.

    RESCALE has a multiplier of only 15 bits for an i48, so the sums become i32 first.
    """
    x, weight = op.operands(2)
    if x.is_float:
        return product.requantize(g, sums)
    gain = 1.0
    if sums.dtype == "i48":
        gain = _divisor_for_int32(op, g)
        sums = rescale(g, sums, 1 / gain, "i32")
    fraction, exponent = frexp(x.scale * weight.tensor.scales[0] / op.output.scale)
    # Halves are common only at a power of two. RESCALE rounds them up, so the next multiplier pushes them outward.
    if fraction == 0.5 and exponent <= 0:
        gain *= 1 + 2.0**-30
    return product.requantize(g, sums, once=True, gain=gain)


def _divisor_for_int32(op: Call, g: Builder) -> int:
    """The power of two that makes the sums fit an i32 for every input. Only a deep layer's weights are read."""
    operands = op.operand(0), op.operand(1), op.optional(2)
    peak = sum_bound(g, *operands, 0)
    if peak >> 31:
        peak = int(max(largest_sums(g, *operands, 0), default=peak))
    # The margin is for rounding, and for the sums without their bias.
    bits = ((peak + (peak >> 14)) >> 31).bit_length()
    if bits and errors_if_off(op, g, 1) is None:
        detail = "its sums can pass 32 bits and are rounded to fit, so a rare result is a step from LiteRT's"
        g.warn(rules.APPROXIMATE, f"{detail}, which later layers can enlarge", "Check it with `tosa-validate verify`.")
    return 1 << bits


@maps("BATCH_MATMUL")
def batch_matmul(op: Call, g: Builder) -> Tensor:
    """MATMUL, with the batch axes broadcast and joined, then RESCALE."""
    left, right = op.operands(2)
    output = op.output
    a, b = left.value, float_weight(g, right, left.dtype) if left.is_float else g.cast(right.value, left.dtype)
    if min(len(a.shape), len(b.shape)) < 2:
        raise Invalid(f"the shapes {list(a.shape)} and {list(b.shape)} are not matrices")
    a, b = _adjoint(g, a) if op.options["adj_x"] else a, _adjoint(g, b) if op.options["adj_y"] else b
    if left.is_float:
        a = hybrid_input(g, a, right, (len(a.shape) - 1,), op.options["asymmetric_quantize_inputs"])
        return g.reshape(*matmul(g, a, b))
    sums, shape = matmul(g, a, b, left.zero_point, right.zero_point)
    if output.dtype != "i32":
        sums = rescale(
            g, sums, _scale_of_sums(g, left, right, output, a.shape[-1]), output.dtype, (0, output.zero_point)
        )
    return g.reshape(sums, shape)


def _scale_of_sums(g: Builder, left: Operand, right: Operand, output: Result, depth: int) -> float:
    if not right.tensor.is_per_tensor:
        raise Invalid(
            "its weights are quantized per channel, for which LiteRT's integer kernel reads no scale and gives zeros",
            "Quantize this operator's weights per tensor, or make it a FULLY_CONNECTED.",
        )
    scale = as_float32(left.scale * right.scale) / scale_of(output)
    if left.dtype == "i16" and depth * reach_of(left) * reach_of(right) * scale >= 1 << 31:
        g.warn(
            rules.OVERFLOW,
            "large operands would take its scaled sums past 32 bits, where TFLite wraps and TOSA is unpredictable",
        )
    return scale


def _adjoint(g: Builder, x: Tensor) -> Tensor:
    rank = len(x.shape)
    return g.transpose(x, (*range(rank - 2), rank - 1, rank - 2))


def matmul(g: Builder, a: Tensor, b: Tensor, a_zero: int = 0, b_zero: int = 0) -> tuple[Tensor, tuple[int, ...]]:
    """The sums of `a @ b` at rank 3, and the shape to give them once they are of a type that TOSA can reshape."""
    (rows, depth), (b_depth, columns) = a.shape[-2:], b.shape[-2:]
    if depth != b_depth:
        raise Invalid(f"matrices of {rows}x{depth} and {b_depth}x{columns} cannot be multiplied")
    batches = broadcast_shape((a.shape[:-2], b.shape[:-2]))
    count, height = prod(batches), rows
    if prod(b.shape[:-2]) == 1:
        # One right-hand matrix serves all: stack the left-hand ones rather than copy it.
        count, height = 1, count * rows
    else:
        a, b = g.broadcast_to(a, (*batches, rows, depth)), g.broadcast_to(b, (*batches, depth, columns))
    inputs = (
        g.reshape(a, (count, height, depth)),
        g.reshape(b, (count, depth, columns)),
        g.scalar(a.dtype, a_zero),
        g.scalar(b.dtype, b_zero),
    )
    return g.op("MATMUL", inputs, sum_type(g, "MATMUL", a.dtype), (count, height, columns)), (*batches, rows, columns)
