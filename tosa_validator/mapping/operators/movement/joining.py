"""Joining tensors along an axis, and taking them apart."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import as_float32
from tosa_validator.mapping.carriers import MOVABLE_TYPES, UINT8_OFFSET
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.rescaling import round_away

# Past this, LiteRT's own arithmetic overflows.
_MAX_SCALE_RATIO = 2.0**23


@maps("CONCATENATION", narrow=True, also=MOVABLE_TYPES)
def concatenation(op: Call, g: Builder) -> Tensor:
    """CONCAT, nested if the list is long. An 8-bit input with another scale or zero point goes through a TABLE."""
    if op.options["fused_activation_function"] != "NONE":
        raise Invalid("no runtime takes a fused activation here", "Make the activation an operator of its own.")
    first, output, axis = op.operand(0), op.output, op.options["axis"]
    parts = [_requantized(g, x, output) for x in op.operands()]
    if not first.shape and axis == 0:
        return g.stack(parts, 0)
    return g.concat(parts, first.axis(axis))


def _requantized(g: Builder, x: Operand, output: Result) -> Tensor:
    """LiteRT converts in floating point, which a table repeats exactly. It copies int16 whatever the scales."""
    fewest, most = sorted(len(each.tensor.scales) for each in (x, output))
    if x.type == "UINT8" and fewest == 1 < most:
        detail = "LiteRT takes the scale of a uint8 tensor that is quantized per channel for 0. The graph copies it"
        g.warn(rules.KERNEL_FAULT, detail, "Quantize its inputs and its result per tensor.")
        return x.value
    if x.dtype != "i8" or (x.scale, x.zero_point) == (output.scale, output.zero_point):
        return x.value
    if x.type == "UINT8" and not output.quantized:
        detail = "its result has no scale, so LiteRT divides its uint8 inputs by 0. The graph copies them"
        g.warn(rules.KERNEL_FAULT, detail, "Give the result the scale of the inputs.")
    if not output.tensor.is_per_tensor or (not x.tensor.is_per_tensor and x.type != "UINT8"):
        return x.value
    scale = as_float32(x.scale * as_float32(1 / output.scale))
    if not scale < _MAX_SCALE_RATIO:
        raise Invalid(f"its scales give a factor of {scale:g}", "Quantize the model again.")
    bias = as_float32(-(x.zero_point + UINT8_OFFSET) * scale)

    def entries() -> list[int]:
        steps = (round_away(as_float32(as_float32(stored * scale) + bias)) for stored in range(256))
        return [min(max(step + output.zero_point, -128), 127) for step in steps]

    return x.value if 0 in x.shape else g.table(x.value, g.computed("i8", (256,), entries))


@maps("PACK", narrow=True, also=MOVABLE_TYPES)
def pack(op: Call, g: Builder) -> Tensor:
    """RESHAPE and CONCAT."""
    first, parts = op.operand(0), op.operands()
    for part in parts:
        if part.shape != first.shape:
            raise Invalid(f"the shapes {list(first.shape)} and {list(part.shape)} differ")
    return g.stack([part.value for part in parts], first.new_axis(op.options["axis"]))


@maps("UNPACK", narrow=True, also=MOVABLE_TYPES)
def unpack(op: Call, g: Builder) -> list[Tensor]:
    """A SLICE and a RESHAPE for each result."""
    x = op.operand(0)
    axis = x.axis(op.options["axis"])
    shape = x.value.shape[:axis] + x.value.shape[axis + 1 :]
    return [g.reshape(part, shape) for part in _cut(g, x, axis, [1] * len(op.outputs))]


@maps("SPLIT", narrow=True, also=MOVABLE_TYPES)
def split(op: Call, g: Builder) -> list[Tensor]:
    """A SLICE for each result. The axis must be constant."""
    along, x = op.operands(2)
    axis, count = x.axis(along.scalar("the axis")), len(op.outputs)
    if not count or x.shape[axis] % count:
        raise Invalid(f"axis {axis} of {list(x.shape)} does not divide into {count} equal parts")
    return _cut(g, x, axis, [x.shape[axis] // count] * count)


@maps("SPLIT_V", narrow=True, also=MOVABLE_TYPES)
def split_v(op: Call, g: Builder) -> list[Tensor]:
    """A SLICE for each result. The sizes and the axis must be constant."""
    x, given, along = op.operands(3)
    axis = x.axis(along.scalar("the axis"))
    sizes = list(given.per_axis("the list of sizes", len(op.outputs)))
    if -1 in sizes:
        sizes[sizes.index(-1)] = x.shape[axis] - (sum(sizes) + 1)
    return _cut(g, x, axis, sizes)


def _cut(g: Builder, x: Operand, axis: int, sizes: Sequence[int]) -> list[Tensor]:
    if sum(sizes) != x.shape[axis]:
        raise Invalid(f"its {len(sizes)} parts add up to {sum(sizes)}, which is not axis {axis} of {list(x.shape)}")
    starts = accumulate(sizes, initial=0)
    return [g.slice_axis(x.value, axis, start, size) for start, size in zip(starts, sizes, strict=False)]
