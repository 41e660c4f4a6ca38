"""The exceptions that the library raises."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tosa_validator.report import Report


class ValidatorError(Exception):
    """Base of our exceptions. The message is one line that names the cause."""


class UnreadableError(ValidatorError):
    """The input is missing, damaged, of another format, or past one of our limits."""


class UsageError(ValidatorError, ValueError):
    """An argument or a setting is wrong."""


class OutputError(ValidatorError):
    """An output could not be written. Nothing was left half written."""


class ConformanceError(ValidatorError):
    """`export` was given a model that does not conform. `report` says why."""

    def __init__(self, message: str, report: "Report") -> None:
        super().__init__(message, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])
