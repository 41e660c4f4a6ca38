"""Runs one command line, and turns each way of failing into a line and an exit status."""

from __future__ import annotations

import signal
import sys
from collections.abc import Sequence

from tosa_validator.cli.input_files import names_kept_from_options
from tosa_validator.cli.output import emit, warn
from tosa_validator.core import lazy
from tosa_validator.core.errors import ValidatorError

_FAILED = 2
# What a shell reports for a process that SIGINT or SIGPIPE ends.
_INTERRUPTED = 130
_PIPE_CLOSED = 141
_LONGEST_CAUSE = 300


def run(argv: Sequence[str]) -> int:
    try:
        # Imported here, so that a library that cannot be loaded does not end the process as "violates" does.
        from tosa_validator.cli.command_line import parse

        arguments = parse(names_kept_from_options(argv))
        _unwind_on_termination()
        status: int = lazy.load(f"cli.commands.{arguments.command}:run")(arguments)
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
    except Exception as error:  # Left alone, it would end the process with the status of "violates".
        if sys.flags.dev_mode:
            raise
        warn(f"tosa-validate: failed unexpectedly: {_one_line(error)}")
        return _FAILED
    return status


def _unwind_on_termination() -> None:
    """Treats these signals as Ctrl-C, so that no temporary file or worker stays behind."""
    for name in "SIGTERM", "SIGHUP":
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores SIGHUP.
            signal.signal(number, signal.default_int_handler)


def _one_line(error: BaseException) -> str:
    """Returns the first cause, since what wraps it may be a page of advice."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return " ".join(f"{type(error).__name__}: {error}".split())[:_LONGEST_CAUSE]
