"""Settings from `[tool.tosa-validator]` in a pyproject.toml."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from tosa_validator.check.options import valid_shapes
from tosa_validator.cli.commands import NAMES, command_named
from tosa_validator.core.declared_options import Option, several, strings
from tosa_validator.core.errors import UsageError
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.devices.device import Device
from tosa_validator.devices.lookup import device_named, is_file_name
from tosa_validator.formats.source import file_name

_FILE = "pyproject.toml"
_TABLE = "tosa-validator"
# A table that was overlooked would leave the target wide open, so near misses are refused.
_SPELLINGS = (_TABLE, "tosa_validator", "tosa-validate", "tosa_validate")
# These two are tables, and `target` chooses from one, so no option declares them.
INPUT_SHAPES = "input-shapes"
_OWN_KEYS = ("target", "targets", INPUT_SHAPES)


class Config:
    """The settings of one file, or with no `path`, the defaults. `files` are all that were read to find them."""

    def __init__(self, table: dict[str, Any], path: str | None = None) -> None:
        self.table = table
        self.path = path
        self.name = file_name(path or "")
        folder = os.path.dirname(path or "")  # A device's file is found from the settings that name it.
        self.named_devices = {name: device_named(text, folder) for name, text in _subtable(table, "targets").items()}
        self.devices = [self.device(text, folder) for text in strings(table.get("target"), "target")]
        files = path, *(each.file for each in (*self.named_devices.values(), *self.devices))
        self.files = [each for each in files if each]
        if "target" in table and not self.devices:
            raise UsageError("target is an empty list; leave it out to allow everything")
        self.shapes = valid_shapes(_subtable(table, INPUT_SHAPES))

    def device(self, text: str, folder: str = "") -> Device:
        """Returns a target by the name that the user gave it, or in any of the usual spellings."""
        if text in self.named_devices:
            return self.named_devices[text]
        try:
            return device_named(text, folder)
        except UsageError:
            if not is_file_name(text) and (suggestion := did_you_mean(text, self.named_devices)):
                raise UsageError(f"no target is named {text!r}{suggestion}") from None
            raise

    def path_of(self, name: str) -> str:
        """Returns a setting's file from the folder of the settings. One that is not there may be a tool's own."""
        path = os.path.join(os.path.dirname(self.path or ""), name)
        return path if os.path.exists(path) or os.path.exists(name) else name

    def choose_devices(self, given: Iterable[str]) -> Sequence[Device | None]:
        """Returns the devices that are given, or else those configured, or else None for the widest target."""
        chosen = [self.device(text) for text in given] or self.devices
        return list({each.spelling: each for each in chosen}.values()) or [None]

    def target_settings(self, given: Sequence[str]) -> dict[str, object]:
        """Returns the settings that choose the targets, for a report to list. Targets that are `given` win."""
        values = {"target": self.table["target"]} if "target" in self.table and not given else {}
        chosen = given or several(self.table.get("target"))
        named = _subtable(self.table, "targets").items()
        return values | {f"targets.{name}": text for name, text in named if name in chosen}


def find_config(command: str) -> Config:
    """Reads the nearest pyproject.toml that has our table, in the working directory or above it."""
    try:
        folder = os.getcwd()
    except OSError:
        return Config({})
    path, config, read = _FILE, None, []
    while config is None:
        if os.path.isfile(path):
            read.append(path)
            config = _parse(path, command)
        folder, name = os.path.split(folder)
        if not name:
            break
        path = os.path.join(folder, _FILE)
    config = config or Config({})
    config.files += read
    return config


def load_config(path: str, command: str) -> Config:
    config = _parse(path, command)
    if config is None:
        raise UsageError(f"{file_name(path)} has no [tool.{_TABLE}] table")
    return config


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError:
        raise UsageError(f"{file_name(path)}: TOML must be saved as UTF-8") from None
    except OSError as error:
        raise UsageError(f"{file_name(path)}: {error.strerror}") from None


def _parse(path: str, command: str) -> Config | None:
    """Returns None if the file has no table of ours."""
    import tomllib  # It takes some 5 ms, and many checks meet no pyproject.toml.

    text = _read(path)
    try:
        document = tomllib.loads(text)
        _reject_misnamed_table(document)
        tools = _subtable(document, "tool")
        if _TABLE not in tools:
            return None
        table = _subtable(tools, _TABLE)
        _validate(table, command)
        return Config(table, path)
    except (ValueError, RecursionError) as error:  # tomllib's own errors, and a UsageError, are ValueErrors.
        if not any(name in text.lower() for name in _SPELLINGS):
            return None  # A broken file that never names us is another project's business.
        raise UsageError(f"{file_name(path)}: {error}") from None


def _reject_misnamed_table(document: dict[str, Any]) -> None:
    for prefix, table in ("", document), ("tool.", document.get("tool")), ("tools.", document.get("tools")):
        for name in table if isinstance(table, dict) else ():
            if name.lower() in _SPELLINGS and prefix + name != f"tool.{_TABLE}":
                raise UsageError(f"the table is [tool.{_TABLE}], not [{prefix}{name}]")


def _validate(table: dict[str, Any], command: str) -> None:
    """Raises UsageError for a wrong key or value. Other commands are loaded only for a key that this one lacks."""
    declared = _settings_of([command])
    if not table.keys() <= {*_OWN_KEYS, *declared}:
        declared = _settings_of(NAMES) | declared
    for key, value in table.items():
        if key in declared:
            declared[key].validated(value, key)
        elif key not in _OWN_KEYS:
            keys = [*_OWN_KEYS, *declared]
            advice = did_you_mean(key, keys) or f"; the keys are {', '.join(keys)}"
            raise UsageError(f"unknown key {key!r} in [tool.{_TABLE}]{advice}")


def _settings_of(commands: Iterable[str]) -> dict[str, Option]:
    return {option.key: option for name in commands for option in command_named(name).options if option.setting}


def _subtable(table: dict[str, Any], key: str) -> dict[str, Any]:
    value = table.get(key, {})
    if not isinstance(value, dict):
        raise UsageError(f"{key} must be a table, not {value!r}")
    return value
