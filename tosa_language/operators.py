"""What the language needs to know of an operator. The generator's facts and the generated tables both have it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol


class Argument(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def category(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def scale_type(self) -> str: ...
    @property
    def shape(self) -> str: ...
    @property
    def ranks(self) -> Sequence[int | str] | None: ...
    @property
    def elements(self) -> Sequence[str]: ...
    @property
    def constant_under(self) -> Sequence[str]: ...


class Operator(Protocol):
    @property
    def columns(self) -> Sequence[str]: ...
    @property
    def arguments(self) -> Sequence[Argument]: ...


@dataclass(frozen=True)
class Vocabulary:
    """The operators and enums of one version. The values of the `numeric_enums` are numbers in expressions.

    `types` are the data types of every version. `rows_of` gives an operator's legal types, one for each column.
    """

    version: str
    operators: Mapping[str, Operator]
    enums: Mapping[str, Collection[str]]
    numeric_enums: Collection[str]
    types: Collection[str]
    rows_of: Callable[[str], Sequence[Sequence[str]]]
