"""Which of the settings in force bear on one file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tosa_validator.check.options import BoardKeywords, Options, options_in
from tosa_validator.core.findings import Finding
from tosa_validator.core.settings import Settings
from tosa_validator.formats.parts import Part
from tosa_validator.formats.tflite.model import Model
from tosa_validator.graph.input_keys import open_keys
from tosa_validator.mapping.input_shapes import open_inputs


def settings_used(
    options: Options, parts: Sequence[Part], findings: Iterable[Finding] | None = None
) -> Settings | None:
    """Returns the settings without shapes for other files, and without `accept` keys if nothing was accepted."""
    if options.settings is None:
        return None
    idle = {f"input-shapes.{name}" for name in names_of_no_open_input(options.default_shapes, parts, options.signature)}
    if findings is not None and not options.vela:
        idle.update(option.key for option in options_in(BoardKeywords))
    accepts = findings is None or any(each.accepted for each in findings)
    return options.settings.keeping(lambda key: key not in idle and (accepts or not key.startswith("accept")))


def names_of_no_open_input(names: Iterable[str], parts: Sequence[Part], signature: str | None) -> list[str]:
    """Returns the `names` that no part has for an input with unknown dimensions."""
    left = list(names)
    for part in parts:
        if left and (content := part.content):
            keys = open_inputs(content, signature) if isinstance(content, Model) else open_keys(content)
            left = [name for name in left if {name, name.removeprefix(f"{part.name}:")}.isdisjoint(keys)]
    return left
