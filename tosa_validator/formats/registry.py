"""The formats that can be read, and written. A file's format is told by its content, and never by its name."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import BinaryIO

from tosa_validator.core import lazy
from tosa_validator.core.errors import UnreadableError, UsageError, require_type
from tosa_validator.formats.foreign import describe
from tosa_validator.formats.parts import Part
from tosa_validator.formats.source import Data, file_name
from tosa_validator.graph.nodes import Graph

Writer = Callable[[Graph, BinaryIO], None]

# One number, in either byte order.
_SPIRV_MARKS = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")


@dataclass(eq=False)
class Format:
    """A file format. `suffixes` are those that a search of a folder finds, and the first is the usual one.

    `reader` names a function from the file's data to its parts, and `writer` one that writes a graph, if it can be
    written. Both are imported on first use.
    """

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[Data], bool]
    reader: str
    writer: str | None = None

    def read(self, data: Data) -> list[Part]:
        parts: list[Part] = lazy.load(self.reader)(data)
        return parts


def _has_identifier(identifier: bytes) -> Callable[[Data], bool]:
    # Text may have a flatbuffer's identifier in that place too, but no control byte before it.
    return lambda data: data[4:8] == identifier and data[3] < ord("\t")


def _is_executorch_program(data: Data) -> bool:
    return data[4:6] == b"ET" and data[6:8].isdigit() and data[3] < ord("\t")


def _is_zip(data: Data) -> bool:
    # MediaPipe puts up to four zero bytes first, to align the models.
    return data[:8].lstrip(b"\0").startswith((b"PK\3\4", b"PK\5\6"))


def _is_vgf(data: Data) -> bool:
    # The second is the mark of the first versions. Text may start with the first, but has no zero byte after it.
    return data[:4] in (b"VGF1", b"\xc3\xd2\xe1\xf0") and (len(data) < 8 or b"\0" in data[4:16])


def _is_mlir_text(data: Data) -> bool:
    byte_order_mark = rb"(?:\xef\xbb\xbf)?"
    blanks_and_comments = rb"(?:\s++|//[^\n\r]*+)*+"
    operation = rb'"?(?:module|func|(?:builtin|func|tosa|ml_program)\.\w+)\b'
    definition = rb"[#!%][\w$.-]++(?::\d+)?\s*+="
    opening = byte_order_mark + blanks_and_comments + rb"(?:%b|%b|\{-#)" % (operation, definition)
    return re.match(opening, data) is not None


# They are tried in this order, so text comes after the formats that have a mark.
FORMATS = (
    Format("tflite", (".tflite", ".lite", ".litert"), _has_identifier(b"TFL3"), "formats.tflite.reader:read_parts"),
    Format(
        "tosa",
        (".tosa",),
        _has_identifier(b"TOSA"),
        "formats.tosa.reader:read_parts",
        "formats.tosa.writer:write_graph",
    ),
    Format("pte", (".pte",), _is_executorch_program, "formats.pte.reader:read_parts"),
    Format("litertlm", (".litertlm",), lambda data: data[:8] == b"LITERTLM", "formats.bundles.litertlm:read_parts"),
    Format("task", (".task",), _is_zip, "formats.bundles.task:read_parts"),
    Format("vgf", (".vgf",), _is_vgf, "formats.vgf.reader:read_parts"),
    Format("spirv", (".spv",), lambda data: data[:4] in _SPIRV_MARKS, "formats.vgf.spirv:read_parts"),
    Format(
        "mlir",
        (".mlir",),
        _is_mlir_text,
        "formats.mlir.reader:read_parts",
        "formats.mlir.writer:write_graph",
    ),
)
SUFFIXES = tuple(suffix for each in FORMATS for suffix in each.suffixes)


def identify(data: Data) -> Format:
    """Finds a file's format, or raises UnreadableError with what the file is instead."""
    for each in FORMATS:
        if each.recognises(data):
            return each
    raise UnreadableError(describe(data))


def writer_for(output: str | os.PathLike[str]) -> Writer:
    require_type(output, str | os.PathLike, "the output is a path")
    suffix = os.path.splitext(output)[1].lower()
    for each in FORMATS:
        if each.writer and suffix in each.suffixes:
            writer: Writer = lazy.load(each.writer)
            return writer
    raise UsageError(f"{file_name(output)}: the output's name must end in {usual_suffixes(writable=True)}")


def graph_bytes(graph: Graph, format: str = "tosa") -> bytes:
    file = BytesIO()
    writer_for(f"graph.{format}")(graph, file)
    return file.getvalue()


def usual_suffixes(writable: bool = False) -> str:
    """`.tflite, .tosa or .mlir`, for a message."""
    *others, last = (each.suffixes[0] for each in FORMATS if each.writer or not writable)
    return f"{', '.join(others)} or {last}"
