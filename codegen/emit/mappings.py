"""Generates the index of the mappings and their page, which `support_table` prints."""

from __future__ import annotations

from codegen.emit.validator_copy import output_of
from codegen.project import Project

INDEX = "tosa_validator/mapping/index.py"


def generate(project: Project, earlier: dict[str, str]) -> dict[str, str]:
    # An empty index will do, since `support_table` imports every mapping.
    empty = {INDEX: "MODULE_OF = FORMS_MODULE_OF = HAZARDS = {}\n"}
    return output_of("codegen.emit.support_table", project, earlier | empty)
