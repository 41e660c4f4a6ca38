"""The commands. Each is a module here with a `COMMAND`, and a `run(arguments)` that returns the exit status.

Help and unfamiliar settings load every command, so one that needs numpy imports that part inside its `run`.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tosa_validator.core import lazy
from tosa_validator.core.declared_options import Option

# In the order of the help.
NAMES = (
    "check",
    "export",
    "fix",
    "run",
    "verify",
    "compile",
    "explain",
    "diff",
    "targets",
    "suite",
    "test",
)


class Command(NamedTuple):
    """`operands` has the help of each positional argument. The one named `paths` takes several values.

    `library` names the public functions that do the same. A test fails if one of them lacks an option.
    """

    help: str
    operands: Mapping[str, str]
    options: Sequence[Option]
    library: Sequence[str]


def command_named(name: str) -> Command:
    command: Command = lazy.load(f"cli.commands.{name}:COMMAND")
    return command


TARGET = Option(
    "-t --target", "TARGET", "such as TOSA-1.0+INT+8k, ethos-u55 or DEVICE.toml (see `tosa-validate targets`)"
)
# Every command takes these two, without listing them.
CONFIG = Option("--config", "FILE", "take [tool.tosa-validator] from this file, not the nearest pyproject.toml")
NO_CONFIG = Option("--no-config", None, "ignore pyproject.toml")
