"""Tells MLIR text from other text by how it opens."""

import re

from tosa_validator.formats.source import Data

_BYTE_ORDER_MARK = rb"(?:\xef\xbb\xbf)?"
_BLANKS_AND_COMMENTS = rb"(?:\s++|//[^\n\r]*+)*+"
_OPERATION = rb'"?(?:module|func|(?:builtin|func|tosa|ml_program)\.\w+)\b'
_DEFINITION = rb"[#!%][\w$.-]++(?::\d+)?\s*+="
_OPENING = re.compile(_BYTE_ORDER_MARK + _BLANKS_AND_COMMENTS + rb"(?:%b|%b|\{-#)" % (_OPERATION, _DEFINITION))


def is_mlir_text(data: Data) -> bool:
    return _OPENING.match(data) is not None
