"""What is particular to the Ethos-U55, and to the Ethos-U65, which is one or two of them with longer addresses."""

from functools import lru_cache
from typing import Any

import numpy as np

from tosa_validator.npu import elementwise
from tosa_validator.npu.activations import (
    SIGMOID,
    TABLE_MEMORY_BYTES,
    TANH,
    BuiltInCurve,
    InterpolatedTable,
    Limits,
    Table,
)
from tosa_validator.npu.arithmetic import UNIT, Rounding, Scale, Shape, field
from tosa_validator.npu.commands import U55_COMMANDS
from tosa_validator.npu.decoding import Decoder, Step, meaning, subkernel_ranges
from tosa_validator.npu.dma import Copy, End
from tosa_validator.npu.elementwise import ABS, ADD, CLZ, LRELU, MUL, SHL, SHR, SUB, Elementwise, Operand
from tosa_validator.npu.errors import NotModelled
from tosa_validator.npu.feature_maps import BRICK, Input, Scalar
from tosa_validator.npu.kernels import Convolution, Pool, Pooling
from tosa_validator.npu.operations import (
    Accumulation,
    Activation,
    ChannelScales,
    Computation,
    Operation,
    Output,
    RecordFormat,
)
from tosa_validator.npu.stream import Stream
from tosa_validator.npu.weights import NO_TAP, Dealing, Slicing, WeightLayout

_ROUNDINGS = (Rounding.DOUBLE_SYMMETRIC, Rounding.TO_ZERO, Rounding.TIES_UP)
_RECORD = RecordFormat(bias_bits=40, multiplier_bits=32, shift_at=9)
_MACS_PER_CORE = 256
_CURVES = {3: TANH, 4: SIGMOID}
_TABLES = range(16, 24)
_TABLE_SLOT_BYTES = 256


