"""Reads the description of a device. docs/your-own-device.md describes the file, which may come from anyone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tosa_language.constraints import Constraint, check_names, constraints_in, is_list_of_names, read_toml
from tosa_language.errors import SpecError, suggestion

_KEYS = ("name", "target", "operators", "prefer", "passthrough", "spellings")
_PREFERENCES = ("exact", "speed")
_LONGEST_NAME = 64
# The characters of all the limits, once for each operator that they are about. Compiling takes time in proportion.
_MOST_TEXT = 300_000


@dataclass(frozen=True)
class DeviceFile:
    """`target` may name a built-in device. That also gives what is None here, and limits before these."""

    path: Path
    name: str
    target: str
    operators: list[str] | None
    prefer: str | None
    passthrough: bool
    spellings: list[str]
    constraints: list[Constraint]


def read_device(path: Path, data: bytes | None = None) -> DeviceFile:
    document = read_toml(path, data)
    header = {key: document.pop(key) for key in _KEYS if key in document}
    try:
        _check_header(header, document)
    except SpecError as error:
        raise SpecError(f"{path}: {error}") from None
    constraints, text = [], 0
    for each in constraints_in(document, path):
        if each.claims or each.unless_target_has or each.since != Constraint.since:
            raise SpecError(f"{each.place}: `claims`, `since` and `unless_target_has` are only for TOSA's own rules")
        if not (each.meaning + each.hint).isprintable():
            raise SpecError(f"{each.place}: `meaning` or `hint` has a character that cannot be printed")
        if not each.operators:
            raise SpecError(f"{each.place}: is about no operator")
        text += len(each.operators) * len(repr((each.holds, each.when, each.message, each.let, each.after)))
        if text > _MOST_TEXT:
            raise SpecError(f"{each.place}: the limits, written out for each operator, pass {_MOST_TEXT:,} characters")
        constraints.append(each)
    check_names(constraints)
    defaults: dict[str, Any] = {
        "name": path.stem,
        "operators": None,
        "prefer": None,
        "passthrough": True,
        "spellings": [],
    }
    return DeviceFile(path=path, constraints=constraints, **defaults | header)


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
    if not isinstance(header.get("passthrough", True), bool):
        raise SpecError("`passthrough` is true or false")
