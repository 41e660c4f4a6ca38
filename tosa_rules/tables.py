"""The form of the generated tables. Data types have no `_t` (`i8`); a name with it (`in_t`) is a type variable."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, InitVar, dataclass

from tosa_rules.language import Call

# Alternatives, each the set of profiles and extensions that it needs together.
Needs = tuple[frozenset[str], ...]

NO_TYPE = "-"
LEVEL_HINT = "Make it smaller, or if the device allows more, leave the level out of the target."


def parse_needs(text: str) -> Needs:
    return tuple([frozenset(together.split(" and ")) for together in text.split(" or ")])


class EnumValue:
    """A value of an enum. `needs` is empty if every target has it, and `dtype` is the type that it names, if any."""

    __slots__ = ("number", "needs", "dtype")

    def __init__(self, number: int, needs: str = "", dtype: str = "") -> None:
        self.number = number
        self.needs = parse_needs(needs) if needs else ()
        self.dtype = dtype


@dataclass(eq=False)
class Version:
    """One version's profiles, extensions (with the profiles that each extends), levels, enums and operators."""

    release: str
    draft: bool
    profiles: tuple[str, ...]
    extensions: dict[str, tuple[str, ...]]
    levels: dict[str, dict[str, int]]
    enums: dict[str, dict[str, EnumValue]]
    numeric_enums: tuple[str, ...]
    operators: tuple[str, ...]

    def __post_init__(self) -> None:
        self.name = self.release.rpartition(".")[0]
        self.tightest = {limit: min(level[limit] for level in self.levels.values()) for limit in self.levels["none"]}


@dataclass(eq=False)
class Argument:
    """An input, attribute or output (its `category`).

    `kind` is tensor, tensor_list, shape, shape_list, scalar, enum, string or graph. `type` is a data type, a type
    variable, an enum's name, or empty. A list with a `scale_type` holds values and then, optionally, their scales.
    An enum that names a type fills the type table's `column`. `elements` names the members of a short array.
    The argument must be a constant under any feature of `constant_under`, unless one of `freed_by` is present too.
    """

    name: str
    category: str
    kind: str
    type: str = ""
    shape: str = ""
    ranks: tuple[int, int | str] | None = None
    _: KW_ONLY
    scale_type: str = ""
    column: str = ""
    elements: tuple[str, ...] = ()
    optional: bool = False
    default: object = None
    constant_under: tuple[str, ...] = ()
    freed_by: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.is_list = self.kind in ("tensor_list", "shape_list")
        self.is_shape = self.kind in ("shape", "shape_list")

    def rule(self, aspect: str) -> str:
        """The name of this argument's rule about its `rank`, `shape`, `constant`, `value` or `extension`."""
        return f"{self.name.lower().replace('_', '-')}-{aspect}"

    @property
    def may_fail_to_be_constant(self) -> bool:
        """Whether this input must be constant and might not be. A shape always is."""
        return self.category == "input" and bool(self.constant_under) and not self.is_shape

    @property
    def rank_follows_level(self) -> bool:
        return self.kind.startswith("tensor") and (self.ranks is None or isinstance(self.ranks[1], str))

    def rank_range(self, limits: Mapping[str, int]) -> tuple[int, int]:
        least, most = self.ranks or (0, "MAX_RANK")
        if most == "MAX_RANK":
            return least, limits["MAX_RANK"]
        if isinstance(most, str):
            most = limits["MAX_RANK"] - int(most.partition("-")[2] or 0)
        return least, most


@dataclass(eq=False)
class Row:
    """A legal combination of types, one for each of the operator's columns, and the version that added it."""

    types: tuple[str, ...]
    since: str
    needs: Needs


@dataclass(eq=False)
class Limit:
    """A rule that keeps `value`, an expression in the specification's names, within the level's `limit`."""

    rule: str
    argument: str
    value: str
    limit: str


@dataclass(eq=False)
class OperatorTable:
    """One operator of one version.

    `check` holds its shape equalities, level limits and constraints. `shaped` names the arguments that have a
    shape equality there. `unsettled` says why the rules are known to be incomplete, and is normally empty.
    An operator that `is_constant`, such as CONST, only holds the values of its output.
    """

    name: str
    version: str
    group: str
    arguments: tuple[Argument, ...]
    columns: tuple[str, ...]
    row_text: InitVar[str]
    limits: tuple[Limit, ...] = ()
    shaped: tuple[str, ...] = ()
    check: Callable[[Call], None] | None = None
    unsettled: str = ""

    def __post_init__(self, row_text: str) -> None:
        self.inputs = tuple([each for each in self.arguments if each.category == "input"])
        self.attributes = tuple([each for each in self.arguments if each.category == "attribute"])
        self.outputs = tuple([each for each in self.arguments if each.category == "output"])
        self.attribute_names = frozenset([each.name for each in self.attributes])
        self.rows = _parse_rows(row_text)
        self.is_constant = any(each.constant_under for each in self.outputs)
        self.gives_shape = any(each.kind == "shape" for each in self.outputs)

    def is_value_of_constant(self, attribute: Argument) -> bool:
        """Whether this is CONST's `values`, which a graph holds as the output's data and not as an attribute."""
        return self.is_constant and attribute.kind in ("tensor", "shape")

    def __repr__(self) -> str:
        return f"<Operator {self.name} of TOSA {self.version}>"


def _parse_rows(text: str) -> tuple[Row, ...]:
    rows = []
    parsed: dict[str, Needs] = {}
    for line in text.strip().splitlines():
        types, since, needs = line.split("|")
        if needs not in parsed:
            parsed[needs] = parse_needs(needs.strip())
        rows.append(Row(tuple(types.split()), since.strip(), parsed[needs]))
    return tuple(rows)
