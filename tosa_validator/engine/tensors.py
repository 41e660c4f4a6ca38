"""Where a tensor's value comes from, and the rules that hold for every tensor, whichever operator touches it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from math import prod
from typing import Any

from tosa_rules.language import UNKNOWN, show
from tosa_rules.tables import Needs
from tosa_validator.engine import rules
from tosa_validator.engine.context import Context
from tosa_validator.engine.graph_faults import GraphFault, Hints
from tosa_validator.engine.requirements import as_words, missing_features, named
from tosa_validator.engine.type_rows import is_foreign, type_needs
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Constant
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Tensor, is_dynamic

# A node computes it at run time.
COMPUTED = 1
# It is an input of the region.
INPUT = 2
# A CONST, a CONST_SHAPE or a shape operator gives it.
CONSTANT = 3
# It is a constant that no node gives.
LITERAL = 4
# Whatever should give it is at fault, so nothing is known or asked about its value.
OPAQUE = 5

_WIDEST_ELEMENT_BYTES = (max(packing.BITS.values()) + 7) // 8


def known_shape(tensor: Tensor) -> Any:
    """The shape as the generated checks take it."""
    if not tensor.ranked:
        return UNKNOWN
    if UNKNOWN_DIMENSION not in tensor.shape:
        return tuple(tensor.shape)
    return tuple([UNKNOWN if dimension == UNKNOWN_DIMENSION else dimension for dimension in tensor.shape])


def typed_shapes(tensors: Any) -> tuple[tuple[str, Any], ...]:
    return tuple([(tensor.dtype, known_shape(tensor)) for tensor in tensors])


def described(tensor: Tensor) -> str:
    return show((tensor.dtype, known_shape(tensor)))


def dynamic_fault(tensor: Tensor, label: str) -> GraphFault:
    what = "an unknown dimension" if tensor.ranked else "an unknown rank"
    return GraphFault(rules.UNKNOWN_DIMENSION, f"{label} is {described(tensor)}, with {what}")


def are_ordinary(context: Context, operands: Iterable[Tensor]) -> bool:
    """Whether every shape is fixed, not empty, and within every level's limits whatever its type."""
    log2_size = context.tables.tightest["MAX_LOG2_SIZE"]
    return all(tensor.ranked and _is_ordinary(tuple(tensor.shape), log2_size) for tensor in operands)


@lru_cache(maxsize=4096)
def _is_ordinary(shape: tuple[int, ...], log2_size: int) -> bool:
    return min(shape, default=1) >= 1 and not (prod(shape) * _WIDEST_ELEMENT_BYTES) >> log2_size


def size_faults(context: Context, tensor: Tensor, label: str) -> list[GraphFault]:
    sizes = [dimension for dimension in tensor.shape if dimension != UNKNOWN_DIMENSION]
    if any(size < (0 if tensor.dtype == "shape" else 1) for size in sizes):
        detail = f"{label} is {described(tensor)}, and every dimension must be at least 1"
        return [GraphFault(rules.DIMENSION, detail)]
    size = prod(sizes) * ((packing.BITS.get(tensor.dtype, 8) + 7) // 8)
    if size >> context.tables.tightest["MAX_LOG2_SIZE"] == 0:
        return []
    if context.levels.allow(lambda limits: size >> limits["MAX_LOG2_SIZE"] == 0):
        return []
    most = (1 << context.target.limits["MAX_LOG2_SIZE"]) - 1
    amount = f"{size:,} bytes" if size.bit_length() < 128 else f"over 2^{size.bit_length() - 1} bytes"
    detail = f"{label} is {described(tensor)}, which takes {amount}, and {context.levels.at_most(f'{most:,}')}"
    return [GraphFault(rules.LEVEL_TENSOR_SIZE, detail, curable=True, cause=frozenset(["size"]))]


def shape_value_faults(context: Context, data: Constant) -> list[GraphFault]:
    if not data.known or not data.count:
        return []
    least, greatest = data.bounds()
    magnitude = int(max(greatest, -1 - least))
    if magnitude >> context.tables.tightest["MAX_LOG2_SIZE"] == 0:
        return []
    if context.levels.allow(lambda limits: magnitude >> limits["MAX_LOG2_SIZE"] == 0):
        return []
    width = context.target.limits["MAX_LOG2_SIZE"] + 1
    detail = (
        f"a shape holds {greatest if greatest == magnitude else least}, and {context.levels.at_most(f'{width} bits')}"
    )
    return [GraphFault(rules.LEVEL_SHAPE_VALUE, detail, curable=True)]


def data_fault(tensor: Tensor) -> GraphFault | None:
    """What is wrong with the data of a tensor that should be a constant."""
    if tensor.data is None:
        detail = f"the constant {described(tensor)} has no values"
    elif tensor.data.count != prod(tensor.shape) and tensor.ranked and min(tensor.shape, default=0) >= 0:
        detail = f"the constant {described(tensor)} has {tensor.data.count} values"
    else:
        return None
    return GraphFault(rules.CONSTANT, detail)


def existence_faults(context: Context, dtype: str, label: str) -> list[GraphFault]:
    if type_needs(context.target.version, dtype) or (context.damaged and is_foreign(dtype)):
        return []
    detail = f"{label} is {dtype}, which is not a tensor type of TOSA {context.target.version}"
    return [GraphFault(rules.TYPE, detail, cause=frozenset(["types"]))]


def type_faults(context: Context, dtype: str, label: str, demands: list[Needs]) -> list[GraphFault]:
    """Checks the type of an operand that no type row covers, and adds what it needs to `demands`."""
    needs = type_needs(context.target.version, dtype)
    if not needs:
        return existence_faults(context, dtype, label)
    demands.append(needs)
    if context.target.meets(needs):
        return []
    missing = missing_features(needs, context.target)
    detail = f"{label} is {dtype}, which needs {named(missing)}"
    hint = f"Add {as_words(missing)} to the target if the device has it, or use a type that the target has."
    return [GraphFault(rules.TYPE, detail, Hints(hint, "Use a type that the device has."), curable=True, cause=missing)]


def lone_faults(context: Context, tensor: Tensor, label: str) -> list[GraphFault]:
    """Checks the rank and size of a tensor that no operator's table covers."""
    faults = size_faults(context, tensor, label)
    if is_dynamic(tensor):
        faults.append(dynamic_fault(tensor, label))
    rank = len(tensor.shape)
    if not context.levels.allow(lambda limits: rank <= limits["MAX_RANK"]):
        detail = f"{label} has rank {rank}, and {context.levels.at_most(context.target.limits['MAX_RANK'])}"
        faults.append(GraphFault(rules.LEVEL_RANK, detail, curable=True, cause=frozenset(["rank"])))
    return faults
