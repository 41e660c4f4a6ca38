"""Write a desc.json and seeded random inputs beside a graph: `python describe.py GRAPH`."""

import json
import sys
from pathlib import Path

import numpy as np

from tosa_validator import Runner


def describe(graph: Path) -> None:
    runner, random = Runner(graph), np.random.default_rng(0)
    description: dict[str, object] = {"tosa_file": graph.name}
    for role, ports in ("ifm", runner.inputs), ("ofm", runner.outputs):
        description[f"{role}_name"] = [port.name for port in ports]
        description[f"{role}_file"] = [f"{role}{at}.npy" for at in range(len(ports))]
    for at, port in enumerate(runner.inputs):
        reach = 1 if port.dtype.kind == "f" else 127
        np.save(graph.with_name(f"ifm{at}.npy"), random.uniform(-reach, reach, port.shape).astype(port.dtype))
    graph.with_name("desc.json").write_text(json.dumps(description))


if __name__ == "__main__":
    describe(Path(sys.argv[1]))
