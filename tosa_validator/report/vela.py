"""What Arm's compiler made of a model and of our export."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from tosa_validator.core.findings import Location

Processor: TypeAlias = Literal["npu", "cpu"]
Choice: TypeAlias = Literal["model", "export"]


@dataclass(slots=True, unsafe_hash=True)
class Compilation:
    """One run of Vela. Either it gave an `error`, or these are its estimates. `cycles` leaves out the CPU's work."""

    error: str | None = None
    cpu_operators: int | None = None
    cycles: int | None = None
    sram_bytes: int | None = None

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

    `choice` is the file to compile: `model`, or `export` where there is only a graph.
    """

    version: str
    accelerator: str
    part: str | None
    model: Compilation | None
    export: Compilation | None
    placements: tuple[Placement, ...]
    choice: Choice | None
