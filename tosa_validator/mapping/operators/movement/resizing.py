"""Resizing images. TFLite resizes the stored integers and ignores their scales, and so do these."""

from __future__ import annotations

import struct
from math import floor, gcd

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import VALUES_PER_NODE, as_float32
from tosa_validator.mapping.building.layout import replaced
from tosa_validator.mapping.carriers import MOVABLE_SCALARS
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.movement.sampling import HEIGHT, WIDTH, Sampling, one_resize
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right
from tosa_validator.mapping.shared_steps.indexing import gather, index_table
from tosa_validator.mapping.shared_steps.rescaling import divide_away, rescale

# LiteRT's int8 and int16 kernels place each output to so many bits after the point.
_FRACTION_BITS = 10
_UNIT = 1 << _FRACTION_BITS
# How finely uint8 is weighted where RESIZE cannot do it. The sums then fit in i32.
_UINT8_UNIT = 1 << 11
# An int16 times this still fits in i32.
_MAX_INT16_WEIGHT = 1 << 15
# A uint8 times this is still exact in float32.
_MAX_EXACT_UINT8_WEIGHT = 1 << 16
# A longer axis is gathered without a look at how it rounds.
_MAX_COMPARED = 1 << 14


class ResizedAxis:
    """One axis of a resize, whose outputs are `inputs / outputs` apart. An axis of size 1 has `repeats` instead."""

    def __init__(self, op: Call, size: int, count: int) -> None:
        self.size = size
        self.count, self.repeats = (1, count) if size == 1 else (count, 1)
        self.align_corners = op.options["align_corners"]
        self.half_pixel_centers = op.options["half_pixel_centers"]
        self.inputs, self.outputs = (size - 1, count - 1) if self.align_corners and count > 1 else (size, count)

    def sampling(self, unit: int, step: int, offset: int) -> Sampling:
        return Sampling(1, 1, 1, 1, 0) if self.size == 1 else Sampling(self.size, self.count, unit, step, offset)

    def linear(self) -> Sampling:
        offset = self.inputs - self.outputs if self.half_pixel_centers else 0
        return self.sampling(2 * self.outputs, 2 * self.inputs, offset)

    def linear_in_fixed_point(self) -> Sampling:
        return self.sampling(_UNIT, *self._fixed_step_and_offset())

    @property
    def overruns(self) -> bool:
        """Whether a step that was rounded up in fixed point takes the last output a whole pixel too far."""
        step, offset = self._fixed_step_and_offset()
        return (self.count * self.repeats - 1) * step + offset >= self.size * _UNIT

    def _fixed_step_and_offset(self) -> tuple[int, int]:
        step = (_UNIT * self.inputs + self.outputs // 2) // self.outputs
        return step, step // 2 - _UNIT // 2 if self.half_pixel_centers else 0

    def nearest(self) -> Sampling:
        """RESIZE rounds to the nearest input. TFLite rounds down, unless it aligns the corners."""
        common = gcd(self.outputs, self.inputs)
        unit, step = self.outputs // common, self.inputs // common
        halves = step * self.half_pixel_centers + unit * self.align_corners
        return self.sampling(unit, step, halves // 2 - unit // 2)

    def nearest_in_float32(self) -> list[int]:
        """The input that LiteRT reads for each output. In float32, one on a boundary can fall to either side."""
        scale, centre = as_float32(self.inputs / self.outputs), self.half_pixel_centers / 2
        layout = struct.Struct(f"{self.count}f")
        places = layout.unpack(layout.pack(*((o + centre) * scale for o in range(self.count))))
        return [min(floor(place + self.align_corners / 2), self.size - 1) for place in places]


def resized_axes(op: Call) -> tuple[ResizedAxis, ResizedAxis]:
    x, size = op.operands(2)
    _, height, width, _ = x.shape_of_rank(4, "the image")
    new_height, new_width = size.per_axis("the new size", 2)
    if min(height, width, new_height, new_width) < 1:
        raise Invalid(f"an image of {height}x{width} cannot be resized to {new_height}x{new_width}")
    return ResizedAxis(op, height, new_height), ResizedAxis(op, width, new_width)


@maps("RESIZE_NEAREST_NEIGHBOR", also=MOVABLE_SCALARS)
def resize_nearest_neighbor(op: Call, g: Builder) -> Tensor:
    """RESIZE, or GATHER where that cannot pick the same pixels. The new size must be constant."""
    height, width = resized_axes(op)
    return g.tile(_nearest(g, op.operand(0).value, height, width), (1, height.repeats, width.repeats, 1))


def _nearest(g: Builder, x: Tensor, height: ResizedAxis, width: ResizedAxis) -> Tensor:
    rows, columns = height.nearest(), width.nearest()
    if rows.is_identity and columns.is_identity:
        return x
    if _suits_resize(g, x.dtype) and _rounds_alike(g, height, rows) and _rounds_alike(g, width, columns):
        resized = one_resize(g, x, rows, columns, "NEAREST_NEIGHBOR", x.dtype)
        if resized is not None:
            return resized
    return picked_pixels(g, x, height, width)


def picked_pixels(g: Builder, x: Tensor, height: ResizedAxis, width: ResizedAxis) -> Tensor:
    for at, axis in ((HEIGHT, height), (WIDTH, width)):
        x = gather(g, x, index_table(axis.count, (0, axis.size - 1), axis.nearest_in_float32), at)
    return x


def _suits_resize(g: Builder, dtype: str) -> bool:
    """Whether to use RESIZE for this type. For i16 it needs an extension, and GATHER does not."""
    return dtype != "i16" or g.target.offers("RESIZE", dtype)


def _rounds_alike(g: Builder, axis: ResizedAxis, sampling: Sampling) -> bool:
    if axis.count > _MAX_COMPARED:
        return False
    # A small model could ask for many long axes.
    g.spend(axis.count // VALUES_PER_NODE)
    return sampling.positions(sampling.unit // 2) == axis.nearest_in_float32()


@maps("RESIZE_BILINEAR")
def resize_bilinear(op: Call, g: Builder) -> Tensor:
    """RESIZE, or GATHER and arithmetic for a scale that it cannot take. The new size must be constant."""
    x, (height, width) = op.operand(0), resized_axes(op)
    if height.align_corners and height.half_pixel_centers:
        raise Invalid("align_corners and half_pixel_centers are both set", "Set one of them at most.")
    if x.type in ("INT8", "INT16") and (height.overruns or width.overruns):
        g.warn(
            rules.APPROXIMATE,
            "at this size TFLite's reference kernel reads past the image's edge, where TOSA repeats the last pixel",
            "Enlarge by a power of two.",
        )
    return g.tile(_bilinear(g, x, height, width), (1, height.repeats, width.repeats, 1))


def _bilinear(g: Builder, x: Operand, height: ResizedAxis, width: ResizedAxis) -> Tensor:
    if (height.count, width.count) == (height.size, width.size):
        return x.value
    if x.is_float:
        return _bilinear_float(g, x.value, height.linear(), width.linear())
    if x.type == "UINT8":
        return _bilinear_uint8(g, x.value, height.linear(), width.linear(), height.repeats * width.repeats)
    return _bilinear_signed(g, x.value, height.linear_in_fixed_point(), width.linear_in_fixed_point())


def _bilinear_float(g: Builder, x: Tensor, rows: Sampling, columns: Sampling) -> Tensor:
    resized = one_resize(g, x, rows, columns, "BILINEAR", x.dtype)
    return resized or _blend(g, _blend(g, x, HEIGHT, rows, 1), WIDTH, columns, 1)


def _bilinear_uint8(g: Builder, x: Tensor, rows: Sampling, columns: Sampling, repeats: int) -> Tensor:
    """LiteRT computes this in float32 and rounds halves up. That is exact only for a few binary digits.

    Where we make `repeats` of a lone pixel, it weighs that against itself, which takes digits too.
    """
    sums, weight = one_resize(g, x, rows, columns, "BILINEAR", "i32"), rows.unit * columns.unit
    if (weight * repeats).bit_count() > 1 or weight * repeats > _MAX_EXACT_UINT8_WEIGHT:
        g.warn(
            rules.APPROXIMATE,
            "TFLite resizes uint8 in floating point, and TOSA in integers, so a result may differ by a step",
            "Quantize the model to int8, which TFLite too resizes in integers.",
        )
    if sums is None:
        down, across = min(rows.unit, _UINT8_UNIT), min(columns.unit, _UINT8_UNIT)
        sums = _blend(g, _blend(g, g.cast(x, "i32"), HEIGHT, rows, down), WIDTH, columns, across)
        weight = down * across
    return rescale(g, sums, 1 / weight, "i8", once=True)


def _bilinear_signed(g: Builder, x: Tensor, rows: Sampling, columns: Sampling) -> Tensor:
    """Bilinear resizing of int8 or int16, with units that are powers of two and halves rounded away from zero."""
    weight, sums = rows.unit * columns.unit, None
    if x.dtype == "i8":
        sums = one_resize(g, x, rows, columns, "BILINEAR", "i32")
    elif weight > _MAX_INT16_WEIGHT:
        return _bilinear_int16_in_halves(g, x, rows, columns)
    elif _suits_resize(g, x.dtype) and (wide := one_resize(g, x, rows, columns, "BILINEAR", "i48")):
        sums = rescale(g, wide, 1, "i32")
    if sums is None:
        sums = _blend(g, _blend(g, g.cast(x, "i32"), HEIGHT, rows, rows.unit), WIDTH, columns, columns.unit)
    return divide_away(g, sums, weight, x.dtype)


def _bilinear_int16_in_halves(g: Builder, x: Tensor, rows: Sampling, columns: Sampling) -> Tensor:
    """Bilinear resizing of int16 without i48. The sum takes 36 bits, so it is kept as `high * _UNIT + low`."""
    blended = _blend(g, g.cast(x, "i32"), HEIGHT, rows, _UNIT)
    high = _blend(g, shift_right(g, blended, _FRACTION_BITS), WIDTH, columns, _UNIT)
    low = _blend(g, g.binary("BITWISE_AND", blended, _UNIT - 1), WIDTH, columns, _UNIT)
    sign = shift_right(g, g.add(high, shift_right(g, low, _FRACTION_BITS)), 31)
    carry = shift_right(g, g.add(low, sign), _FRACTION_BITS)
    return rescale(g, g.add(high, carry), 1 / _UNIT, "i16", once=True)


def _blend(g: Builder, x: Tensor, axis: int, sampling: Sampling, total: int) -> Tensor:
    """Interpolate along one axis, with weights that add up to `total`."""
    before, after = sampling.neighbours(g, x, axis)

    def weights() -> list[float]:
        exact = [total * remainder / sampling.unit for remainder in sampling.remainders()]
        return [round(weight) for weight in exact] if x.dtype == "i32" else exact

    nearness = g.computed(x.dtype, replaced((1,) * 4, axis, sampling.count), weights)
    return g.add(g.mul(before, g.subtract_from(total, nearness)), g.mul(after, nearness))
