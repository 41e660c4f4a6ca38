"""What convolutions and matrix products share: operand types, the bias, and requantizing the sums."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from math import prod
from typing import Any

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.refusals import BeyondTosa, Invalid
from tosa_validator.mapping.shared_steps.dequantizing import dequantize
from tosa_validator.mapping.shared_steps.rescaling import flip_uint8, rescale, rescale_channels

# Keeps the reciprocal of a step finite where every value is zero.
_LEAST_RANGE = 1e-30


def sum_type(g: Builder, op: str, dtype: str) -> str:
    """The type in which `op` gives a sum of products of `dtype`. A float keeps its type, as it does in TFLite."""
    return g.result_type(op, dtype) if dtype[0] == "i" else dtype


def convolve(
    g: Builder,
    op: str,
    operands: tuple[Tensor, Tensor, Tensor | None],
    zero_points: tuple[int, int],
    shape: tuple[int, ...],
    **attributes: Any,
) -> Tensor:
    """Add one of TOSA's convolutions of an input, weights and perhaps a bias. Its sums have the given `shape`."""
    x, weight, bias = operands
    dtype = sum_type(g, op, x.dtype)
    bias = g.scalar(dtype, 0) if bias is None else bias if bias.dtype == dtype else _retyped_bias(g, bias, dtype)
    sums = Tensor(dtype, shape)
    inputs = x, weight, bias, g.scalar(x.dtype, zero_points[0]), g.scalar(weight.dtype, zero_points[1])
    g.emit(op, inputs, (sums,), _shared(**attributes, acc_type=g.accumulator(op, x.dtype), local_bound=False))
    return sums


@lru_cache
def _shared(**attributes: Any) -> dict[str, Any]:
    """One dict of attributes for all the convolutions that have the same ones."""
    return attributes


def pointwise(g: Builder, x: Tensor, weight: Tensor, bias: Tensor | None, zero_points: tuple[int, int]) -> Tensor:
    """The sums of `x @ weight.T + bias`, with each matrix in the shape [rows, 1, 1, columns].

    Unlike MATMUL, a 1x1 CONV2D leaves the weights as they lie.
    """
    shape = x.shape[0], 1, 1, weight.shape[0]
    return convolve(
        g, "CONV2D", (x, weight, bias), zero_points, shape, pad=(0, 0, 0, 0), stride=(1, 1), dilation=(1, 1)
    )


def _retyped_bias(g: Builder, bias: Tensor, dtype: str) -> Tensor:
    data = bias.data
    if dtype != "i48":
        return g.cast(bias, dtype)
    if data is None:
        raise BeyondTosa("its bias is computed at run time, and no TOSA operator gives an int48", "Make it a constant.")
    least, most = integer_range("i48")
    low, high = data.bounds() if data.count else (0, 0)
    if low < least or high > most:
        raise BeyondTosa(f"its bias runs from {low} to {high}, beyond TOSA's 48 bits", "Quantize the model again.")
    return g.computed("i48", bias.shape, lambda: list(data.values()))


