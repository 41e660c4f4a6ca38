"""What is particular to the Ethos-U85."""

from collections.abc import Callable
from math import prod

import numpy as np

from tosa_validator.npu import elementwise
from tosa_validator.npu.activations import SIGMOID, TABLE_MEMORY_BYTES, TANH, InterpolatedTable, Limits, Table
from tosa_validator.npu.arithmetic import UNIT, Array, Rounding, Scale, Shape, field, signed
from tosa_validator.npu.commands import U85_COMMANDS
from tosa_validator.npu.decoding import STEP_WORK, Decoder, Step, meaning
from tosa_validator.npu.dma import Copy, End, IndexedCopy
from tosa_validator.npu.elementwise import ABS, CLZ, LRELU, MUL, SHR, Elementwise, Function, Operand
from tosa_validator.npu.errors import FaultyFile, NotModelled
from tosa_validator.npu.feature_maps import Chained, FeatureMap, Input, Scalar
from tosa_validator.npu.kernels import Convolution, MatrixProduct, Pool, Pooling, Resize, Sampling
from tosa_validator.npu.memory import Block
from tosa_validator.npu.operations import (
    Accumulation,
    Activation,
    ChannelScales,
    Computation,
    Operation,
    Output,
    RecordFormat,
    kept_accumulators,
)
from tosa_validator.npu.stream import Stream
from tosa_validator.npu.u85_weights import Mode, weight_layout

_ROUNDINGS = (
    Rounding.DOUBLE_SYMMETRIC,
    Rounding.TIES_UP,
    Rounding.DOUBLE_ASYMMETRIC,
    Rounding.TIES_OUTWARD,
    Rounding.TO_ZERO,
    Rounding.DOWN,
)
# By the width of the accumulators.
_RECORDS = {32: RecordFormat(32, 31, shift_at=8), 48: RecordFormat(48, 15, shift_at=8)}
_PERMUTATIONS = {0: (0, 1, 2), 1: (1, 0, 2), 2: (0, 2, 1), 3: (1, 2, 0), 6: (2, 0, 1), 7: (2, 1, 0)}
_IN_TILES, _CHAINED, _NOWHERE = 0, 2, 3
_SCALAR = 8
_BILINEAR, _NEAREST = 0, 2

_NO_POOLING = 4
# Each mode, and how its result is merged with accumulators that were kept.
_POOLINGS: dict[int, tuple[Pooling, Function | None]] = {
    0: (Pooling.MAX, np.maximum),
    1: (Pooling.AVERAGE, None),
    2: (Pooling.REDUCE_SUM, np.add),
    3: (Pooling.SUM, np.add),
    5: (Pooling.MIN, np.minimum),
    6: (Pooling.ARGMAX_ACROSS, None),
    7: (Pooling.ARGMAX_DOWN, None),
}

_LSR, _NOT = 10, 36
_FUNCTIONS: dict[int, Function] = elementwise.PLAIN | {
    11: elementwise.divide,
    16: elementwise.comparison(np.equal),
    17: elementwise.comparison(np.not_equal),
    18: elementwise.comparison(np.greater_equal),
    19: elementwise.comparison(np.greater),
    33: np.bitwise_and,
    34: np.bitwise_or,
    35: np.bitwise_xor,
    _NOT: np.invert,
    42: lambda first, second: first & ~second,
}

# The lowest input and the type of an entry, for tables of 256. Then the fraction bits of those that are interpolated.
_TABLES = {1: (0, "u1"), 4: (-128, "i1"), 5: (-128, "<i2"), 7: (-128, "<i4")}
_WIDE_TABLE = 9
_FRACTIONS = {8: 7, _WIDE_TABLE: 7, 10: TANH, 11: SIGMOID}


