"""Reads files of constraints, such as spec/constraints/*.toml."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from string import Template
from typing import Any

from tosa_language.errors import SpecError
from tosa_language.expressions import LONGEST

_KINDS = ("illegal", "unpredictable", "warning")
_REQUIRED = ("holds", "meaning", "message", "hint")
_LISTS = ("claims", "after")
_TABLE_RULE = re.compile(r"types|[a-z0-9-]+-(shape|rank)")
_MOST_BYTES = 1 << 18
# tomllib needs memory for the square of the number of parts in a key.
_MOST_DOTS = 100
_MOST_NAMES = 32


@dataclass(frozen=True, eq=False)
class Constraint:
    """One constraint, with the fields that docs/spec-update.md describes. `place` is for messages."""

    name: str
    operators: list[str]
    place: str
    holds: str
    meaning: str
    message: str
    hint: str
    kind: str = "illegal"
    since: str = "1.0"
    when: str = ""
    unless_target_has: str = ""
    separable: bool = False
    example: str = ""
    let: dict[str, str] = field(default_factory=dict)
    after: list[str] = field(default_factory=list)
    claims: list[str] = field(default_factory=list)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise SpecError(f"{path}: {error.strerror}") from None
    if len(data) > _MOST_BYTES:
        raise SpecError(f"{path}: is larger than {_MOST_BYTES:,} bytes")
    return data


def read_toml(path: Path, data: bytes | None = None) -> dict[str, Any]:
    """Parses a TOML file, from `data` if its contents have been read already."""
    data = read_bytes(path) if data is None else data
    try:
        if any(line.count(b".") > _MOST_DOTS for line in data.split(b"\n")):
            raise SpecError(f"{path}: a line has more than {_MOST_DOTS} dots")
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise SpecError(f"{path}: TOML must be saved as UTF-8") from None
    except ValueError as error:  # Not TOML, or a number of too many digits.
        raise SpecError(f"{path}: {error}") from None
    except RecursionError:
        raise SpecError(f"{path}: arrays or tables are nested too deeply") from None


def load_constraints(folder: Path) -> list[Constraint]:
    constraints = [each for path in sorted(folder.glob("*.toml")) for each in constraints_in(read_toml(path), path)]
    for each in constraints:
        if each.separable or each.example:
            raise SpecError(f"{each.place}: `separable` and `example` are only for a device's limits")
    check_names(constraints)
    return constraints


def families_in(document: dict[str, Any], path: Path) -> dict[str, list[str]]:
    families = document.get("families", {})
    if not isinstance(families, dict) or not all(map(is_list_of_names, families.values())):
        raise SpecError(f"{path}: [families] gives each family a list of operators")
    return families


def constraints_in(document: dict[str, Any], path: Path) -> Iterator[Constraint]:
    families = families_in(document, path)
    for owner, tables in document.items():
        if owner == "families":
            continue
        if not isinstance(tables, dict) or (owner not in families and not owner.isupper()):
            raise SpecError(f"{path}: [{owner}] is neither an operator nor one of this file's families")
        for name, table in tables.items():
            yield from _variants(name, table, families.get(owner, [owner]), f"{path}: [{owner}.{name}]")


def premises_of(constraint: Constraint, by_name: dict[str, Constraint]) -> list[str]:
    """The rules that must pass before this one is asked, however indirectly."""
    premises = list(constraint.after)
    for name in premises:
        premises += [each for each in (by_name[name].after if name in by_name else ()) if each not in premises]
        if len(premises) > _MOST_NAMES:
            raise SpecError(f"{constraint.place}: comes after more than {_MOST_NAMES} rules")
    if constraint.name in premises:
        raise SpecError(f"{constraint.place}: comes after itself")
    return premises


def _variants(name: str, table: Any, operators: list[str], place: str) -> Iterator[Constraint]:
    """One constraint, or one for each entry of its `each`, with that entry's words in place of `$word`."""
    _check_fields(table, place)
    common = {key: value for key, value in table.items() if key != "each"}
    for words in table.get("each", [{}]):
        claims = words.get("claims", table.get("claims", []))
        if not is_list_of_names(claims):
            raise SpecError(f"{place}: `claims` is a list of fingerprints")
        try:
            filled = _filled({**common, "name": name, "claims": claims}, words)
        except KeyError as error:
            raise SpecError(f"{place}: `each` gives no word for {error}; a plain dollar sign is `$$`") from None
        except ValueError as error:
            raise SpecError(f"{place}: {error}") from None
        if not re.fullmatch(r"[a-z][a-z0-9-]*", filled["name"]):
            raise SpecError(f"{place}: a constraint's name is in lower case, with hyphens")
        only = words.get("only", operators)
        if not is_list_of_names(only):
            raise SpecError(f"{place}: `only` is a list of operators")
        if not set(only) <= set(operators):
            raise SpecError(f"{place}: `only` names an operator that is not in the family")
        yield Constraint(operators=only, place=place, **filled)


def is_list_of_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _check_fields(table: Any, place: str) -> None:
    if not isinstance(table, dict):
        raise SpecError(f"{place}: is not a table; a rule starts with [OPERATOR.name-of-the-rule]")
    known = {each.name for each in fields(Constraint)} - {"name", "operators", "place"} | {"each"}
    for key in sorted((table.keys() - known) | (set(_REQUIRED) - table.keys())):
        raise SpecError(f"{place}: `{key}` is {'missing' if key in known else 'not a field of a constraint'}")
    for key, value in table.items():
        container: type = list if key in (*_LISTS, "each") else {"let": dict, "separable": bool}.get(key, str)
        members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if not isinstance(value, container) or not all(
            isinstance(each, dict if key == "each" else str) for each in members
        ):
            raise SpecError(f"{place}: `{key}` has a value of the wrong type")
        if key in ("let", "after") and len(members) > _MOST_NAMES:
            raise SpecError(f"{place}: `{key}` has more than {_MOST_NAMES} names")
    if "each" in table and "claims" in table:
        raise SpecError(f"{place}: with `each`, every entry has its own `claims`")
    if table.get("kind", "illegal") not in _KINDS:
        raise SpecError(f"{place}: `kind` is one of {', '.join(_KINDS)}")
    if not re.fullmatch(r"[0-9]{1,4}\.[0-9]{1,4}", table.get("since", "1.0")):
        raise SpecError(f"{place}: `since` is a version, such as 1.1")


def _filled(value: Any, words: dict[str, Any]) -> Any:
    if isinstance(value, bool):
        return value
    if isinstance(value, dict):
        return {key: _filled(each, words) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, words) for each in value]
    if len(value) > LONGEST or len(text := " ".join(Template(value).substitute(words).split())) > LONGEST:
        raise ValueError(f"a text is longer than {LONGEST:,} characters")
    return text


def check_names(constraints: list[Constraint]) -> None:
    names = {constraint.name for constraint in constraints}
    ids = set()
    for constraint in constraints:
        for earlier in constraint.after:
            if earlier not in names and not _TABLE_RULE.fullmatch(earlier):
                raise SpecError(f"{constraint.place}: comes after {earlier!r}, which is no rule")
        for operator in constraint.operators:
            if (operator, constraint.name) in ids:
                raise SpecError(f"{constraint.place}: {operator}.{constraint.name} is defined twice")
            ids.add((operator, constraint.name))
