"""Files that Arm's converter wrote, against the graphs that they were made from."""

import json
import struct

import numpy as np
import pytest

from tests.formats.vgf import files
from tests.oracles import run_reference
from tests.shared import SHARED, needs_shared
from tosa_validator import export, validate
from tosa_validator.formats.pte.program import Program
from tosa_validator.formats.tosa.reader import read_graph

pytestmark = needs_shared

FIELD = SHARED / "field"
LONG_CONCAT = "cat70_fp.vgf"
I4_WEIGHTS = "depthwise_conv2d_5x5_1x6x8x6_i8xi4_acci32_st12_pad1101_dilat11_lclbnd0.vgf"
NETWORKS = {"conv_fp": {}, "conv_fp_dbg": {}, "bigkernel_8k": {}, "intops_fp": {}, "dyn_fp": {0: (3, 8), 1: (3, 8)}}


def operands_of(path, opcode):
    """Those of each such instruction in a file of one graph, found without the reader."""
    data, found = path.read_bytes(), []
    at = data.index(struct.pack("<I", 0x07230203)) + 20
    while (head := struct.unpack_from("<HH", data, at))[0] != files.END:
        if head[0] == opcode:
            found.append(struct.unpack_from(f"<{head[1] - 1}I", data, at + 4))
        at += 4 * head[1]
    return found


def test_each_gets_the_verdict_of_its_source_unless_the_converter_changed_the_graph():
    cases = map(json.loads, (SHARED / "cases/vgf.jsonl").read_text().splitlines())
    verdicts = ((each, validate(SHARED / "cases" / each["file"], each["target"]).verdict) for each in cases)
    missed = {each["file"].rpartition("/")[2] for each, verdict in verdicts if verdict not in each["expect"]}
    assert missed <= {LONG_CONCAT, I4_WEIGHTS}


def test_the_converter_splits_a_long_concat_to_fit_level_8k():
    # Five operands come before a CONCAT's tensors: the type, the result, the set, the number and the axis.
    concats = [each for each in operands_of(FIELD / "vgf" / LONG_CONCAT, files.EXT_INST) if each[3] == 54]
    assert [len(each) - 5 for each in concats] == [64, 7]


def test_the_converter_widens_i4_to_i8():
    widths = sorted(each[1] for each in operands_of(FIELD / "vgf/generated" / I4_WEIGHTS, files.INT))
    assert widths == [8, 32]


@pytest.mark.parametrize("name", NETWORKS)
def test_the_export_of_a_network_computes_what_its_source_does(name, tmp_path):
    program, shapes = FIELD / f"executorch/{name}.pte", NETWORKS[name]
    export(FIELD / f"vgf/{name}.vgf", tmp_path / "converted.tosa", input_shapes=shapes)
    if shapes:  # The reference model takes no unknown dimensions.
        export(program, tmp_path / "source.tosa", input_shapes=shapes)
        source = (tmp_path / "source.tosa").read_bytes()
    else:
        source = bytes(Program(program.read_bytes()).methods[0].delegates[0].data)
    rng = np.random.default_rng(0)
    inputs = [
        rng.uniform(-2, 2, each.shape) if each.dtype == "fp32" else rng.integers(1, 20, each.shape)
        for each in read_graph(source).entries[0].inputs
    ]
    (got,), (want,) = (run_reference(each, [inputs]) for each in ((tmp_path / "converted.tosa").read_bytes(), source))
    assert all(each.any() for each in want)
    assert [(each.shape, each.tobytes()) for each in got] == [(each.shape, each.tobytes()) for each in want]
