"""Pieces of the diagnosis's sentences."""

from collections.abc import Iterable, Sequence

from tosa_validator.devices.device import Device
from tosa_validator.formats.tflite.model import Operator
from tosa_validator.report.cause_wording import listed
from tosa_validator.report.wording import number, shortened

CUT_IT_OFF = "To do it in the application, leave it out of the model."
_POSITIONS_SPELT = 60


def kinds_of(operators: Iterable[Operator]) -> str:
    return listed(shortened(op.location.operator or op.type) for op in operators)


def other_npu(npus: Iterable[str], device: Device | None) -> str:
    """Says so if a file was compiled for another NPU than the target's. A driver refuses even another size."""
    if device is None or device.accelerator is None or all(npu == device.accelerator for npu in npus):
        return ""
    return f"It will not run on the target, which stands for {device.accelerator}."


def accepting(operators: Sequence[Operator]) -> str:
    """The flag that accepts these operators."""
    if len(operators) > _POSITIONS_SPELT:
        return "--accept-operator with the positions that --operators lists"
    in_order = sorted((op.location for op in operators), key=lambda at: (at.scope, at.index))
    return "--accept-operator " + ",".join(number(at).removeprefix("#") for at in in_order)
