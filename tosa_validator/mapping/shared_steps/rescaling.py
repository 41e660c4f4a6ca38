"""TFLite's fixed-point scaling as RESCALE nodes, and its fused activations."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from math import copysign, floor, frexp, inf, prod
from typing import Any

from tosa_validator.graph.constants import Bounded
from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import as_float32
from tosa_validator.mapping.carriers import UINT8_OFFSET, flip_sign_bits
from tosa_validator.mapping.operands import Result
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right

# A multiplier and a right shift, which stand for the scale `multiplier / 2**shift`.
Factor = tuple[int, int]
# The zero point of an input, and that of its result.
ZeroPoints = tuple[int, int]

ACTIVATION_RANGES = {"NONE": (-inf, inf), "RELU": (0.0, inf), "RELU6": (0.0, 6.0), "RELU_N1_TO_1": (-1.0, 1.0)}
_ONE = 1 << 31
# TFLite takes a scale that would need a longer shift than this for zero.
LONGEST_SHIFT = 62
_MULTIPLIERS = {dtype: (0, integer_range(dtype)[1]) for dtype in ("i16", "i32")}


def round_away(value: float) -> int:
    """C's `round`: halves go away from zero."""
    return int(copysign(floor(abs(value) + 0.5), value))


def fixed_point(scale: float) -> Factor:
    """TFLite's multiplier for a scale, and the right shift such that `scale = multiplier / 2**shift`."""
    if not 0 <= scale < inf:
        raise Invalid(f"its scales give a factor of {scale:g}", "Quantize the model again.")
    fraction, exponent = frexp(scale)
    multiplier, shift = int(fraction * _ONE + 0.5), 31 - exponent
    if multiplier == _ONE:
        multiplier, shift = _ONE >> 1, shift - 1
    if shift > LONGEST_SHIFT or not multiplier:
        return 0, LONGEST_SHIFT
    return multiplier, shift if shift > -128 else -128


def fixed_point_16(scale: float) -> Factor:
    """The shorter multiplier that TFLite uses on a 64-bit accumulator."""
    multiplier, shift = fixed_point(scale)
    return min((multiplier + (1 << 15)) >> 16, 0x7FFF), max(shift - 16, -128)


def rescale(
    g: Builder, x: Tensor, scale: float, dtype: str, zero_points: ZeroPoints = (0, 0), *, once: bool = False
) -> Tensor:
    """`(x - its zero point) * scale + the result's`, saturated. It rounds twice, as most kernels do, unless `once`."""
    factor = fixed_point_16(scale) if x.dtype == "i48" else fixed_point(scale)
    return rescale_by(g, x, factor, dtype, zero_points, once=once)


def rescale_by(
    g: Builder, x: Tensor, factor: Factor, dtype: str, zero_points: ZeroPoints = (0, 0), *, once: bool = False
) -> Tensor:
    """Like `rescale`, for a scale that is given as a multiplier and a shift."""
    multiplier, shift = factor
    # Rounding twice differs only where the first rounding has bits to drop.
    twice = not once and shift > 31 and multiplier & (_ONE - 1) != 0
    width = "i16" if x.dtype == "i48" else "i32"
    # Only a power of two is likely to come again.
    multipliers = g.const(width, (1,), (multiplier,)) if multiplier.bit_count() > 1 else g.scalar(width, multiplier)
    return _rescale(g, x, (multipliers, g.scalar("i8", shift)), dtype, zero_points, twice)


class _ChannelFactors:
    """The multipliers and shifts of one RESCALE, which are worked out only if they are exported."""

    __slots__ = ("split", "in_scale", "scales", "out_scale")

    def __init__(self, is_wide: bool, in_scale: float, scales: Sequence[float], out_scale: float) -> None:
        self.split = fixed_point_16 if is_wide else fixed_point
        self.in_scale = in_scale
        self.scales = scales
        self.out_scale = out_scale

    def multipliers(self) -> list[int]:
        return [self.split(self.in_scale * scale / self.out_scale)[0] for scale in self.scales]

    def shifts(self) -> list[int]:
        return list(map(self.shift, self.scales))

    def shift(self, scale: float) -> int:
        return self.split(self.in_scale * scale / self.out_scale)[1]


def rescale_channels(
    g: Builder, x: Tensor, in_scale: float, scales: Sequence[float], output: Result, *, once: bool = False
) -> Tensor:
    """Requantize an accumulator whose channels, along its last axis, have the scales `in_scale * scales[c]`."""
    dtype, count = "i16" if x.dtype == "i48" else "i32", len(scales)
    factors, shape = _ChannelFactors(x.dtype == "i48", in_scale, scales, output.scale), (count,)
    least, most = factors.shift(max(scales)), factors.shift(min(scales))
    multipliers = Tensor(dtype, shape, Bounded(dtype, count, factors.multipliers, _MULTIPLIERS[dtype]))
    shifts = Tensor("i8", shape, Bounded("i8", count, factors.shifts, (least, most)))
    return _rescale(g, x, (multipliers, shifts), output.dtype, (0, output.zero_point), not once and most > 31)