class Product:
    """The operands of `x * weight + bias` as TOSA takes them, for `channels` output channels.

    The kernels of convolutions take signed weights for `symmetric`, whatever the file says.
    """

    __slots__ = ("x", "weight", "bias", "zero_points", "_source", "_scales", "_output")

    def __init__(
        self,
        g: Builder,
        operands: tuple[Operand, Operand, Operand | None],
        channels: int,
        output: Result,
        symmetric: bool = True,
    ) -> None:
        x, weight, bias = operands
        self.x = x.value
        self.bias = bias.value if bias else None
        if self.bias is not None and self.bias.shape != (channels,):
            if prod(self.bias.shape) != channels:
                raise Invalid(f"its bias has the shape {list(self.bias.shape)}, for {channels} channels")
            self.bias = g.reshape(self.bias, (channels,))
        self._source = x
        self._output = output
        self._scales: Sequence[float] = ()
        if x.is_float:
            self.weight = float_weight(g, weight, x.dtype)
            self.zero_points = 0, 0
            return
        self._scales = weight.tensor.scales
        if not (x.quantized and weight.quantized and output.scale):
            raise Invalid("its input, weights and result must all have scales", "Quantize the model again.")
        if len(self._scales) not in (1, channels):
            raise Invalid(f"its weights have {len(self._scales)} scales, for {channels} channels")
        if x.dtype == "i8" and bias and bias.type == "INT64":
            detail = "the 8-bit kernels read its int64 bias as if it were int32. The graph reads it as it is"
            g.warn(rules.KERNEL_FAULT, detail, "Quantize the bias to int32.")
        self.weight = weight.value
        self.zero_points = x.zero_point, 0 if symmetric and weight.type != "UINT8" else weight.zero_point

    def narrowed(self, g: Builder, sums: Tensor) -> Tensor:
        """The sums as i32 if the bias is int32, since most int16 kernels then sum and scale in 32 bits."""
        is_narrow = sums.dtype == "i48" and self.bias is not None and self.bias.dtype == "i32"
        return rescale(g, sums, 1.0, "i32") if is_narrow else sums

    def requantize(
        self, g: Builder, sums: Tensor, first_channel: int = 0, once: bool = False, gain: float = 1
    ) -> Tensor:
        """Bring `sums * gain` to the output's type. They may be only the channels from `first_channel` on."""
        x, output, scales = self._source, self._output, self._scales
        if not scales:
            return g.cast(sums, output.dtype)
        if len(scales) > 1:
            own = scales[first_channel : first_channel + sums.shape[-1]]
            return rescale_channels(g, sums, x.scale * gain, own, output, once=once)
        scale = x.scale * gain * scales[0] / output.scale
        return rescale(g, sums, scale, output.dtype, (0, output.zero_point), once=once)


def float_weight(g: Builder, weight: Operand, dtype: str) -> Tensor:
    """The weights of an operator that computes in floating point. Quantized ones make it a hybrid operator."""
    if weight.dtype == dtype:
        return weight.value
    if weight.is_float:
        return g.cast(weight.value, dtype)
    g.warn(
        rules.APPROXIMATE,
        "its weights are dequantized and its sums are in floating point, where LiteRT's are in integers",
        "`tosa-validate verify` measures the difference. For an integer target, quantize the activations too.",
    )
    if weight.quantized and (weight.type == "UINT8" or any(weight.tensor.zero_points)):
        weight = _as_symmetric(g, weight)
    return dequantize(g, weight, dtype)


def _as_symmetric(g: Builder, weight: Operand) -> Operand:
    """The weights as the hybrid kernels read them: with no zero point, and uint8 as the int8 of old converters."""
    tensor = copy(weight.tensor)
    tensor.type, tensor.zero_points = "INT8", ()
    return Operand(tensor, flip_uint8(g, weight.value, entering=False) if weight.type == "UINT8" else weight.value)


def hybrid_input(g: Builder, x: Tensor, weight: Operand, axes: Sequence[int], asymmetric: bool) -> Tensor:
    """A float `x` rounded to 8 bits if its weights are quantized, as LiteRT does, with one scale along `axes`."""
    if x.dtype != "fp32" or weight.is_float:
        return x
    if not asymmetric:
        step = _step(g, g.reduce("REDUCE_MAX", g.unary("ABS", x), axes), 127)
        return g.mul(_in_steps(g, x, step), step)
    low = g.binary("MINIMUM", g.reduce("REDUCE_MIN", x, axes), 0)
    high = g.binary("MAXIMUM", g.reduce("REDUCE_MAX", x, axes), 0)
    step = _step(g, g.sub(high, low), 255)
    top = g.add(_in_steps(g, low, step), 255)
    return g.mul(g.binary("MINIMUM", _in_steps(g, x, step), top), step)


def _step(g: Builder, extent: Tensor, steps: int) -> Tensor:
    return g.mul(g.binary("MAXIMUM", extent, _LEAST_RANGE), 1 / steps)


def _in_steps(g: Builder, x: Tensor, step: Tensor) -> Tensor:
    return g.unary("FLOOR", g.add(g.mul(x, g.unary("RECIPROCAL", step)), 0.5))
