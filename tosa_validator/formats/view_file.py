"""A file over bytes that does not copy them, for zipfile. BytesIO would copy, and an mmap lacks `seekable`."""

import io

from tosa_validator.formats.source import Window


class ViewFile(io.RawIOBase):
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
