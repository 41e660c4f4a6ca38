"""The exceptions that the library raises."""

from types import UnionType


class ValidatorError(Exception):
    """Base of our exceptions. The message is one line that names the cause."""


class UnreadableError(ValidatorError):
    """The input is missing, damaged, of another format, or past one of our limits."""


class UsageError(ValidatorError, ValueError):
    """An argument or a setting is wrong."""


class OutputError(ValidatorError):
    """An output could not be written. Nothing was left half written."""


class RunError(ValidatorError):
    """A run gave no result: whatever ran it refused, crashed, or did not finish."""


def require_type(value: object, kind: type | UnionType, what: str) -> None:
    """Raises UsageError for a value of another type. `what` says what it must be: `a target is a string`."""
    if not isinstance(value, kind):
        raise UsageError(f"{what}, not {type(value).__name__}")
