"""The command line and the configuration, put together. The command line wins, or adds to a list."""

from __future__ import annotations

from tosa_validator.checker import Checker, shape_from
from tosa_validator.config import Config, find_config, load_config
from tosa_validator.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import SimpleNamespace

    from tosa_validator.user_constraints import Constraint


def config_from(arguments: SimpleNamespace) -> Config:
    if arguments.config is None:
        return Config({}) if arguments.no_config else find_config()
    if arguments.no_config:
        raise UsageError("--config and --no-config contradict each other")
    return load_config(arguments.config)


def checker_from(arguments: SimpleNamespace, config: Config) -> Checker:
    return Checker(
        config.input_shapes | given_shapes(arguments),
        arguments.rounding or config.rounding,
        arguments.signature,
        config.accept + arguments.accept,
        config.accept_custom + arguments.accept_custom,
        _constraints(arguments.constraints),
    )


def given_shapes(arguments: SimpleNamespace) -> dict[str, tuple[int, ...]]:
    shapes = {}
    for text in arguments.input_shape:
        name, equals, shape = text.rpartition("=")
        if not equals:
            raise UsageError(f"--input-shape takes the input's name too, as in NAME=1x96x96x3, not {text!r}")
        shapes[name] = shape_from(shape, name)
    return shapes


def whole_number(text: str | None, flag: str, default: int) -> int:
    if text is None:
        return default
    if not text.isdecimal() or len(text) > 20:
        raise UsageError(f"{flag} takes a whole number, not {text!r}")
    return int(text)


def _constraints(path: str | None) -> Sequence[Constraint]:
    if path is None:
        return ()
    from tosa_validator.cli.constraints import load_constraints

    return load_constraints(path)
