"""All that the operations of one stream share while it runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from tosa_validator.npu.arithmetic import Array
from tosa_validator.npu.errors import FaultyFile
from tosa_validator.npu.memory import Memory, run_of_bytes
from tosa_validator.npu.weights import WeightDecoder

# The region number that we give to the NPU's own memory, which holds its look-up tables.
INTERNAL = -1

# Is shown every result that is stored, and must not change it.
Observer: TypeAlias = Callable[[Array], None]


class Regions(dict[int, Memory]):
    def __missing__(self, number: int) -> Memory:
        raise FaultyFile(f"it uses region {number}, which its operator does not give it")


@dataclass
class Machine:
    """`chained` and `accumulators` are what an Ethos-U85 hands from one operation to the next."""

    regions: Regions
    weights: WeightDecoder
    observer: Observer | None = None
    chained: dict[int, Array] = field(default_factory=dict)
    accumulators: Array | None = None


@dataclass(frozen=True)
class Extent:
    """A run of bytes in a region."""

    region: int
    start: int
    length: int

    def read(self, machine: Machine) -> Array:
        return machine.regions[self.region].read(run_of_bytes(self.start, self.length))
