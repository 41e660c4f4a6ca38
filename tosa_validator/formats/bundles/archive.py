"""The members of a zip archive. One that is stored as it is, as MediaPipe stores them, is a view and not a copy."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.limits import MAX_ZIP_DIRECTORY
from tosa_validator.core.mapped_files import note_read
from tosa_validator.formats.source import ViewFile

# The header before a member's bytes. It ends with the lengths of the name and the extra fields that follow it.
_LOCAL_HEADER = struct.Struct("<26xHH")
_MOST_PADDING = 4
_IS_ENCRYPTED = 1
_CHUNK = 1 << 18


class Archive:
    """A zip archive. It and its methods raise UnreadableError for what is damaged or cannot be read."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        with _naming_damage("truncated or damaged: the zip archive's list of members cannot be read"):
            self._zip = zipfile.ZipFile(_BoundedFile(data))
        self.members = self._zip.infolist()
        # zipfile goes by the last list in the file. In one that was cut short, that may be an inner archive's.
        if min((member.header_offset for member in self.members), default=0) not in range(_MOST_PADDING + 1):
            raise UnreadableError("truncated or damaged: the zip archive's list of members leaves out the first")
        if sum(member.compress_size for member in self.members) > len(data):
            raise UnreadableError("damaged: the zip archive's members overlap, or run past its end")

    def opening(self, member: zipfile.ZipInfo, size: int) -> bytes:
        """Reads the first bytes of a member."""
        if member.flag_bits & _IS_ENCRYPTED:
            raise UnreadableError("it is encrypted")
        # zipfile sets no bound on what the other methods expand to.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError("it is compressed by another method than deflate: store it with `zip -0`")
        with _naming_damage("damaged"), self._zip.open(member) as file:
            return file.read(size)

    def contents(self, member: zipfile.ZipInfo) -> memoryview:
        """Returns a member's bytes. Call `opening` first, which checks its header."""
        if is_compressed(member):
            contents = self._expanded(member)
        else:
            lengths = _LOCAL_HEADER.unpack_from(self._data, member.header_offset)
            start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
            contents = self._data[start : start + member.compress_size]
        if len(contents) != member.file_size:
            raise UnreadableError(f"truncated or damaged: it has {len(contents):,} of its {member.file_size:,} bytes")
        return contents

    def _expanded(self, member: zipfile.ZipInfo) -> memoryview:
        expanded = io.BytesIO()
        with _naming_damage("damaged"), self._zip.open(member) as file:
            while chunk := file.read(_CHUNK):
                expanded.write(chunk)
        return memoryview(expanded.getvalue())


def is_compressed(member: zipfile.ZipInfo) -> bool:
    return member.compress_type != zipfile.ZIP_STORED


@contextmanager
def _naming_damage(fault: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, OSError, ValueError) as error:
        raise UnreadableError(f"{fault} ({str(error)[:200] or 'it ends early'})") from None


class _BoundedFile(ViewFile):
    def next_piece(self, size: int) -> memoryview:
        piece = super().next_piece(size)
        # Members are read in chunks, so only the list of them is ever asked for in such a piece.
        if len(piece) > MAX_ZIP_DIRECTORY:
            raise UnreadableError(
                f"past a limit: the zip archive's list of members is over {MAX_ZIP_DIRECTORY:,} bytes"
            )
        note_read(piece)
        return piece
