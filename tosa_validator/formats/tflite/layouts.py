"""Finds the fields of a .tflite file's tables by their names in the generated schema."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.flatbuffer import REFERENCE, RETIRED, FlatBuffer, Layout
from tosa_validator.formats.tflite.schema import model_tables, options

FIELDS = model_tables.FIELDS | options.FIELDS
# A union takes two slots: the number of its member, and then the member.
UNIONS = model_tables.UNIONS | {"BuiltinOptions": options.BUILTIN_OPTIONS, "BuiltinOptions2": options.BUILTIN_OPTIONS_2}


@cache
def layout_of(table: str) -> Layout:
    fields = FIELDS.get(table, {}).values()
    codes = {slot: kind if len(kind) == 1 else REFERENCE for slot, kind, _, _ in fields}
    defaults = {slot: default for slot, kind, default, _ in fields if len(kind) == 1}
    slots = range(max(codes, default=-1) + 1)
    return Layout(table, "".join([codes.get(slot, RETIRED) for slot in slots]), defaults)


class ModelFile(FlatBuffer):
    __slots__ = ()

    def fields(self, position: int, table: str, names: str) -> Any:
        """The values of a table's fields, whose `names` are separated by spaces. One name gives a bare value."""
        layout, pick = _selection(table, names)
        return pick(self.table(position, layout))


@cache
def _selection(table: str, names: str) -> tuple[Layout, Callable[[Sequence[Any]], Any]]:
    return layout_of(table), itemgetter(*(FIELDS[table][name][0] for name in names.split()))


def out_of_range(owner: str, thing: str, index: int, count: int) -> UnreadableError:
    return UnreadableError(f"damaged: {owner} refers to {thing} {index}, but there are only {count}")
