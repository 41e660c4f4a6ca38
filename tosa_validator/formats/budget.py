"""A bound on the work that a file asks for by naming one thing many times."""

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError


class Budget:
    """Counts work in bytes. `excess` says what a file that is past the bound would do, with `{}` for the factor."""

    def __init__(self, file_size: int, excess: str) -> None:
        self._left = limits.MAX_READ_FACTOR * file_size + limits.SPARE_WORK
        self._excess = excess

    def spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise UnreadableError(f"past a limit: {self._excess.format(limits.MAX_READ_FACTOR)}")
