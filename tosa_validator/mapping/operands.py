"""A TFLite operator's operands and results, as the TOSA tensors that carry them."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from tosa_validator.core import limits
from tosa_validator.formats.tflite import model
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.carriers import CARRIERS, UINT8_OFFSET
from tosa_validator.mapping.refusals import Invalid, NotConstant, NotMapped

_FLOATS = frozenset(dtype for dtype in CARRIERS.values() if dtype.startswith(("fp", "bf")))


class Result:
    """A TFLite tensor's type and quantization as its carrier sees them.

    It has no shape on purpose: a mapping works that out from its operands, and so shapes propagate.
    `scale` is 0.0 unless it is `quantized`. With several scales (`tensor.scales`), it is the first.
    """

    __slots__ = ("tensor", "type", "dtype", "quantized", "scale", "zero_point")

    def __init__(self, tensor: model.Tensor) -> None:
        self.tensor = tensor
        self.type = tensor.type
        self.dtype = dtype = CARRIERS[tensor.type]
        self.quantized = quantized = dtype[0] == "i" and bool(tensor.scales)
        self.scale = tensor.scales[0] if quantized else 0.0
        zero_point = tensor.zero_points[0] if quantized and tensor.zero_points else 0
        self.zero_point = zero_point - UINT8_OFFSET if tensor.type == "UINT8" else zero_point

    @property
    def is_float(self) -> bool:
        return self.dtype in _FLOATS

    @property
    def padding_value(self) -> int:
        """What kernels pad with: the zero point, which they ignore for wider types."""
        return self.zero_point if self.dtype in ("i8", "i16") else 0


class Operand(Result):
    """A TFLite tensor and the TOSA tensor, `value`, that carries it. `shape` lacks a complex number's pair."""

    __slots__ = ("value", "shape")

    def __init__(self, tensor: model.Tensor, value: Tensor) -> None:
        Result.__init__(self, tensor)
        self.value = value
        self.dtype = value.dtype
        self.shape = value.shape[:-1] if tensor.type == "COMPLEX64" else value.shape

    @property
    def is_constant(self) -> bool:
        return self.value.data is not None

    def values(self, what: str) -> Sequence[Any]:
        """The values of an operand that must be constant. `what` names it in a refusal, as in "the axis"."""
        data = self.value.data
        if data is None:
            raise NotConstant(what)
        if data.count > limits.MAX_FOLDED_ELEMENTS:
            raise NotMapped(f"{data.count} values as {what}")
        return data.values()

    def scalar(self, what: str) -> Any:
        values = self.values(what)
        if len(values) != 1:
            raise Invalid(f"{what} has {len(values)} values, not one")
        return values[0]

    def per_axis(self, what: str, count: int | None = None) -> Sequence[int]:
        """The values of a constant that has one for each axis of something: `count`, if that is known."""
        self.check_count(what, count)
        return self.values(what)

    def check_count(self, what: str, count: int | None = None) -> None:
        """Refuse an operand that has not `count` values, or by default, more than a tensor may have axes."""
        held = prod(self.shape)
        if held > limits.MAX_RANK if count is None else held != count:
            needed = f"at most {limits.MAX_RANK}" if count is None else count
            raise Invalid(f"{what} has {held} values, but must have {needed}")

    def pairs(self, what: str, count: int) -> list[tuple[int, int]]:
        """The values of a constant that has a (before, after) for each of `count` axes."""
        values = self.per_axis(what, 2 * count)
        return list(zip(values[::2], values[1::2], strict=True))

    @property
    def complex_pair(self) -> tuple[int, ...]:
        """The trailing `(2,)` that `value.shape` has for complex numbers, and otherwise `()`."""
        return self.value.shape[len(self.shape) :]

    def shape_of_rank(self, rank: int, what: str) -> tuple[int, ...]:
        if len(self.shape) != rank:
            raise Invalid(f"{what} has the shape {list(self.shape)}, but must have rank {rank}")
        return self.shape

    def axis(self, axis: int) -> int:
        """One of this operand's axes, which may count from the end, as an index."""
        if not -len(self.shape) <= axis < len(self.shape):
            raise Invalid(f"axis {axis} is outside the shape {list(self.shape)}")
        return axis % len(self.shape)

    def new_axis(self, axis: int) -> int:
        """Where an added axis goes, which may count from the end, as an index."""
        if not -len(self.shape) - 1 <= axis <= len(self.shape):
            raise Invalid(f"axis {axis} cannot be added to the shape {list(self.shape)}")
        return axis % (len(self.shape) + 1)
