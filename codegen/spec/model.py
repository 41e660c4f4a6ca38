"""The facts of one version of the specification, as tosa.xml states them.

Data types lose their `_t` (`i8`), so a name that keeps it (`in_t`) is a type variable or an enum.
`line` is the place in the XML, for messages while it is imported, and is not saved.
"""

from __future__ import annotations

from dataclasses import dataclass, field

DEDUCE = "DEDUCE-EXT"
NO_TYPE = "-"


@dataclass(frozen=True)
class Argument:
    name: str
    category: str
    kind: str
    type: str = ""
    scale_type: str = ""
    shape: str = ""
    ranks: list[str] = field(default_factory=list)
    elements: list[str] = field(default_factory=list)
    optional: bool = False
    constant_under: list[str] = field(default_factory=list)
    freed_by: list[str] = field(default_factory=list)
    # Pairs of an expression and the name of the level's limit on it.
    limits: list[list[str]] = field(default_factory=list)
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Support:
    """One `typesupport` element, which stands for a row for each choice from its columns' lists."""

    since: str
    # Alternatives, each of which lists the features that it needs together.
    needs: list[list[str]]
    types: dict[str, list[str]] = field(default_factory=dict)
    same_as: dict[str, str] = field(default_factory=dict)
    access_type_of: dict[str, str] = field(default_factory=dict)
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class OperatorSpec:
    name: str
    group: str
    columns: list[str]
    arguments: list[Argument]
    supports: list[Support]


@dataclass(frozen=True)
class EnumValue:
    number: int
    # Extensions, any one of which allows the value.
    extensions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Spec:
    release: str
    draft: bool
    # SHA-256 of the XML that these facts came from.
    source: str
    profiles: list[str]
    # Each extension with the profiles that it can extend.
    extensions: dict[str, list[str]]
    levels: dict[str, dict[str, int]]
    enums: dict[str, dict[str, EnumValue]]
    operators: list[OperatorSpec]

    @property
    def version(self) -> str:
        return self.release.rpartition(".")[0]

    @property
    def limit_names(self) -> list[str]:
        return list(self.levels["none"])


def version_key(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))
