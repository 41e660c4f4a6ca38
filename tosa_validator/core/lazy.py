"""What the registries name, imported when it is first needed: a check loads only the code for the file at hand."""

from functools import cache
from importlib import import_module
from typing import Any


@cache
def load(reference: str) -> Any:
    """The object that `module:name` stands for, with the module's name relative to `tosa_validator`."""
    module, _, name = reference.partition(":")
    return getattr(import_module(f"tosa_validator.{module}"), name)
