"""What `compile` reports: the file's needs, for the firmware, and what became of each candidate."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from tosa_validator.core.errors import ValidatorError
from tosa_validator.core.findings import Location
from tosa_validator.core.settings import Settings
from tosa_validator.report.vela import Placement

CompileVerdict: TypeAlias = Literal["agrees", "unproved", "too-large", "fails"]


@dataclass(frozen=True)
class End:
    """An input or an output. `signature` is None for the first subgraph of a model that names none."""

    signature: str | None
    position: int
    name: str
    type: str
    shape: tuple[int, ...]
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]


@dataclass(frozen=True)
class Firmware:
    """What firmware needs to run a file.

    `arena_bytes` are the planned tensors, in `arena_memory`. `cache_bytes` is the SRAM that the NPU needs besides,
    where the arena is elsewhere. The file is of `flash_bytes`, and the NPU reads it from `flash_memory`.
    `cycles` are Vela's estimates for the NPU. `resolver` has lines of C++.
    """

    system_config: str
    memory_mode: str
    arena_memory: str
    arena_bytes: int
    cache_bytes: int | None
    flash_memory: str
    flash_bytes: int
    cycles: dict[str, int]
    inputs: tuple[End, ...]
    outputs: tuple[End, ...]
    resolver: tuple[str, ...]
    on_cpu: tuple[Placement, ...]


@dataclass(frozen=True)
class Attempt:
    """One candidate. It was `not-run` if another was better, and has no figures if it was `not-compiled`."""

    recipe: str
    route: Literal["model", "export"]
    verdict: Literal["agrees", "differs", "unproved", "not-run", "not-compiled"]
    detail: str
    is_chosen: bool
    cpu_operators: int | None = None
    cycles: int | None = None
    arena_bytes: int | None = None


@dataclass(frozen=True)
class Shortage:
    """The `least` SRAM that any candidate needs, and the largest `tensors` at its peak, with their sizes in bytes."""

    allowed: int
    least: int
    tensors: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class CompileResult:
    """`output` is None unless a file was written. `firmware` describes the best candidate, if there is one.

    `at_fault` are the operators that were found to spoil a candidate, and `detail` is the evidence for the verdict.
    """

    file: str
    output: str | None
    accelerator: str
    vela_version: str
    verdict: CompileVerdict
    detail: str
    firmware: Firmware | None
    attempts: tuple[Attempt, ...]
    at_fault: tuple[Location, ...]
    shortage: Shortage | None
    notes: tuple[str, ...]
    settings: Settings | None

    def to_dict(self) -> dict[str, Any]:
        """Returns what `--format json` prints."""
        return asdict(self)


class CompileError(ValidatorError):
    """`compile_model` had no file that it could write. `result` says why."""

    def __init__(self, message: str, result: CompileResult) -> None:
        super().__init__(message, result)
        self.result = result

    def __str__(self) -> str:
        return str(self.args[0])
