"""The one exception of the language and of the generator, and what its messages suggest."""

from difflib import get_close_matches


class SpecError(Exception):
    """A file of constraints, or another input of the generator, is malformed. The message says where."""


def suggestion(word: str, known: tuple[str, ...]) -> str:
    spelling = {each.lower(): each for each in known}
    nearest = get_close_matches(word.lower()[:100], spelling, n=1)
    return f" (did you mean {spelling[nearest[0]]}?)" if nearest else ""
