"""Turns compressed weight streams back into a kernel. Both families follow one order, with different sizes."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from tosa_validator.core import limits
from tosa_validator.core.errors import RunError
from tosa_validator.core.worker import Worker
from tosa_validator.npu.arithmetic import Array, Shape, field, signed
from tosa_validator.npu.errors import FaultyFile

# Stands for a tap that only fills up a group.
NO_TAP = -1

_FAST_HEADER_BYTES = 32
# A stream in the fast format is padded to 32 bytes, which may hold this many weights.
_FAST_PADDING = 128


@dataclass(frozen=True)
class Dealing:
    """How output channels are dealt to the streams: in blocks, each of microblocks, `turn` channels at a time.

    With `pads_all`, a stream has zeros for a microblock that holds none of its channels.
    """

    block: int
    microblock: int
    streams: int
    turn: int
    pads_all: bool

    def channels(self, stream: int, depth: int) -> Iterator[Array]:
        """Yields each block's channels as [microblock, lane], with `depth` for a lane that has none."""
        lanes = np.arange(self.microblock)
        lanes = lanes[lanes // self.turn % self.streams == stream]
        for start in range(0, depth, self.block):
            end = min(start + self.block, depth)
            channels = np.arange(start, end, self.microblock)[:, None] + lanes
            channels[channels >= end] = depth
            yield channels if self.pads_all else channels[channels[:, 0] < depth]


@dataclass(frozen=True)
class Slicing:
    """How input channels are taken: in blocks, each of slices, each of bursts.

    With `alternates`, every other block of outputs takes the blocks of inputs backwards.
    """

    block: int
    slice: int
    burst: int
    alternates: bool = False

    def channels(self, depth: int) -> Iterator[Array]:
        """Yields each block's channels as [slice, burst, element], with `depth` for an element that has none."""
        within = np.arange(self.slice).reshape(-1, self.burst)
        for start in range(0, depth, self.block):
            slices = np.arange(start, min(start + self.block, depth), self.slice)
            yield np.minimum(slices[:, None, None] + within, depth)


@dataclass(frozen=True)
class WeightLayout:
    """The order of a kernel of `shape` [height, width, inputs, outputs]. A depthwise one has one input.

    `subkernels` list their taps, counted row by row. The fast format has one stream, in which the decoders take
    turns of `fast_turn` weights. That is 0 for the standard format.
    """

    shape: Shape
    subkernels: tuple[tuple[int, ...], ...]
    outputs: Dealing
    inputs: Slicing
    fast_turn: int = 0

    def positions(self, stream: int, most: int) -> Array:
        """Returns where each weight of a stream goes, in a kernel with one more tap, input and output for padding."""
        height, width, inputs, outputs = self.shape
        tap_stride = (inputs + 1) * (outputs + 1)
        taps = [np.array(each)[:, None, None, None] % (height * width + 1) * tap_stride for each in self.subkernels]
        blocks = [each[:, None, None, :, None, :] * (outputs + 1) for each in self.inputs.channels(inputs)]
        runs = []
        for channels in self.outputs.channels(stream, outputs):
            for block in blocks:
                for subkernel in taps:
                    most -= block.size * channels.size * subkernel.size
                    if most < 0:
                        raise _too_short(self)
                    # From the slowest: slice, microblock, tap, burst, lane and element.
                    runs.append((block + subkernel + channels[:, None, None, :, None]).ravel())
            if self.inputs.alternates:
                blocks.reverse()
        return np.concatenate(runs)


@dataclass(frozen=True)
class Kernel:
    """Weights as [height, width, inputs, outputs]. `gain` is the largest sum of one output's magnitudes."""

    values: Array
    gain: int


class WeightDecoder:
    """Decodes each kernel once, however many stripes, calls and files use it."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._kernels: dict[tuple[tuple[bytes, ...], WeightLayout], Kernel] = {}
        self._kept = 0

    def kernel(self, streams: tuple[bytes, ...], layout: WeightLayout) -> Kernel:
        if (kernel := self._kernels.get((streams, layout))) is None:
            values = _arranged(self._decoded(streams, layout), layout)
            kernel = Kernel(values, int(np.abs(values).sum(axis=(0, 1, 2), dtype=np.float64).max()))
            self._kept += values.size
            if self._kept > limits.MAX_NPU_ELEMENTS:
                self._kernels, self._kept = {}, values.size
            self._kernels[streams, layout] = kernel
        return kernel

    def _decoded(self, streams: tuple[bytes, ...], layout: WeightLayout) -> list[Array]:
        if not all(streams):
            raise FaultyFile("a weight stream is empty")
        if layout.fast_turn:
            return [_decode_fast(stream) for stream in streams]
        try:
            return self._worker.call(_decode_standard, streams)
        except RunError as error:
            raise FaultyFile(f"Vela's decoder cannot read its weights: {error}") from None


def _decode_standard(streams: tuple[bytes, ...]) -> list[Array]:
    from ethosu import mlw_codec

    return [np.array(mlw_codec.decode(bytearray(stream)), np.int16) for stream in streams]


def _decode_fast(stream: bytes) -> Array:
    """A header is followed by bytes with an offset, or by indices of 2 or 4 bits into the header's palette."""
    header = int.from_bytes(stream[:_FAST_HEADER_BYTES], "little")
    body = np.frombuffer(stream[_FAST_HEADER_BYTES:], np.uint8)
    if field(header, 0):
        return body.view(np.int8).astype(np.int16) - signed(header >> 104, 8)
    # An entry is a sign, with a magnitude of 8 bits above it.
    palette = [(1 - 2 * field(header, at)) * field(header, at + 1, 8) for at in range(112, 256, 9)]
    bits = 2 if field(header, 1) else 4
    indices = np.stack([(body >> low) % (1 << bits) for low in range(0, 8, bits)], axis=1)
    weights: Array = np.array(palette, np.int16)[indices.ravel()]
    return weights


def _arranged(streams: list[Array], layout: WeightLayout) -> Array:
    height, width, inputs, outputs = layout.shape
    if prod(layout.shape) > sum(map(len, streams)):
        raise _too_short(layout)
    if layout.fast_turn:
        each = [layout.positions(decoder, len(streams[0])) for decoder in range(layout.outputs.streams)]
        orders = [np.hstack([order.reshape(-1, layout.fast_turn) for order in each]).ravel()]
    else:
        orders = [layout.positions(number, len(stream)) for number, stream in enumerate(streams)]
    padded = np.zeros((height * width + 1, inputs + 1, outputs + 1), np.int16)
    nonzero = 0
    for stream, order in zip(streams, orders, strict=True):
        if not 0 <= len(stream) - len(order) < (_FAST_PADDING if layout.fast_turn else 1):
            raise FaultyFile(f"a stream has {len(stream):,} weights, where its kernel takes {len(order):,}")
        padded.ravel()[order] = stream[: len(order)]
        nonzero += int(np.count_nonzero(stream[: len(order)]))
    values = padded[:-1, :-1, :-1]
    if np.count_nonzero(values) != nonzero:
        raise FaultyFile("a stream has weights where its padding belongs")
    return values.astype(np.float32).reshape(layout.shape)


def _too_short(layout: WeightLayout) -> FaultyFile:
    return FaultyFile(f"a stream has too few weights for a kernel of {list(layout.shape)}")
