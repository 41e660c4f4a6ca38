"""Time `tosa-validate` beside its peers, as whole processes in turns.

Run it with the Python that has tosa-validator installed from a wheel. `--peers` is a virtual environment with
tosa-checker, tosa-converter-for-tflite, tosa-tools and ethos-u-vela.

Linux counts the memory of this process in the peak of each that it starts, so it imports only the standard library.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]
OURS = Path(sys.executable).with_name("tosa-validate")
CHECKER = "import sys, tosa_checker; tosa_checker.TOSAChecker(sys.argv[1]).is_tosa_compatible()"
DEVICE, ACCELERATOR = "ethos-u85", "ethos-u85-256"
DOES_NOT_CONFORM = 1


@dataclass
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.mebibytes:.0f} MiB"


def measure(command: Command) -> Cost:
    """The CPU time and peak memory of a command, which must succeed or, if it is a check, reach a verdict."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    finished = (0, DOES_NOT_CONFORM) if command[:2] == [OURS, "check"] else (0,)
    if os.waitstatus_to_exitcode(status) not in finished:
        sys.exit(f"this failed: {' '.join(map(str, command))}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def summary(costs: tuple[Cost, ...]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))


def beside_checker(model: Path, peers: Path, scratch: Path) -> tuple[Command, Command]:
    """`check`, beside tosa-checker."""
    return [OURS, "check", model], [peers / "bin/python", "-c", CHECKER, model]


def device_beside_checker(model: Path, peers: Path, scratch: Path) -> tuple[Command, Command]:
    """`check` for a device, beside tosa-checker."""
    ours, theirs = beside_checker(model, peers, scratch)
    return [*ours, "--target", DEVICE], theirs


def beside_vela(model: Path, peers: Path, scratch: Path) -> tuple[Command, Command]:
    """`check` for a device, beside Vela compiling the model."""
    vela: Command = [peers / "bin/vela", model, "--accelerator-config", ACCELERATOR, "--output-dir", scratch]
    return [OURS, "check", model, "--target", DEVICE], vela


def beside_tosa_opt(model: Path, peers: Path, scratch: Path) -> tuple[Command, Command]:
    """`check` of the model's export as MLIR, beside tosa-opt with no passes."""
    text = scratch / "graph.mlir"
    measure([OURS, "export", model, "-o", text])
    # The program itself, so that the time of its Python launcher is not held against it.
    tosa_opt = next(peers.glob("lib/*/site-packages/tosa_tools/bin/tosa-opt"))
    return [OURS, "check", text], [tosa_opt, text, "-o", os.devnull]


def export_beside_check(model: Path, peers: Path, scratch: Path) -> tuple[Command, Command]:
    """`export` as .tosa, beside our own `check`."""
    return [OURS, "export", model, "-o", scratch / "graph.tosa"], [OURS, "check", model]


def export_beside_converter(model: Path, peers: Path, scratch: Path) -> tuple[Command, Command]:
    """`export` as MLIR, beside Arm's converter."""
    converter: Command = [peers / "bin/tosa-converter-for-tflite", model, "--text", "-o", scratch / "arm.mlir"]
    return [OURS, "export", model, "-o", scratch / "graph.mlir"], converter


def fix_beside_checker(model: Path, peers: Path, scratch: Path) -> tuple[Command, Command]:
    """`fix` for a device, beside tosa-checker."""
    _, theirs = beside_checker(model, peers, scratch)
    return [OURS, "fix", model, "--target", DEVICE, "-o", scratch / "fixed.tflite"], theirs


def run_beside_reference(model: Path, peers: Path, scratch: Path) -> tuple[Command, Command]:
    """`run` of the model's export on random inputs, beside Arm's reference model."""
    measure([OURS, "export", model, "-o", scratch / "graph.tosa"])
    measure([sys.executable, Path(__file__).with_name("describe.py"), scratch / "graph.tosa"])
    reference = next(peers.glob("lib/*/site-packages/tosa_tools/bin/tosa_reference_model"))
    return [OURS, "run", scratch / "desc.json"], [reference, "--test_desc", scratch / "desc.json"]


PAIRS: dict[str, Callable[[Path, Path, Path], tuple[Command, Command]]] = {
    "checker": beside_checker,
    "device": device_beside_checker,
    "vela": beside_vela,
    "mlir": beside_tosa_opt,
    "export": export_beside_check,
    "converter": export_beside_converter,
    "fix": fix_beside_checker,
    "run": run_beside_reference,
}


def main() -> None:
    pairs = "\n".join(f"{name:10} {pair.__doc__}" for name, pair in PAIRS.items())
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, epilog=pairs, formatter_class=formatter)
    parser.add_argument("pair", choices=PAIRS)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--peers", type=Path, required=True, help="the virtual environment of Arm's tools")
    parser.add_argument("--runs", type=int, default=7, help="turns, after one that warms the caches")
    args = parser.parse_args()
    for path in (*args.models, args.peers / "bin/python"):
        if not path.is_file():
            parser.error(f"{path} is not a file")

    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        for model in args.models:
            commands = PAIRS[args.pair](model, args.peers, Path(scratch))
            turns = [[measure(command) for command in commands] for _ in range(args.runs + 1)][1:]
            ratios.append(statistics.median(ours.seconds / theirs.seconds for ours, theirs in turns))
            ours, theirs = map(summary, zip(*turns, strict=True))
            print(f"{model.stem}: {ours}, beside {theirs}: {ratios[-1]:.2f}", flush=True)
    print(f"geometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
