"""Finds the generated tables, importing each module when it is first asked for."""

from __future__ import annotations

import sys

from tosa_rules.versions import VERSIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from tosa_rules.tables import Operator, Version

# Tables never change, and asking the import system for one again takes longer than most rules.
_versions: dict[str, Version] = {}
_operators: dict[tuple[str, str], Operator] = {}


def module(version: str, name: str) -> ModuleType:
    if version not in VERSIONS:
        raise KeyError(f"there are no rules for TOSA {version}")
    path = f"tosa_rules.v{version.replace('.', '_')}.{name}"
    __import__(path)
    return sys.modules[path]


def specification(version: str) -> Version:
    if version not in _versions:
        _versions[version] = module(version, "_version").VERSION
    return _versions[version]


def operator_names(version: str) -> tuple[str, ...]:
    return specification(version).operators


def operator(version: str, name: str) -> Operator | None:
    table = _operators.get((version, name))
    if table is None and name in operator_names(version):
        table = _operators[version, name] = module(version, name.lower()).OPERATOR
    return table
