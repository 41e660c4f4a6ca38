"""Runs the command on a small file, under a cap on memory and CPU time."""

import json
import os
import resource
import subprocess
import sys

MEMORY_CAP = 1 << 30
CPU_SECONDS_CAP = 30


def capped_verdict(data, folder):
    """The verdict. An `error` must come from one of our own limits, and not from the cap."""
    process = run_capped(data, folder, "check", "--format", "json")
    (result,) = json.loads(process.stdout)["results"]
    assert ("limit" in process.stderr) == (result["verdict"] == "error")
    return result["verdict"]


def run_capped(data, folder, *arguments):
    assert len(data) < 1 << 20
    path = folder / "file"
    path.write_bytes(data)
    process = subprocess.run(
        [sys.executable, "-m", "tosa_validator", *arguments, path],
        capture_output=True,
        text=True,
        preexec_fn=_cap,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        check=False,
    )
    assert process.returncode in (0, 1, 2), process.stderr
    return process


def _cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
