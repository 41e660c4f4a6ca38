"""Integer kernels that wrap around at 32 bits for some inputs, where the graph saturates or is unpredictable."""

from __future__ import annotations

from itertools import cycle
from math import frexp, log2, prod

from tosa_validator.core import limits
from tosa_validator.graph.packing import BITS, integer_range
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.hazards import QUANTIZED, hazard
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.shared_steps.quantized import is_quantized, reach_of
from tosa_validator.mapping.shared_steps.sigmoids import position_factor

_WRAP = 1 << 31
_SUMS = "large inputs would take its sums past 32 bits, where TFLite wraps around and the graph does not follow"
_SCALED = "large inputs would pass 32 bits as they are scaled, where TFLite wraps around and the graph does not follow"
# Reading so many weights, or summing so many channels, costs as much as one node.
_WEIGHTS_PER_NODE = 2048
_CHANNELS_PER_NODE = 16


@hazard("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", results=QUANTIZED)
def weighted_sums(op: Call, g: Builder) -> None:
    x, weight = op.operand(2 if op.type == "TRANSPOSE_CONV" else 0), op.operand(1)
    bias = op.optional(3 if op.type == "TRANSPOSE_CONV" else 2)
    if not is_quantized(x) or 0 in weight.shape:
        return
    narrow = x.dtype == "i8" or op.options.get("quantized_bias_type") == "INT32" or bool(bias and bias.dtype == "i32")
    axis = 3 if op.type == "DEPTHWISE_CONV_2D" else 0
    factor, scales = x.scale / op.output.scale, weight.tensor.scales
    peak: float = sum_bound(g, x, weight, bias, axis)
    # RESCALE takes one bit less than the kernels do.
    scaled = peak * _power_above(factor * max(scales)) * 2
    if max(peak * narrow, scaled) < _WRAP:
        return
    if sums := largest_sums(g, x, weight, bias, axis):
        peak = max(sums)
        scaled = max(each * _power_above(factor * scale) * 2 for each, scale in zip(sums, cycle(scales)))
    if narrow and peak >= _WRAP:
        g.warn(rules.OVERFLOW, _SUMS, "Quantize with a 64-bit bias, or split the layer." if x.dtype == "i16" else None)
    elif scaled >= _WRAP:
        g.warn(rules.OVERFLOW, _SCALED)


def sum_bound(g: Builder, x: Operand, weight: Operand, bias: Operand | None, axis: int) -> int:
    """The most that a sum can be, whatever the values of the weights. `axis` is that of their output channels."""
    depth = prod(weight.shape[:axis] + weight.shape[axis + 1 :])
    return depth * reach_of(weight) * reach_of(x) + _largest_bias(g, bias)


