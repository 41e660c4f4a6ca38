"""The generators. `generate` and `check` run each entry of `GENERATORS`, in order."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from codegen.project import Project


@dataclass(frozen=True)
class Generator:
    """`module` has `generate(project, earlier)`, which is given the files of the generators before it and returns
    its own, as text by path. Any other file that a pattern in `owns` matches is an orphan. `needs` names the
    packages that it reads, which not every machine can install."""

    name: str
    module: str
    owns: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()

    def missing_packages(self) -> list[str]:
        return [package for package in self.needs if find_spec(package) is None]

    def generate(self, project: Project, earlier: dict[str, str]) -> dict[str, str]:
        # Imported by name, because the module may import a package that is missing.
        files: dict[str, str] = import_module(self.module).generate(project, earlier)
        return files


RULES = Generator("rules", "codegen.emit.rule_modules", owns=("tosa_rules/v[0-9]*/**/*",))
SPIRV = Generator("spirv", "codegen.emit.spirv_instructions")
GENERATORS = (
    RULES,
    SPIRV,
    Generator("devices", "codegen.emit.devices", owns=("tosa_rules/devices/**/*",)),
    Generator(
        "tflite-schema",
        "codegen.emit.tflite_schema",
        owns=("tosa_validator/formats/tflite/schema/**/*",),
        needs=("tflite", "ai_edge_litert"),
    ),
    Generator("tosa-schema", "codegen.emit.tosa_schema", needs=("tosa_tools",)),
    # Last, because they import the validator, which imports what the others write.
    Generator("mappings", "codegen.emit.mappings"),
    Generator("manual", "codegen.emit.manual"),
)
