"""What Arm's compiler made of a model and of our export."""

from tosa_validator.core.findings import Location, Record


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

    def __init__(self, location: Location, on: str, reason: str | None = None) -> None:
        self.location = location
        self.on = on
        self.reason = reason


class VelaResult(Record):
    """For one part of a file. There is no `model` for a TOSA graph, and no `export` unless the part conforms."""

    __slots__ = ("version", "accelerator", "part", "model", "export", "placements")

    def __init__(
        self,
        version: str,
        accelerator: str,
        part: str | None,
        model: Compilation | None,
        export: Compilation | None,
        placements: tuple[Placement, ...],
    ) -> None:
        self.version = version
        self.accelerator = accelerator
        self.part = part
        self.model = model
        self.export = export
        self.placements = placements

    @property
    def choice(self) -> str | None:
        """Which to compile, `model` or `export`: one that is all on the NPU, and of two such, the quicker."""
        model, export = self.model, self.export
        if export and export.is_all_on_npu:
            is_as_good = model and model.is_all_on_npu and (model.cycles or 0) <= (export.cycles or 0)
            return "model" if is_as_good else "export"
        return "model" if model and model.error is None else None