def _largest_bias(g: Builder, bias: Operand | None) -> int:
    data = bias.value.data if bias else None
    if data is None or not data.count:
        return 0
    g.spend(data.count // limits.MAX_VALUES_READ)
    return int(data.reach())


@hazard("MEAN", "SUM", results=QUANTIZED)
def plain_sums(op: Call, g: Builder) -> None:
    x = op.operand(0)
    if not is_quantized(x) or not x.shape:
        return
    count = prod(x.shape[axis] for axis in {x.axis(axis) for axis in op.operand(1).values("the list of axes")})
    least, most = integer_range(x.dtype)
    if count * (most - x.zero_point) >= _WRAP or count * (least - x.zero_point) < -_WRAP:
        g.warn(rules.OVERFLOW, _SUMS, f"Reduce at most {_WRAP // reach_of(x):,} values at a time.")
    elif count and op.output.scale:
        _check_scaling(g, count * reach_of(x), x.scale / op.output.scale / (count if op.type == "MEAN" else 1))


@hazard("MUL", "PRELU", "SQUARED_DIFFERENCE", results=QUANTIZED)
def products(op: Call, g: Builder) -> None:
    (a, b), output = op.operands(2), op.output
    if not (is_quantized(a) and output.scale) or a.dtype != output.dtype:
        return
    if op.type != "SQUARED_DIFFERENCE":
        _check_scaling(g, _reach(a) * _reach(b), a.scale * b.scale / output.scale)
    elif step := 2 * max(a.scale, b.scale) / (128 if a.dtype == "i8" else 1):
        _check_scaling(g, ((_reach(a) * a.scale + _reach(b) * b.scale) / step) ** 2, step * step / output.scale)


@hazard("REDUCE_PROD", results=QUANTIZED)
def running_product(op: Call, g: Builder) -> None:
    x = op.operand(0)
    if not (is_quantized(x) and x.shape and x.scale > 0 and op.output.scale > 0):
        return
    count = prod(x.shape[axis] for axis in {x.axis(axis) for axis in op.operand(1).values("the list of axes")})
    if not count:
        return
    # The kernel scales after each factor, by the same share of the whole scale.
    share_bits = log2(x.scale) - log2(op.output.scale) / count
    if count * (log2(reach_of(x)) + share_bits) - min(share_bits, 0) >= log2(_WRAP):
        detail = "large factors would take its product past 32 bits, where TFLite wraps and TOSA is unpredictable"
        g.warn(rules.OVERFLOW, detail, "Take the product in floating point.")


@hazard("ABS", "LEAKY_RELU", "QUANTIZE", "RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1", results=["INT16"])
def change_of_scale(op: Call, g: Builder) -> None:
    x = op.operand(0)
    if is_quantized(x) and op.output.scale:
        _check_scaling(g, reach_of(x), x.scale / op.output.scale)


@hazard("LOGISTIC", "TANH", results=["INT16"])
def sigmoid_position(op: Call, g: Builder) -> None:
    x = op.operand(0)
    if position_factor(op.type, x.scale)[0] * reach_of(x) > _WRAP:
        detail = f"at the input scale {x.scale:.3g}, TFLite wraps around for large inputs. The graph follows the curve"
        g.warn(rules.OVERFLOW, detail, "Clip the input before it is quantized: the curve is level beyond 11.")


@hazard("AVERAGE_POOL_2D", "MAX_POOL_2D", results=QUANTIZED)
def pool(op: Call, g: Builder) -> None:
    x, options = op.operand(0), op.options
    window = min(options["filter_height"], x.shape[1]) * min(options["filter_width"], x.shape[2])
    if op.type == "AVERAGE_POOL_2D" and window * reach_of(x) >= _WRAP:
        g.warn(rules.OVERFLOW, _SUMS, "Pool in two stages.")
    if not op.output.quantized and options["fused_activation_function"] != "NONE":
        detail = "its result has no scale, so LiteRT's kernel cannot place the activation, and clamps to chance bounds"
        g.warn(rules.KERNEL_FAULT, detail, "Give the result the scale of the input.")


def _check_scaling(g: Builder, peak: float, scale: float) -> None:
    """Warn if `peak` overflows in the left shift by the scale's exponent, which a kernel does before it multiplies."""
    if scale >= 1 and peak * _power_above(scale) >= _WRAP:
        g.warn(rules.OVERFLOW, _SCALED)


def _power_above(scale: float) -> float:
    return 2.0 ** frexp(scale)[1]


def _reach(x: Operand) -> int:
    data = x.value.data
    if data is None or not 0 < data.count <= limits.MAX_VALUES_READ:
        return reach_of(x)
    low, high = data.bounds()
    return int(max(high - x.zero_point, x.zero_point - low))


def largest_sums(g: Builder, x: Operand, weight: Operand, bias: Operand | None, axis: int) -> list[float]:
    """The most that any input can make each channel's sum. Empty if the weights are unknown or too many to read.

    This is the only place where a check reads weights, and only for a layer whose sums might not fit.
    """
    import numpy as np

    data = weight.value.data
    if data is None or data.count > limits.MAX_INDEX_TABLE or g.nodes_left < limits.MAX_EXTRA_NODES // 2:
        return []
    g.spend(data.count // _WEIGHTS_PER_NODE + weight.shape[axis] // _CHANNELS_PER_NODE)
    stored = np.frombuffer(data.raw(), f"<i{BITS[weight.dtype] // 8}", data.count).reshape(weight.shape)
    centred = np.subtract(np.moveaxis(stored, axis, 0).reshape(weight.shape[axis], -1), weight.zero_point, dtype=int)
    gains, losses = centred.sum(1, where=centred > 0), -centred.sum(1, where=centred < 0)
    least, most = integer_range(x.dtype)
    up, down = most - x.zero_point, x.zero_point - least
    offsets = np.array(bias.value.data.values() if bias and bias.value.data else 0, float)
    sums: list[float] = np.maximum(gains * up + losses * down + offsets, gains * down + losses * up - offsets).tolist()
    return sums
