"""The order in which an Ethos-U85 takes its weights. No register holds it: it follows from the mode and the size."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from tosa_validator.npu.arithmetic import Shape
from tosa_validator.npu.decoding import meaning, subkernel_ranges
from tosa_validator.npu.weights import NO_TAP, Dealing, Slicing, WeightLayout

# The depth of each kind of microblock, by the number of MACs.
_MICROBLOCK_DEPTHS = {
    128: {0: 16, 1: 8},
    256: {1: 16, 2: 8, 3: 8},
    512: {2: 16, 3: 16},
    1024: {2: 32, 3: 32, 4: 16},
    2048: {2: 64, 3: 64, 5: 16},
}
_CHANNELS_PER_TURN = 4


@dataclass(frozen=True)
class Mode:
    """All that decides the order, besides the kernel. `microblock` is the code of its kind."""

    macs: int
    decoders: int
    microblock: int
    block_depth: int
    input_bits: int
    is_depthwise: bool
    is_kernel_first: bool
    is_sparse: bool
    is_fast: bool


@lru_cache(maxsize=64)
def weight_layout(mode: Mode, shape: Shape, stride: Shape, dilation: Shape) -> WeightLayout:
    microblock = meaning("the microblock", mode.microblock, meaning("the size", mode.macs, _MICROBLOCK_DEPTHS))
    turns = {count: count for count in (1, 2, 4) if microblock % (count * _CHANNELS_PER_TURN) == 0}
    decoders = meaning("a number of weight decoders of", mode.decoders, turns)
    is_wide, burst = mode.input_bits == 16, 16 if mode.is_sparse else 8
    filler = 0
    if mode.is_depthwise:
        inputs, group = Slicing(1, 1, 1), 10
        if is_wide or mode.macs > 256:
            filler = 6 if mode.macs > 512 else 2
    elif mode.is_kernel_first:
        inputs = Slicing(16, 8 if is_wide and not mode.is_sparse else 16, burst, alternates=True)
        group = 10 if is_wide or mode.is_sparse else 5
    else:
        depth = 1024 // mode.input_bits if mode.is_sparse else 32 if mode.macs <= 256 and microblock == 16 else 64
        inputs, group, stride = Slicing(depth, depth, burst, alternates=True), 1, (1, 1)
    subkernels = tuple(
        _grouped(_taps(rows, columns, shape[1], stride), group, filler)
        for columns in subkernel_ranges(shape[1], dilation[1])
        for rows in subkernel_ranges(shape[0], dilation[0])
    )
    outputs = Dealing(mode.block_depth, microblock, decoders, _CHANNELS_PER_TURN, pads_all=True)
    fast_turn = microblock // decoders * inputs.slice * group if mode.is_fast else 0
    return WeightLayout(shape, subkernels, outputs, inputs, fast_turn)


def _taps(rows: range, columns: range, width: int, stride: Shape) -> list[int]:
    """Lists the taps of each phase of the stride in turn, with every other row backwards."""
    return [
        row * width + column
        for down, across in product(range(stride[0]), range(stride[1]))
        for count, row in enumerate(rows[down :: stride[0]])
        for column in columns[across :: stride[1]][:: (-1) ** count]
    ]


def _grouped(taps: list[int], group: int, filler: int) -> tuple[int, ...]:
    groups = (taps[start : start + group] for start in range(0, len(taps), group))
    return tuple(tap for each in groups for tap in each + [NO_TAP] * (group + filler - len(each)))
