"""A shape operand that leaves a size to follow from the operator's input, as MLIR's -1 does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tosa_rules.language import UNKNOWN
from tosa_validator.core.findings import Finding
from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Tensor

_Closer = Callable[[Sequence[Tensor]], tuple[Tensor, Finding | None] | None]


class OpenShape(Listed):
    """A shape operand with open sizes. The rules take them as unknown, and `finding` keeps it from conforming.

    `close` takes the operator's inputs. Once enough is known of them, it gives the operand, and any finding, that
    take the places of these.
    """

    __slots__ = ("finding", "close")

    def __init__(self, sizes: Sequence[int], finding: Finding, close: _Closer) -> None:
        super().__init__("shape", [UNKNOWN if size == UNKNOWN_DIMENSION else size for size in sizes])
        self.finding = finding
        self.close = close

    def bounds(self) -> tuple[Any, Any]:
        """The least and greatest size, with each open one counted as 1."""
        sizes = [1 if size is UNKNOWN else size for size in self.values()]
        return min(sizes), max(sizes)
