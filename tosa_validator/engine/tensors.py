"""Where a tensor's value comes from, and the rules that hold for every tensor, whichever operator touches it."""

from __future__ import annotations

from math import prod

from tosa_rules.language import UNKNOWN, show
from tosa_rules.tables import LEVEL_HINT
from tosa_validator import packing
from tosa_validator.engine.court import Fault
from tosa_validator.engine.requirements import as_words, missing_features, named
from tosa_validator.engine.type_rows import is_foreign, type_needs
from tosa_validator.graph import UNKNOWN_DIMENSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from tosa_rules.tables import Needs
    from tosa_validator.constants import Constant
    from tosa_validator.engine.court import Court
    from tosa_validator.graph import Tensor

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


def is_dynamic(tensor: Tensor) -> bool:
    return not tensor.ranked or UNKNOWN_DIMENSION in tensor.shape


def dynamic_fault(tensor: Tensor, label: str) -> Fault:
    what = "an unknown dimension" if tensor.ranked else "an unknown rank"
    hint = "TOSA has only fixed shapes: give every dimension a size, and check again."
    return Fault("graph.unknown-dimension", "undecided", f"{label} is {described(tensor)}, with {what}", hint)


def are_ordinary(court: Court, operands: Iterable[Tensor]) -> bool:
    """Whether every shape is fixed, not empty, and in any type too small for any level to mind."""
    known = court.ordinary_shapes
    for tensor in operands:
        shape = tuple(tensor.shape)
        if not tensor.ranked:
            return False
        if shape not in known:
            if min(shape) < 1 or (prod(shape) * _WIDEST_ELEMENT_BYTES) >> court.tables.tightest["MAX_LOG2_SIZE"]:
                return False
            known.add(shape)
    return True


def size_faults(court: Court, tensor: Tensor, label: str) -> list[Fault]:
    sizes = [dimension for dimension in tensor.shape if dimension != UNKNOWN_DIMENSION]
    if any(size < (0 if tensor.dtype == "shape" else 1) for size in sizes):
        detail = f"{label} is {described(tensor)}, and every dimension must be at least 1"
        return [Fault("graph.dimension", "unpredictable", detail, "TOSA has no empty tensors: remove this one.")]
    size = prod(sizes) * ((packing.BITS.get(tensor.dtype, 8) + 7) // 8)
    if size >> court.tables.tightest["MAX_LOG2_SIZE"] == 0:
        return []
    if court.allows(lambda limits: size >> limits["MAX_LOG2_SIZE"] == 0):
        return []
    most = (1 << court.target.limits["MAX_LOG2_SIZE"]) - 1
    amount = f"{size:,} bytes" if size.bit_length() < 128 else f"over 2^{size.bit_length() - 1} bytes"
    detail = f"{label} is {described(tensor)}, which takes {amount}, and {level_allows(court, f'{most:,}')}"
    return [Fault("graph.level-tensor-size", "unpredictable", detail, LEVEL_HINT, None, True, frozenset(["size"]))]


def level_allows(court: Court, most: object) -> str:
    level = court.target.level
    return f"TOSA allows at most {most} at any level" if level == "none" else f"level {level} allows at most {most}"


def shape_value_faults(court: Court, data: Constant) -> list[Fault]:
    if not data.known or not data.count:
        return []
    least, greatest = data.bounds()
    magnitude = int(max(greatest, -1 - least))
    if magnitude >> court.tables.tightest["MAX_LOG2_SIZE"] == 0:
        return []
    if court.allows(lambda limits: magnitude >> limits["MAX_LOG2_SIZE"] == 0):
        return []
    width = court.target.limits["MAX_LOG2_SIZE"] + 1
    detail = f"a shape holds {greatest if greatest == magnitude else least}, and {level_allows(court, f'{width} bits')}"
    return [Fault("graph.level-shape-value", "unpredictable", detail, LEVEL_HINT, curable=True)]


def data_fault(tensor: Tensor) -> Fault | None:
    """What is wrong with the data of a tensor that should be a constant."""
    if tensor.data is None:
        detail = f"the constant {described(tensor)} has no values"
    elif tensor.data.count != prod(tensor.shape) and tensor.ranked and min(tensor.shape, default=0) >= 0:
        detail = f"the constant {described(tensor)} has {tensor.data.count} values"
    else:
        return None
    return Fault("graph.constant", "illegal", detail, "Give it one value for each element.")


def existence_faults(court: Court, dtype: str, label: str) -> list[Fault]:
    if type_needs(court.target.version, dtype) or (court.damaged and is_foreign(dtype)):
        return []
    detail = f"{label} is {dtype}, which is not a tensor type of TOSA {court.target.version}"
    return [Fault("graph.type", "illegal", detail, "Use a type that the target has.", cause=frozenset(["types"]))]


def type_faults(court: Court, dtype: str, label: str, demands: list[Needs]) -> list[Fault]:
    """For an operand that no type row covers."""
    needs = type_needs(court.target.version, dtype)
    if not needs:
        return existence_faults(court, dtype, label)
    demands.append(needs)
    if court.target.meets(needs):
        return []
    missing = missing_features(needs, court.target)
    detail = f"{label} is {dtype}, which needs {named(missing)}"
    hint = f"Add {as_words(missing)} to the target if the device has it, or use a type that the target has."
    return [Fault("graph.type", "illegal", detail, hint, None, True, missing)]


def lone_faults(court: Court, tensor: Tensor, label: str) -> list[Fault]:
    """The rank and size of a tensor that no operator's table speaks for."""
    faults = size_faults(court, tensor, label)
    if is_dynamic(tensor):
        faults.append(dynamic_fault(tensor, label))
    rank = len(tensor.shape)
    if not court.allows(lambda limits: rank <= limits["MAX_RANK"]):
        detail = f"{label} has rank {rank}, and {level_allows(court, court.target.limits['MAX_RANK'])}"
        faults.append(Fault("graph.level-rank", "unpredictable", detail, LEVEL_HINT, None, True, frozenset(["rank"])))
    return faults
