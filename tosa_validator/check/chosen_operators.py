"""The operators that `--accept-operator` and `--accept-io` choose, and which of their findings that covers."""

import re
from collections.abc import Iterable

from tosa_rules import VERSIONS, operator_names
from tosa_validator.check.edges import edges_of
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import Finding
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.engine.rules import is_about_types
from tosa_validator.formats.tflite.model import Model, Operator
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS

# An operator's scope and index.
Position = tuple[int, int]

_POSITION = re.compile(r"#?(?:([0-9]{1,9})\.)?([0-9]{1,9})")


def parse_operators(given: Iterable[object]) -> frozenset[str | Position]:
    """Parses types such as `ARG_MAX`, and positions such as `7`, `#7` or `2.7`. Commas separate several."""
    words = []
    for each in given:
        if isinstance(each, bool) or not isinstance(each, str | int):
            raise UsageError(f'an operator to accept is a type or a position, such as "ARG_MAX", 7 or "2.7": {each!r}')
        words += str(each).split(",")
    return frozenset(_parse(word.strip()) for word in words)


def _parse(word: str) -> str | Position:
    if position := _POSITION.fullmatch(word):
        return int(position[1] or 0), int(position[2])
    types = {*BUILTIN_OPERATORS, *(name for version in VERSIONS for name in operator_names(version))}
    if word.upper() not in types:
        advice = did_you_mean(word.upper(), types) or "; a custom operator is accepted with --accept-custom"
        raise UsageError(f"{word!r} is neither a type of operator nor a position such as 7 or 2.7{advice}")
    return word.upper()


class ChosenOperators:
    """Holds the findings that are to be accepted, as far as their rules allow. A warning stays a warning."""

    def __init__(self, wanted: frozenset[str | Position], at_edges: bool, model: Model | None) -> None:
        self._positions = {each for each in wanted if not isinstance(each, str)}
        # In a model a location names a custom operator by its code, which may be spelt like a builtin.
        self._types = wanted if model is None else frozenset()
        self._retyped: set[Position] = set()
        if model is not None:
            operators = (op for subgraph in model.subgraphs for op in subgraph.operators)
            self._positions.update(_position(op) for op in operators if op.type in wanted)
            for edge in edges_of(model) if at_edges else ():
                self._positions.update(map(_position, edge.conversions))
                # These stay on the device, in the inner type, so all else about them still counts.
                self._retyped.update(map(_position, (*edge.moves, *edge.shape_readers)))

    def __contains__(self, finding: object) -> bool:
        if not isinstance(finding, Finding) or finding.kind == "warning" or not (at := finding.location):
            return False
        position = at.scope, at.index
        if position in self._retyped and is_about_types(finding.rule):
            return True
        return position in self._positions or at.operator in self._types


def _position(op: Operator) -> Position:
    return op.location.scope, op.location.index or 0
