"""Which function maps which TFLite operator."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Sequence
    from typing import TypeVar

    from tosa_validator.graph import Tensor
    from tosa_validator.mapping.building.builder import Builder
    from tosa_validator.mapping.operands import Call

    MapFunction = Callable[[Call, Builder], Tensor | Sequence[Tensor]]
    F = TypeVar("F", bound=MapFunction)

# The modules of `operators`. They are loaded in this order until one maps the operator, so the commonest come first.
FAMILIES = (
    "convolution",
    "arithmetic",
    "matrix",
    "pooling",
    "reshaping",
    "softmax",
    "quantization",
    "activations",
    "reduction",
    "joining",
    "slicing",
    "resizing",
    "unary",
    "binary",
    "rectifiers",
    "division",
    "gathering",
    "comparison",
    "searching",
    "transpose_convolution",
    "resources",
    "rearranging",
    "generating",
    "normalization",
    "blocks",
    "accumulation",
    "complex_numbers",
    "convolution_3d",
    "control_flow",
    "lstm",
    "rnn",
    "stablehlo_elementwise",
    "stablehlo_movement",
    "stablehlo_products",
    "stablehlo_reductions",
    "stablehlo_indexing",
    "scattering",
    "ordering",
    "diagonals",
    "bitcast",
)


class Mapping:
    __slots__ = ("function", "narrow", "also")

    def __init__(self, function: MapFunction, narrow: bool, also: Container[str]) -> None:
        self.function = function
        self.narrow = narrow
        self.also = also


_MAPPINGS: dict[str, Mapping] = {}


def maps(*operators: str, narrow: bool = False, also: Container[str] = ()) -> Callable[[F], F]:
    """Register a mapping. The first line of its docstring is its entry in the support table.

    With `narrow`, the function only moves, picks or compares its int64 operands, so they come as i32 when all
    are known to fit. Any mapping may return an i32 for an int64 result that is certain to fit.
    `also` names the types of `carriers.OPT_IN_TYPES` that the function handles.
    """

    def register(function: F) -> F:
        for operator in operators:
            if operator in _MAPPINGS:
                raise ValueError(f"{operator} has two mappings")
            _MAPPINGS[operator] = Mapping(function, narrow, also)
        return function

    return register


def find(operator: str) -> Mapping | None:
    for family in FAMILIES:
        if operator in _MAPPINGS:
            break
        __import__(f"tosa_validator.mapping.operators.{family}")
    return _MAPPINGS.get(operator)
