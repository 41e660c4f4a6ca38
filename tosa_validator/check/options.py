"""Everything about a check but the file and the device. The library, the command and the settings all make one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, get_args

from tosa_validator.check.rule_index import require_known
from tosa_validator.core.errors import UsageError, require_type
from tosa_validator.core.rules import Limit
from tosa_validator.core.settings import Settings

Rounding: TypeAlias = Literal["double", "single"]
ROUNDINGS: tuple[Rounding, ...] = get_args(Rounding)
_MAX_DIMENSION = 2**31 - 1

# By an input's name, or by its position.
GivenShapes = Mapping[Any, Sequence[int] | str]


class Options:
    """Raises UsageError if an argument is wrong, so that nothing later need look again.

    Each of `input_shapes` must be for an input of the file. `default_shapes` are used where they name an input with
    unknown dimensions, and are otherwise taken to be meant for another file. `limits` are the user's `constraints`.
    `settings` are those of these options that a file gave, and `files` all that were read to make them.
    """

    __slots__ = (
        "input_shapes", "default_shapes", "rounding", "signature", "accept", "accept_custom", "accept_io",
        "accept_operators", "limits", "part", "input_prefix", "exact", "vela", "settings", "files",
    )  # fmt: skip

    def __init__(
        self,
        *,
        input_shapes: GivenShapes | None = None,
        default_shapes: GivenShapes | None = None,
        rounding: Rounding | None = None,
        exact: bool = False,
        signature: str | None = None,
        part: str | None = None,
        accept: Iterable[str] = (),
        accept_custom: Iterable[str] = (),
        accept_io: bool = False,
        accept_operator: Iterable[str | int] | int = (),
        constraints: Iterable[Callable[[Any], bool]] = (),
        vela: bool = False,
        settings: Settings | None = None,
        files: Iterable[str] = (),
    ) -> None:
        if rounding is not None and rounding not in ROUNDINGS:
            raise UsageError(f'rounding must be "double" or "single", not {rounding!r}')
        require_type(signature, str | None, "a signature is a string")
        require_type(exact, bool, "exact is true or false")
        require_type(part, str | None, "a part is named by a string")
        require_type(vela, bool, "vela is True or False")
        self.input_shapes = _shapes(input_shapes)
        self.default_shapes = _shapes(default_shapes)
        self.rounding = rounding
        self.exact = exact
        self.signature = signature
        self.part = part
        # What advice puts before the name of an input, in a file with several parts.
        self.input_prefix = ""
        self.vela = vela
        self.settings = settings
        self.files = tuple(files)
        self.limits = tuple(map(_limit, several(constraints)))
        self.accept = _names(accept, "accept")
        self.accept_custom = _names(accept_custom, "accept_custom")
        require_type(accept_io, bool, "accepting the inputs and outputs is true or false")
        self.accept_io = accept_io
        self.accept_operators = _operators(accept_operator)
        require_known(self.accept)

    def on_top_of(self, settings: Options) -> Options:
        """These options win over the settings, or where there can be several values, add to them."""
        merged = Options()
        for name in self.__slots__:
            ours, theirs = getattr(self, name), getattr(settings, name)
            if isinstance(ours, dict | frozenset):
                setattr(merged, name, theirs | ours)
            elif isinstance(ours, tuple):
                setattr(merged, name, theirs + ours)
            else:
                setattr(merged, name, theirs if ours is None or ours is False else ours)
        return merged

    def accepting_nothing(self) -> Options:
        """For what writes a graph, which with a finding accepted would be illegal or have a hole."""
        strict = self.on_top_of(Options())
        strict.accept = strict.accept_custom = frozenset()
        strict.accept_operators = frozenset()
        strict.accept_io = False
        return strict


def _shapes(given: GivenShapes | None) -> dict[str, tuple[int, ...]]:
    if given and not (hasattr(given, "items") and all(isinstance(name, str) or type(name) is int for name in given)):
        raise UsageError(
            f"input_shapes maps names or positions to shapes, as in {{'image': (1, 96, 96, 3)}}: {given!r}"
        )
    return {str(name): _shape(shape, str(name)) for name, shape in (given or {}).items()}


def _shape(shape: object, name: str) -> tuple[int, ...]:
    """From `1x224x224x3`, `scalar`, or a sequence of integers."""
    sizes: list[object] = [None]
    if isinstance(shape, str) and shape.lower() == "scalar":
        sizes = []
    elif isinstance(shape, str):
        words = shape.lower().replace(",", "x").strip("[]() ").split("x")
        sizes = [int(word) if word.strip().isdecimal() and len(word) < 20 else None for word in words]
    elif hasattr(shape, "__iter__"):
        sizes = [size.__index__() if hasattr(size, "__index__") and size is not True else None for size in shape]
    valid = tuple(size for size in sizes if isinstance(size, int) and 1 <= size <= _MAX_DIMENSION)
    if len(valid) < len(sizes):
        raise UsageError(f"the shape of {name!r} must be sizes from 1 to {_MAX_DIMENSION}, as in 1x96x96x3: {shape!r}")
    return valid


def _limit(constraint: Callable[[Any], bool]) -> Limit:
    from tosa_validator.devices.user_constraints import UserLimit

    return UserLimit(constraint)


def _operators(given: Iterable[str | int] | int) -> frozenset[str | tuple[int, int]]:
    if not (operators := several(given)):
        return frozenset()
    from tosa_validator.check.chosen_operators import parse_operators

    return parse_operators(operators)


def several(given: Any) -> tuple[Any, ...]:
    """A caller may give one thing, or None, where several may stand."""
    if given is None:
        return ()
    return (given,) if isinstance(given, str | bytes) or not hasattr(given, "__iter__") else tuple(given)


def _names(given: Iterable[str], argument: str) -> frozenset[str]:
    names = several(given)
    if not all(isinstance(name, str) for name in names):
        raise UsageError(f"{argument} takes strings, not {given!r}")
    return frozenset(names)
