"""The declaration of an option, from which its flag, its help, its setting and its validation all follow."""

import os
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from tosa_validator.core.errors import UsageError, require_type

_MOST_DIGITS = 20


@dataclass(eq=False)
class Option:
    """An option of a command. One with no `metavar` and no `choices` is a switch, and one that `repeats` is a list.

    A `setting` can also stand in `[tool.tosa-validator]`, under its long flag without the dashes. `convert` takes the
    value as a flag, a setting or a keyword argument gives it, and returns the one to use or raises UsageError.
    Without it, the value must be a bool, one of the `choices`, a string or several strings. `keyword` names the
    library's argument where that differs from the flag, and the library has none for a `command_only` option.
    A setting that `is_path` is looked for from the folder of its file.
    """

    spellings: str
    metavar: str | None
    help: str
    _: KW_ONLY
    choices: Sequence[str] | None = None
    repeats: bool = False
    required: bool = False
    setting: bool = False
    convert: Callable[[Any], Any] | None = None
    default: object = None
    keyword: str | None = None
    command_only: bool = False
    is_path: bool = False

    @property
    def flag(self) -> str:
        """The long flag, such as `--accept-io`."""
        return self.spellings.split()[-1]

    @property
    def key(self) -> str:
        """The name of the setting, such as `accept-io`."""
        return self.flag.removeprefix("--")

    @property
    def name(self) -> str:
        """The name in Python, such as `accept_io`."""
        return self.keyword or self.key.replace("-", "_")

    @property
    def is_switch(self) -> bool:
        return self.metavar is None and self.choices is None

    def validated(self, value: Any, label: str) -> Any:
        """Returns the value to use. Raises UsageError, which calls the option by `label`, if it is wrong."""
        if self.is_switch:
            require_type(value, bool, f"{label} is true or false")
            return value
        if value is None and not self.repeats:
            return self.default
        if self.convert is not None:
            try:
                return self.convert(value)
            except WrongValue as error:
                raise UsageError(f"{label} takes {error}, not {value!r}") from None
        if self.repeats:
            return strings(value, label)
        if self.choices is not None and value not in self.choices:
            choices = " or ".join(f'"{choice}"' for choice in self.choices)
            raise UsageError(f"{label} must be {choices}, not {value!r}")
        if self.is_path and isinstance(value, os.PathLike):
            value = os.fspath(value)
        require_type(value, str, f"{label} is a string")
        return value

    def words(self, value: Any) -> list[str]:
        """Returns the words that give this value on a command line."""
        if value is None or value is False:
            return []
        if self.is_switch:
            return [self.flag]
        return [word for each in (value if self.repeats else [value]) for word in (self.flag, str(each))]


class WrongValue(Exception):
    """A `convert` function raises this with what it takes, such as `a whole number`, to have the option named."""


def whole_number(value: object) -> int:
    """Converts a flag's digits, or a setting's integer."""
    text = str(value)
    if not text.isdecimal() or len(text) > _MOST_DIGITS:
        raise WrongValue("a whole number")
    return int(text)


def several(given: Any) -> tuple[Any, ...]:
    """Returns a tuple, since a caller may give one thing, or None, where several may stand."""
    if given is None:
        return ()
    return (given,) if isinstance(given, str | bytes) or not hasattr(given, "__iter__") else tuple(given)


def strings(given: object, label: str) -> tuple[str, ...]:
    values = several(given)
    if isinstance(given, dict) or not all(isinstance(each, str) for each in values):
        raise UsageError(f"{label} must be a string or a list of strings, not {given!r}")
    return values
