"""The two ways in which a compiled file can fail to run."""

from collections.abc import Iterator
from contextlib import contextmanager

from tosa_validator.core.errors import RunError


class FaultyFile(RunError):
    """The compiled file does something that no correct one does."""


class NotModelled(RunError):
    """The compiled file may be right, but it needs a mode that the executor lacks, or is past one of its limits."""

    def __init__(self, what: str, places: str = "") -> None:
        super().__init__(what, places)

    def __str__(self) -> str:
        what, places = self.args
        return f"{places}this is beyond the executor: {what}"


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Puts the place in front of the message of either error."""
    try:
        yield
    except FaultyFile as error:
        raise FaultyFile(f"{place}: {error}") from None
    except NotModelled as error:
        what, places = error.args
        raise NotModelled(what, f"{place}: {places}") from None