def _rescale(
    g: Builder, x: Tensor, factors: tuple[Tensor, Tensor], dtype: str, zero_points: ZeroPoints, twice: bool
) -> Tensor:
    (multipliers, shifts), (in_zero, out_zero) = factors, zero_points
    # RESCALE has zero points for i8 alone.
    if in_zero and x.dtype != "i8":
        x, in_zero = g.sub(g.cast(x, "i32"), in_zero), 0
    if out_zero and dtype != "i8":
        centred = _rescale(g, x, factors, "i32", (in_zero, 0), twice)
        return saturate(g, g.add(centred, out_zero), dtype)
    scale32 = x.dtype != "i48"
    rows = g.reshape(x, (prod(x.shape[:-1]), x.shape[-1])) if len(x.shape) > g.max_rank else x
    result = Tensor(dtype, rows.shape)
    rounding = _double_rounding(g) if twice and scale32 else "SINGLE_ROUND"
    inputs = rows, multipliers, shifts, g.scalar(x.dtype, in_zero), g.scalar(dtype, out_zero)
    g.emit("RESCALE", inputs, (result,), _signed_attributes(scale32, rounding, shifts.shape[0] > 1))
    return result if rows is x else g.reshape(result, x.shape)


@cache
def _signed_attributes(scale32: bool, rounding: str, per_channel: bool) -> dict[str, Any]:
    modes = {"scale32": scale32, "rounding_mode": rounding, "per_channel": per_channel}
    return {**modes, "input_unsigned": False, "output_unsigned": False}


def _double_rounding(g: Builder) -> str:
    if g.rounds_twice:
        return "DOUBLE_ROUND"
    if g.rounding is None:
        g.warn(
            rules.SINGLE_ROUNDING,
            "without EXT-DOUBLEROUND, this and later operators round once, and may differ from TFLite by a step",
        )
    return "SINGLE_ROUND"


def centre(g: Builder, x: Tensor, zero_point: int) -> Tensor:
    """`x - zero_point`, as i32."""
    if g.device.fast and x.data is None and x.dtype in ("i8", "i16"):
        return widen(g, x, zero_point)
    wide = g.cast(x, "i32")
    return g.sub(wide, zero_point) if zero_point else wide


def widen(g: Builder, x: Tensor, zero_point: int = 0) -> Tensor:
    """`x - zero_point` as i32, by a RESCALE, which a compiler can fuse into the operator that follows."""
    return rescale(g, x, 1.0, "i32", (zero_point, 0))


def narrow(g: Builder, x: Tensor, dtype: str, zero_point: int = 0) -> Tensor:
    """`x + zero_point` saturated into `dtype`, by a RESCALE, for values below 2**29."""
    return rescale(g, x, 1.0, dtype, (0, zero_point))


def divide_away(g: Builder, x: Tensor, divisor: int, dtype: str) -> Tensor:
    """A quotient by a power of two, whose halves go away from zero."""
    if divisor > 1 and g.device.fast and g.rounds_twice:
        # The second rounding pushes outward by half a unit, and the multiplier pulls back by less.
        return rescale_by(g, x, (_ONE - 1, 30 + divisor.bit_length()), dtype)
    if divisor > 1:
        # RESCALE rounds halves up, so a negative value loses one first.
        x = g.add(x, shift_right(g, x, 31))
    return rescale(g, x, 1 / divisor, dtype, once=True)


def saturate(g: Builder, x: Tensor, dtype: str, zero_point: int = 0) -> Tensor:
    """`x + zero_point` for an i32, clamped into `dtype`."""
    if zero_point:
        x = g.add(x, zero_point)
    return x if dtype == x.dtype else g.cast(g.clamp(x, *integer_range(dtype)), dtype)


def flip_uint8(g: Builder, x: Tensor, *, entering: bool) -> Tensor:
    """Convert the bits of a uint8 to the i8 that carries it if it is `entering` the graph, and otherwise back."""
    data = x.data
    if data is not None and data.known:
        return g.computed("i8", x.shape, lambda: flip_sign_bits(data.raw()))
    unsigned_zero, zero = g.scalar("i8", -UINT8_OFFSET), g.scalar("i8", 0)
    return g.elementwise(
        "RESCALE",
        (x,),
        "i8",
        (g.scalar("i32", 1 << 30), g.scalar("i8", 30), *((unsigned_zero, zero) if entering else (zero, unsigned_zero))),
        scale32=True,
        rounding_mode="SINGLE_ROUND",
        per_channel=False,
        input_unsigned=entering,
        output_unsigned=not entering,
    )


def activate(g: Builder, x: Tensor, activation: str, output: Result) -> Tensor:
    """Apply a fused activation to `x`, which already has the output's type and quantization."""
    if activation == "NONE":
        return x
    if activation not in ACTIVATION_RANGES:
        raise NotMapped(f"the fused activation {activation}", "Make the activation an operator of its own.")
    low, high = ACTIVATION_RANGES[activation]
    return g.clamp(x, quantized_bound(low, output), quantized_bound(high, output))


def quantized_bound(bound: float, output: Result) -> float:
    """A real number in the output's steps. One that is beyond any integer type is infinite."""
    if output.dtype in ("i32", "i64"):
        # Kernels take these types as they are, with a scale or without.
        return bound
    steps = as_float32(bound / output.scale) if output.quantized else bound
    if output.is_float or abs(steps) == inf:
        return steps
    return output.zero_point + round_away(steps)
