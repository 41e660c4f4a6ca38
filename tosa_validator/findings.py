"""What a check has to say, and where."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Each kind of finding with the verdict that it brings about, gravest first.
VERDICT_OF_KIND = {
    "unreadable": "error",
    "unmappable": "unmappable",
    "illegal": "violates",
    "unpredictable": "violates",
    "undecided": "undecided",
    "warning": "conforms",
}


class Record:
    """Equality, hashing and a repr from `__slots__`. Importing dataclasses takes longer than a whole check."""

    __slots__: tuple[str, ...] = ()

    def _fields(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self.__slots__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and type(other) is type(self) and other._fields() == self._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__slots__)
        return f"{type(self).__name__}({fields})"


class Location(Record):
    """An operator in the user's file, or with no index, a tensor there.

    `scope` counts the subgraphs of a model or the regions of a graph, and `index` the operators in it.
    `tensor` is the name of the operator's first result. `line` and `column` are for MLIR text.
    """

    __slots__ = ("index", "operator", "tensor", "scope", "line", "column")

    def __init__(
        self,
        index: int | None = None,
        operator: str | None = None,
        tensor: str | None = None,
        scope: int = 0,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        self.index = index
        self.operator = operator
        self.tensor = tensor
        self.scope = scope
        self.line = line
        self.column = column


class Finding(Record):
    """One thing that is wrong, unsettled or worth knowing.

    `kind` is a key of VERDICT_OF_KIND. `detail` says what is wrong, with the actual values, and `hint` what to do.
    An `accepted` finding stays in the report but does not count towards the verdict.
    """

    __slots__ = ("rule", "kind", "detail", "hint", "location", "accepted")

    def __init__(
        self,
        rule: str,
        kind: str,
        detail: str,
        hint: str = "",
        location: Location | None = None,
        accepted: bool = False,
    ) -> None:
        self.rule = rule
        self.kind = kind
        self.detail = detail
        self.hint = hint
        self.location = location
        self.accepted = accepted

    @property
    def message(self) -> str:
        """The detail, after the name of the operator that it is about."""
        operator = self.location and self.location.operator
        return f"{operator}: {self.detail}" if operator else self.detail

    @property
    def severity(self) -> str:
        """`error` if this keeps the file from conforming, else `warning`, or `note` once accepted."""
        if self.accepted:
            return "note"
        return "warning" if self.kind == "warning" else "error"


def verdict_of(findings: Iterable[Finding]) -> str:
    kinds = {finding.kind for finding in findings if not finding.accepted}
    return next((verdict for kind, verdict in VERDICT_OF_KIND.items() if kind in kinds), "conforms")
