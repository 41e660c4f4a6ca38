"""The two ways in which a compiled file can fail to run."""

from collections.abc import Iterator
from contextlib import contextmanager

from tosa_validator.core.errors import ValidatorError


class FaultyFile(ValidatorError):
    """The compiled file does something that no correct one does."""


class NotModelled(ValidatorError):
    """The compiled file may be right, but it needs a mode that the executor lacks, or is past one of its limits."""


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Puts the place in front of the message of either error."""
    try:
        yield
    except (FaultyFile, NotModelled) as error:
        raise type(error)(f"{place}: {error}") from None
