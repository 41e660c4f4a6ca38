"""What a check has to say, and where."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from tosa_validator.core.errors import UsageError

Verdict: TypeAlias = Literal["conforms", "undecided", "violates", "unmappable", "error"]
FindingKind: TypeAlias = Literal["unreadable", "unmappable", "illegal", "unpredictable", "undecided", "warning"]
Severity: TypeAlias = Literal["error", "warning", "note"]

# Each kind of finding with the verdict that it brings about, gravest first.
VERDICT_OF_KIND: dict[FindingKind, Verdict] = {
    "unreadable": "error",
    "unmappable": "unmappable",
    "illegal": "violates",
    "unpredictable": "violates",
    "undecided": "undecided",
    "warning": "conforms",
}


def require_kind(kind: str) -> FindingKind:
    """Raises UsageError for an unknown kind, which must never pass as a warning."""
    if not isinstance(kind, str) or kind not in VERDICT_OF_KIND:
        raise UsageError(f"{kind!r} is not a kind of finding; they are {', '.join(VERDICT_OF_KIND)}")
    return kind


# These three are hashed but not frozen: a check makes very many, and a reader fills a Location in as it goes.
@dataclass(slots=True, unsafe_hash=True)
class SourceFrame:
    """The line of the user's own program that an operator was made from, as the checked file states it.

    `module` is the path of the PyTorch module that ran it, such as `layers.0.attention`. All of it is untrusted text.
    """

    file: str
    line: int
    module: str | None = None


@dataclass(slots=True, unsafe_hash=True)
class Location:
    """An operator in the user's file, or with no index, a tensor there.

    `scope` counts the subgraphs of a model or the regions of a graph, and `index` the operators in it.
    `tensor` is the name of the operator's first result. `line` and `column` are for MLIR text.
    `part` names the model or the graph, in a file that holds several. `source` comes from debug information.
    """

    index: int | None = None
    operator: str | None = None
    tensor: str | None = None
    scope: int = 0
    line: int | None = None
    column: int | None = None
    part: str | None = None
    source: SourceFrame | None = None

    def in_part(self, part: str | None) -> Location:
        return self if part is None else replace(self, part=part)


# An operator's part, scope and index.
Key = tuple[str | None, int, int | None]


def key_of(location: Location) -> Key:
    return location.part, location.scope, location.index


@dataclass(slots=True, unsafe_hash=True)
class Finding:
    """One thing that is wrong, unsettled or worth knowing.

    `kind` is a key of VERDICT_OF_KIND. `detail` says what is wrong, with the actual values, and `hint` what to do.
    An `accepted` finding stays in the report but does not count towards the verdict. A `minor` one is of
    the kind `warning` but asks for no action, so it is shown as a note.
    """

    rule: str
    kind: FindingKind
    detail: str
    hint: str = ""
    location: Location | None = None
    accepted: bool = False
    minor: bool = False

    def __post_init__(self) -> None:
        require_kind(self.kind)
        self.minor = self.minor and self.kind == "warning" and not self.accepted

    @property
    def message(self) -> str:
        """The detail, after the name of the operator that it is about."""
        operator = self.location and self.location.operator
        return f"{operator}: {self.detail}" if operator else self.detail

    @property
    def severity(self) -> Severity:
        """`error` if this keeps the file from conforming, else `warning`, or `note` if it is accepted or minor."""
        if self.accepted or self.minor:
            return "note"
        return "warning" if self.kind == "warning" else "error"


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    kinds = {finding.kind for finding in findings if not finding.accepted}
    return next((verdict for kind, verdict in VERDICT_OF_KIND.items() if kind in kinds), "conforms")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
