"""The transposed convolution over two axes."""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import check_shape
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.products import Product, convolve, hybrid_input
from tosa_validator.mapping.shared_steps.rescaling import activate
from tosa_validator.mapping.shared_steps.windows import slide


@maps("TRANSPOSE_CONV")
def transpose_conv(op: Call, g: Builder) -> Tensor:
    """TRANSPOSE_CONV2D, then RESCALE and CLAMP."""
    weight, x = op.operand(1), op.operand(2)
    shape = result_shape(op, g)
    check_shape(shape)
    batch, *sizes, depth = x.shape_of_rank(4, "the input")
    channels, *kernel, weight_depth = weight.shape_of_rank(4, "the filter")
    if len(shape) != 4 or (shape[0], shape[3], weight_depth) != (batch, channels, depth):
        raise Invalid(f"an input of {list(x.shape)} and a filter of {list(weight.shape)} cannot give {list(shape)}")
    stride = op.options["stride_h"], op.options["stride_w"]
    out_pad: list[int] = []
    computed = []
    for axis in range(2):
        _, before, _ = slide(shape[axis + 1], kernel[axis], stride[axis], 1, op.options["padding"])
        reached = (sizes[axis] - 1) * stride[axis] + kernel[axis] - before
        # TOSA trims less than a kernel from an edge. Any more is sliced off afterwards.
        after = max(shape[axis + 1] - reached, 1 - kernel[axis])
        out_pad += -before, after
        computed.append(reached + after)
    product = Product(g, (x, weight, op.optional(3)), channels, op.output)
    sums = convolve(
        g,
        "TRANSPOSE_CONV2D",
        (hybrid_input(g, product.x, weight, (1, 2, 3), asymmetric=True), product.weight, product.bias),
        product.zero_points,
        (batch, *computed, channels),
        out_pad=tuple(out_pad),
        stride=stride,
    )
    result = g.slice(product.requantize(g, product.narrowed(g, sums)), (0, 0, 0, 0), shape)
    return activate(g, result, op.options["fused_activation_function"], op.output)


def result_shape(op: Call, g: Builder) -> tuple[int, ...]:
    wanted, stated = op.operand(0), op.output.tensor
    is_stated = stated.signature is None and len(stated.shape) == 4 and op.walk.context.shapes_are_stored
    if wanted.is_constant or not is_stated:
        return tuple(wanted.values("the shape of the result"))
    # TFLite Micro never reads this operand, and its models leave it as an input.
    g.assumptions.append(
        f'"{wanted.tensor.name}" holds {list(stated.shape)} at run time, '
        f"the shape that the file states for the result of #{op.source.location.index} TRANSPOSE_CONV"
    )
    return stated.shape
