"""Settings from `[tool.tosa-validator]` in a pyproject.toml."""

from __future__ import annotations

import os

from tosa_validator.checker import ROUNDINGS, file_name, shape_from, target_from
from tosa_validator.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from tosa_rules import Target

_TABLE = "tosa-validator"
# A table that was overlooked would leave the target wide open, so near misses are refused.
_SPELLINGS = (_TABLE, "tosa_validator", "tosa-validate", "tosa_validate")
_KEYS = ("target", "targets", "input-shapes", "rounding", "accept", "accept-custom")


class Config:
    """The settings of one file, or with no `path`, the defaults."""

    __slots__ = ("path", "named_targets", "targets", "input_shapes", "rounding", "accept", "accept_custom")

    def __init__(self, table: dict[str, Any], path: str | None = None) -> None:
        _reject_unknown_keys(table)
        self.path = path
        self.named_targets = {name: target_from(text) for name, text in _subtable(table, "targets").items()}
        self.targets = [self.target(text) for text in _strings(table, "target")]
        if "target" in table and not self.targets:
            raise UsageError("target is an empty list; leave it out to allow everything")
        self.input_shapes = {name: shape_from(shape, name) for name, shape in _subtable(table, "input-shapes").items()}
        self.rounding: str | None = table.get("rounding")
        if self.rounding not in (None, *ROUNDINGS):
            raise UsageError(f'rounding must be "double" or "single", not {self.rounding!r}')
        self.accept = _strings(table, "accept")
        self.accept_custom = _strings(table, "accept-custom")
        if self.accept:
            from tosa_validator.rule_index import require_known

            require_known(self.accept)

    def target(self, text: str) -> Target:
        """A target by the name that the user gave it, or in any of the usual spellings."""
        if text in self.named_targets:
            return self.named_targets[text]
        try:
            return target_from(text)
        except UsageError:
            from tosa_validator.suggest import did_you_mean

            if suggestion := did_you_mean(text, self.named_targets):
                raise UsageError(f"no target is named {text!r}{suggestion}") from None
            raise

    def choose_targets(self, given: Iterable[str]) -> Sequence[Target | None]:
        """Those given, else those configured, else None, which stands for the widest."""
        chosen = [self.target(text) for text in given] or self.targets
        return list({str(target): target for target in chosen}.values()) or [None]

    def choose_target(self, given: str | None) -> Target | None:
        """The same, for a command that works with one target."""
        first, *others = self.choose_targets([] if given is None else [given])
        if others:
            raise UsageError(f"{self.path} sets several targets: choose one with --target")
        return first


def find_config() -> Config:
    """From the nearest pyproject.toml that has our table, in the working directory or above it."""
    try:
        folder = os.getcwd()
    except OSError:
        return Config({})
    while True:
        path = os.path.join(folder, "pyproject.toml")
        if os.path.isfile(path) and _could_hold_table(data := _read(path)) and (config := _parse(data, path)):
            return config
        folder, name = os.path.split(folder)
        if not name:
            return Config({})


def load_config(path: str) -> Config:
    config = _parse(_read(path), path)
    if config is None:
        raise UsageError(f"{file_name(path)} has no [tool.{_TABLE}] table")
    return config


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise UsageError(f"{file_name(path)}: {error.strerror}") from None


def _could_hold_table(data: bytes) -> bool:
    """Whether our name stands as a key might. Importing tomllib to be sure takes as long as a check."""
    # Without its zero bytes a UTF-16 file passes too, and so is refused rather than overlooked.
    bare = data.translate(None, b"\"' \t\0").lower().decode("latin-1")
    headers = (form.format(name) for form in ("[{}]", "tool.{}", "tools.{}") for name in _SPELLINGS)
    return any(header in bare for header in headers) or any(_TABLE + follower in bare for follower in "].=")


def _parse(data: bytes, path: str) -> Config | None:
    import tomllib

    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
        _reject_misnamed_table(document)
        tools = _subtable(document, "tool")
        return Config(_subtable(tools, _TABLE), path) if _TABLE in tools else None
    except UnicodeDecodeError:
        raise UsageError(f"{file_name(path)}: TOML must be saved as UTF-8") from None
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
            from tosa_validator.suggest import did_you_mean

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
