"""Which NPU a command stream was compiled for. Its header holds the configuration that the driver must find."""

from struct import unpack_from

from tosa_validator.formats.source import Window
from tosa_validator.formats.tflite.model import Model, Operator

# The custom code of the operator that Vela puts in place of those that the NPU runs.
NPU_OPERATOR = "ethos-u"
_PRODUCTS = ("ethos-u55", "ethos-u65", "ethos-u85")
# By the first four bytes of each of Vela's payloads: a mark and its offset, and the offset of the configuration word.
_HEADERS = {b"COP1": (b"\x01", 4, 8), b"COP2": (b"VEUM", 28, 40)}
# ExecuTorch stores blocks, each with a name and a size, and padded to this.
_BLOCK_ALIGNMENT = 16
_BLOCK_HEADER = 2 * _BLOCK_ALIGNMENT
_BLOCKS_SEARCHED = 16


def npu_of_payload(payload: Window) -> str | None:
    """Vela's name for a command stream's NPU, such as `ethos-u55-64`, or None if its header is unknown."""
    if (header := _HEADERS.get(bytes(payload[:4]))) is None:
        return None
    mark, mark_at, word_at = header
    if len(payload) < word_at + 4 or payload[mark_at : mark_at + len(mark)] != mark:
        return None
    (word,) = unpack_from("<I", payload, word_at)
    product, log2_macs = word >> 28, word & 15
    return f"{_PRODUCTS[product]}-{1 << log2_macs}" if product < len(_PRODUCTS) else None


def npu_of_operator(op: Operator) -> str | None:
    """The NPU that the custom operator which Vela leaves in a model was compiled for."""
    stream = op.inputs[0] if op.custom_code == NPU_OPERATOR and op.inputs else None
    return npu_of_payload(stream.data) if stream and stream.data is not None else None


def is_compiled(model: Model) -> bool:
    return any(op.custom_code == NPU_OPERATOR for each in model.subgraphs for op in each.operators)


def npu_of_delegate(blocks: Window) -> str | None:
    """The NPU that the data of ExecuTorch's Ethos-U delegate was compiled for."""
    start = 0
    for _ in range(_BLOCKS_SEARCHED):
        if start + _BLOCK_HEADER > len(blocks):
            break
        name, size = unpack_from("<16sI", blocks, start)
        start += _BLOCK_HEADER
        if name.rstrip(b"\0") == b"cmd_data":
            return npu_of_payload(memoryview(blocks)[start : start + size])
        start += size + -size % _BLOCK_ALIGNMENT
    return None
