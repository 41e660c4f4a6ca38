"""What the kernels of each runtime insist on, by subject.

A module's CONDITIONS are rows of operators, the runtimes that insist, and a test. The test gives what is wrong with
an operator, in words that can follow "because", or else None. It is asked only once the operator has been mapped, so
it need not repeat what a mapping refuses.
"""

from collections.abc import Callable

from tosa_validator.mapping.operator_call import Call

LITERT, MICRO = 1, 2
BOTH = LITERT | MICRO

Test = Callable[[Call], str | None]
Condition = tuple[str, int, Test]


def in_type(type: str, test: Test) -> Test:
    """The test, for a result of that type only."""
    return lambda op: test(op) if op.output.type == type else None
