"""spec/supplement.toml, and what the tables mean once it is applied: corrected facts and expanded rows."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from codegen.spec.model import DEDUCE, Argument, EnumValue, OperatorSpec, Spec, Support
from tosa_language.errors import SpecError
from tosa_language.operators import Vocabulary


@dataclass(frozen=True)
class Row:
    types: tuple[str, ...]
    since: str
    needs: tuple[tuple[str, ...], ...]

    @property
    def requirement(self) -> str:
        return " or ".join(" and ".join(together) for together in self.needs)


@dataclass(frozen=True)
class Supplement:
    numeric_enums: list[str]
    undeduced: str
    type_sets: dict[str, list[str]]
    access_types: dict[str, str]
    deduced: dict[str, list[str]]
    enum_columns: dict[str, str]
    enum_types: dict[str, str]
    defaults: dict[str, str]
    argument_corrections: list[dict[str, Any]]
    enum_corrections: list[dict[str, Any]]

    def corrected(self, spec: Spec) -> Spec:
        operators = [
            replace(operator, arguments=[self._corrected_argument(operator, each) for each in operator.arguments])
            for operator in spec.operators
        ]
        enums = {
            enum: {name: self._corrected_value(name, value) for name, value in values.items()}
            for enum, values in spec.enums.items()
        }
        return replace(spec, operators=operators, enums=enums)

    def vocabulary(self, spec: Spec) -> Vocabulary:
        operators = {operator.name: operator for operator in spec.operators}

        @cache
        def rows_of(name: str) -> list[tuple[str, ...]]:
            return [row.types for row in self.rows(operators[name], spec)]

        return Vocabulary(spec.version, operators, spec.enums, self.numeric_enums, [*self.deduced, "shape"], rows_of)

    def _corrected_argument(self, operator: OperatorSpec, argument: Argument) -> Argument:
        for each in self.argument_corrections:
            is_named = f"{operator.name}.{argument.name}" in each["arguments"]
            if is_named and getattr(argument, each["field"]) == each["stated"]:
                argument = replace(argument, **{each["field"]: each["meant"]})
        return argument

    def _corrected_value(self, name: str, value: EnumValue) -> EnumValue:
        for each in self.enum_corrections:
            if name == each["value"] and value.extensions == each["stated"]:
                return replace(value, extensions=each["meant"])
        return value

    def rows(self, operator: OperatorSpec, spec: Spec) -> list[Row]:
        rows = []
        for support in operator.supports:
            for types in self._choices(support, operator.columns):
                needs = tuple(self._needed(together, types, support, spec) for together in support.needs)
                rows.append(Row(types, support.since, needs))
        return list(dict.fromkeys(rows))

    def _choices(self, support: Support, columns: list[str]) -> Iterator[tuple[str, ...]]:
        access = {member: read for name, read in self.access_types.items() for member in self.type_sets[name]}
        lists = [[each for name in names for each in self._members(name, support)] for names in support.types.values()]
        for choice in itertools.product(*lists):
            types = dict(zip(support.types, choice, strict=True))
            types |= {column: types[source] for column, source in support.same_as.items()}
            types |= {column: access.get(types[of], types[of]) for column, of in support.access_type_of.items()}
            yield tuple(types[column] for column in columns)

    def _members(self, name: str, support: Support) -> list[str]:
        if name.endswith("_set") and name not in self.type_sets:
            raise SpecError(f"line {support.line}: {name}_t is not among the type_sets of spec/supplement.toml")
        return self.type_sets.get(name, [name])

    def _needed(self, together: list[str], types: tuple[str, ...], support: Support, spec: Spec) -> tuple[str, ...]:
        features = set(together) - {DEDUCE}
        for dtype in types if DEDUCE in together else ():
            if dtype in self.deduced:
                features.update(self.deduced[dtype])
            elif dtype[0].isalpha():
                raise SpecError(f"line {support.line}: spec/supplement.toml does not say what {dtype}_t deduces")
        known = [*spec.profiles, *spec.extensions]
        features = features or {self.undeduced}
        for feature in sorted(features.difference(known)):
            raise SpecError(f"line {support.line}: the row's types need {feature}, which the XML does not declare")
        return tuple(sorted(features, key=known.index))
