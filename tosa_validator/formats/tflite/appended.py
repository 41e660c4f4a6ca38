"""What follows a model in its file: usually a zip archive with its labels or its vocabulary."""

from __future__ import annotations

import copy
import shutil
import zipfile
import zlib
from typing import BinaryIO

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.pages import releasing_pages_of
from tosa_validator.formats.source import Data, ViewFile
from tosa_validator.formats.tflite.writer import chunks

_END_OF_ZIP = b"PK\5\6"
# The record that ends an archive, with the longest comment.
_LONGEST_END = 22 + 65535
_LONGEST_PADDING = 64


def copy_appended(data: Data, start: int, file: BinaryIO) -> int:
    """Write all that `data` has from `start` on, and give the number of those bytes that are of no known form.

    An archive is written anew, since it counts positions from the start of the file.
    """
    if data.find(_END_OF_ZIP, max(start, len(data) - _LONGEST_END)) < 0:
        return _copy_plain(memoryview(data)[start:], file)
    try:
        with zipfile.ZipFile(ViewFile(data)) as archive:
            first = min((entry.header_offset for entry in archive.infolist()), default=start)
            unknown = _copy_plain(memoryview(data)[start:first], file)
            _copy_archive(archive, file)
            return unknown
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError) as error:
        raise UnreadableError(f"the zip archive that is appended to it cannot be copied: {error}") from None


def _copy_plain(view: memoryview, file: BinaryIO) -> int:
    if len(view) < _LONGEST_PADDING and not any(view):
        return 0
    file.writelines(releasing_pages_of(chunks(view), [view]))
    return len(view)


def _copy_archive(archive: zipfile.ZipFile, file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w") as new:
        new.comment = archive.comment
        for entry in archive.infolist():
            with archive.open(entry) as source, new.open(copy.copy(entry), "w") as destination:
                shutil.copyfileobj(source, destination)
