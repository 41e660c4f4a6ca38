"""The `tosa-validate` command. Each subcommand is the module of its name, with a `run` that returns the exit status."""

from __future__ import annotations

import gc
import sys

from tosa_validator.cli.options import parse_plain
from tosa_validator.cli.output import emit, warn
from tosa_validator.errors import ValidatorError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_FAILED = 2
# What a shell reports for a process that SIGINT or SIGPIPE ends.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def run(argv: Sequence[str]) -> int:
    collecting = gc.isenabled()
    try:
        arguments = parse_plain(argv)
        if arguments is None:
            from tosa_validator.cli.parser import parse

            arguments = parse(argv)
        if arguments.command != "suite":
            # The collector would scan a growing graph again and again, and find nothing.
            gc.disable()
        status: int = __import__(f"{__name__}.{arguments.command}", fromlist=["run"]).run(arguments)
        if sys.stdout is not None:
            emit("")  # A constraint of the user's may have printed.
    except ValidatorError as error:
        warn(f"tosa-validate: {error}")
        return _FAILED
    except MemoryError:
        warn("tosa-validate: out of memory")
        return _FAILED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        warn("tosa-validate: interrupted")
        return _INTERRUPTED
    finally:
        if collecting:
            gc.enable()
    return status
