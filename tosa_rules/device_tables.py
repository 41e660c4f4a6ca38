"""The form of a compiled device, and the call that its limits examine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from tosa_rules.language import Call

Operators = tuple[str, ...]
Test = Callable[["DeviceCall"], object]


class DeviceCall(Call):
    """One node that has been held to TOSA's rules, with its neighbours."""

    __slots__ = ()

    def refuse(self, detail: str) -> None:
        raise NotImplementedError

    def leave_undecided(self) -> None:
        raise NotImplementedError

    def meets(self, condition: Callable[[DeviceCall], bool | None]) -> bool | None:
        """The outcome of a named condition for this node, or None if that turns on something unknown."""
        raise NotImplementedError

    def followed_by(self, output: str, operators: Operators, test: Test | None = None, past: Operators = ()) -> bool:
        """Whether such a node is all that uses the output, which is then no result of its region either."""
        raise NotImplementedError

    def preceded_by(self, input: str, operators: Operators, test: Test | None = None, past: Operators = ()) -> bool:
        """Whether such a node computes the input, or for a list, any of its members."""
        raise NotImplementedError

    def only_read_by(self, output: str, operators: Operators) -> bool:
        """Whether every use of the output is by such a node."""
        raise NotImplementedError

    def also_read_by(self, input: str, operators: Operators) -> bool:
        """Whether such a node uses the input too, and is not on its way to this one."""
        raise NotImplementedError

    def is_shared(self, tensor: str) -> bool:
        """Whether an input or an output has several uses, or is a result of its region."""
        raise NotImplementedError

    def is_reshaped(self, tensor: str) -> bool:
        """Whether the neighbour on that side sees an input or an output in another shape, leading ones apart."""
        raise NotImplementedError

    def is_returned(self, output: str) -> bool:
        """Whether the output is a result of its region."""
        raise NotImplementedError


@dataclass(eq=False)
class LimitTable:
    """One limit of some `operators`. A `separable` one is met once the node is kept from its neighbours.

    `example` is the text of a graph that breaks it, if the device's file has one.
    """

    name: str
    operators: tuple[str, ...]
    check: Callable[[DeviceCall], None]
    kind: str
    meaning: str
    hint: str
    separable: bool = False
    example: str = ""


@dataclass(eq=False)
class DeviceTable:
    """A device's file, compiled. `target` may name a built-in device, on which this one then builds."""

    name: str
    target: str
    operators: tuple[str, ...] | None
    prefer: str | None
    passthrough: bool
    tied_weights: bool
    limits: tuple[LimitTable, ...]
