"""The two kinds of back end: a command, and a Python function."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import Protocol, TypeAlias

import numpy as np
import numpy.typing as npt

from tosa_validator.core.errors import UsageError
from tosa_validator.formats.descriptions import read_stored
from tosa_validator.interpreter.arrays import Array
from tosa_validator.testing.causes import complaint_in
from tosa_validator.testing.jobs import Job
from tosa_validator.testing.results import Verdict

BackendFunction: TypeAlias = Callable[[Path, dict[str, Array]], Mapping[str, npt.ArrayLike] | Sequence[npt.ArrayLike]]

PLACEHOLDER = "{desc}"
# So much is kept of each end of what a back end prints.
_KEPT_BYTES = 2000
# A shell that wraps a back end gives these if it cannot start it.
_NOT_STARTED = (126, 127)
_FAULTS = ("SIGILL", "SIGTRAP", "SIGABRT", "SIGBUS", "SIGFPE", "SIGKILL", "SIGSEGV")
# The status for each signal. A shell reports its child's fault as 128 plus its number, and a Python script as 256 less.
_SIGNAL_NAMES = {
    status: each.name
    for each in signal.Signals
    for status in ((-each, 128 + each, 256 - each) if each.name in _FAULTS else (-each,))
}
_WINDOWS_FAULT = 0xC0000000


class Refusal(Exception):
    """A Python back end raises this to refuse a graph. Any other exception counts as a crash."""


@dataclass(frozen=True)
class Reply:
    """A back end's `outputs` by name, or the `failure` that it ended in, and what it `printed`."""

    failure: Verdict | None = None
    outputs: Mapping[str, Array] = field(default_factory=dict)
    printed: str = ""


class Backend(Protocol):
    def run(self, job: Job) -> Reply: ...


class CommandBackend:
    """A command, which is split into words as a shell would and then run without one. Threads may share it."""

    def __init__(self, command: str, seconds: float) -> None:
        try:
            self._words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
        except ValueError as error:
            raise UsageError(f"the back end's command cannot be split into words: {str(error).lower()}") from None
        if not any(PLACEHOLDER in word for word in self._words[1:]):
            raise UsageError(f"the back end's command needs {PLACEHOLDER}, as in 'my-backend {PLACEHOLDER}'")
        if shutil.which(self._words[0]) is None:
            raise UsageError(f"the back end {self._words[0]!r} is not a program that can be run")
        self._seconds = seconds
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_stopped = False

    def run(self, job: Job) -> Reply:
        process, kept = self._start(job), bytearray()
        reader = threading.Thread(target=_keep_both_ends, args=(process.stdout, kept), daemon=True)
        reader.start()
        try:
            status = process.wait(self._seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            self._end(process)
        reader.join(1)  # A process that has left the group may hold the pipe for ever.
        printed = kept.decode(errors="replace").replace(f"{job.description.parent}{os.sep}", "").strip()
        if status is None:
            return Reply(Verdict("hung", f"it was stopped after {self._seconds:g} s"), printed=printed)
        if status:
            return Reply(_ending(status, printed), printed=printed)
        try:
            written = {port.name: read_stored(path, port.type) for port, path in job.outputs.items() if path.is_file()}
        except (UsageError, MemoryError) as error:
            detail = str(error).replace(f"{job.description.parent}{os.sep}", "")
            return Reply(Verdict("no-output", "an output's file cannot be read", detail), printed=printed)
        return Reply(None, written, printed)

    def stop(self) -> None:
        """Ends every run that is under way, and lets no other start."""
        with self._lock:
            self._is_stopped = True
        for process in list(self._running):
            self._end(process)

    def _start(self, job: Job) -> subprocess.Popen[bytes]:
        words = [word.replace(PLACEHOLDER, str(job.description)) for word in self._words]
        with self._lock:
            if self._is_stopped:
                raise KeyboardInterrupt
            try:
                process = subprocess.Popen(
                    words,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            except OSError as error:
                raise UsageError(f"the back end {words[0]!r} cannot be started: {error.strerror}") from None
            self._running.add(process)
        return process

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        """Kills the whole group, since a wrapper's children outlive it."""
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self._running.discard(process)


def _keep_both_ends(pipe: BufferedReader, kept: bytearray) -> None:
    gap = b"\n...\n"
    with pipe:
        while chunk := pipe.read1():
            kept += chunk
            if len(kept) > 2 * _KEPT_BYTES + len(gap):
                kept[_KEPT_BYTES:-_KEPT_BYTES] = gap


def _ending(status: int, printed: str) -> Verdict:
    """Tells a crash from a refusal."""
    cause, line = complaint_in(printed)
    if status in _SIGNAL_NAMES:
        return Verdict("crashed", f"it was ended by {_SIGNAL_NAMES[status]}", line)
    if status in _NOT_STARTED or not 0 < status < _WINDOWS_FAULT:
        return Verdict("crashed", f"it exited with status {status}", line)
    return Verdict("refused", cause or f"it exited with status {status}", line)


@dataclass(frozen=True)
class FunctionBackend:
    """A function from a graph's file and its inputs to its outputs, which runs in this process."""

    function: BackendFunction

    def run(self, job: Job) -> Reply:
        try:
            given = self.function(job.graph, {name: array.copy() for name, array in job.inputs.items()})
            if isinstance(given, list | tuple) and len(given) == len(job.outputs):
                given = {port.name: array for port, array in zip(job.outputs, given, strict=True)}
            if not isinstance(given, Mapping):
                return Reply(Verdict("no-output", "it returned neither a dict of the outputs nor a list of them all"))
            return Reply(None, {name: np.asarray(array) for name, array in given.items()})
        except Refusal as refusal:
            cause, line = complaint_in(str(refusal))
            return Reply(Verdict("refused", cause or "it raised Refusal", line), printed=str(refusal))
        except (Exception, SystemExit) as error:
            verdict = Verdict("crashed", f"it raised {type(error).__name__}", str(error))
            return Reply(verdict, printed=traceback.format_exc().strip())
