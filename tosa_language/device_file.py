"""Reads the description of a device. docs/your-own-device.md describes the file, which may come from anyone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tosa_language.constraints import Constraint, check_names, constraints_in, families_in, is_list_of_names, read_toml
from tosa_language.errors import SpecError, suggestion
from tosa_language.expressions import parse
from tosa_language.neighbours import Families, written_out_size

_KEYS = ("name", "target", "operators", "prefer", "passthrough", "tied_weights", "spellings")
_PREFERENCES = ("exact", "speed")
_LONGEST_NAME = 64
# The characters of all the limits, once for each operator that they are about. Compiling takes time in proportion.
_MOST_TEXT = 300_000


@dataclass(frozen=True)
class DeviceFile:
    """A device's description. If `target` is a built-in device, it inherits its limits and what is None here.

    Each of `conditions` has only a name and what `holds`.
    """

    path: Path
    name: str
    target: str
    operators: list[str] | None
    prefer: str | None
    passthrough: bool
    tied_weights: bool
    spellings: list[str]
    families: Families
    conditions: list[Constraint]
    constraints: list[Constraint]


def read_device(path: Path, data: bytes | None = None) -> DeviceFile:
    document = read_toml(path, data)
    header = {key: document.pop(key) for key in _KEYS if key in document}
    try:
        _check_header(header, document)
    except SpecError as error:
        raise SpecError(f"{path}: {error}") from None
    families = families_in(document, path)
    named = {} if "conditions" in families else document.pop("conditions", {})
    conditions = list(_conditions(named, families, path))
    constraints, text = [], sum(_length(each, families) for each in conditions)
    for each in constraints_in(document, path):
        if each.claims or each.unless_target_has or each.since != Constraint.since:
            raise SpecError(f"{each.place}: `claims`, `since` and `unless_target_has` are only for TOSA's own rules")
        if not (each.meaning + each.hint).isprintable():
            raise SpecError(f"{each.place}: `meaning` or `hint` has a character that cannot be printed")
        if not each.operators:
            raise SpecError(f"{each.place}: is about no operator")
        text += _length(each, families)
        if text > _MOST_TEXT:
            raise SpecError(f"{each.place}: the limits, written out for each operator, pass {_MOST_TEXT:,} characters")
        constraints.append(each)
    if text > _MOST_TEXT:
        raise SpecError(f"{path}: the conditions, written out for each operator, pass {_MOST_TEXT:,} characters")
    check_names(constraints)
    defaults: dict[str, Any] = {
        "name": path.stem,
        "operators": None,
        "prefer": None,
        "passthrough": True,
        "tied_weights": True,
        "spellings": [],
    }
    return DeviceFile(path=path, families=families, conditions=conditions, constraints=constraints, **defaults | header)


def _conditions(entries: Any, families: Families, path: Path) -> Iterator[Constraint]:
    """Reads the table [conditions], whose keys are `name.OPERATOR`, in the order of the names."""
    for name, owners in entries.items():
        place = f"{path}: [conditions] {name}"
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise SpecError(f"{place}: a condition's name is in lower case, with underscores")
        if not isinstance(owners, dict) or not all(isinstance(each, str) for each in owners.values()):
            raise SpecError(f'{place}: a condition is written as {name}.OPERATOR = "expression"')
        for owner, holds in owners.items():
            text = " ".join(holds.split())
            yield Constraint(name, families.get(owner, [owner]), f"{place}.{owner}", text, "", "", "")


def _length(constraint: Constraint, families: Families) -> int:
    """A constraint's size in characters, counted once for each of its operators and each possible neighbour."""
    characters = len(repr((constraint.holds, constraint.when, constraint.message, constraint.let, constraint.after)))
    try:
        parts = sum(written_out_size(parse(text), families) for text in (constraint.holds, constraint.when) if text)
    except SpecError as error:
        raise SpecError(f"{constraint.place}: {error}") from None
    return len(constraint.operators) * max(characters, parts)


def _check_header(header: dict[str, Any], rest: dict[str, Any]) -> None:
    for key, value in rest.items():
        if not isinstance(value, dict):
            raise SpecError(f"{key!r} is not a key of a device{suggestion(key, _KEYS)}; they are {', '.join(_KEYS)}")
    if not isinstance(header.get("target"), str):
        raise SpecError('a device needs a `target` before its first table, as in target = "TOSA-1.0+INT+8k"')
    name = header.get("name", "unnamed")
    if not (isinstance(name, str) and name.isprintable() and len(name) <= _LONGEST_NAME and name[:1].isalnum()):
        raise SpecError(f"`name` is a string of at most {_LONGEST_NAME} characters that starts with a letter or digit")
    for key in ("operators", "spellings"):
        if not is_list_of_names(header.get(key, [])):
            raise SpecError(f"`{key}` is a list of strings")
    if header.get("prefer", "exact") not in _PREFERENCES:
        raise SpecError('`prefer` is "exact" or "speed"')
    for key in ("passthrough", "tied_weights"):
        if not isinstance(header.get(key, True), bool):
            raise SpecError(f"`{key}` is true or false")