class U55Decoder(Decoder):
    commands = U55_COMMANDS
    brick_alignment = BRICK

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self.address_bits = 40 if field(stream.configuration, 28, 4) else 32
        self.internal_bytes = field(stream.configuration, 8, 8) * 1024 // max(self.macs // _MACS_PER_CORE, 1)
        # Vela sets this only for an Ethos-U65.
        self.registers["PARALLEL_MODE"] = 0

    def step(self, command: str, parameter: int) -> Step:
        if command == "OP_DMA_START":
            return self._copy()
        if command == "OP_POOL":
            return self._pool(meaning("the pooling", parameter, (Pooling.MAX, Pooling.SUM, Pooling.REDUCE_SUM)))
        if command == "OP_ELEMENTWISE":
            return self._elementwise(parameter)
        return self._convolution(is_depthwise=command == "OP_DEPTHWISE")

    @property
    def _cores(self) -> int:
        return meaning("the parallel mode", self.registers["PARALLEL_MODE"], (1, 2))

    def _rounding(self, name: str) -> Rounding:
        return meaning("the rounding", field(self.registers[f"{name}_PRECISION"], 14, 2), _ROUNDINGS)

    def _scale(self, register: str, rounding: Rounding, early: int = 0) -> Scale:
        word = self.registers[register]
        return Scale(field(word, 0, 32), field(word, 32, 6), rounding, early)

    def _copy(self) -> Step:
        if self.registers["DMA_SRC_REGION"] >> 8 or self.registers["DMA_DST_REGION"] >> 9:
            raise NotModelled("a copy that is strided, or out of the NPU's own memory")
        shape = 1, 1, self.address("DMA_LEN")
        self.spend(shape)
        source, destination = (End(self.dma_region(end), self.address(f"DMA_{end}")) for end in ("SRC", "DST"))
        return Copy(source, destination, shape, is_rounded_up=True)

    def _convolution(self, is_depthwise: bool) -> Step:
        window, shape = self.convolution_window(is_depthwise)
        cores, bits = self._cores, self.bits("IFM")
        if is_depthwise:
            inputs, group = Slicing(1, 1, 1), 4
        elif self.is_kernel_first:
            inputs, group = Slicing(16, 8, 8), 32 // bits
        else:
            inputs, group = Slicing(256 // bits, 256 // bits, 8), 1
        microblock = cores * (4 if self.macs == 32 else 8)
        outputs = Dealing(self.registers["OFM_BLK_DEPTH_M1"] + 1, microblock, cores, turn=1, pads_all=False)
        subkernels = _subkernels(shape[:2], (window.down.dilation, window.across.dilation), group)
        streams = self.weight_streams(min(cores, shape[3]))
        layout = WeightLayout(shape, subkernels, outputs, inputs)
        return self._scaled_sums(Convolution(window, streams, layout, is_depthwise))

    def _pool(self, mode: Pooling) -> Step:
        window = self.pool_window(over_channels=mode is Pooling.REDUCE_SUM)
        if mode is not Pooling.REDUCE_SUM and self.bits("IFM") > 16:
            raise NotModelled("a pool of 32 bits")
        # Without padding, the scale holds an average's division.
        if mode is not Pooling.MAX and not window.is_padded:
            return self._scaled_sums(Pool(window, mode))
        if mode is Pooling.REDUCE_SUM:
            raise NotModelled("a sum over channels with padding")
        pool = Pool(window, Pooling.AVERAGE if mode is Pooling.SUM else mode)
        if self.has_global_scale:
            scale = self._scale("OFM_SCALE", Rounding.DOWN)
            if scale.multiplier != 1 << scale.shift:
                raise NotModelled("a scale on a maximum, or on an average with padding")
        return self._operation(pool, UNIT)

    def _scaled_sums(self, compute: Computation) -> Step:
        sums = Accumulation(compute, meaning("the accumulator format", self.registers["ACC_FORMAT"], (32, 40)))
        rounding = self._rounding("OFM")
        if self.has_global_scale:
            return self._operation(sums, self._scale("OFM_SCALE", rounding))
        return self._operation(sums, ChannelScales(self.scale_streams(self._cores), _RECORD, rounding))

    def _elementwise(self, code: int) -> Step:
        rounding, bits = self._rounding("OFM"), self.bits("IFM")
        if code in (CLZ, SHR, SHL) and bits != 32:
            raise NotModelled(f"a shift or a count of zeros on {bits} bits")
        scale = self._elementwise_scale(rounding) if code in (MUL, ADD, SUB, LRELU, ABS) else UNIT
        functions = elementwise.PLAIN | {
            LRELU: elementwise.leaky_relu(UNIT, scale),
            SHR: elementwise.shift_right(rounding),
        }
        function = meaning("the elementwise function", code, functions)
        inputs = [self.broadcast_input("IFM", 0)] if code in (LRELU, ABS, CLZ) else self._two_inputs()
        scales = self._operand_scales() if code in (ADD, SUB) else (UNIT, UNIT)
        compute = Elementwise(function, tuple(map(Operand, inputs, scales)), self.shape)
        return self._operation(compute, UNIT if code == LRELU else scale)

    def _elementwise_scale(self, rounding: Rounding) -> Scale:
        if not self.has_global_scale:
            raise NotModelled("an elementwise operation with a scale for each channel")
        scale = self._scale("OFM_SCALE", rounding)
        # With elements of 32 bits, only the shift applies.
        return Scale(1, scale.shift, rounding) if 32 in (self.bits("IFM"), self.bits("OFM")) else scale

    def _two_inputs(self) -> list[Input]:
        word = self.registers["IFM2_BROADCAST"]
        if self.bits("IFM") != self.bits("IFM2"):
            raise NotModelled("two inputs of different widths")
        if field(word, 7):
            second = Input(Scalar(self.number("SCALAR", self.dtype("IFM2"))), self.zero_point("IFM2"))
        else:
            second = self.broadcast_input("IFM2", word)
        first = self.broadcast_input("IFM", 0)
        return [second, first] if field(word, 6) else [first, second]

    def _operand_scales(self) -> tuple[Scale, Scale]:
        """Returns what brings the operands of an addition or a subtraction to one scale."""
        mode, bits = field(self.registers["IFM_PRECISION"], 8, 2), self.bits("IFM")
        if mode == 0:
            first, second = (Scale(field(self.registers[f"OP{x}_SCALE"], 0, 16), 0, Rounding.DOWN) for x in "AB")
            if bits < 32 or (first.is_unit and second.is_unit):
                return first, second
        if bits == 32:
            raise NotModelled("scales on operands of 32 bits")
        # As in TFLite, both go up by these bits, and then one is scaled and the other halved.
        up = 20 if bits == 8 else 15
        scaled, halved = self._scale("OPA_SCALE", self._rounding("IFM"), up), Scale(1 << up - 1, 0, Rounding.DOWN)
        return meaning("the operand scaling", mode, {1: (scaled, halved), 2: (halved, scaled)})

    def zero_point(self, name: str) -> int:
        zero_point = super().zero_point(name)
        if not zero_point or self.bits(name) < 32:
            return zero_point
        function = field(self.registers["ACTIVATION"], 0, 12)
        if name != "OFM" or (function not in _TABLES and self._clipped_type().itemsize < 4):
            raise NotModelled(f"a zero point on an {name} of 32 bits")
        # It counts only towards a table's index.
        return zero_point if function in _TABLES else 0

    def _clipped_type(self) -> np.dtype[Any]:
        types = {0: self.dtype("OFM"), 2: np.dtype("u1"), 3: np.dtype("i1"), 5: np.dtype("<i2")}
        return meaning("the clipping range", self.registers["ACTIVATION"] >> 12, types)

    def _operation(self, compute: Computation, scale: Scale | ChannelScales) -> Step:
        if self.bits("OFM") > 32:
            raise NotModelled("a result of 64 bits")
        function, zero_point = field(self.registers["ACTIVATION"], 0, 12), self.zero_point("OFM")
        activations: tuple[Activation, ...] = (self._limits(),)
        if function in _TABLES:
            activations = *activations, self._table(function - _TABLES.start)
        elif function in _CURVES and self.dtype("OFM") == np.int16 and not zero_point:
            activations = BuiltInCurve(_CURVES[function]), *activations
        elif function:
            raise NotModelled(f"the activation {function} on {self.dtype('OFM')}")
        output = Output(self.storage("OFM", self.shape), scale, zero_point, activations)
        # The smallest NPUs keep their accumulators where the tables are, unless the operation has one.
        return Operation(compute, output, overwrites_tables=self.macs <= 64 and function not in _TABLES)

    def _limits(self) -> Limits:
        dtype = self._clipped_type()
        ends = np.iinfo(dtype)
        if dtype.itemsize == 4:
            return Limits(ends.min, ends.max)
        low, high = self.number("ACTIVATION_MIN", dtype), self.number("ACTIVATION_MAX", dtype)
        return Limits(max(low, ends.min), min(high, ends.max))

    def _table(self, slot: int) -> Activation:
        start = self.internal_bytes - TABLE_MEMORY_BYTES + slot * _TABLE_SLOT_BYTES
        index, result = self._clipped_type(), self.dtype("OFM")
        if index == result == np.int16:
            return InterpolatedTable(start)
        if index.itemsize != 1 or result.itemsize == 2:
            raise NotModelled(f"a table from {index} to {result}")
        return Table(start, np.iinfo(index).min, result)


@lru_cache(maxsize=64)
def _subkernels(size: Shape, dilation: Shape, group: int) -> tuple[tuple[int, ...], ...]:
    """Subkernels and their taps both go row by row, and the taps are padded to whole groups."""
    parts = [
        [row * size[1] + column for row in rows for column in columns]
        for rows in subkernel_ranges(size[0], dilation[0])
        for columns in subkernel_ranges(size[1], dilation[1])
    ]
    return tuple((*taps, *[NO_TAP] * (-len(taps) % group)) for taps in parts)
