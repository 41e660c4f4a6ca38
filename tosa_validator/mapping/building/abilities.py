"""What a mapping may know of a device."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tosa_validator.graph.nodes import Node


class Abilities:
    """`takes` says whether no limit of the device refuses some nodes, and is None if it has no limits.

    A device that is `fast` gets the forms that cost an accelerator least, even if they need more of its target.
    With `close`, those may differ from TFLite by a few steps.
    """

    __slots__ = ("takes", "fast", "close")

    def __init__(
        self, takes: Callable[[Sequence[Node]], bool] | None = None, fast: bool = False, close: bool = False
    ) -> None:
        self.takes = takes
        self.fast = fast
        self.close = close
