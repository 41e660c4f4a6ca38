"""A compiled file is named after the NPU in its header."""

import struct

import pytest

from tests.check.diagnosis.models import Chain
from tests.devices.vela import run_vela
from tests.formats.container_files import delegate, program
from tosa_rules.versions import SPELLINGS
from tosa_validator import validate

U55_64 = b"COP1" + struct.pack("<III", 0x00100001, 0x1006, 0)


def holding(payload):
    m = Chain()
    result = m.m.output("INT8", (1, 8), scale=0.5)
    m.m.custom("ethos-u", [m.m.constant(list(payload), "UINT8"), m.x], [result])
    return m.m.build()


@pytest.mark.parametrize("npu", SPELLINGS)
def test_what_vela_compiles_is_named(npu, tmp_path):
    [(compiled, _)] = run_vela(tmp_path, [(Chain().dense().build(), npu)])
    (cause,) = validate(compiled, npu).causes
    assert f"compiled for {npu}," in cause.summary and "will not run" not in cause.summary


@pytest.mark.parametrize("target", ["ethos-u55-32", "ethos-u65-512", "ethos-u85-256"])
def test_another_npu_than_the_target_is_pointed_out(target):
    (cause,) = validate(holding(U55_64), target).causes
    assert "ethos-u55-64" in cause.summary and f"will not run on the target, which stands for {target}" in cause.summary


def test_the_second_form_of_payload():
    payload = b"COP2".ljust(28, b"\0") + b"VEUM".ljust(12, b"\0") + struct.pack("<I", 0x2000001A)
    assert "compiled for ethos-u85-1024," in validate(holding(payload)).causes[0].summary


@pytest.mark.parametrize("payload", [b"COP1", U55_64[:11], b"COP3" + U55_64[4:], U55_64[:11] + b"\xf0"])
def test_an_unknown_header_names_no_npu(payload):
    (cause,) = validate(holding(payload), "ethos-u85").causes
    assert "Ethos-U, by Vela" in cause.summary and "will not run" not in cause.summary


def test_a_program_is_named_too():
    blocks = struct.pack("<16sI12x16sI12x", b"vela_bin_stream", 0, b"cmd_data", len(U55_64)) + U55_64
    (cause,) = validate(program({"forward": [delegate(blocks, backend="EthosUBackend")]}), "ethos-u85").causes
    assert "compiled for ethos-u55-64," in cause.summary and "will not run" in cause.summary
