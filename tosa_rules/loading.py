"""Finds the generated tables, importing each module when it is first asked for."""

from __future__ import annotations

from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType

from tosa_rules.tables import OperatorTable, Version
from tosa_rules.versions import VERSIONS


def module(version: str, name: str) -> ModuleType:
    if version not in VERSIONS:
        raise KeyError(f"there are no rules for TOSA {version}")
    return import_module(f"tosa_rules.v{version.replace('.', '_')}.{name}")


@cache
def specification(version: str) -> Version:
    tables: Version = module(version, "_version").VERSION
    return tables


def operator_names(version: str) -> tuple[str, ...]:
    return specification(version).operators


@lru_cache(maxsize=1024)  # A file may name any number of operators that there are not.
def operator(version: str, name: str) -> OperatorTable | None:
    return module(version, name.lower()).OPERATOR if name in operator_names(version) else None
