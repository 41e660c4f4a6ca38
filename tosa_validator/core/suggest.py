"""The nearest valid word to a mistyped one."""

from collections.abc import Iterable


def did_you_mean(word: str, valid: Iterable[str]) -> str:
    """`; did you mean X?`, to end a message with, or nothing if no word is near."""
    from difflib import get_close_matches  # Only a mistake needs it.

    by_folded = {each.lower(): each for each in valid}
    nearest = get_close_matches(word.lower()[:200], by_folded, n=1)
    return f"; did you mean {by_folded[nearest[0]]}?" if nearest else ""
