"""A process of its own for LiteRT and other native code, which can abort or loop for ever on some models.

multiprocessing would either fork a caller that may have threads, or run the caller's script again.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, Self, TypeVar, cast

from tosa_validator.core import limits
from tosa_validator.core.errors import RunError

_Result = TypeVar("_Result")
# The two processes may not read quite the same time.
_CLOCK_TICK = 0.05
_QUOTED_CHARACTERS = 400


class OutOfTime(RunError):
    """A runtime ran out of time, so other inputs are not worth trying."""


def one_line(said: str) -> str:
    """The start of what a runtime printed, which is where it names the cause, less its remarks."""
    causes = (line for line in said.splitlines() if not line.startswith(("INFO:", "WARNING:")))
    line = " ".join(" ".join(causes).split())
    return line if len(line) <= _QUOTED_CHARACTERS else line[:_QUOTED_CHARACTERS] + "..."


class Worker:
    """A process for native code, for use in a `with`. It starts at the first call, and again after a crash."""

    def __init__(self, seconds: int = limits.MAX_RUN_SECONDS) -> None:
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self._log = tempfile.TemporaryFile(buffering=0)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._log.close()

    def call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Call a module's function there. Raises RunError if that does, crashes, or takes too long."""
        process = self._process = self._process or self._start()
        requests, answers = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        # The process shares this position, and would leave a gap before what it next prints.
        self._log.seek(0)
        self._log.truncate()
        began = time.monotonic()
        try:
            pickle.dump((self._seconds, function, arguments), requests)
            requests.flush()
            answer: _Result | RunError = pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError):  # On Windows, a closed pipe is a plain OSError.
            status = process.wait()
            self._stop()
            if time.monotonic() - began >= self._seconds - _CLOCK_TICK:
                raise OutOfTime(f"it did not finish in {self._seconds} s") from None
            answer = RunError(ending(status))
        if isinstance(answer, RunError):
            raise RunError(f"{answer} ({said})" if (said := self._said()) else str(answer))
        return answer

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:
                process.kill()

    def _said(self) -> str:
        self._log.seek(0)
        return one_line(self._log.read().decode(errors="replace"))


def ending(status: int) -> str:
    """How a process that failed came to its end."""
    return f"it crashed: {signal.strsignal(-status)}" if status < 0 else f"it exited with status {status}"


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # The runtimes print to both.
    while True:
        try:
            seconds, function, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        # Its thread needs no lock of Python's, so it ends this process inside a kernel, and if the caller is gone.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            answer = function(*arguments)
        except RunError as error:
            answer = error
        except Exception as error:
            answer = RunError(one_line(f"{type(error).__name__}: {error}"))
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
