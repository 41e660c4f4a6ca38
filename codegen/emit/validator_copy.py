"""Runs a module on a copy of the validator, whose generated files in the checkout may be missing or stale."""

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


def output_of(module: str, project: Project, generated: dict[str, str]) -> dict[str, str]:
    """Returns the JSON that the module prints, when the `generated` files are laid over the checkout's."""
    with tempfile.TemporaryDirectory() as folder:
        for package in ("tosa_rules", "tosa_validator"):
            shutil.copytree(project.root / package, Path(folder, package), ignore=shutil.ignore_patterns("__pycache__"))
        for name, text in generated.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([folder, str(Path(__file__).resolve().parents[2])])}
        command = [sys.executable, "-P", "-m", module]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SpecError(f"the validator could not be read:\n{done.stderr.replace(folder, str(project.root)).strip()}")
    printed: dict[str, str] = json.loads(done.stdout)
    return printed
