"""What Arm's compiler made of a model and of our export."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from tosa_validator.core.findings import Location

Processor: TypeAlias = Literal["npu", "cpu"]
Choice: TypeAlias = Literal["model", "export", "compile"]


@dataclass(slots=True, unsafe_hash=True)
class Compilation:
    """One run of Vela. Either it gave an `error`, or these are its estimates. `cycles` leaves out the CPU's work.

    `sram_bytes` is the arena, or in a memory mode that keeps the arena elsewhere, the cache. `outcome` says what
    running the file showed, if it was run.
    """

    error: str | None = None
    cpu_operators: int | None = None
    cycles: int | None = None
    sram_bytes: int | None = None
    arena_bytes: int | None = None
    cache_bytes: int | None = None
    memory_mode: str | None = None
    outcome: str | None = None

    @property
    def is_all_on_npu(self) -> bool:
        return self.error is None and self.cpu_operators == 0


@dataclass(slots=True, unsafe_hash=True)
class Placement:
    """Where Vela puts an operator of the model: `on` the `npu`, or on the `cpu` for its own `reason`."""

    location: Location
    on: Processor
    reason: str | None = None


@dataclass(slots=True, unsafe_hash=True)
class VelaResult:
    """For one part of a file. There is no `model` for a TOSA graph, and no `export` unless the part conforms.

    `best` is the file that `compile` would choose, and `placements` are for that one. `choice` is `model` if Vela
    alone gives it, `compile` if not, and `export` where there is only a graph. It is None if no file agrees.
    """

    version: str
    accelerator: str
    part: str | None
    model: Compilation | None
    export: Compilation | None
    placements: tuple[Placement, ...]
    choice: Choice | None
    best: Compilation | None = None
