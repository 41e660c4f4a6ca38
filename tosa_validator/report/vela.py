"""What Arm's compiler made of a model and of our export."""

from typing import Literal, TypeAlias

from tosa_validator.core.findings import Location, Record

Processor: TypeAlias = Literal["npu", "cpu"]
Choice: TypeAlias = Literal["model", "export"]


class Compilation(Record):
    """One run of Vela. Either it gave an `error`, or these are its estimates. `cycles` leaves out the CPU's work."""

    __slots__ = ("error", "cpu_operators", "cycles", "sram_bytes")

    def __init__(
        self,
        error: str | None = None,
        cpu_operators: int | None = None,
        cycles: int | None = None,
        sram_bytes: int | None = None,
    ) -> None:
        self.error = error
        self.cpu_operators = cpu_operators
        self.cycles = cycles
        self.sram_bytes = sram_bytes

    @property
    def is_all_on_npu(self) -> bool:
        return self.error is None and self.cpu_operators == 0


class Placement(Record):
    """Where Vela puts an operator of the model: `on` the `npu`, or on the `cpu` for its own `reason`."""

    __slots__ = ("location", "on", "reason")

    def __init__(self, location: Location, on: Processor, reason: str | None = None) -> None:
        self.location = location
        self.on = on
        self.reason = reason


class VelaResult(Record):
    """For one part of a file. There is no `model` for a TOSA graph, and no `export` unless the part conforms.

    `choice` is the file to compile: `model`, or `export` where there is only a graph.
    """

    __slots__ = ("version", "accelerator", "part", "model", "export", "placements", "choice")

    def __init__(
        self,
        version: str,
        accelerator: str,
        part: str | None,
        model: Compilation | None,
        export: Compilation | None,
        placements: tuple[Placement, ...],
        choice: Choice | None,
    ) -> None:
        self.version = version
        self.accelerator = accelerator
        self.part = part
        self.model = model
        self.export = export
        self.placements = placements
        self.choice = choice
