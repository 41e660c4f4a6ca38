"""Runs `support_table` on a copy of the validator, whose generated files in the checkout may be missing or stale."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from codegen.project import Project
from tosa_language.errors import SpecError

INDEX = "tosa_validator/mapping/index.py"


def generate(project: Project, earlier: dict[str, str]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        for package in ("tosa_rules", "tosa_validator"):
            shutil.copytree(project.root / package, Path(folder, package), ignore=shutil.ignore_patterns("__pycache__"))
        # An empty index will do, since `support_table` imports every mapping.
        for name, text in (earlier | {INDEX: "MODULE_OF = FORMS_MODULE_OF = HAZARDS = {}\n"}).items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([folder, str(Path(__file__).resolve().parents[2])])}
        command = [sys.executable, "-P", "-m", "codegen.emit.support_table"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SpecError(f"the mappings could not be read:\n{done.stderr.replace(folder, str(project.root)).strip()}")
    files: dict[str, str] = json.loads(done.stdout)
    return files
