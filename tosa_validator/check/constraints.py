"""The decorator that says which operators a constraint of the user's own is about."""

from collections.abc import Callable, Iterable

from tosa_rules import VERSIONS, operator_names
from tosa_validator.core.errors import UsageError
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.devices.user_constraints import Constraint, Restricted
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS


def constraint(*operators: str, origin: str | Iterable[str] = ()) -> Callable[[Constraint], Constraint]:
    """Restrict a constraint to these TOSA operators, or to the nodes that come from these TFLite operators.

    A constraint is a function that takes a NodeView and returns whether the node is allowed. The first paragraph of
    its docstring is the message, any others are the hint, and its rule id is `user.` and its name with hyphens.
    Without this decorator it applies to every node.
    """
    origins = tuple(origin) if isinstance(origin, Iterable) and not isinstance(origin, str) else (origin,)
    tosa_names = {name for version in VERSIONS for name in operator_names(version)}
    _require_among(operators, tosa_names, "TOSA")
    _require_among(origins, set(BUILTIN_OPERATORS), "TFLite")
    return lambda function: Restricted(function, frozenset(operators), frozenset(origins))


def _require_among(names: Iterable[object], valid: set[str], kind: str) -> None:
    """A constraint on a misspelt operator would pass everything in silence."""
    for name in names:
        if not isinstance(name, str):
            raise UsageError('@constraint takes the names of operators, as in @constraint("CONV2D")')
        if name not in valid:
            raise UsageError(f"{name!r} is not a {kind} operator{did_you_mean(name, valid)}")
