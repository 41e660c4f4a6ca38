"""The command line and the settings, put together. The command line wins, or adds to a list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from tosa_validator.check.options import Options, several
from tosa_validator.cli.config import Config, find_config, load_config
from tosa_validator.core.errors import UsageError
from tosa_validator.core.settings import Settings


def config_from(arguments: SimpleNamespace) -> Config:
    if arguments.config is None:
        return Config({}) if arguments.no_config else find_config()
    if arguments.no_config:
        raise UsageError("--config and --no-config contradict each other")
    return load_config(arguments.config)


def settings_from(arguments: SimpleNamespace, config: Config, targets: Sequence[str] | None = None) -> Settings | None:
    """Those in force. `targets` are the ones that were asked for, if not by --target."""
    flags = vars(arguments)
    shapes = given_shapes(arguments) if "input_shape" in flags else {}
    return config.in_force(flags, several(arguments.target) if targets is None else targets, shapes)


def options_from(
    arguments: SimpleNamespace, config: Config, several_files: bool = False, targets: Sequence[str] | None = None
) -> Options:
    """A command need not have every flag."""
    flags, shapes = vars(arguments), given_shapes(arguments)
    constraints, modules = _constraints(flags.get("constraints"))
    given = Options(
        input_shapes=None if several_files else shapes,
        default_shapes=shapes if several_files else None,
        rounding=flags.get("rounding"),
        exact=flags.get("exact", False),
        signature=flags.get("signature"),
        part=flags.get("part"),
        accept=flags.get("accept", ()),
        accept_custom=flags.get("accept_custom", ()),
        accept_io=flags.get("accept_io", False),
        accept_operator=flags.get("accept_operator", ()),
        vela=flags.get("vela", False),
        constraints=constraints,
        settings=settings_from(arguments, config, targets),
        files=[*config.files, *modules],
    )
    return given.on_top_of(config.options)


def given_shapes(arguments: SimpleNamespace) -> dict[str, str]:
    shapes = {}
    for text in arguments.input_shape:
        name, equals, shape = text.rpartition("=")
        if not equals:
            raise UsageError(
                f"--input-shape takes the input's name or position too, as in NAME=1x96x96x3, not {text!r}"
            )
        shapes[name] = shape
    return shapes


def whole_number(text: str | None, flag: str, default: int) -> int:
    if text is None:
        return default
    if not text.isdecimal() or len(text) > 20:
        raise UsageError(f"{flag} takes a whole number, not {text!r}")
    return int(text)


def _constraints(path: str | None) -> tuple[Sequence[Callable[[Any], bool]], list[str]]:
    if path is None:
        return (), []
    from tosa_validator.cli.constraints_file import load_constraints

    return load_constraints(path)
