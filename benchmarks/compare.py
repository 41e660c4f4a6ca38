"""Time `tosa-validate check` beside Arm's tools, as whole processes in turns, and our own phases one by one.

Run it with the Python that has tosa-validator installed from a wheel. `--peers` is a virtual environment
with tosa-checker, tosa-converter-for-tflite and tosa-tools.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]
CHECKER = "import sys, tosa_checker; tosa_checker.TOSAChecker(sys.argv[1]).is_tosa_compatible()"
PHASES = ("start-up", "read", "map", "check")
TOSA_OPT_PASSES = (
    "--tosa-convert-integer-type-to-signless",
    "--tosa-attach-target=level=none profiles=pro_int,pro_fp "
    "extensions=int16,int4,fft,variable,controlflow,doubleround",
    "--tosa-validate=strict-op-spec-alignment",
)


@dataclass
class Cost:
    seconds: float
    mebibytes: float
    failed: bool

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.mebibytes:.0f} MiB" + (" (failed)" if self.failed else "")


def measure(commands: list[Command]) -> Cost:
    """The CPU time and peak memory of commands that run one after another."""
    cost = Cost(0, 0, False)
    for command in commands:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        cost.seconds += usage.ru_utime + usage.ru_stime
        cost.mebibytes = max(cost.mebibytes, usage.ru_maxrss / 1024)
        cost.failed |= status != 0
    return cost


def median(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        max(cost.mebibytes for cost in costs),
        any(cost.failed for cost in costs),
    )


def contenders(model: Path, peers: Path, scratch: Path, with_converter: bool) -> dict[str, list[Command]]:
    tools: dict[str, list[Command]] = {
        "tosa-validate": [[Path(sys.executable).with_name("tosa-validate"), "check", model]],
        "tosa-checker": [[peers / "bin/python", "-c", CHECKER, model]],
    }
    if with_converter:
        graph = scratch / "graph.mlirbc"
        # The program itself, so that the time of its Python launcher is not held against it.
        tosa_opt = next(peers.glob("lib/*/site-packages/tosa_tools/bin/tosa-opt"))
        tools["converter and tosa-opt"] = [
            [peers / "bin/tosa-converter-for-tflite", model, "--bytecode", "-o", graph],
            [tosa_opt, graph, *TOSA_OPT_PASSES, "--emit-bytecode", "-o", os.devnull],
        ]
    return tools


def phases(model: Path) -> list[float]:
    command: Command = [sys.executable, Path(__file__).with_name("phases.py"), model]
    seconds: list[float] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--peers", type=Path, required=True, help="the virtual environment of Arm's tools")
    parser.add_argument("--runs", type=int, default=7, help="turns, after one that warms the caches")
    parser.add_argument("--no-converter", action="store_true", help="leave out the converter and tosa-opt")
    args = parser.parse_args()
    for path in (*args.models, args.peers / "bin/python"):
        if not path.is_file():
            parser.error(f"{path} is not a file")

    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        for model in args.models:
            tools = contenders(model, args.peers, Path(scratch), not args.no_converter)
            turns = [{name: measure(commands) for name, commands in tools.items()} for _ in range(args.runs + 1)][1:]
            ratios.append(statistics.median(t["tosa-validate"].seconds / t["tosa-checker"].seconds for t in turns))
            splits = zip(*(phases(model) for _ in range(args.runs)), strict=True)
            print(f"{model.stem}: {ratios[-1]:.2f} of tosa-checker's CPU time")
            for name in tools:
                print(f"  {name:24} {median([turn[name] for turn in turns])}")
            times = (f"{phase} {statistics.median(split):.3f}" for phase, split in zip(PHASES, splits, strict=True))
            print(f"  {'our phases, in seconds':24} {', '.join(times)}", flush=True)
    print(f"geometric mean: {statistics.geometric_mean(ratios):.2f} of tosa-checker's CPU time")


if __name__ == "__main__":
    main()
