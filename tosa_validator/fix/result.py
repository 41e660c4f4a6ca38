"""What `fix` says that it did."""

from dataclasses import dataclass
from typing import Literal

from tosa_validator.report.report import Report


@dataclass(frozen=True)
class Change:
    """One change to the model.

    `name` is that of the tensor or the metadata. `scale` and `zero_point` are set where the host must now quantize an
    input or dequantize an output.
    """

    kind: Literal["conversion", "int64", "shape", "cut", "runtime", "metadata"]
    name: str | None
    message: str
    scale: float | None = None
    zero_point: int | None = None

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class FixResult:
    """The changes, in the order in which they were made, and the report on the changed model.

    `host_files` are the files beside the model that describe what a cut leaves to the host.
    """

    changes: tuple[Change, ...]
    report: Report
    host_files: tuple[str, ...] = ()


def scale_text(scale: float) -> str:
    """The fewest digits that give this float32 back."""
    import numpy as np

    return str(np.float32(scale))


def quantization_text(scale: float, zero_point: int) -> str:
    return f"scale {scale_text(scale)} and zero point {zero_point}"
