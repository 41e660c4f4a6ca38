"""What is to be compiled, and what the file must meet."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tosa_validator.check.options import Options
from tosa_validator.devices.device import Device
from tosa_validator.formats.tflite.model import Model
from tosa_validator.verify.tolerances import Tolerances
from tosa_validator.verify.verifying import Inputs


@dataclass(frozen=True)
class Demands:
    """What a file must meet to be written. `tell` is given a few words whenever a new step begins."""

    sram: int | None = None
    inputs: Inputs = field(default_factory=lambda: Inputs(None, 0))
    tolerances: Tolerances = field(default_factory=Tolerances)
    allow_unproved: bool = False
    tell: Callable[[str], None] = lambda step: None


@dataclass(frozen=True)
class Task:
    """A model to compile. `data` is its file."""

    data: bytes
    model: Model
    device: Device
    options: Options
    demands: Demands = field(default_factory=Demands)
