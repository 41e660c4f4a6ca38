"""Gives back the pages of a memory-mapped file. They stay in the system's cache, and return when they are read."""

import mmap
from itertools import count

# Reading one byte may bring in this many, so small reads between the weights of a large file would load most of it.
READ_AHEAD_BYTES = 1 << 21
_LARGE_FILE = 1 << 25
_READS_BETWEEN_RELEASES = 8
_reads = count(1)


def mapping_of(data: bytes | memoryview | mmap.mmap) -> mmap.mmap | None:
    """Returns the mapping behind `data` if it is read-only. Giving back a writable page could lose what was written."""
    view = memoryview(data)
    return view.obj if isinstance(view.obj, mmap.mmap) and memoryview(view.obj).readonly else None


def release(mapping: mmap.mmap) -> None:
    if hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED)


def note_read(data: bytes | memoryview) -> None:
    """Counts a read that may lie far from the last, and now and then gives back the pages of a large file."""
    if next(_reads) % _READS_BETWEEN_RELEASES == 0 and (mapping := mapping_of(data)) and len(mapping) >= _LARGE_FILE:
        release(mapping)
