"""How a mapping says that it cannot map an operator. Each becomes a finding, and checking goes on."""


class Refusal(Exception):
    rule: str
    kind: str
    # Whether a stand-in for an operand's real shape or value could be the whole cause.
    depends_on_shapes = False

    def __init__(self, detail: str, hint: str) -> None:
        super().__init__(detail)
        self.detail = detail
        self.hint = hint


class BeyondTosa(Refusal):
    """TOSA cannot express this."""

    rule = "mapping.beyond-tosa"
    kind = "unmappable"


class CustomOperator(BeyondTosa):
    rule = "mapping.custom-operator"


class NotConstant(BeyondTosa):
    """A shape, or something else that TOSA fixes at compile time, depends on run-time data."""

    rule = "mapping.not-constant"
    depends_on_shapes = True

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} is computed at run time, and TOSA needs it at compile time",
            "Make it a constant, or export the model with fixed shapes.",
        )


class ChangingShape(BeyondTosa):
    """A variable, or a value that leaves a branch or goes round a loop, has more than one shape."""

    depends_on_shapes = True

    def __init__(self, what: str, first: tuple[int, ...], second: tuple[int, ...], hint: str) -> None:
        super().__init__(f"{what} is both {list(first)} and {list(second)}, and TOSA gives it one shape", hint)


class NotMapped(Refusal):
    """TOSA may be able to express this, but we have no mapping for it."""

    rule = "mapping.not-mapped"
    kind = "unmappable"

    def __init__(self, what: str, hint: str = "Rewrite this part of the model with other operators.") -> None:
        super().__init__(f"tosa-validator has no mapping for {what}, though TOSA may be able to express it", hint)


class Invalid(Refusal):
    """The operator makes no sense in TFLite either: shapes that disagree, an axis out of range."""

    rule = "tflite.operands"
    kind = "illegal"
    depends_on_shapes = True

    def __init__(self, detail: str, hint: str = "Check the input shapes, or convert the model again.") -> None:
        super().__init__(detail, hint)
