"""Everything about a check but the file and the device. The library, the command and the settings all make one."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import wraps
from typing import Annotated, Any, Literal, ParamSpec, Self, TypeAlias, TypedDict, TypeVar, get_args

from tosa_validator.check.chosen_operators import Position, parse_operators
from tosa_validator.check.rule_index import require_known
from tosa_validator.core.declared_options import Option, several, strings
from tosa_validator.core.errors import UsageError
from tosa_validator.core.rules import Limit
from tosa_validator.core.settings import Settings
from tosa_validator.devices.user_constraints import Constraint, UserLimit

Rounding: TypeAlias = Literal["double", "single"]
Optimisation: TypeAlias = Literal["Size", "Performance"]
# Both are keyed by an input's name, or by its position.
GivenShapes = Mapping[Any, Sequence[int] | str]
Shapes = dict[str, tuple[int, ...]]
P = ParamSpec("P")
R = TypeVar("R")

_MAX_DIMENSION = 2**31 - 1


def valid_shapes(given: GivenShapes | None) -> Shapes:
    if given and not (hasattr(given, "items") and all(isinstance(name, str) or type(name) is int for name in given)):
        raise UsageError(
            f"input_shapes maps names or positions to shapes, as in {{'image': (1, 96, 96, 3)}}: {given!r}"
        )
    return {str(name): _shape(shape, str(name)) for name, shape in (given or {}).items()}


def _shape(shape: object, name: str) -> tuple[int, ...]:
    """Converts `1x224x224x3`, `scalar`, or a sequence of integers."""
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


def _rule_ids(given: object) -> tuple[str, ...]:
    ids = strings(given, "accept")
    require_known(ids)
    return ids


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of a check. A field with an `Option` is one that users give, and this is its only declaration."""

    # Each must be for an input of the file.
    input_shapes: Annotated[
        Shapes,
        Option(
            "--input-shape",
            "NAME=1x96x96x3",
            "the shape of an input, by name or position",
            repeats=True,
            convert=valid_shapes,
            keyword="input_shapes",
        ),
    ] = field(default_factory=dict)
    rounding: Annotated[
        Rounding | None,
        Option(
            "--rounding",
            None,
            "insist on this rounding (default: double if the target has it)",
            choices=get_args(Rounding),
            setting=True,
        ),
    ] = None
    exact: Annotated[
        bool,
        Option(
            "--exact", None, "give a device no quicker form whose results differ slightly from TFLite's", setting=True
        ),
    ] = False
    signature: Annotated[
        str | None, Option("--signature", "KEY", "take only this signature of a model, or this method of a program")
    ] = None
    part: Annotated[
        str | None, Option("--part", "NAME", "take only this model or graph of a file that holds several")
    ] = None
    accept: Annotated[
        tuple[str, ...],
        Option(
            "--accept",
            "RULE",
            "report this rule's findings but do not count them",
            repeats=True,
            setting=True,
            convert=_rule_ids,
        ),
    ] = ()
    accept_custom: Annotated[
        tuple[str, ...],
        Option("--accept-custom", "CODE", "likewise for this custom operator", repeats=True, setting=True),
    ] = ()
    accept_operator: Annotated[
        frozenset[str | Position],
        Option(
            "--accept-operator",
            "TYPE|INDEX",
            "likewise for the operators of a type, or one such as 7",
            repeats=True,
            setting=True,
            convert=lambda given: parse_operators(several(given)),
        ),
    ] = frozenset()
    accept_io: Annotated[
        bool, Option("--accept-io", None, "likewise for the conversions at a model's inputs and outputs", setting=True)
    ] = False
    constraints: Annotated[
        tuple[Limit, ...],
        Option(
            "--constraints",
            "FILE.py",
            "run this Python file, and apply the functions in its list CONSTRAINTS",
            convert=lambda given: tuple(map(UserLimit, several(given))),
            default=(),
        ),
    ] = ()
    vela: Annotated[
        bool, Option("--vela", None, "also compile the model as `compile` does, and say how each route fares")
    ] = False
    vela_config: Annotated[
        str | None,
        Option(
            "--vela-config", "FILE.ini", "the board's Vela configuration, or Arm/vela.ini", setting=True, is_path=True
        ),
    ] = None
    system_config: Annotated[
        str | None, Option("--system-config", "NAME", "a System_Config of that file", setting=True)
    ] = None
    memory_mode: Annotated[str | None, Option("--memory-mode", "NAME", "a Memory_Mode of it", setting=True)] = None
    optimise: Annotated[
        Optimisation | None,
        Option(
            "--optimise", None, "what Vela schedules for (default: speed)", choices=get_args(Optimisation), setting=True
        ),
    ] = None

    # These apply where they name an input with unknown dimensions, and are otherwise meant for another file.
    default_shapes: Shapes = field(default_factory=dict)
    # What advice puts before the name of an input, in a file with several parts.
    input_prefix: str = ""
    # The options that came from a file of settings, and all the files that were read to make the options.
    settings: Settings | None = None
    files: tuple[str, ...] = ()

    @classmethod
    def validated(cls, given: Mapping[str, object]) -> Self:
        """Makes options from a user's values. Raises UsageError if one is wrong, so nothing later need look again."""
        return cls(**{name: CHECK_OPTIONS[name].validated(value, name) for name, value in given.items()})

    def accepting_nothing(self) -> Self:
        """Returns the options for writing a graph, which would be illegal or have a hole if a finding were accepted."""
        defaults = vars(Options())
        return replace(self, **{name: defaults[name] for name in CHECK_OPTIONS if name.startswith("accept")})


