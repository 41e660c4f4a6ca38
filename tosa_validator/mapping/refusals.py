"""How a mapping says that it cannot map an operator. Each becomes a finding, and checking goes on."""

from tosa_validator.core.rules import FaultError, Rule
from tosa_validator.mapping import rules
from tosa_validator.mapping.tflite_checks.rules import OPERANDS


class Refusal(FaultError):
    rule: Rule
    # Whether a stand-in for an operand's real shape or value could be the whole cause.
    depends_on_shapes = False

    def __init__(self, detail: str, hint: str | None = None) -> None:
        super().__init__(self.rule, detail, hint)


class BeyondTosa(Refusal):
    """TOSA cannot express this."""

    rule = rules.BEYOND_TOSA


class CustomOperator(BeyondTosa):
    rule = rules.CUSTOM_OPERATOR


class NotConstant(BeyondTosa):
    """A shape, or something else that TOSA fixes at compile time, depends on run-time data."""

    rule = rules.NOT_CONSTANT
    depends_on_shapes = True

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is computed at run time, and TOSA needs it at compile time")


class ChangingShape(BeyondTosa):
    """A variable, or a value that leaves a branch or goes round a loop, has more than one shape."""

    depends_on_shapes = True

    def __init__(self, what: str, first: tuple[int, ...], second: tuple[int, ...], hint: str) -> None:
        super().__init__(f"{what} is both {list(first)} and {list(second)}, and TOSA gives it one shape", hint)


class NotMapped(Refusal):
    """TOSA may be able to express this, but we have no mapping for it."""

    rule = rules.NOT_MAPPED

    def __init__(self, what: str, hint: str | None = None) -> None:
        super().__init__(f"tosa-validator has no mapping for {what}, though TOSA may be able to express it", hint)


class Invalid(Refusal):
    """The operator makes no sense in TFLite either: shapes that disagree, an axis out of range."""

    rule = OPERANDS
    depends_on_shapes = True
