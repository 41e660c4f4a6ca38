"""An operation as both families run it: a computation, perhaps accumulators, and the stage that stores the result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from tosa_validator.npu.arithmetic import Array, Rounding, Scale, Shape, wrapped
from tosa_validator.npu.errors import FaultyFile
from tosa_validator.npu.feature_maps import Chained, FeatureMap
from tosa_validator.npu.machine import INTERNAL, Extent, Machine

Computation: TypeAlias = Callable[[Machine], Array]
Activation: TypeAlias = Callable[[Machine, Array], Array]

SCALE_RECORD_BYTES = 10


@dataclass(frozen=True)
class RecordFormat:
    """A channel's record has a bias from bit 0, then a multiplier, and a shift in the byte `shift_at`."""

    bias_bits: int
    multiplier_bits: int
    shift_at: int


@dataclass(frozen=True)
class ChannelScales:
    """A bias and a scale for each channel. Several streams take the channels in turn."""

    streams: tuple[Extent, ...]
    format: RecordFormat
    rounding: Rounding
    early: int = 0

    def __call__(self, machine: Machine, values: Array) -> Array:
        streams = tuple(each.read(machine).tobytes() for each in self.streams)
        bias, scale = _read_records(streams, self.format, self.rounding, self.early)
        return scale(values + bias)


@lru_cache(maxsize=512)
def _read_records(
    streams: tuple[bytes, ...], form: RecordFormat, rounding: Rounding, early: int
) -> tuple[Array, Scale]:
    records = np.empty((sum(map(len, streams)) // SCALE_RECORD_BYTES, SCALE_RECORD_BYTES), np.int64)
    for number, stream in enumerate(streams):
        records[number :: len(streams)] = np.frombuffer(stream, np.uint8).reshape(-1, SCALE_RECORD_BYTES)

    def number_at(start: int, bits: int) -> Array:
        places = np.arange(-(-bits // 8))
        value: Array = (records[:, start + places] << 8 * places).sum(1) % (1 << bits)
        return value

    bias = wrapped(number_at(0, form.bias_bits), form.bias_bits)
    multiplier = number_at(form.bias_bits // 8, form.multiplier_bits)
    return bias, Scale(multiplier, number_at(form.shift_at, 6), rounding, early)


@dataclass(frozen=True)
class Output:
    """Scales a result, adds the zero point, applies each activation, reverses, transposes, and stores it.

    A value that still does not fit its type wraps.
    """

    target: FeatureMap | Chained
    scale: Scale | ChannelScales
    zero_point: int
    activations: tuple[Activation, ...]
    reversed_axis: int | None = None
    permutation: Shape = (0, 1, 2)

    def store(self, machine: Machine, values: Array) -> None:
        values = self.scale(values) if isinstance(self.scale, Scale) else self.scale(machine, values)
        if self.zero_point:
            values = values + self.zero_point
        for activation in self.activations:
            values = activation(machine, values)
        values = values.astype(self.target.dtype)
        if self.reversed_axis is not None:
            values = np.flip(values, self.reversed_axis)
        values = values.transpose(self.permutation)
        self.target.write(machine, values)
        if machine.observer:
            machine.observer(values)


@dataclass(frozen=True)
class Accumulation:
    """A computation whose result passes through accumulators of so many `bits`, and stays in them.

    They first hold what `start` gives, if anything, and `merge` takes the result into that.
    """

    compute: Computation
    bits: int
    start: Computation | None = None
    merge: Callable[[Array, Array], Array] = np.add

    def __call__(self, machine: Machine) -> Array:
        values = self.compute(machine)
        if self.start:
            earlier = self.start(machine)
            if earlier.shape != values.shape:
                raise FaultyFile(f"it adds a result of {list(values.shape)} to accumulators of {list(earlier.shape)}")
            values = self.merge(earlier, values)
        machine.accumulators = wrapped(values, self.bits)
        return machine.accumulators


def kept_accumulators(machine: Machine) -> Array:
    if machine.accumulators is None:
        raise FaultyFile("it keeps accumulators that no operation has filled")
    return machine.accumulators


@dataclass(frozen=True)
class Operation:
    """With no `output`, the result only stays in the accumulators."""

    compute: Computation
    output: Output | None
    overwrites_tables: bool = False

    def __call__(self, machine: Machine) -> None:
        values = self.compute(machine)
        if self.output:
            self.output.store(machine, values)
        if self.overwrites_tables:
            machine.regions[INTERNAL].forget()
