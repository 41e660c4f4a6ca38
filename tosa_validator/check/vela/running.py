"""Runs Vela on one file, in a process of its own since it can abort, and reads what it prints and writes."""

import csv
import re
import subprocess
import sys
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from tosa_validator.core import limits
from tosa_validator.core.errors import UsageError
from tosa_validator.report.vela import Compilation

_REFUSAL = re.compile(
    r"^Warning \(supported operators\) operator: (\S+), ofm: '(.*)'\nReason: ((?:.+\n)+)", re.MULTILINE
)
_CPU_OPERATORS = re.compile(r"^CPU operators = (\d+)", re.MULTILINE)
_CHATTER = re.compile(r"Warning|Tensor '.*dynamic signature|\s*$")
_LONGEST_ERROR = 300


@dataclass(frozen=True)
class Run:
    """`reasons` are why Vela left operators on the CPU, by the name of their result. `output` is the compiled model."""

    compilation: Compilation
    reasons: dict[str, str] = field(default_factory=dict)
    output: bytes = b""


def vela_version() -> str:
    try:
        return metadata.version("ethos-u-vela")
    except metadata.PackageNotFoundError:
        raise UsageError("Vela is not installed: pip install 'tosa-validator[vela]'") from None


def run_vela(file: Path, accelerator: str) -> Run:
    """Runs Vela on a file. Vela writes beside it, so it should be in a folder of its own."""
    # -P keeps a module of the working directory from standing in for one of Vela's.
    command = [sys.executable, "-P", "-m", "ethosu.vela", file.name, "--accelerator-config", accelerator]
    try:
        done = subprocess.run(
            [*command, "--output-dir", "."],
            cwd=file.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.MAX_VELA_SECONDS,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Run(Compilation(error=f"it was stopped after {limits.MAX_VELA_SECONDS} seconds"))
    reasons = {name: "; ".join(reason.splitlines()) for _, name, reason in _REFUSAL.findall(done.stdout)}
    counts = _CPU_OPERATORS.findall(done.stdout)
    summary = next(file.parent.glob("*_summary_*.csv"), None)
    if done.returncode or not counts or summary is None:
        return Run(Compilation(error=_error(done)), reasons)
    with summary.open(encoding="utf-8") as rows:
        figures = next(csv.DictReader(rows))
    cycles, sram = round(float(figures["cycles_total"])), round(float(figures["sram_memory_used"]) * 1024)
    output = file.with_name(f"{file.stem}_vela.tflite").read_bytes()
    return Run(Compilation(None, int(counts[-1]), cycles, sram), reasons, output)


def _error(done: subprocess.CompletedProcess[str]) -> str:
    """Returns the end of what Vela printed, which for an exception is the last line of the traceback."""
    if done.returncode < 0:
        return f"it crashed with signal {-done.returncode}"
    for stream in done.stderr, _REFUSAL.sub("", done.stdout):
        if lines := [line for line in stream.splitlines() if not _CHATTER.match(line)]:
            return lines[-1].strip().removeprefix("RuntimeError: ")[:_LONGEST_ERROR]
    return f"it ended with status {done.returncode} and no result"
