"""The operations that slide a window over their input: convolutions, pools and resizing. Pairs are (down, across)."""

from dataclasses import dataclass
from enum import Enum, auto
from math import prod
from typing import NamedTuple

import numpy as np

from tosa_validator.npu.arithmetic import Array, Shape
from tosa_validator.npu.errors import FaultyFile
from tosa_validator.npu.feature_maps import Input
from tosa_validator.npu.machine import Extent, Machine
from tosa_validator.npu.weights import WeightLayout

# Floats have quick matrix products, and float32 holds every whole number up to this. No sum outgrows float64.
_EXACT_IN_FLOAT32 = 1 << 24
# So many values of a convolution's windows are copied out at a time.
_WINDOW_VALUES = 1 << 20
# The padding of a maximum and of a minimum, which neither then chooses.
_LOWEST, _HIGHEST = -(1 << 31), (1 << 31) - 1


class Axis(NamedTuple):
    """How a window moves along one axis, to give `outputs` results."""

    outputs: int
    taps: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def padded(self) -> int:
        return (self.outputs - 1) * self.stride + (self.taps - 1) * self.dilation + 1

    @property
    def inputs(self) -> int:
        """No register holds the input's size: it is what the output needs."""
        return self.padded - self.before - self.after

    def counts(self) -> Array:
        """Returns how many taps of each window are not padding."""
        starts = np.arange(self.outputs) * self.stride - self.before
        first, end = (np.clip(-((starts - edge) // self.dilation), 0, self.taps) for edge in (0, self.inputs))
        counts: Array = end - first
        return counts


class Upscale(Enum):
    NONE = auto()
    NEAREST = auto()
    ZEROS = auto()


@dataclass(frozen=True)
class Window:
    """An input of `depth` channels, whose values are no further than `reach` from their zero point."""

    input: Input
    down: Axis
    across: Axis
    depth: int
    upscale: Upscale
    reach: int

    @property
    def is_padded(self) -> bool:
        return any((self.down.before, self.down.after, self.across.before, self.across.after))

    @property
    def shape(self) -> Shape:
        return self.down.outputs, self.across.outputs, self.down.taps, self.across.taps, self.depth

    def read(self, machine: Machine, dtype: type[np.generic] = np.int64, fill: int = 0) -> Array:
        """Returns a view of [output row, output column, tap row, tap column, channel]."""
        values = self.input.read(machine, dtype)
        if self.upscale is not Upscale.NONE:
            doubled = np.zeros((len(values), 2, values.shape[1], 2, self.depth), dtype)
            copies = 2 if self.upscale is Upscale.NEAREST else 1
            doubled[:, :copies, :, :copies] = values[:, None, :, None]
            values = doubled.reshape(2 * len(values), -1, self.depth)[: self.down.inputs, : self.across.inputs]
        return self._slid_over(values, fill)

    def _slid_over(self, values: Array, fill: int) -> Array:
        down, across = self.down, self.across
        if self.is_padded:
            padded = np.full((down.padded, across.padded, values.shape[2]), fill, values.dtype)
            padded[down.before : down.before + down.inputs, across.before : across.before + across.inputs] = values
        else:
            padded = np.ascontiguousarray(values)
        row, column, channel = padded.strides
        strides = row * down.stride, column * across.stride, row * down.dilation, column * across.dilation, channel
        return np.ndarray((*self.shape[:4], values.shape[2]), padded.dtype, padded, 0, strides)


@dataclass(frozen=True)
class Convolution:
    window: Window
    streams: tuple[Extent, ...]
    layout: WeightLayout
    is_depthwise: bool

    def __call__(self, machine: Machine) -> Array:
        kernel = machine.weights.kernel(tuple(each.read(machine).tobytes() for each in self.streams), self.layout)
        dtype = np.float32 if kernel.gain * self.window.reach <= _EXACT_IN_FLOAT32 else np.float64
        windows = self.window.read(machine, dtype)
        weights: Array = kernel.values.astype(dtype, copy=False)
        if self.is_depthwise:
            sums: Array = np.einsum("hwyxc,yxc->hwc", windows, weights[:, :, 0])
            return sums.astype(np.int64)
        return _products(windows, weights.reshape(-1, weights.shape[3]))


@dataclass(frozen=True)
class MatrixProduct:
    """A convolution of one tap, whose weights are a second input of [1, outputs, inputs]."""

    window: Window
    weights: Input

    def __call__(self, machine: Machine) -> Array:
        return _products(self.window.read(machine, np.float64), self.weights.read(machine, np.float64)[0].T)


def _products(windows: Array, weights: Array) -> Array:
    height, width = windows.shape[:2]
    sums = np.empty((height, width, weights.shape[1]), np.int64)
    rows = max(_WINDOW_VALUES // prod(windows.shape[1:]), 1)
    columns = max(_WINDOW_VALUES // len(weights), 1)
    for top in range(0, height, rows):
        for left in range(0, width, columns):
            place = slice(top, top + rows), slice(left, left + columns)
            sums[place] = (windows[place].reshape(-1, len(weights)) @ weights).reshape(sums[place].shape)
    return sums


class Pooling(Enum):
    MAX = auto()
    MIN = auto()
    SUM = auto()
    AVERAGE = auto()
    REDUCE_SUM = auto()
    ARGMAX_ACROSS = auto()
    ARGMAX_DOWN = auto()


@dataclass(frozen=True)
class Pool:
    window: Window
    mode: Pooling

    def __post_init__(self) -> None:
        if self.mode is Pooling.AVERAGE and not all(
            axis.counts().all() for axis in (self.window.down, self.window.across)
        ):
            raise FaultyFile("it takes an average of nothing but padding")

    def __call__(self, machine: Machine) -> Array:
        result: Array
        if self.mode is Pooling.MIN:
            result = self.window.read(machine, fill=_HIGHEST).min((2, 3))
        elif self.mode is Pooling.MAX:
            result = self.window.read(machine, fill=_LOWEST).max((2, 3))
        elif self.mode in (Pooling.ARGMAX_DOWN, Pooling.ARGMAX_ACROSS):
            line = self.window.read(machine, fill=_LOWEST).max(3 if self.mode is Pooling.ARGMAX_DOWN else 2)
            # The position of the first maximum lies above its 16 bits.
            result = (line.argmax(2) << 16) + line.max(2) % (1 << 16)
        elif self.mode is Pooling.REDUCE_SUM:
            result = self.window.read(machine).sum((2, 3, 4))[..., None]
        else:
            result = self.window.read(machine).sum((2, 3))
        return _average(result, self.window) if self.mode is Pooling.AVERAGE else result


def _average(sums: Array, window: Window) -> Array:
    """Divides by the taps that are not padding, with ties away from zero."""
    counts = np.outer(window.down.counts(), window.across.counts())[..., None]
    magnitudes = (2 * np.abs(sums) + counts) // (2 * counts)
    return np.where(sums < 0, -magnitudes, magnitudes)


class Sampling(NamedTuple):
    """For each output along an axis, two inputs and the weight of each."""

    first: Array
    second: Array
    first_weight: Array
    second_weight: Array

    def blend(self, values: Array) -> Array:
        """Samples along the first axis."""
        weights = self.first_weight[:, None, None], self.second_weight[:, None, None]
        blended: Array = values[self.first] * weights[0] + values[self.second] * weights[1]
        return blended


@dataclass(frozen=True)
class Resize:
    """Its results lie 16 bits up in the accumulators."""

    input: Input
    down: Sampling
    across: Sampling

    def __call__(self, machine: Machine) -> Array:
        rows = self.down.blend(self.input.read(machine))
        values: Array = self.across.blend(rows.swapaxes(0, 1)).swapaxes(0, 1) << 16
        return values
