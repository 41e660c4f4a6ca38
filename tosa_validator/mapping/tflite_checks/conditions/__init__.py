"""What the kernels of LiteRT and TFLite Micro insist on as they are set up, in one module for each subject."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from tosa_validator.mapping.operator_call import Call

LITERT, MICRO = 1, 2
BOTH = LITERT | MICRO

# Gives what is wrong with an operator, in words that can follow "because", or else None. It is asked only once the
# operator has been mapped, so it need not repeat what a mapping refuses.
Test = Callable[[Call], str | None]


@dataclass
class Condition:
    """What some `runtimes` ask of some operators, or only of those with a `result_type`. Users never see the `id`."""

    id: str
    operators: list[str]
    runtimes: int
    test: Test
    result_type: str | None
    needs_shapes: bool


class Conditions(list[Condition]):
    """The conditions on one subject. Those that `need_shapes` are skipped where a shape is only a placeholder."""

    def __init__(self, need_shapes: bool = False) -> None:
        self.need_shapes = need_shapes

    def add(self, id: str, operators: str, runtimes: int, test: Test, result_type: str | None = None) -> None:
        """Registers a test for `operators`, which are names with spaces between them."""
        self.append(Condition(id, operators.split(), runtimes, test, result_type, self.need_shapes))

    def define(self, id: str, operators: str, runtimes: int, result_type: str | None = None) -> Callable[[Test], Test]:
        """A decorator that registers its function, as `add` does."""

        def register(test: Test) -> Test:
            self.add(id, operators, runtimes, test, result_type)
            return test

        return register
