"""Pieces of the diagnosis's sentences."""

from collections.abc import Iterable, Sequence

from tosa_validator.formats.tflite.model import Operator
from tosa_validator.report.cause_wording import listed
from tosa_validator.report.wording import number, shortened

CUT_IT_OFF = "To do it in the application, leave it out of the model."
_POSITIONS_SPELT = 60


def kinds_of(operators: Iterable[Operator]) -> str:
    return listed(shortened(op.location.operator or op.type) for op in operators)


def accepting(operators: Sequence[Operator]) -> str:
    """The flag that accepts these operators."""
    if len(operators) > _POSITIONS_SPELT:
        return "--accept-operator with the positions that --operators lists"
    in_order = sorted((op.location for op in operators), key=lambda at: (at.scope, at.index))
    return "--accept-operator " + ",".join(number(at).removeprefix("#") for at in in_order)
