"""IREE on the CPU as a back end. It needs `pip install iree-base-compiler iree-base-runtime`.

tosa-validate suite --target TOSA-1.0+INT+FP+8k --format mlir -o suite
tosa-validate test suite --backend 'python examples/backend_iree.py {desc}'
"""

import json
import sys
from pathlib import Path

import numpy as np
from iree import compiler, runtime

FLAGS = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]

folder = Path(sys.argv[1]).parent
description = json.loads(Path(sys.argv[1]).read_text())
text = (folder / description["mlir_file"]).read_text()
try:
    binary = compiler.compile_str(text, input_type="tosa", extra_args=FLAGS)
except compiler.CompilerToolError as error:
    sys.exit(str(error).partition("Diagnostics:")[2])
module = runtime.load_vm_flatbuffer(binary, driver="local-sync")
results = module.main(*(np.load(folder / file) for file in description["ifm_file"]))
for file, result in zip(description["ofm_file"], results if isinstance(results, tuple) else [results], strict=True):
    values = result.to_host()
    # IREE gives an i48 in 64 bits, without extending its sign.
    np.save(folder / file, values << 16 >> 16 if values.dtype == np.int64 and "i48>" in text else values)
