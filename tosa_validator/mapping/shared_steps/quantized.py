"""The steps that TFLite's quantized elementwise kernels share."""

from __future__ import annotations

from math import log2

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import as_float32
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.shared_steps.rescaling import Factor, ZeroPoints, centre, fixed_point, rescale_by, saturate
from tosa_validator.mapping.shared_steps.scalar_kernels import scaled

_HALF = 1 << 30

# An int16 curve is a table of this many segments, each with this many bits of position.
INT16_SEGMENTS = 512
INT16_SEGMENT_BITS = 7


def is_quantized(x: Result) -> bool:
    """Whether arithmetic heeds the scale. Kernels take wider integers as they are, with a scale or without."""
    return x.quantized and x.dtype in ("i8", "i16")


def scale_of(x: Result) -> float:
    """A tensor's scale, which must be positive so that it can be divided by."""
    if not x.scale > 0:
        raise Invalid(f"the {x.type.lower()} tensor {x.tensor.name!r} has no scale", "Quantize the model again.")
    return x.scale


def float32_ratio(numerator: float, denominator: float) -> float:
    """The quotient of scales, or of their products, in a kernel that works it out in `float`."""
    divisor = as_float32(denominator)
    if not divisor:
        raise Invalid("it divides by a scale of zero", "Quantize the model again.")
    return as_float32(as_float32(numerator) / divisor)


def require_symmetric(*tensors: Result) -> None:
    """Refuse an int16 tensor with a zero point, which the kernels do not take."""
    for x in tensors:
        if x.zero_point and x.dtype == "i16":
            raise Invalid(f"its int16 zero point is {x.zero_point}, and must be 0", "Quantize the model again.")


def require_one_scale(*operands: Result) -> None:
    """Refuse an operand without exactly one scale. TFLite's rules cannot, if the kernel also takes plain integers."""
    for x in operands:
        if not x.tensor.is_per_tensor:
            raise Invalid(
                f"the tensor {x.tensor.name!r} has {len(x.tensor.scales)} scales, and its kernel needs one",
                "Quantize it per tensor.",
            )


def exponent_of(scale: float) -> int | None:
    """The exponent of a scale that TFLite takes for a power of two."""
    if scale > 0 and abs(log2(scale) - round(log2(scale))) < 1e-3:
        return round(log2(scale))
    return None


def reach_of(x: Result) -> int:
    """The farthest that a value can be from the zero point."""
    least, most = integer_range(x.dtype)
    return max(most - x.zero_point, x.zero_point - least)


def scale_to(g: Builder, x: Tensor, factor: Factor, reach: int, dtype: str, zero_points: ZeroPoints = (0, 0)) -> Tensor:
    """Like `rescale_by`, but safe for any `x` that is within `reach` of its zero point.

    RESCALE takes only values below `2**(shift - 1)`. A shift that it does not take at all is left for the rules.
    """
    (multiplier, shift), (in_zero, out_zero) = factor, zero_points
    if 2 <= shift <= 31 and reach >= 1 << (shift - 1):
        x, in_zero = centre(g, x, in_zero), 0
        if dtype == "i32":
            return saturate(g, g.mul(x, multiplier, shift), dtype, out_zero)
        # What lies beyond saturates a narrow result anyway.
        x = g.clamp(x, -1 << (shift - 1), (1 << (shift - 1)) - 1)
    return rescale_by(g, x, factor, dtype, (in_zero, out_zero))


def to_output(g: Builder, x: Tensor, scale: float, reach: int, output: Result) -> Tensor:
    """`x * scale`, in the output's type and about its zero point."""
    return scale_to(g, x, fixed_point(scale), reach, output.dtype, (0, output.zero_point))


def requantize(g: Builder, value: Tensor, source: Result, output: Result) -> Tensor:
    """Bring a value that is quantized like `source` to the output's quantization."""
    scale = source.scale / scale_of(output)
    if scale == 1 and (value.dtype, source.zero_point) == (output.dtype, output.zero_point):
        return value
    return scale_to(
        g, value, fixed_point(scale), reach_of(source), output.dtype, (source.zero_point, output.zero_point)
    )


def align(g: Builder, x: Operand, scale: float, headroom: int) -> Tensor:
    """`(x - zero point) * 2**headroom * scale` as i32, for a scale below 1: how two operands get the same scale."""
    multiplier, shift = fixed_point(scale)
    if multiplier == _HALF and shift - 30 <= headroom:
        # Nothing is rounded, so one step does.
        return rescale_by(g, x.value, (multiplier, shift - headroom), "i32", (x.zero_point, 0))
    if not headroom:
        return rescale_by(g, x.value, (multiplier, shift), "i32", (x.zero_point, 0))
    if x.dtype == "i8":
        shifted = rescale_by(g, x.value, (_HALF, 30 - headroom), "i32", (x.zero_point, 0))
    else:
        shifted = g.mul(centre(g, x.value, x.zero_point), 1 << headroom)
        if (data := shifted.data) is not None and g.device.fast and g.rounds_twice:
            # A compiler would compute this on every run, and hold the result in memory from the start.
            return g.computed("i32", x.shape, lambda: [scaled(each, multiplier, shift) for each in data.values()])
    return rescale_by(g, shifted, (multiplier, shift), "i32")


def common_scale(*operands: Operand) -> float:
    """Twice the largest scale, which leaves room for the sum of two aligned operands."""
    return 2 * max([x.scale for x in operands]) or 1.0
