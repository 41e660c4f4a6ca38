"""Which of our formats a file is in, by its content alone."""

from __future__ import annotations

from tosa_validator.errors import UnreadableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tosa_validator.formats.source import Data

_IDENTIFIERS = {b"TFL3": "tflite", b"TOSA": "tosa"}


def identify(data: Data) -> str:
    """`tflite`, `tosa` or `mlir`. For anything else, raises UnreadableError with what the file is instead."""
    # Text may have an identifier's letters in that place too, but no control byte before them.
    if data[4:8] in _IDENTIFIERS and data[3] < ord("\t"):
        return _IDENTIFIERS[data[4:8]]
    if _is_mlir_text(data):
        return "mlir"
    from tosa_validator.formats.foreign import describe

    raise UnreadableError(describe(data))


def _is_mlir_text(data: Data) -> bool:
    import re

    byte_order_mark = rb"(?:\xef\xbb\xbf)?"
    blanks_and_comments = rb"(?:\s++|//[^\n]*+)*+"
    operation = rb'"?(?:module|func|(?:builtin|func|tosa|ml_program)\.\w+)\b'
    definition = rb"[#!%][\w$.-]++(?::\d+)?\s*+="
    opening = rb"(?:%b|%b|\{-#)" % (operation, definition)
    return re.match(byte_order_mark + blanks_and_comments + opening, data) is not None
