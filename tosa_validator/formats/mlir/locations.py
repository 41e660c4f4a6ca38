"""The user's own line in MLIR's `loc(...)`, both ways."""

import re
from collections.abc import Mapping

from tosa_validator.core.findings import SourceFrame
from tosa_validator.core.limits import MAX_DEBUG_TEXT
from tosa_validator.formats.frames import frame_from_text, source_frame, users_frame
from tosa_validator.formats.mlir.scanner import STRING_BODY, SUFFIX_TEXT, decode, unescaped
from tosa_validator.formats.mlir.spelling import quote

# An alias, a file with its line, or a name.
_PIECE = re.compile(rb'#(%b)|"(%b)"\s*+(?::\s*+(\d{1,10}))?' % (SUFFIX_TEXT, STRING_BODY))
_OUTERMOST_NAME = re.compile(rb'\(\s*+"(?!\{)(%b)"\s*+\(' % STRING_BODY)


class Frames:
    """The source frames of one file. `aliases` has each alias's text in order, since one may use earlier ones."""

    def __init__(self, aliases: Mapping[bytes, bytes]) -> None:
        self._of_alias: dict[bytes, SourceFrame | None] = {}
        self._of_text: dict[bytes, SourceFrame | None] = {}
        for name, text in aliases.items():
            self._of_text[b"(#%b)" % name] = self._of_alias[name] = frame_in(text, self._of_alias)

    def at(self, text: bytes) -> SourceFrame | None:
        if text not in self._of_text:
            self._of_text[text] = frame_in(text, self._of_alias)
        return self._of_text[text]


def frame_in(text: bytes, aliases: Mapping[bytes, SourceFrame | None]) -> SourceFrame | None:
    """Finds the user's frame in the text after `loc`. A call site lists the callee first, so nesting is ignored."""
    if len(text) > MAX_DEBUG_TEXT:
        return None
    frames = []
    for alias, string, line in _PIECE.findall(text):
        if alias:
            frames.append(aliases.get(alias))
        elif line:
            frames.append(source_frame(decode(unescaped(string)), int(line)))
        elif string.startswith(b"{"):  # tosa-translate keeps ExecuTorch's JSON as a name.
            frames.append(frame_from_text(decode(unescaped(string))))
    frame = frames[0] if len(frames) == 1 else users_frame(frames)
    if frame and (name := _OUTERMOST_NAME.match(text)):
        return source_frame(frame.file, frame.line, decode(unescaped(name[1])))
    return frame


def location_text(frame: SourceFrame) -> str:
    place = f"{quote(frame.file)}:{frame.line}:0"
    return f"loc({quote(frame.module)}({place}))" if frame.module else f"loc({place})"
