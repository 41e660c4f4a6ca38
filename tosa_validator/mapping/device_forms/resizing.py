"""Enlarging by a whole factor, for a device whose RESIZE takes few forms."""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import VALUES_PER_NODE
from tosa_validator.mapping.carriers import UINT8_OFFSET
from tosa_validator.mapping.device_forms.choosing import cheaper_form, close_form, fallback_form
from tosa_validator.mapping.device_forms.convolutions import window_sums
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.movement.resizing import ResizedAxis, picked_pixels, resized_axes
from tosa_validator.mapping.operators.movement.sampling import HEIGHT, WIDTH, Sampling, one_resize
from tosa_validator.mapping.shared_steps.rescaling import divide_away, rescale

# A convolution's work grows with the square of the factor.
_LARGEST_FACTOR = 16


@fallback_form("RESIZE_NEAREST_NEIGHBOR")
def nearest_by_repeating(op: Call, g: Builder) -> Tensor:
    """Repeats each pixel, or for a factor that is not whole, picks each row and column."""
    x, (height, width) = op.operand(0).value, resized_axes(op)
    down, across = _repeats(g, height), _repeats(g, width)
    result = _repeated(g, x, down, across) if down and across else picked_pixels(g, x, height, width)
    return _repeats_of(g, result, height, width)


def _repeats_of(g: Builder, x: Tensor, height: ResizedAxis, width: ResizedAxis) -> Tensor:
    return g.tile(x, (1, height.repeats, width.repeats, 1))


def _repeats(g: Builder, axis: ResizedAxis) -> int | None:
    factor = axis.count // axis.size
    g.spend(axis.count // VALUES_PER_NODE)
    return factor if factor and axis.nearest_in_float32() == [at // factor for at in range(axis.count)] else None


def _repeated(g: Builder, x: Tensor, down: int, across: int) -> Tensor:
    """Repeat each pixel `down` times vertically and `across` times horizontally."""
    batch, height, width, channels = x.shape
    rows, columns = (Sampling(size, size * n, 2 * n, 2, 1 - n) for size, n in ((height, down), (width, across)))
    if g.target.offers("RESIZE", x.dtype):
        resized = g.attempt(lambda: one_resize(g, x, rows, columns, "NEAREST_NEIGHBOR", x.dtype))
        if resized is not None:
            return resized
    wide = g.tile(g.reshape(x, (batch * height, width, channels)), (1, 1, across))
    tall = g.tile(g.reshape(wide, (batch, height, width * across * channels)), (1, 1, down))
    return g.reshape(tall, (batch, height * down, width * across, channels))


@cheaper_form("RESIZE_BILINEAR")
def bilinear_by_pooling(op: Call, g: Builder) -> Tensor | None:
    """Unless pixels are centred, repeats each and then takes a plain average, in which padding counts for nothing."""
    x, (height, width) = op.operand(0), resized_axes(op)
    down, across = _factor(height), _factor(width)
    if not (down and across) or down == across == 1 or height.half_pixel_centers:
        return None
    image, shape = _repeated(g, x.value, down, across), (x.shape[0], height.count, width.count, x.shape[3])
    pad = 0, height.count + down - 1 - image.shape[1], 0, width.count + across - 1 - image.shape[2]
    if min(pad) < 0 or not g.target.offers("AVG_POOL2D", x.dtype):
        return None
    zero = g.scalar(x.dtype, -UINT8_OFFSET if x.type == "UINT8" else 0)
    window = {"kernel": (down, across), "stride": (1, 1), "pad": pad, "acc_type": g.accumulator("AVG_POOL2D", x.dtype)}
    return _repeats_of(g, g.op("AVG_POOL2D", (image, zero, zero), x.dtype, shape, **window), height, width)


@cheaper_form("RESIZE_BILINEAR")
def bilinear_by_convolution(op: Call, g: Builder) -> Tensor | None:
    """For a power of two, blending is the same as repeating each pixel and then averaging over a short window."""
    x, (height, width) = op.operand(0), resized_axes(op)
    down, across = _factor(height), _factor(width)
    if not (down and across) or down == across == 1:
        return None
    centred = height.half_pixel_centers
    edged = _with_edges(g, _with_edges(g, x.value, HEIGHT, centred), WIDTH, centred)
    rows, columns = ([1, *[2] * (n - 1), 1] if centred and n > 1 else [1] * n for n in (down, across))
    batch, _, _, channels = x.shape
    starts = [(n + 1) // 2 if centred else 0 for n in (down, across)]
    sizes = height.count + len(rows) - 1, width.count + len(columns) - 1
    image = g.slice(_repeated(g, edged, down, across), (0, *starts, 0), (batch, *sizes, channels))
    kernel = len(rows), len(columns)
    weights = g.computed(
        "i8", (*kernel, channels, 1), lambda: [a * b for a in rows for b in columns for _ in range(channels)]
    )
    sums, total = window_sums(g, image, 0, weights), sum(rows) * sum(columns)
    if sums is None:
        return None
    blended = (
        rescale(g, sums, 1 / total, "i8", once=True) if x.type == "UINT8" else divide_away(g, sums, total, x.dtype)
    )
    return _repeats_of(g, blended, height, width)


@cheaper_form("RESIZE_BILINEAR")
def bilinear_with_a_shift(op: Call, g: Builder) -> Tensor | None:
    """One RESIZE, and a RESCALE that only shifts, which a compiler fuses. Even sums make its halves round outward."""
    x, (height, width) = op.operand(0), resized_axes(op)
    if x.type != "INT8" or not g.rounds_twice:
        return None
    rows, columns = height.linear_in_fixed_point(), width.linear_in_fixed_point()
    if rows.unit * columns.unit == 1:
        return None
    rows, columns = (rows.doubled(), columns) if rows.unit < columns.unit else (rows, columns.doubled())
    sums = one_resize(g, x.value, rows, columns, "BILINEAR", "i32")
    return sums and _repeats_of(g, rescale(g, sums, 1 / (rows.unit * columns.unit), "i8"), height, width)


@close_form("RESIZE_BILINEAR", steps=1)
def bilinear_rounded_up(op: Call, g: Builder) -> Tensor | None:
    """One RESIZE that rounds halves up. Rounding them away from zero, as TFLite does, would take further passes."""
    x, (height, width) = op.operand(0), resized_axes(op)
    rows, columns = height.linear_in_fixed_point(), width.linear_in_fixed_point()
    if x.type not in ("INT8", "INT16") or rows.unit * columns.unit == 1 or not g.target.offers("RESIZE", x.dtype):
        return None
    sums = one_resize(g, x.value, rows, columns, "BILINEAR", "i48" if x.dtype == "i16" else "i32")
    return sums and _repeats_of(g, rescale(g, sums, 1 / (rows.unit * columns.unit), x.dtype, once=True), height, width)


def _factor(axis: ResizedAxis) -> int | None:
    factor, rest = divmod(axis.outputs, axis.inputs) if axis.size > 1 else (1, 0)
    return factor if not rest and factor.bit_count() == 1 and factor <= _LARGEST_FACTOR else None


def _with_edges(g: Builder, x: Tensor, axis: int, both: bool) -> Tensor:
    """Repeat the last row or column once, and with `both` the first too."""
    first = [g.slice_axis(x, axis, 0, 1)] if both else []
    return g.concat([*first, x, g.slice_axis(x, axis, x.shape[axis] - 1, 1)], axis)
