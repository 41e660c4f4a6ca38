"""Vela as a back end, with our executor in place of an Ethos-U. It needs the extra `compile`.

tosa-validate test suite --only legal --backend 'python examples/backend_vela.py ethos-u55-128 {desc}'

The executor is not part of the public interface, so use the copy of this file that came with your version.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from tosa_validator import Runner
from tosa_validator.core.worker import Worker
from tosa_validator.npu.errors import FaultyFile, NotModelled
from tosa_validator.npu.executor import Executor

accelerator, folder = sys.argv[1], Path(sys.argv[2]).parent
description = json.loads(Path(sys.argv[2]).read_text())
graph = folder / description["tosa_file"]
vela = [sys.executable, "-m", "ethosu.vela", graph, "--accelerator-config", accelerator, "--output-dir", folder]
if status := subprocess.run(vela, stdout=subprocess.DEVNULL, check=False).returncode:
    sys.exit(status)
given = dict(zip(description["ifm_name"], description["ifm_file"], strict=True))
with Worker() as worker:
    try:
        executor = Executor((folder / f"{graph.stem}_vela.tflite").read_bytes(), worker)
        main = executor.model.subgraphs[0]
        if any(op.custom_code != "ethos-u" for op in main.operators):
            sys.exit("error: Vela left an operator off the NPU")
        results = executor.invoke([np.load(folder / given[x.name]) for x in main.inputs])
    except NotModelled as error:
        sys.exit(f"error: {error}")
    except FaultyFile as error:
        print(error, flush=True)
        os.abort()  # The file compiled, and faults on the device. That is a crash, and no refusal.
wanted = dict(zip(description["ofm_name"], description["ofm_file"], strict=True))
scalars = {port.name for port in Runner(graph).outputs if port.shape == ()}  # Vela gives these one dimension.
for tensor, values in zip(main.outputs, results, strict=True):
    np.save(folder / wanted[tensor.name], values.reshape(()) if tensor.name in scalars else values)
