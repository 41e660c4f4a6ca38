"""Reads the payload of an `ethos-u` operator: the driver's wrapping, and the commands inside it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tosa_validator.npu.arithmetic import field
from tosa_validator.npu.errors import FaultyFile, NotModelled

# A command whose code has this bit is followed by a second word.
LONG = 0x4000

# COP1 is a list of the driver's actions.
_COMMANDS, _PADDING = 2, 5
# COP2 has one entry, whose words are at fixed places.
_METADATA_LENGTH_AT, _CONFIGURATION_AT, _FEATURES_AT = 6, 10, 12
_ONE_ADDRESS_SPACE = 1


@dataclass(frozen=True)
class Stream:
    """The `configuration` word says which NPU the command `words` are for."""

    configuration: int
    words: list[int]

    @property
    def macs(self) -> int:
        return 1 << field(self.configuration, 0, 4)

    def commands(self, names: Mapping[int, str]) -> Iterator[tuple[str, int]]:
        """Yields each command's name and value. A long one's parameter lies above the 32 bits of its second word."""
        words = iter(self.words)
        for word in words:
            code, value = word & 0xFFFF, word >> 16
            if code not in names:
                raise FaultyFile(f"the stream has the command {code:#06x}, which this NPU does not know")
            if code & LONG:
                if (second := next(words, None)) is None:
                    raise FaultyFile("the stream ends inside a command")
                value = value << 32 | second
            yield names[code], value


def unwrap(payload: bytes) -> Stream:
    """Takes the commands out of a payload in either of Vela's formats, whose header is known to be sound."""
    if len(payload) % 4:
        raise FaultyFile("the stream is not a whole number of words")
    words = np.frombuffer(payload, "<u4").tolist()
    return _from_actions(words) if payload.startswith(b"COP1") else _from_entry(words)


def _from_actions(words: list[int]) -> Stream:
    at = 4  # Past the mark, and the action that holds the configuration and the architecture's version.
    while at < len(words) and field(words[at], 0, 8) == _PADDING:
        at += 1
    if at >= len(words):
        raise FaultyFile("the payload holds no commands")
    if (action := field(words[at], 0, 8)) != _COMMANDS:
        raise NotModelled(f"the driver action {action}")
    announced, commands = field(words[at], 8, 8) << 16 | words[at] >> 16, words[at + 1 :]
    if announced != len(commands):
        raise FaultyFile(f"the stream has {len(commands):,} words, and its header says {announced:,}")
    return Stream(words[2], commands)


def _from_entry(words: list[int]) -> Stream:
    if len(words) <= _FEATURES_AT or 4 * len(words) != words[2] + 16:
        raise FaultyFile("the payload has another length than its header says")
    if words[_FEATURES_AT] != _ONE_ADDRESS_SPACE:
        raise NotModelled("separate regions for inputs and outputs")
    return Stream(words[_CONFIGURATION_AT], words[_METADATA_LENGTH_AT + 1 + words[_METADATA_LENGTH_AT] // 4 :])
