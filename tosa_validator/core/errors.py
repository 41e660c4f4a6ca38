"""The exceptions that the library raises."""


class ValidatorError(Exception):
    """Base of our exceptions. The message is one line that names the cause."""


class UnreadableError(ValidatorError):
    """The input is missing, damaged, of another format, or past one of our limits."""


class UsageError(ValidatorError, ValueError):
    """An argument or a setting is wrong."""


class OutputError(ValidatorError):
    """An output could not be written. Nothing was left half written."""
