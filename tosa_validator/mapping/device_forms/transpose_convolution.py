"""TRANSPOSE_CONV as plain convolutions, which take any stride, and into which a compiler fuses the RESCALE.

Outputs that are a stride apart are made with the same taps of the filter. So there is one convolution for each
position within a stride, its phase, and their results are interleaved.
"""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.device_forms.choosing import cheaper_form
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.linear.transpose_convolution import result_shape
from tosa_validator.mapping.shared_steps.products import Product, convolve
from tosa_validator.mapping.shared_steps.rescaling import activate
from tosa_validator.mapping.shared_steps.windows import slide

_MOST_PHASES = 256


class _Phase:
    """Along one axis: the filter's `taps`, in the order of the inputs, and those inputs' `start`, `size` and `pad`."""

    def __init__(self, phase: int, before: int, stride: int, kernel: int, inputs: int, count: int) -> None:
        last, tap = divmod(phase + before, stride)
        # A phase that no tap reaches has one beyond the filter, which counts as zero.
        self.taps = range(tap, max(kernel, tap + 1), stride)[::-1]
        first, end = last - len(self.taps) + 1, last + count
        self.start = max(first, 0)
        self.size = min(end, inputs) - self.start
        self.pad = max(-first, 0), max(end - inputs, 0)


@cheaper_form("TRANSPOSE_CONV")
def by_phases(op: Call, g: Builder) -> Tensor | None:
    weight, x, shape = op.operand(1), op.operand(2), result_shape(op, g)
    strides = op.options["stride_h"], op.options["stride_w"]
    if not weight.is_constant or strides[0] * strides[1] > _MOST_PHASES:
        return None
    counts, phases = [], []
    for axis, stride in enumerate(strides, 1):
        _, before, _ = slide(shape[axis], weight.shape[axis], stride, 1, op.options["padding"])
        counts.append(count := -(-shape[axis] // stride))
        phases.append([_Phase(at, before, stride, weight.shape[axis], x.shape[axis], count) for at in range(stride)])
    if any(phase.size < 1 or max(phase.pad) > g.limits["MAX_KERNEL"] for along in phases for phase in along):
        return None
    batch, _, _, channels = shape
    product = Product(g, (x, weight, op.optional(3)), channels, op.output)
    rows = []
    for down in phases[0]:
        parts = [_convolved(op, g, product, down, across, (batch, *counts, channels)) for across in phases[1]]
        rows.append(g.reshape(g.concat(parts, 3), (batch, counts[0], counts[1] * strides[1], channels)))
    whole = g.reshape(g.concat(rows, 2), (batch, counts[0] * strides[0], counts[1] * strides[1], channels))
    return g.slice(whole, (0, 0, 0, 0), shape)


def _convolved(op: Call, g: Builder, product: Product, down: _Phase, across: _Phase, shape: tuple[int, ...]) -> Tensor:
    batch, _, _, depth = product.x.shape
    x = g.slice(product.x, (0, down.start, across.start, 0), (batch, down.size, across.size, depth))
    sums = convolve(
        g,
        "CONV2D",
        (x, _taps(g, product, down.taps, across.taps), product.bias),
        product.zero_points,
        shape,
        pad=down.pad + across.pad,
        stride=(1, 1),
        dilation=(1, 1),
    )
    result = product.requantize(g, product.narrowed(g, sums))
    return activate(g, result, op.options["fused_activation_function"], op.output)


def _taps(g: Builder, product: Product, rows: range, columns: range) -> Tensor:
    weight = product.weight
    channels, height, width, depth = weight.shape
    shape = channels, len(rows), len(columns), depth
    if rows[0] >= height or columns[0] >= width:
        return g.full(weight.dtype, shape, product.zero_points[1])

    def picked() -> bytes:
        from tosa_validator.interpreter.arrays import constant_array  # Imports numpy.

        return constant_array(weight)[:, rows][:, :, columns].tobytes()

    return g.computed(weight.dtype, shape, picked)
