"""Compiled files written by hand, whose one operation adds two vectors of 16 int8 values."""

import numpy as np

from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.table_reader import read_tables
from tosa_validator.formats.tflite.table_tree import Blob, Table
from tosa_validator.formats.tflite.writer import Writer
from tosa_validator.npu.commands import U55_COMMANDS, U85_COMMANDS
from tosa_validator.npu.stream import LONG

U55, U85 = 0x0000_1807, 0x2000_0008
FLASH = np.arange(16, dtype=np.int8) * 8
# The input is at the start of the scratch tensor, and the output follows it. The last 16 bytes are spare.
SCRATCH_BYTES, OUTPUT_AT, SPARE_AT = 48, 16, 32


def _vector(name, region, address):
    area = dict.fromkeys(("WIDTH0_M1", "HEIGHT0_M1", "STRIDE_X", "STRIDE_Y", "ZERO_POINT"), 0)
    return {f"{name}_{key}": value for key, value in (area | {"REGION": region, "BASE0": address}).items()}


def addition(npu, **changes):
    """The commands that add FLASH to the input. A register that is changed to None is not set."""
    registers = _vector("IFM", 1, 0) | _vector("IFM2", 0, 0) | _vector("OFM", 1, OUTPUT_AT)
    registers |= {"IFM_PRECISION": 1, "IFM2_PRECISION": 1, "OFM_PRECISION": 0x101, "OFM_SCALE": 1}
    registers |= {"OFM_HEIGHT_M1": 0, "OFM_WIDTH_M1": 0, "OFM_DEPTH_M1": 15, "IFM_UPSCALE": 0, "IFM2_BROADCAST": 0}
    registers |= {"ACTIVATION": 0, "ACTIVATION_MIN": 0xFF80, "ACTIVATION_MAX": 127}
    registers |= (
        {"OPA_SCALE": 1, "OPB_SCALE": 1} if npu == U55 else {"IFM_SCALE": 1, "IFM2_SCALE": 1, "IFM_BROADCAST": 0}
    )
    return [
        *((name, value) for name, value in (registers | changes).items() if value is not None),
        ("OP_ELEMENTWISE", 1),
    ]


def copy(source, destination, length=16):
    """The commands that copy from one pair of a region and an address to another."""
    names = "DMA_SRC_REGION", "DMA_SRC", "DMA_DST_REGION", "DMA_DST", "DMA_LEN", "OP_DMA_START"
    return list(zip(names, (*source, *destination, length, 0), strict=True))


def payload(npu, commands, stop=True):
    """A command is a pair of a name, or a code, and a value."""
    codes = {name: code for code, name in (U55_COMMANDS if npu == U55 else U85_COMMANDS).items()}
    words = []
    for name, value in [*commands, *[("OP_STOP", 0)] * stop]:
        code = codes.get(name, name)
        words += [code | value >> 32 << 16, value % 2**32] if code & LONG else [code | value << 16]
    return b"COP1" + np.array([1, npu, 0, 2 | len(words) << 16, *words], "<u4").tobytes()


def planned(data, offsets):
    root = read_tables(data)[0]
    root["buffers"].append(Table("Buffer", data=Blob(np.array([0, 1, len(offsets), *offsets], "<i4").tobytes())))
    root["metadata"] = [Table("Metadata", name="OfflineMemoryAllocation", buffer=len(root["buffers"]) - 1)]
    return b"".join(Writer().pieces(root))


def file_of(stream, has_cache=False, offsets=None):
    m = ModelBuilder()
    constants = m.constant(np.frombuffer(stream, np.uint8)), m.constant(FLASH, name="read_only")
    scratch, cache = m.tensor("UINT8", (SCRATCH_BYTES,), "scratch"), m.tensor("UINT8", (16,), "scratch_fast")
    x, y = m.input("INT8", (16,), name="x", scale=1), m.output("INT8", (16,), name="y", scale=1)
    m.custom("ethos-u", [*constants, scratch, cache if has_cache else scratch, x], [y])
    return planned(m.build(), offsets or [-1, -1, 0, 0, 0, OUTPUT_AT])


def model_of_addition():
    m = ModelBuilder()
    operands = m.input("INT8", (16,), name="x", scale=1), m.constant(FLASH, scale=1)
    m.op("ADD", operands, [m.output("INT8", (16,), name="y", scale=1)])
    return m.build()


def hand_written_files():
    return [
        file_of(payload(npu, [*copy((0, 0), (2, 0)), *addition(npu, IFM2_REGION=2)]), has_cache=True)
        for npu in (U55, U85)
    ]
