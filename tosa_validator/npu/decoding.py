"""Turns the registers, as they stand at a command, into an operation. This is the part that both families share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np

from tosa_validator.core import limits
from tosa_validator.npu.arithmetic import Shape, field, signed
from tosa_validator.npu.errors import FaultyFile, NotModelled
from tosa_validator.npu.feature_maps import BRICK, Chained, FeatureMap, Input, Tile
from tosa_validator.npu.kernels import Axis, Upscale, Window
from tosa_validator.npu.machine import INTERNAL, Extent, Machine
from tosa_validator.npu.operations import SCALE_RECORD_BYTES
from tosa_validator.npu.stream import Stream

Step: TypeAlias = Callable[[Machine], None]
_Meaning = TypeVar("_Meaning")

# Work is counted in values that pass through numpy. A matrix product does many multiplications in the time of one.
STEP_WORK = 2000
_PRODUCTS_PER_VALUE = 64
_TAPS_PER_VALUE = 8
# The most taps that a kernel of either family has is far below this.
_MOST_TAPS = 1 << 17
# The most taps along each axis that the NPU takes in one pass, counting those that dilation skips.
_SUBKERNEL_SPAN = 8


class Registers(dict[str, int]):
    """No register is taken to have a value from before the stream."""

    def __missing__(self, name: str) -> int:
        raise FaultyFile(f"it depends on the register {name}, which was never set")


def meaning(what: str, value: int, meanings: Mapping[int, _Meaning] | Sequence[_Meaning]) -> _Meaning:
    """Looks up the value of a register's field."""
    try:
        return meanings[value]
    except LookupError:
        raise NotModelled(f"{what} {value}") from None