CHECK_OPTIONS: dict[str, Option] = {
    each.name: note for each in fields(Options) for note in get_args(each.type) if isinstance(note, Option)
}


# Each group below gives a command its flags and a library function its keywords, with the types that callers may pass.
class MappingKeywords(TypedDict, total=False):
    """The options of everything that maps a model to a graph. A suggested command repeats them."""

    input_shapes: GivenShapes | None
    rounding: Rounding | None
    exact: bool
    signature: str | None


class ExportKeywords(MappingKeywords, total=False):
    part: str | None


class JudgingKeywords(MappingKeywords, total=False):
    accept: Iterable[str]
    accept_custom: Iterable[str]
    accept_operator: Iterable[str | int] | int
    accept_io: bool
    constraints: Iterable[Constraint]


class BoardKeywords(TypedDict, total=False):
    """The options that describe a board to Vela."""

    vela_config: str | os.PathLike[str] | None
    system_config: str | None
    memory_mode: str | None
    optimise: Optimisation | None


class CompileKeywords(BoardKeywords, total=False):
    exact: bool


class CheckKeywords(ExportKeywords, JudgingKeywords, BoardKeywords, total=False):
    vela: bool


def options_in(*groups: type) -> list[Option]:
    """Returns the options that these groups of keywords name, each once."""
    return [CHECK_OPTIONS[name] for name in dict.fromkeys(name for each in groups for name in each.__annotations__)]


def spelling_out_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Decorates a function that ends in `**options: Unpack[Group]`, to list them in `help` and refuse others."""
    signature = inspect.signature(function)
    *parameters, rest = signature.parameters.values()
    [group], defaults = get_args(rest.annotation), Options()
    for name, annotation in group.__annotations__.items():
        default = getattr(defaults, name)
        default = None if default == {} else () if isinstance(default, frozenset) else default
        parameters.append(inspect.Parameter(name, rest.KEYWORD_ONLY, default=default, annotation=annotation))
    signature = signature.replace(parameters=parameters)

    @wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
        __tracebackhide__ = True
        if unknown := keywords.keys() - signature.parameters.keys():
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {min(unknown)!r}")
        return function(*arguments, **keywords)

    vars(checked)["__signature__"] = signature
    checked.__annotations__ = {each.name: each.annotation for each in parameters} | {
        "return": signature.return_annotation
    }
    return checked
