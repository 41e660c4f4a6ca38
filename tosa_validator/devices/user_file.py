"""Loads a device from the user's own file, with the compiler that makes the built-in ones."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from tosa_language.constraints import read_bytes
from tosa_language.device_code import compile_device
from tosa_language.device_file import read_device
from tosa_language.errors import SpecError
from tosa_language.operators import Vocabulary
from tosa_rules import operator, specification
from tosa_rules.device_tables import DeviceTable, LimitTable
from tosa_validator.core.errors import UsageError
from tosa_validator.devices.bounded import bounded_function
from tosa_validator.devices.described import described
from tosa_validator.devices.device import Device
from tosa_validator.graph.packing import BITS


def load_device(path: str, base_named: Callable[[str], Device]) -> Device:
    """Reads and compiles a device's file. Raises UsageError with the file, the rule and the cause."""
    try:
        if not os.path.isfile(path):  # Reading a pipe might never end.
            raise SpecError(f"{Path(path)}: there is no such file to describe a device")
        return _compiled(path, read_bytes(Path(path)), base_named)
    except SpecError as error:
        raise UsageError("".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(error))) from None


@lru_cache(maxsize=16)
def _compiled(name: str, data: bytes, base_named: Callable[[str], Device]) -> Device:
    """Compiles a device. The cache goes by the file's contents, since an edit need not change its size or time."""
    path = Path(name)
    file = read_device(path, data)
    try:
        base = base_named(file.target)
    except UsageError as error:
        raise SpecError(f"{path}: `target`: {error}") from None
    compiled = compile_device(file, _vocabulary(base.target.version))
    conditions: dict[str, object] = {}
    for function, body in compiled.conditions.items():
        conditions[function] = bounded_function(body, conditions)
    limits = []
    for code in compiled.limits:
        each = code.constraint
        for name in code.operators:
            if any(limit.rule.id.endswith(f".{name}.{each.name}") for limit in base.limits_of(name)):
                raise SpecError(f"{each.place}: {base} has a limit of that name for {name}, so choose another")
        check = bounded_function(code.body, conditions)
        wording = each.kind, each.meaning, each.hint
        limits.append(LimitTable(each.name, tuple(code.operators), check, *wording, each.separable, each.example))
    operators = None if file.operators is None else tuple(file.operators)
    table = DeviceTable(
        file.name, file.target, operators, file.prefer, file.passthrough, file.tied_weights, tuple(limits)
    )
    return described(table, base, str(path))


def _vocabulary(version: str) -> Vocabulary:
    tables = specification(version)
    operators = {name: table for name in tables.operators if (table := operator(version, name))}

    def rows_of(name: str) -> list[tuple[str, ...]]:
        return [row.types for row in operators[name].rows]

    return Vocabulary(version, operators, tables.enums, tables.numeric_enums, BITS, rows_of)
