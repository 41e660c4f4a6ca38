"""From the text that a user gives as a target to the device that it stands for."""

from __future__ import annotations

from tosa_rules import PRESETS, TargetError, parse_target
from tosa_validator.core.errors import UsageError
from tosa_validator.devices.device import Device


def device_named(text: str) -> Device:
    """Raises UsageError if it names none."""
    if not isinstance(text, str):
        raise UsageError(f"a target is a string such as 'TOSA-1.0+INT+8k', not {type(text).__name__}")
    try:
        target = parse_target(text)
    except TargetError as error:
        raise UsageError(str(error)) from None
    name = text.strip().lower()
    return Device(target, name if name in PRESETS else None)
