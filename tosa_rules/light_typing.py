"""The names of `typing` that annotations use on the path of a check.

Importing `typing` takes over 10 ms, a quarter of a small check. Type checkers see the real names, and at run time
they are stand-ins that `typing.get_type_hints` can resolve. Code off that path imports `typing` as usual.
"""

__all__ = ["TYPE_CHECKING", "Any", "BinaryIO", "Self", "TextIO"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO, Self, TextIO
else:
    from io import BufferedIOBase as BinaryIO
    from io import TextIOBase as TextIO

    Any = Self = object
