"""The command line and the settings, put together. A flag replaces its setting, or adds to one that is a list."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from tosa_validator.check.options import CHECK_OPTIONS, Options, valid_shapes
from tosa_validator.cli.commands import CONFIG, NO_CONFIG, command_named
from tosa_validator.cli.config import INPUT_SHAPES, Config, find_config, load_config
from tosa_validator.cli.constraints_file import load_constraints
from tosa_validator.core.declared_options import Option, several
from tosa_validator.core.errors import UsageError
from tosa_validator.core.settings import Settings
from tosa_validator.devices.device import Device


class Arguments:
    """What one `command` was asked to do. `typed` has its operands and flags by name, as they were typed."""

    def __init__(self, command: str, typed: Mapping[str, Any]) -> None:
        self.command = command
        self.typed = typed
        self._options = command_named(command).options

    def __getitem__(self, option: Option) -> Any:
        """Returns the validated value of an option, from its flag or else from its setting."""
        return option.validated(self._with_setting(option), option.flag)

    def _with_setting(self, option: Option) -> Any:
        typed = self.typed[option.name]
        if not option.setting or option.key not in self.config.table or self._replaces_setting(option):
            return typed
        setting = self.config.table[option.key]
        if option.is_path:
            return self.config.path_of(setting)
        return [*several(setting), *typed] if option.repeats else setting

    def _replaces_setting(self, option: Option) -> bool:
        return not option.repeats and self.typed[option.name] not in (None, False)

    @cached_property
    def config(self) -> Config:
        path, ignored = self[CONFIG], self[NO_CONFIG]
        if path is None:
            return Config({}) if ignored else find_config(self.command)
        if ignored:
            raise UsageError("--config and --no-config contradict each other")
        return load_config(path, self.command)

    def device(self) -> Device | None:
        """Returns the device of a command that works with one target."""
        first, *others = self.config.choose_devices(several(self.typed["target"]))
        if others:
            raise UsageError(f"{self.config.path} sets several targets: choose one with --target")
        return first

    def shapes(self) -> dict[str, str]:
        """Returns the shapes that --input-shape gives, by the input's name or position."""
        shapes = {}
        for text in self.typed.get("input_shapes", ()):
            name, equals, shape = text.rpartition("=")
            if not equals:
                raise UsageError(
                    f"--input-shape takes the input's name or position too, as in NAME=1x96x96x3, not {text!r}"
                )
            shapes[name] = shape
        return shapes

    def check_options(self, several_files: bool = False, targets: Sequence[str] | None = None) -> Options:
        """Returns the options for a check. Among `several_files`, a shape may be meant for another file."""
        config, shapes = self.config, valid_shapes(self.shapes())
        given = {each.name: self._with_setting(each) for each in self._options if each in CHECK_OPTIONS.values()}
        path = given.get("constraints")
        given["constraints"], modules = ((), []) if path is None else load_constraints(path)
        given["input_shapes"] = None if several_files else shapes
        return replace(
            Options.validated(given),
            default_shapes=config.shapes | shapes if several_files else config.shapes,
            settings=self.settings(targets),
            files=(*config.files, *modules, *several(given.get("vela_config"))),
        )

    def settings(self, targets: Sequence[str] | None = None) -> Settings | None:
        """Returns the settings that are in force. `targets` are those that were asked for, if not by --target."""
        values = self.config.target_settings(several(self.typed["target"]) if targets is None else targets)
        if "input_shapes" in self.typed:
            configured, typed = self.config.table.get(INPUT_SHAPES, {}), self.shapes()
            values |= {f"{INPUT_SHAPES}.{name}": shape for name, shape in configured.items() if name not in typed}
        keys = {each.key for each in self._options if each.setting and not self._replaces_setting(each)}
        for key, value in self.config.table.items():
            if key in keys and value is not False and value != []:
                values[key] = value
        return Settings(self.config.name, values) if values else None
