"""What a mapping may know of a device."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from tosa_validator.graph.nodes import Node, Region

# An accelerator takes a longer stride one window at a time.
LONGEST_QUICK_STRIDE = 3


class Abilities:
    """What a device takes, and which forms suit it. The defaults are those of a plain target.

    `takes` says whether the device accepts some nodes. It ignores the limits on neighbouring nodes, since those can be
    kept apart afterwards: `too_close` gives the ids of such limits that each node of a region breaks.
    A `fast` device gets the forms that cost an accelerator least, even if they need more of its target.
    With `close`, those may differ from TFLite by a few steps.
    """

    def __init__(
        self,
        takes: Callable[[Sequence[Node]], bool] | None = None,
        too_close: Callable[[Region, Iterable[Node]], dict[Node, set[str]]] = lambda region, nodes: {},
        fast: bool = False,
        exact: bool = False,
    ) -> None:
        self.takes = takes or (lambda _: True)
        self.too_close = too_close
        self.fast = fast
        self.close = fast and not exact
        self.is_plain = takes is None and not fast
