"""Settings from `[tool.tosa-validator]` in a pyproject.toml."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from tosa_validator.check.options import Options
from tosa_validator.core.errors import UsageError
from tosa_validator.core.settings import Settings
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.devices.device import Device
from tosa_validator.devices.lookup import device_named, is_file_name
from tosa_validator.formats.source import file_name

_FILE = "pyproject.toml"
_TABLE = "tosa-validator"
# A table that was overlooked would leave the target wide open, so near misses are refused.
_SPELLINGS = (_TABLE, "tosa_validator", "tosa-validate", "tosa_validate")
_KEYS = (
    "target", "targets", "input-shapes", "rounding", "exact", "accept", "accept-custom", "accept-io", "accept-operator",
)  # fmt: skip


class Config:
    """The settings of one file, or with no `path`, the defaults. `files` are all that were read to find them."""

    __slots__ = ("path", "files", "_table", "named_devices", "devices", "options")

    def __init__(self, table: dict[str, Any], path: str | None = None) -> None:
        _reject_unknown_keys(table)
        self.path = path
        self._table = table
        folder = os.path.dirname(path or "")  # A device's file is found from the settings that name it.
        self.named_devices = {name: device_named(text, folder) for name, text in _subtable(table, "targets").items()}
        self.devices = [self.device(text, folder) for text in _strings(table, "target")]
        files = path, *(each.file for each in (*self.named_devices.values(), *self.devices))
        self.files = [each for each in files if each]
        if "target" in table and not self.devices:
            raise UsageError("target is an empty list; leave it out to allow everything")
        self.options = Options(
            default_shapes=_subtable(table, "input-shapes"),
            rounding=table.get("rounding"),
            exact=table.get("exact", False),
            accept=_strings(table, "accept"),
            accept_custom=_strings(table, "accept-custom"),
            accept_io=table.get("accept-io", False),
            accept_operator=table.get("accept-operator", ()),
        )

    def device(self, text: str, folder: str = "") -> Device:
        """A target by the name that the user gave it, or in any of the usual spellings."""
        if text in self.named_devices:
            return self.named_devices[text]
        try:
            return device_named(text, folder)
        except UsageError:
            if not is_file_name(text) and (suggestion := did_you_mean(text, self.named_devices)):
                raise UsageError(f"no target is named {text!r}{suggestion}") from None
            raise

    def choose_devices(self, given: Iterable[str]) -> Sequence[Device | None]:
        """Those given, else those configured, else None, which stands for the widest."""
        chosen = [self.device(text) for text in given] or self.devices
        return list({each.spelling: each for each in chosen}.values()) or [None]

    def choose_device(self, given: str | None) -> Device | None:
        """The same, for a command that works with one target."""
        first, *others = self.choose_devices([] if given is None else [given])
        if others:
            raise UsageError(f"{self.path} sets several targets: choose one with --target")
        return first

    def in_force(self, flags: Mapping[str, Any], targets: Sequence[str], shapes: Container[str]) -> Settings | None:
        """Those for which the command has a flag, unless the `flags`, `targets` and `shapes` given replace them."""
        if self.path is None:
            return None
        table = self._table
        values = {"target": table["target"]} if "target" in table and not targets else {}
        chosen = targets or _strings(table, "target")
        values |= {f"targets.{name}": text for name, text in _subtable(table, "targets").items() if name in chosen}
        if "input_shape" in flags:
            given = _subtable(table, "input-shapes").items()
            values |= {f"input-shapes.{name}": shape for name, shape in given if name not in shapes}
        for key, value in table.items():
            flag = key.replace("-", "_")
            # A flag that takes a list adds to the setting, and any other replaces it.
            is_replaced = flags.get(flag) and not isinstance(flags[flag], list)
            if key != "target" and flag in flags and not is_replaced and value is not False and value != []:
                values[key] = value
        return Settings(file_name(self.path), values) if values else None


def find_config() -> Config:
    """From the nearest pyproject.toml that has our table, in the working directory or above it."""
    try:
        folder = os.getcwd()
    except OSError:
        return Config({})
    path, config, read = _FILE, None, []
    while config is None:
        if os.path.isfile(path):
            read.append(path)
            config = _parse(text, path) if _could_hold_table(text := _read(path)) else None
        folder, name = os.path.split(folder)
        if not name:
            break
        path = os.path.join(folder, _FILE)
    config = config or Config({})
    config.files += read
    return config


def load_config(path: str) -> Config:
    config = _parse(_read(path), path)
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


def _could_hold_table(text: str) -> bool:
    """Whether our name stands as a key might. Importing tomllib to be sure takes as long as a check."""
    bare = f"\n{text}".translate(str.maketrans("", "", "\"' \t")).lower()
    headers = (form.format(name) for form in ("\n[{}]", "tool.{}", "tools.{}") for name in _SPELLINGS)
    return any(header in bare for header in headers) or any(_TABLE + follower in bare for follower in "].=")


def _parse(text: str, path: str) -> Config | None:
    import tomllib

    try:
        document = tomllib.loads(text)
        _reject_misnamed_table(document)
        tools = _subtable(document, "tool")
        return Config(_subtable(tools, _TABLE), path) if _TABLE in tools else None
    except (ValueError, RecursionError) as error:  # tomllib's own errors, and a UsageError, are ValueErrors.
        raise UsageError(f"{file_name(path)}: {error}") from None


def _reject_misnamed_table(document: dict[str, Any]) -> None:
    for prefix, table in ("", document), ("tool.", document.get("tool")), ("tools.", document.get("tools")):
        for name in table if isinstance(table, dict) else ():
            if name.lower() in _SPELLINGS and prefix + name != f"tool.{_TABLE}":
                raise UsageError(f"the table is [tool.{_TABLE}], not [{prefix}{name}]")


def _reject_unknown_keys(table: dict[str, Any]) -> None:
    for key in table:
        if key not in _KEYS:
            advice = did_you_mean(key, _KEYS) or f"; the keys are {', '.join(_KEYS)}"
            raise UsageError(f"unknown key {key!r} in [tool.{_TABLE}]{advice}")


def _subtable(table: dict[str, Any], key: str) -> dict[str, Any]:
    value = table.get(key, {})
    if not isinstance(value, dict):
        raise UsageError(f"{key} must be a table, not {value!r}")
    return value


def _strings(table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    strings = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in strings):
        raise UsageError(f"{key} must be a string or a list of strings, not {value!r}")
    return strings
