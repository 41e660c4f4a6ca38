"""How one way of compiling a model can fail. The search catches these, and tries another."""

from tosa_validator.core.errors import ValidatorError


class NotCompiled(ValidatorError):
    """It gave no file. `reasons` are why Vela had left operators on the CPU by then, by the names of their results."""

    def __init__(self, message: str, reasons: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.reasons = reasons or {}


class Hopeless(NotCompiled):
    """The route fails for a reason that is no one operator's fault."""
