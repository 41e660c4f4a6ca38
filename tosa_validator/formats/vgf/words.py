"""A SPIR-V module as a stream of instructions."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.source import Window
from tosa_validator.formats.vgf.instructions import CORE

_MAGIC = 0x07230203
_HEADER_BYTES = 20


@dataclass(slots=True)
class Instruction:
    """An instruction at byte `position` of the module. `result` is the id that it defines, if we know of one."""

    name: str
    position: int
    operands: tuple[int, ...]
    result: int | None

    def damaged(self, fault: str) -> UnreadableError:
        return UnreadableError(f"damaged: {self.name} at byte {self.position:,} of the SPIR-V module {fault}")

    def string(self, start: int) -> tuple[str, tuple[int, ...]]:
        """The string that starts at an operand, and the operands after it."""
        words = self.operands[start:]
        text, terminator, _ = struct.pack(f"<{len(words)}I", *words).partition(b"\0")
        if not terminator:
            raise self.damaged("has a string that lacks its terminator")
        return text.decode("utf-8", "backslashreplace"), words[len(text) // 4 + 1 :]


def instructions(data: Window) -> Iterator[Instruction]:
    """Yields the instructions, each with at least the operands that the grammar requires."""
    order = _byte_order(data)
    position = _HEADER_BYTES
    while position < len(data):
        count, opcode = divmod(struct.unpack_from(f"{order}I", data, position)[0], 1 << 16)
        name, required, result = CORE.get(opcode) or (f"instruction {opcode}", 0, None)
        end = position + 4 * count
        if end > len(data):
            raise UnreadableError(
                f"truncated or damaged: the SPIR-V module has {len(data):,} bytes, "
                f"but {name} at byte {position:,} needs {end:,}"
            )
        if count <= required:
            raise Instruction(name, position, (), None).damaged(f"has {count} words, and needs {required + 1}")
        operands = struct.unpack_from(f"{order}{count - 1}I", data, position + 4)
        yield Instruction(name, position, operands, None if result is None else operands[result])
        position = end


def _byte_order(data: Window) -> str:
    if len(data) < _HEADER_BYTES or len(data) % 4:
        raise UnreadableError(f"truncated: a SPIR-V module has five or more words of 4 bytes, not {len(data):,} bytes")
    for order in "<>":
        magic, version = struct.unpack_from(f"{order}II", data)
        if magic == _MAGIC:
            if version >> 16 != 1:
                raise UnreadableError(f"SPIR-V {version >> 16}.{version >> 8 & 255}, and we read only versions 1.x")
            return order
    raise UnreadableError("damaged: the code of the graph does not start as SPIR-V does")
