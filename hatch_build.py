"""Adds to a wheel the file that `tosa_validator/precompiled.py` describes."""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_LIST_MODULES = "import sys, tosa_validator.cli.main, tosa_validator.cli.check; print(*sys.modules)"


class PrecompiledModules(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        precompiled = runpy.run_path(str(Path(self.root, "tosa_validator", "precompiled.py")))
        files = (each for each in self.build_config.builder.recurse_included_files() if each.path.endswith(".py"))
        sources = {Path(each.distribution_path).as_posix(): Path(each.path).read_bytes() for each in files}
        packed = Path(self._folder.name, precompiled["FILE_NAME"])
        packed.write_bytes(precompiled["pack"](sources, self._common_modules()))
        build_data["force_include"][str(packed)] = f"tosa_validator/{packed.name}"

    def _common_modules(self) -> list[str]:
        listed = subprocess.check_output([sys.executable, "-BSEc", _LIST_MODULES], cwd=self.root, text=True)
        return [name for name in listed.split() if name.startswith("tosa_")]

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