class U85Decoder(Decoder):
    commands = U85_COMMANDS
    address_bits = 40
    internal_bytes = TABLE_MEMORY_BYTES

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self._decoders = 1 << field(stream.configuration, 12, 2)

    def step(self, command: str, parameter: int) -> Step:
        decoders: dict[str, Callable[[int], Step]] = {
            "OP_CONV": lambda has_second_input: self._product() if has_second_input else self._convolution(False),
            "OP_DEPTHWISE": lambda _: self._convolution(True),
            "OP_POOL": self._pool,
            "OP_ELEMENTWISE": self._elementwise,
            "OP_RESIZE": self._resize,
            "OP_DMA_START": lambda _: self._copy(),
        }
        if command not in decoders:
            raise NotModelled("a branch")
        return decoders[command](parameter)

    def storage(self, name: str, shape: Shape) -> FeatureMap | Chained:
        kind = field(self.registers[f"{name}_PRECISION"], 14, 2)
        if kind == _IN_TILES:
            return super().storage(name, shape)
        if kind == _CHAINED:
            self.spend(shape)
            return Chained(self.registers[f"{name}_REGION"], shape, self.dtype(name))
        if kind == _NOWHERE:
            raise FaultyFile(f"it uses its {name}, which is stored nowhere")
        raise NotModelled("three tiles, one above the other")

    def _scale(self, name: str) -> Scale:
        word = self.registers[f"{name}_SCALE"]
        rounding = meaning("the rounding", field(word, 45, 3), _ROUNDINGS)
        return Scale(field(word, 0, 31), field(word, 32, 6), rounding, field(word, 38, 5))

    def _convolution(self, is_depthwise: bool) -> Step:
        window, shape = self.convolution_window(is_depthwise)
        form = self.registers["WEIGHT_FORMAT"]
        mode = Mode(
            macs=self.macs,
            decoders=self._decoders,
            microblock=field(self.registers["ACC_FORMAT"], 8, 3),
            block_depth=self.registers["OFM_BLK_DEPTH_M1"] + 1,
            input_bits=self.bits("IFM"),
            is_depthwise=is_depthwise,
            is_kernel_first=self.is_kernel_first,
            is_sparse=bool(field(form, 4)),
            is_fast=bool(field(form, 0)),
        )
        down, across = window.down, window.across
        layout = weight_layout(mode, shape, (down.stride, across.stride), (down.dilation, across.dilation))
        streams = self.weight_streams(1 if mode.is_fast else mode.decoders)
        return self._accumulated(Convolution(window, streams, layout, is_depthwise), np.add)

    def _product(self) -> Step:
        window, (height, width, inputs, outputs) = self.convolution_window(is_depthwise=False)
        if (height, width) != (1, 1) or self.bits("IFM2") > 16:
            raise NotModelled("weights from a second input, for several taps or of more than 16 bits")
        return self._accumulated(MatrixProduct(window, self.input("IFM2", (1, outputs, inputs))), np.add)

    def _pool(self, code: int) -> Step:
        if code == _NO_POOLING:
            shape = self.shape
            self.spend(shape)
            return self._accumulated(lambda _: np.zeros(shape, np.int64), np.add)
        mode, merge = meaning("the pooling", code, _POOLINGS)
        window = self.pool_window(over_channels=mode is Pooling.REDUCE_SUM)
        if mode in (Pooling.ARGMAX_ACROSS, Pooling.ARGMAX_DOWN):
            if min(window.down.taps, window.across.taps) > 1:
                raise NotModelled("the position of a maximum in a window of several rows and columns")
            self.spend(window.shape)
        return self._accumulated(Pool(window, mode), merge)

    @property
    def _accumulator_bits(self) -> int:
        return meaning("the accumulator format", field(self.registers["ACC_FORMAT"], 0, 2), list(_RECORDS))

    def _accumulated(self, compute: Computation, merge: Function | None) -> Step:
        word = self.registers["ACC_FORMAT"]
        origin = meaning("the accumulators' input", field(word, 4, 2), (None, "kept", "IFM2"))
        if origin is None:
            sums = Accumulation(compute, self._accumulator_bits)
        elif merge is None:
            raise NotModelled("an average or the position of a maximum, on top of earlier accumulators")
        else:
            start = self.input(origin, self.shape).read if origin == "IFM2" else kept_accumulators
            sums = Accumulation(compute, self._accumulator_bits, start, merge)
        return Operation(sums, None if field(word, 6) else self._output(self._scale("OFM")))

    def _elementwise(self, code: int) -> Step:
        bits, scale = self.bits("IFM"), self._scale("OFM")
        if code == LRELU:
            function = elementwise.leaky_relu(self._scale("IFM"), self._scale("IFM2"))
            operands: tuple[Operand, ...] = (Operand(self._operand("IFM"), UNIT),)
        else:
            functions = _FUNCTIONS | {
                SHR: elementwise.shift_right(scale.rounding),
                _LSR: elementwise.shift_in_zeros(bits),
            }
            function = meaning("the elementwise function", code, functions)
            names = ("IFM",) if code in (ABS, CLZ, _NOT) else ("IFM", "IFM2")
            operands = tuple(Operand(self._operand(name), self._scale(name)) for name in names)
        if code == MUL and bits == 32:  # Only the shift applies.
            scale = Scale(1, scale.shift, scale.rounding, scale.early)
        return Operation(Elementwise(function, operands, self.shape), self._output(scale))

    def _operand(self, name: str) -> Input:
        mode = meaning("the broadcast", self.registers[f"{name}_BROADCAST"], range(_SCALAR + 1))
        if mode != _SCALAR:
            return self.broadcast_input(name, mode)
        word, bits = self.registers["SCALAR"], min(self.bits(name), 32)
        value = signed(word, bits) if self.dtype(name).kind == "i" else field(word, 0, bits)
        return Input(Scalar(value), self.zero_point(name))

    def _resize(self, mode: int) -> Step:
        mode = meaning("the resizing", mode, range(_NEAREST + 1))
        height, width, depth = self.shape
        down, across = self._sampling(mode, height, "Y", "HEIGHT"), self._sampling(mode, width, "X", "WIDTH")
        area = int(down.second.max()) + 1, int(across.second.max()) + 1
        self.spend((height, area[1], depth))
        return Operation(Resize(self.input("IFM", (*area, depth)), down, across), self._output(self._scale("OFM")))

    def _sampling(self, mode: int, count: int, axis: str, size: str) -> Sampling:
        """Positions are counted in fractions of an input, of which there are `unit` in each."""
        registers = self.registers
        unit, word = registers[f"RESIZE_{axis}_SCALE_N_M1"] + 1, registers[f"RESIZE_{axis}_STEP"]
        step = unit * field(word, 32, 4) + field(word, 0, 11)
        positions = signed(registers[f"RESIZE_{axis}_OFFSET"], 12) + step * np.arange(count)

        def inside(indices: Array) -> Array:
            return indices.clip(0, registers[f"KERNEL_{size}_M1"])

        if mode == _BILINEAR:
            fractions = positions % unit
            return Sampling(inside(positions // unit), inside(-(-positions // unit)), unit - fractions, fractions)
        chosen = inside((positions + (unit // 2 if mode == _NEAREST else 0)) // unit)
        return Sampling(chosen, chosen, np.ones_like(chosen), np.zeros_like(chosen))

    def _output(self, scale: Scale) -> Output:
        precision, shape = self.registers["OFM_PRECISION"], self.shape
        permutation = meaning("the transposition", field(precision, 11, 3), _PERMUTATIONS)
        scaling: Scale | ChannelScales = scale
        if not self.has_global_scale:
            scaling = ChannelScales(
                self.scale_streams(1), _RECORDS[self._accumulator_bits], scale.rounding, scale.early
            )
        target = self.storage("OFM", tuple(shape[axis] for axis in permutation))
        reversed_axis = (None, 0, 1, 2)[field(precision, 9, 2)]
        return Output(target, scaling, self.zero_point("OFM"), self._activations(), reversed_axis, permutation)

    def _activations(self) -> tuple[Activation, ...]:
        word, dtype = self.registers["ACTIVATION"], self.dtype("OFM")
        kind, slot = field(word, 0, 5), field(word, 5, 3)
        limits: tuple[Activation, ...] = ()
        if not field(word, 12):
            limits = (Limits(self.number("ACTIVATION_MIN", dtype), self.number("ACTIVATION_MAX", dtype)),)
        if not kind:
            return limits
        if kind in _TABLES:
            lowest, entry = _TABLES[kind][0], np.dtype(_TABLES[kind][1])
            return *limits, Table(slot * 256 * entry.itemsize, lowest, entry)
        table = InterpolatedTable(
            slot * TABLE_MEMORY_BYTES, meaning("the table", kind, _FRACTIONS), kind == _WIDE_TABLE
        )
        # The inputs of the two curves have more than 16 bits, so their results are what is limited.
        return (table, *limits) if table.fraction in (TANH, SIGMOID) else (*limits, table)

    def _copy(self) -> Step:
        registers = self.registers
        axes = meaning("the stride mode", field(registers["DMA_SRC_REGION"], 9, 2), range(3))
        planes, rows = registers["DMA_SIZE1"] if axes > 1 else 1, registers["DMA_SIZE0"] if axes else 1
        shape = planes, rows, self.address("DMA_LEN")
        if not prod(shape):
            raise FaultyFile("it copies nothing")
        self.spend(shape)
        indexed = [end for end in ("SRC", "DST") if field(registers[f"DMA_{end}_REGION"], 11)]

        def end_of(end: str) -> End:
            plane = self.stride(f"DMA_{end}_STRIDE1") if axes > 1 else 0
            row = self.stride(f"DMA_{end}_STRIDE0") if axes or end in indexed else 0
            return End(self.dma_region(end), self.address(f"DMA_{end}"), (plane, row))

        # Vela copies a whole tensor, as before a scatter, with the padding of its allocation.
        copy = Copy(end_of("SRC"), end_of("DST"), shape, is_rounded_up=not (axes or indexed))
        if not indexed:
            return copy
        if len(indexed) > 1:
            raise NotModelled("a copy with indices at both ends")
        self.work += planes * rows * STEP_WORK
        skip = self.stride("DMA_IDX_SKIP1") if axes > 1 else 0
        indices = Block(self.address("DMA_IDX"), (planes, rows), (4 * rows + skip, 4), np.dtype("<i4"))
        return IndexedCopy(copy, self.region("DMA_IDX_REGION"), indices, registers["DMA_IDX_MAX"], indexed == ["SRC"])
