"""Reads a custom operator's options, which by convention are a FlexBuffer that maps names to plain values."""

import struct

from flatbuffers import flexbuffers

# Values may share their bytes, so the work can grow with the square of this.
_LARGEST = 4096


def decoded(options: bytes | memoryview) -> dict[str, object] | None:
    """None if they have any other form. An operator is free to choose its own."""
    if len(options) > _LARGEST:
        return None
    try:
        entries = flexbuffers.GetRoot(bytes(options)).AsMap
        if len(entries) > len(options):
            return None
        values = entries.Values
        return {key.AsKey: _plain(values[at], len(options)) for at, key in enumerate(entries.Keys)}
    except (TypeError, ValueError, LookupError, OverflowError, struct.error):
        return None


def _plain(value: flexbuffers.Ref, most: int) -> object:
    if value.IsBool or value.IsNumeric or value.IsString:
        return value.Value
    if value.IsTypedVector or value.IsFixedTypedVector or (value.IsVector and not value.IsMap):
        items = (
            value.AsTypedVector
            if value.IsTypedVector
            else value.AsVector
            if value.IsVector
            else value.AsFixedTypedVector
        )
        if len(items) <= most:
            return [_plain(items[at], -1) for at in range(len(items))]
    raise ValueError("neither a plain value nor a list of them")