class Decoder(ABC):
    """`name` is always that of a feature map: IFM, IFM2 or OFM.

    `work` adds up what running the operations will take, and `regions` are those that they use.
    """

    commands: ClassVar[Mapping[int, str]]
    address_bits: int
    internal_bytes: int
    # The alignment of a feature map in the layout NHCWB16, if it is more than that of an element.
    brick_alignment: ClassVar[int] = 1

    def __init__(self, stream: Stream) -> None:
        self.macs = stream.macs
        self.registers = Registers()
        self.work = 0
        self.regions: set[int] = set()

    @abstractmethod
    def step(self, command: str, parameter: int) -> Step:
        """Decodes the operation that a command starts."""

    def spend(self, shape: Shape) -> None:
        """Counts an array that an operation makes."""
        if (count := prod(shape)) > limits.MAX_NPU_ELEMENTS:
            raise NotModelled(
                f"an operation on {count:,} values, which is past the limit of {limits.MAX_NPU_ELEMENTS:,}"
            )
        self.work += count

    def spend_on_products(self, window: Window, outputs: int) -> None:
        self.work += prod(window.shape) * outputs // _PRODUCTS_PER_VALUE

    def address(self, register: str) -> int:
        return field(self.registers[register], 0, self.address_bits)

    def stride(self, register: str) -> int:
        return signed(self.registers[register], self.address_bits)

    def region(self, register: str) -> int:
        number = field(self.registers[register], 0, 3)
        self.regions.add(number)
        return number

    def dma_region(self, end: str) -> int:
        return INTERNAL if field(self.registers[f"DMA_{end}_REGION"], 8) else self.region(f"DMA_{end}_REGION")

    def extent(self, kind: str, number: int) -> Extent:
        """Returns the place of a WEIGHT or a SCALE stream."""
        length = field(self.registers[f"{kind}{number}_LENGTH"], 0, 32)
        return Extent(self.region(f"{kind}_REGION"), self.address(f"{kind}{number}_BASE"), length)

    def scale_streams(self, count: int) -> tuple[Extent, ...]:
        streams, depth = [], self.shape[2]
        for number in range(min(count, depth)):
            extent, needed = self.extent("SCALE", number), len(range(number, depth, count)) * SCALE_RECORD_BYTES
            if extent.length < needed:
                raise FaultyFile(f"a stream of scales has {extent.length:,} bytes, and its channels need {needed:,}")
            streams.append(Extent(extent.region, extent.start, needed))
        return tuple(streams)

    def weight_streams(self, count: int) -> tuple[Extent, ...]:
        streams = tuple(self.extent("WEIGHT", number) for number in range(count))
        self.work += sum(each.length for each in streams)
        return streams

    @property
    def shape(self) -> Shape:
        """The shape of the result, before any transposition."""
        registers = self.registers
        return registers["OFM_HEIGHT_M1"] + 1, registers["OFM_WIDTH_M1"] + 1, registers["OFM_DEPTH_M1"] + 1

    @property
    def input_depth(self) -> int:
        return self.registers["IFM_DEPTH_M1"] + 1

    @property
    def has_global_scale(self) -> bool:
        return bool(field(self.registers["OFM_PRECISION"], 8))

    @property
    def is_kernel_first(self) -> bool:
        return bool(field(self.registers["KERNEL_STRIDE"], 2))

    def dtype(self, name: str) -> np.dtype[Any]:
        precision = self.registers[f"{name}_PRECISION"]
        size = 1 << field(precision, 1 if name == "OFM" else 2, 2)
        return np.dtype(f"<{'i' if field(precision, 0) else 'u'}{size}")

    def bits(self, name: str) -> int:
        return 8 * self.dtype(name).itemsize

    def number(self, register: str, dtype: np.dtype[Any]) -> int:
        """Reads a register of 16 bits, which is signed if the elements are."""
        return signed(self.registers[register], 16) if dtype.kind == "i" else self.registers[register]

    def zero_point(self, name: str) -> int:
        return self.number(f"{name}_ZERO_POINT", self.dtype(name))

    def storage(self, name: str, shape: Shape) -> FeatureMap | Chained:
        self.spend(shape)
        dtype = self.dtype(name)
        strides: Shape = self.stride(f"{name}_STRIDE_Y"), self.stride(f"{name}_STRIDE_X")
        alignment = dtype.itemsize
        if meaning("the layout", field(self.registers[f"{name}_PRECISION"], 6, 2), (False, True)):
            if shape[1] > 1 and strides[1] != BRICK * dtype.itemsize:
                raise NotModelled(f"bricks that are {strides[1]} bytes apart")
            strides, alignment = (*strides, self.stride(f"{name}_STRIDE_C")), max(alignment, self.brick_alignment)
        tiles = self._tiles(name, shape)
        for tile in tiles:
            if tile.base % alignment:
                raise FaultyFile(f"its {name} is at the address {tile.base:,}, which is not a multiple of {alignment}")
        return FeatureMap(self.region(f"{name}_REGION"), shape, dtype, tiles, strides)

    def _tiles(self, name: str, shape: Shape) -> list[Tile]:
        """Tiles 0 and 1 lie side by side, each with its own height, above tiles 2 and 3."""
        rows, columns, split = range(shape[0]), range(shape[1]), self.registers[f"{name}_WIDTH0_M1"] + 1
        tiles = []
        for side, across in enumerate((columns[:split], columns[split:])):
            if across:
                height = self.registers[f"{name}_HEIGHT{side}_M1"] + 1
                for number, down in (side, rows[:height]), (side + 2, rows[height:]):
                    if down:
                        tiles.append(Tile(down, across, self.address(f"{name}_BASE{number}")))
        return tiles

    def input(self, name: str, shape: Shape) -> Input:
        if self.bits(name) > 32:
            raise NotModelled("an input of 64 bits")
        return Input(self.storage(name, shape), self.zero_point(name))

    def broadcast_input(self, name: str, axes: int) -> Input:
        """Returns an elementwise input, which has length 1 along each axis whose bit is set."""
        if self.registers["IFM_UPSCALE"]:
            raise NotModelled("upscaling in an elementwise operation")
        return self.input(name, tuple(1 if field(axes, axis) else size for axis, size in enumerate(self.shape)))

    def window(self, depth: int) -> Window:
        if field(self.registers["KERNEL_STRIDE"], 5):
            raise NotModelled("subkernels of 4 by 4")
        down = self._axis(self.shape[0], "HEIGHT", 1, ("TOP", "BOTTOM"))
        across = self._axis(self.shape[1], "WIDTH", 0, ("LEFT", "RIGHT"))
        if min(down.inputs, across.inputs) < 1:
            raise FaultyFile("its padding leaves no input")
        if down.taps * across.taps > _MOST_TAPS:
            raise NotModelled(f"a kernel of {down.taps} by {across.taps}")
        upscale = meaning("the upscaling", self.registers["IFM_UPSCALE"], list(Upscale))
        factor = 1 if upscale is Upscale.NONE else 2
        source = self.input("IFM", (-(-down.inputs // factor), -(-across.inputs // factor), depth))
        ends = np.iinfo(self.dtype("IFM"))
        reach = max(ends.max - source.zero_point, source.zero_point - ends.min)
        window = Window(source, down, across, depth, upscale, reach)
        self.spend((down.padded, across.padded, depth))
        self.work += prod(window.shape) // _TAPS_PER_VALUE
        return window

    def _axis(self, outputs: int, size: str, bit: int, sides: tuple[str, str]) -> Axis:
        word = self.registers["KERNEL_STRIDE"]
        stride, dilation = 1 + field(word, bit) + 2 * field(word, 6 + 3 * bit), 1 + field(word, 3 + bit)
        before, after = (self.registers[f"IFM_PAD_{side}"] for side in sides)
        return Axis(outputs, self.registers[f"KERNEL_{size}_M1"] // dilation + 1, stride, dilation, before, after)

    def convolution_window(self, is_depthwise: bool) -> tuple[Window, Shape]:
        """Returns the window, and the shape of the weights."""
        if self.bits("IFM") > 16:
            raise NotModelled("a convolution of more than 16 bits")
        outputs = self.shape[2]
        window = self.window(outputs if is_depthwise else self.input_depth)
        weights = window.down.taps, window.across.taps, 1 if is_depthwise else window.depth, outputs
        self.spend(weights)
        self.spend(self.shape)
        self.spend_on_products(window, 1 if is_depthwise else outputs)
        return window, weights

    def pool_window(self, over_channels: bool) -> Window:
        if over_channels and self.shape[2] != 1:
            raise NotModelled("a sum over channels that has several results")
        return self.window(self.input_depth if over_channels else self.shape[2])


def subkernel_ranges(taps: int, dilation: int) -> list[range]:
    """Cuts one axis of a kernel into the parts that the NPU takes in one pass."""
    step = _SUBKERNEL_SPAN // dilation
    return [range(start, min(start + step, taps)) for start in range(0, taps, step)]
