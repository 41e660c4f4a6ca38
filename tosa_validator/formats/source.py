"""A file's bytes, without reading more of a large one than is looked at."""

from __future__ import annotations

import io
import os
import stat
from mmap import ACCESS_READ, mmap
from typing import BinaryIO

from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.limits import MAX_PIPED_BYTES

Data = bytes | mmap
# A whole file, or a view of the stretch of one that holds a model or a graph.
Window = Data | memoryview

# A mapping holds a file descriptor for as long as it lives, so a file below this size is read instead.
_SMALL_FILE = 1 << 19
# Windows has no such flag.
_NOT_WAITING: int = getattr(os, "O_NONBLOCK", 0)


def load(path: str | os.PathLike[str]) -> Data:
    """The contents of a file or a pipe. Raises UnreadableError, whose message leaves the path to the caller."""
    try:
        with open(path, "rb", opener=_open_without_waiting) as file:
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode):
                return contents(file)
            if stat.S_ISFIFO(status.st_mode):
                return _drain(file)
    except FileNotFoundError:
        raise UnreadableError("a link to a file that is missing" if os.path.islink(path) else "no such file") from None
    except OSError as error:
        if os.path.isdir(path):  # Windows calls this a lack of permission.
            raise UnreadableError(_describe_folder(path)) from None
        raise UnreadableError(f"cannot be read: {(error.strerror or str(error)).lower()}") from None
    except ValueError as error:
        raise UnreadableError(f"cannot be read: {error}") from None
    raise UnreadableError("a device, not a file")


def _open_without_waiting(path: str, flags: int) -> int:
    """Opens a file without blocking, since a named pipe waits for ever if nothing writes to it."""
    return os.open(path, flags | _NOT_WAITING)


def contents(file: BinaryIO) -> Data:
    """The bytes of an ordinary file that is open at its start."""
    if os.fstat(file.fileno()).st_size < _SMALL_FILE:
        return file.read()
    try:
        return mmap(file.fileno(), 0, access=ACCESS_READ)
    except OSError:  # Some file systems cannot map.
        return read_bounded(file)


def _drain(pipe: BinaryIO) -> bytes:
    if _NOT_WAITING:
        os.set_blocking(pipe.fileno(), True)
    return read_bounded(pipe)


def read_bounded(file: BinaryIO) -> bytes:
    chunks, size = [], 0
    while chunk := file.read(_SMALL_FILE):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_PIPED_BYTES:
            raise UnreadableError(f"past a limit: more than {MAX_PIPED_BYTES:,} bytes that cannot be memory-mapped")
    return b"".join(chunks)


def _describe_folder(path: str | os.PathLike[str]) -> str:
    if os.path.exists(os.path.join(path, "saved_model.pb")):
        return "a TensorFlow SavedModel folder: convert it with tf.lite.TFLiteConverter.from_saved_model"
    return "a folder, not a file"


def file_name(path: str | os.PathLike[str]) -> str:
    """The path as text, with any bytes that are not UTF-8 spelt out."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


class ViewFile(io.RawIOBase):
    """A file over bytes that does not copy them, for zipfile. BytesIO would copy, and an mmap lacks `seekable`."""

    def __init__(self, data: Window) -> None:
        self._data = memoryview(data)
        self._position = 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: len(self._data)}[whence]
        if position < 0:
            # It is both the OSError that zipfile expects, and a ValueError for callers whose writes may fail.
            raise io.UnsupportedOperation("an offset lies before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1, /) -> bytes:
        return bytes(self.next_piece(size))

    def next_piece(self, size: int) -> memoryview:
        piece = self._data[self._position :][: size if size >= 0 else None]
        self._position += len(piece)
        return piece
