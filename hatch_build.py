"""Adds to a wheel the file that `tosa_validator/precompiled.py` describes."""

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PrecompiledModules(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        precompiled = runpy.run_path(str(Path(self.root, "tosa_validator", "precompiled.py")))
        files = (each for each in self.build_config.builder.recurse_included_files() if each.path.endswith(".py"))
        sources = {Path(each.distribution_path).as_posix(): Path(each.path).read_bytes() for each in files}
        packed = Path(self._folder.name, precompiled["FILE_NAME"])
        packed.write_bytes(precompiled["pack"](sources))
        build_data["force_include"][str(packed)] = f"tosa_validator/{packed.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
