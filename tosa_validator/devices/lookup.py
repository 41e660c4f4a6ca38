"""From the text that a user gives as a target to the device that it stands for."""

from __future__ import annotations

import os
from functools import cache
from importlib import import_module

from tosa_rules import TargetError, parse_target
from tosa_rules.target import device_in, in_order, word_of
from tosa_rules.versions import SPELLINGS
from tosa_validator.core.errors import UsageError
from tosa_validator.devices.described import described
from tosa_validator.devices.device import Device


def device_named(text: str | os.PathLike[str], folder: str = "") -> Device:
    """A target, a built-in device, or a device's file, whose path starts from `folder`. Raises UsageError."""
    if isinstance(text, os.PathLike) or (isinstance(text, str) and is_file_name(text)):
        # The compiler of the constraint language takes about 20 ms to import.
        from tosa_validator.devices.user_file import load_device

        return load_device(os.path.join(folder, text), built_in)
    if not isinstance(text, str):
        raise UsageError(f"a target is a string such as 'TOSA-1.0+INT+8k', not {type(text).__name__}")
    return built_in(text)


def is_file_name(text: str) -> bool:
    return text.lower().endswith(".toml")


def built_in(text: str) -> Device:
    """The plain target or built-in device that the text names. Raises UsageError."""
    try:
        target = parse_target(text)
    except TargetError as error:
        raise UsageError(str(error)) from None
    name = device_in(text)
    if name is None:
        return Device(target)
    device = _generated(name)
    # With more than the device has, its compiler's promise is gone, so reports must not use the bare name.
    added = [word_of(feature) for feature in in_order(target.features - device.target.features)]
    head = text.partition("+")[0].strip().lower()
    spellings = [each for each, meant in SPELLINGS.items() if meant == name]
    accelerator = head if head in spellings else spellings[0]
    name = "+".join([name, *added])
    return Device(
        target,
        name,
        device.limits,
        prefers_speed=device.prefers_speed,
        accelerator=accelerator,
        is_sized=head in spellings,
    )


@cache
def _generated(name: str) -> Device:
    table = import_module(f"tosa_rules.devices.{name.replace('-', '_')}").DEVICE
    return described(table, built_in(table.target))
