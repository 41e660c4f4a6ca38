"""Finds the generated tables, importing each module when it is first asked for."""

from __future__ import annotations

import sys

from tosa_rules.versions import VERSIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from tosa_rules.tables import Operator, Version


def module(version: str, name: str) -> ModuleType:
    if version not in VERSIONS:
        raise KeyError(f"there are no rules for TOSA {version}")
    path = f"tosa_rules.v{version.replace('.', '_')}.{name}"
    __import__(path)
    return sys.modules[path]


def specification(version: str) -> Version:
    tables: Version = module(version, "_version").VERSION
    return tables


def operator_names(version: str) -> tuple[str, ...]:
    return specification(version).operators


def operator(version: str, name: str) -> Operator | None:
    if name not in operator_names(version):
        return None
    table: Operator = module(version, name.lower()).OPERATOR
    return table
