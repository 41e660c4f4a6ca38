"""The form of a compiled device, and the call that its limits examine."""

from __future__ import annotations

from collections.abc import Callable

from tosa_rules.language import Call


class DeviceCall(Call):
    """One node that has been held to TOSA's rules, with its neighbours."""

    __slots__ = ()

    def refuse(self, detail: str) -> None:
        raise NotImplementedError

    def leave_undecided(self) -> None:
        raise NotImplementedError

    def followed_by(self, output: str, operator: str, meets: Callable[[DeviceCall], object] | None = None) -> bool:
        """Whether such a node is all that uses the output, which is then no result of its region either."""
        raise NotImplementedError

    def preceded_by(self, input: str, operator: str, meets: Callable[[DeviceCall], object] | None = None) -> bool:
        """Whether such a node computes the input."""
        raise NotImplementedError

    def is_returned(self, output: str) -> bool:
        """Whether the output is a result of its region."""
        raise NotImplementedError


class LimitTable:
    """`check` serves each of the `operators`."""

    __slots__ = ("name", "operators", "check", "kind", "meaning", "hint")

    def __init__(
        self,
        name: str,
        operators: tuple[str, ...],
        check: Callable[[DeviceCall], None],
        kind: str,
        meaning: str,
        hint: str,
    ) -> None:
        self.name = name
        self.operators = operators
        self.check = check
        self.kind = kind
        self.meaning = meaning
        self.hint = hint


class DeviceTable:
    """A device's file, compiled. `target` may name a built-in device, on which this one then builds."""

    __slots__ = ("name", "target", "operators", "prefer", "passthrough", "limits")

    def __init__(
        self,
        name: str,
        target: str,
        operators: tuple[str, ...] | None,
        prefer: str | None,
        passthrough: bool,
        limits: tuple[LimitTable, ...],
    ) -> None:
        self.name = name
        self.target = target
        self.operators = operators
        self.prefer = prefer
        self.passthrough = passthrough
        self.limits = limits
