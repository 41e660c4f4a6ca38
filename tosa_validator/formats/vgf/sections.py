"""The header of a .vgf file, and its section of constants."""

from __future__ import annotations

from collections.abc import Sequence
from struct import Struct
from typing import TypeVar

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.flatbuffer import FlatBuffer, Layout, damaged

_Entry = TypeVar("_Entry")

_LATEST_VERSION = (0, 5)
_SECTIONS = ("modules", "sequence", "resources", "constants")
# The major and minor version, and the offset and the size of each section.
_HEADER = Struct("<8xBB6x8Q48x")
_CONSTANTS_MARK = b"CONST00\0"
_CONSTANTS_HEADER = Struct("<8xQ")
# A constant's size, and its offset from the end of these records.
_CONSTANT = Struct("<8xQQ")
# The first versions kept their constants in a flatbuffer.
_OLD_CONSTANTS = Layout("ConstantSection", "@")
_OLD_CONSTANT = Layout("ConstantData", "xx@")


class Sections:
    def __init__(self, buffer: FlatBuffer) -> None:
        self._buffer = buffer
        major, minor, *numbers = _HEADER.unpack(buffer.span(0, _HEADER.size, "the header"))
        if (major, minor) > _LATEST_VERSION:
            latest = ".".join(map(str, _LATEST_VERSION))
            raise UnreadableError(f"a VGF of version {major}.{minor}, and the latest that we read is {latest}")
        self._starts: dict[str, int] = dict(zip(_SECTIONS, numbers[::2], strict=True))
        self._bytes = {
            name: buffer.span(start, size, f"the section of {name}")
            for (name, start), size in zip(self._starts.items(), numbers[1::2], strict=True)
        }

    def root(self, name: str) -> int:
        """The position in the file of the root table of a section."""
        section, start = self._bytes[name], self._starts[name]
        offset = int.from_bytes(section[:4], "little")
        if start < _HEADER.size or not 4 <= offset <= len(section) - 4:
            raise damaged(f"the section of {name}", start, "has no root table")
        return start + offset

    def constants(self) -> list[memoryview]:
        buffer, section, start = self._buffer, self._bytes["constants"], self._starts["constants"]
        if not section:
            return []
        if section[: len(_CONSTANTS_MARK)] != _CONSTANTS_MARK or len(section) < _CONSTANTS_HEADER.size:
            tables = buffer.tables(buffer.table(self.root("constants"), _OLD_CONSTANTS)[0])
            return [buffer.blob(buffer.table(each, _OLD_CONSTANT)[2]) for each in tables]
        (count,) = _CONSTANTS_HEADER.unpack_from(section)
        end = _CONSTANTS_HEADER.size + count * _CONSTANT.size
        if end > len(section):
            raise damaged("the section of constants", start, f"is too short for {count:,} constants")
        values = section[end:]
        constants: list[memoryview] = []
        for size, offset in _CONSTANT.iter_unpack(section[_CONSTANTS_HEADER.size : end]):
            if offset + size > len(values):
                raise damaged("the section of constants", start, f"is too short for constant {len(constants)}")
            constants.append(values[offset : offset + size])
        return constants


def entry(entries: Sequence[_Entry], index: int, what: str, user: int) -> _Entry:
    """An entry of one of the file's lists, which the table at `user` names."""
    if index >= len(entries):
        raise damaged("the table", user, f"names {what} {index:,}, and the file has {len(entries):,}")
    return entries[index]
