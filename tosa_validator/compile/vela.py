"""Runs Vela, in processes of its own since it can abort, and reads what it prints and writes."""

import csv
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from tosa_validator.compile import tether
from tosa_validator.compile.board import Board
from tosa_validator.compile.failures import NotCompiled
from tosa_validator.core import limits
from tosa_validator.core.errors import UsageError
from tosa_validator.core.worker import one_line

_REFUSAL = re.compile(
    r"^Warning \(supported operators\) operator: (\S+), ofm: '(.*)'\nReason: ((?:[^#\n].*\n)+)", re.MULTILINE
)
_ALLOCATION = re.compile(r"^Allocation, memory Sram.*\n.*\n((?: .*\n)*)", re.MULTILINE)
_ALLOCATED = re.compile(r"^ *(\d+) - *(\d+):[^:]*: *(\d+): *(\d+):[^:]*: (.*)", re.MULTILINE)
# Vela reads the board's configuration twice: in Python, and then in its core.
_WRONG_BOARD = re.compile(
    r"^ethosu\S*\.(?:CliOption|ConfigOption|InputFile)Error: (.*)"
    r"|^RuntimeError: .*?((?:[\w ]+ memory not configured|Error parsing \[.*))"
    r"|architecture_features\.py\", line .*\n(?: .*\n)*(?:Value|Key|Recursion)Error: (.*)",
    re.MULTILINE,
)
_CHATTER = re.compile(r"Warning|Tensor '.*dynamic signature|\s*$")


@dataclass(frozen=True)
class Run:
    """Vela's `output`, and the row of its `summary`.

    `reasons` are why it left operators on the CPU, by the name of their result. `peak` has the name and the size
    of each tensor that is in SRAM when that is fullest.
    """

    output: bytes
    summary: dict[str, str]
    reasons: dict[str, str]
    peak: Sequence[tuple[str, int]]

    @property
    def cycles(self) -> dict[str, int]:
        return {name: round(float(value)) for name, value in self.summary.items() if name.startswith("cycles_")}

    @property
    def sram_bytes(self) -> int:
        return round(float(self.summary["sram_memory_used"]) * 1024)


class Job:
    """One run of Vela on a file, beside which it writes. It starts at once."""

    def __init__(self, file: Path, flags: Sequence[str]) -> None:
        self._file = file
        self._is_late = False
        # -P keeps a module of the working directory from standing in for one of Vela's.
        vela = [sys.executable, "-P", "-m", "ethosu.vela", file.name, "--output-dir=.", "--verbose-allocation", *flags]
        with file.with_name("out").open("wb") as out, file.with_name("err").open("wb") as err:
            command = [sys.executable, "-I", "-S", tether.__file__, *vela]
            self._process = subprocess.Popen(command, cwd=file.parent, stdin=subprocess.PIPE, stdout=out, stderr=err)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def wait(self) -> None:
        try:
            self._process.wait(limits.MAX_VELA_SECONDS)
        except subprocess.TimeoutExpired:
            self._is_late = True
        self.stop()

    def stop(self) -> None:
        if self._process.stdin:
            self._process.stdin.close()
        self._process.wait()

    def result(self) -> Run:
        """Waits for Vela. Raises NotCompiled if it fails on the file, and UsageError if it refuses the board."""
        self.wait()
        file = self._file
        out, err = (file.with_name(name).read_text("utf-8", "replace") for name in ("out", "err"))
        if wrong := _WRONG_BOARD.search(err):
            said = wrong[1] or wrong[2] or f"a value is wrong ({wrong[3]})"
            said = said.strip("'\" ").removeprefix("Error: ")
            raise UsageError(f"Vela refuses the board's configuration: {said}")
        reasons = {name: "; ".join(reason.splitlines()) for _, name, reason in _REFUSAL.findall(out)}
        summary = next(file.parent.glob("*_summary_*.csv"), None)
        if self._process.returncode or summary is None:
            raise NotCompiled(self._error(out, err), reasons)
        with summary.open(encoding="utf-8") as rows:
            figures = next(csv.DictReader(rows))
        return Run(file.with_name(f"{file.stem}_vela.tflite").read_bytes(), figures, reasons, _peak(out))

    def _error(self, out: str, err: str) -> str:
        """Returns the end of what Vela printed, without any traceback."""
        status = self._process.returncode
        if self._is_late:
            return f"Vela was stopped after {limits.MAX_VELA_SECONDS} seconds"
        if tether.SIGNALLED < status < 2 * tether.SIGNALLED:
            return f"Vela crashed with signal {status - tether.SIGNALLED}"
        if "RuntimeError: " in err:  # Vela's core gives the cause first, and can take several lines.
            return one_line(err.rpartition("RuntimeError: ")[2])
        for stream in err, _REFUSAL.sub("", out):
            if lines := [line for line in stream.splitlines() if not _CHATTER.match(line)]:
                return one_line(lines[-1])
        return f"Vela ended with status {status} and no result"


def _peak(printed: str) -> list[tuple[str, int]]:
    """Returns the tensors that are live at the fullest time of any subgraph, from Vela's tables of allocations."""
    fullest: list[tuple[str, int]] = []
    for table in _ALLOCATION.findall(printed):
        rows = [(int(a), int(b), int(size), int(usage), name) for a, b, size, usage, name in _ALLOCATED.findall(table)]
        # A tensor's usage is the highest in its life, so the peak begins with one of those that share the highest.
        highest = max((usage for _, _, _, usage, _ in rows), default=0)
        for time in {start for start, _, _, usage, _ in rows if usage == highest}:
            live = [(name, size) for start, end, size, _, name in rows if start <= time <= end]
            fullest = max(fullest, live, key=lambda tensors: sum(size for _, size in tensors))
    return fullest


class Vela:
    """Vela for one board, for use in a `with`. It runs a job for each core at most, and no job twice."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self._jobs: dict[tuple[bytes, tuple[str, ...]], Job] = {}

    def __enter__(self) -> Self:
        self._folder = TemporaryDirectory(prefix="tosa-validate-")
        return self

    def __exit__(self, *_: object) -> None:
        for job in self._jobs.values():
            job.stop()
        self._folder.cleanup()

    def start(self, data: bytes, suffix: str, flags: Sequence[str] = ()) -> Job:
        """Starts to compile a file's bytes. `flags` are added to the board's, and win over them."""
        key = sha256(data).digest(), tuple(flags)
        if key not in self._jobs:
            running = [job for job in self._jobs.values() if job.is_running]
            if len(running) >= (os.cpu_count() or 1):
                running[0].wait()
            file = Path(self._folder.name, str(len(self._jobs)), f"network{suffix}")
            try:
                file.parent.mkdir()
                file.write_bytes(data)
                self._jobs[key] = Job(file, [*self._board_flags(file.parent), *flags])
            except OSError as error:
                raise UsageError(f"Vela could not be run: {error}") from None
        return self._jobs[key]

    def _board_flags(self, folder: Path) -> list[str]:
        if self.board.config is None:
            return self.board.flags()
        (copy := folder / "board.ini").write_text(self.board.config, "utf-8")
        return [*self.board.flags(), f"--config={copy.absolute()}"]
