"""What is checked: a file that has been read into its parts, or a graph in memory."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from tosa_validator.check.options import Options
from tosa_validator.core.errors import UnreadableError, ValidatorError
from tosa_validator.devices.device import Device
from tosa_validator.formats.parts import Part
from tosa_validator.formats.registry import identify
from tosa_validator.formats.source import Data


@dataclass(eq=False, repr=False)
class Source:
    """A file's parts. `name` is what reports call it, `path` is what no output may replace, and `data` its bytes."""

    name: str
    parts: Sequence[Part]
    path: str | os.PathLike[str] | None = None
    data: Data | None = None

    @property
    def size(self) -> int | None:
        """The file's size in bytes, which bounds the work that it may ask for."""
        return None if self.data is None else len(self.data)


def files_read(source: Source, device: Device | None, options: Options) -> list[str | os.PathLike[str]]:
    """Returns the files that one check reads, which no output may replace."""
    return [each for each in (source.path, device.file if device else None, *options.files) if each]


def read_source(name: str, data: Data, path: str | os.PathLike[str] | None = None) -> Source:
    return Source(name, identify(data).read(data), path, data)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts a file's name before the message of an UnreadableError, since readers and mappings leave it out.

    No error of ours that comes through here holds the file open, however long the caller keeps it.
    """
    callers_own = sys.exception()
    try:
        yield
    except ValidatorError as error:
        _drop_frames(error, callers_own)
        if isinstance(error, UnreadableError):
            raise UnreadableError(f"{name}: {error}") from None
        raise


def _drop_frames(error: BaseException, callers_own: BaseException | None) -> None:
    """Cuts an error's traceback. Merely clearing its frames would leave each holding its function's closure."""
    if (ours := error.__traceback__) and (caller := ours.tb_next):
        caller.tb_next = None
    earlier = error.__context__
    while earlier is not None and earlier is not callers_own:
        earlier.__traceback__, earlier = None, earlier.__context__
