"""Arm's reference model as a back end. It needs `pip install tosa-tools`.

tosa-validate test suite --backend 'python examples/backend_reference_model.py {desc}'
"""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

description = Path(sys.argv[1])
program = Path(next(iter(find_spec("tosa_tools").submodule_search_locations)), "bin", "tosa_reference_model")
level = "EIGHTK" if "+8k" in json.loads(description.read_text()).get("target", "").lower() else "NONE"
# It reads desc.json itself. Taking this process's place lets a crash be seen as one.
# With no PATH, it cannot start gdb when it does crash.
os.execve(program, [program, "--test_desc", description, "--tosa_level", level], {**os.environ, "PATH": ""})
