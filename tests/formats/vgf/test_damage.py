"""A damaged file is refused with its cause, or judged. It never raises anything else."""

import random
import struct

import pytest

from fuzz.harnesses import check_file
from tests.formats.tosa.test_mutations import mutated
from tests.formats.vgf import files
from tests.formats.vgf.files import Module, adding, assembled, legal_graph, module_of, vgf
from tosa_validator import UnreadableError, validate
from tosa_validator.core import limits


def changed(change):
    module = adding()
    change(module)
    return module.spirv()


def patched(data, position, form, *values):
    return data[:position] + struct.pack(form, *values) + data[position + struct.calcsize(form) :]


def doubling_constant():
    """A few hundred bytes that spell out 2^41 values."""
    module = Module()
    value = module.constant("i8", [1, 2])
    for rank in range(2, 42):
        value = module.declare(files.COMPOSITE, module.type("i8", (2,) * rank), value, value)
    return module.output(value).spirv()


def specialised():
    module = Module()
    module.declare(files.TENSOR, None, module.scalar_type("i8"), module.declare(files.SPEC_CONSTANT, 1, 2))
    return assembled(module.head)


CONSTANTS = vgf(adding()).index(b"CONST00")
DAMAGE = {
    "the header at byte 0 needs 128": vgf(adding())[:100],
    "the section of constants at byte": vgf(adding())[:-16],
    "version 0.6, and the latest that we read is 0.5": vgf(adding(), version=(0, 6)),
    "section of modules at byte 128 has no root": patched(vgf(adding()), 128, "<I", 1 << 20),
    "too short for 1,000 constants": patched(vgf(adding()), CONSTANTS + 8, "<Q", 1000),
    "too short for constant 0": patched(vgf(adding()), CONSTANTS + 32, "<Q", 8),
    "names constant 0, and the file has 0": patched(vgf(adding()), CONSTANTS + 8, "<Q", 0),
    "no graph named 'main'": vgf(adding()).replace(b"main\0\0\0\0\xa1", b"mail\0\0\0\0\xa1"),
    "has the name of an earlier one": files.after_another_graph("main").spirv(),
    "has rank 65": vgf(adding(), resources={0: (1,) * 65}),
    "text-mode transfer": vgf(module_of(legal_graph("CONV2D"))).replace(b"\n", b"\r\n"),
    "words of 4 bytes": adding().spirv()[:-1],
    "has no end": adding().spirv()[:-4],
    "OpGraphSetOutputARM at byte": adding().spirv()[:-8],
    "has 0 words": adding().spirv() + bytes(4),
    "no entry point": assembled([]),
    "SPIR-V 2.0": patched(adding().spirv(), 4, "<I", 0x20000),
    "lacks its terminator": assembled([(files.STRING, 1, 0x61616161)]),
    "a second time": changed(lambda m: m.head.append(m.head[-1])),
    "cannot stand in a graph": changed(lambda m: m.body.append((62, 1, 2))),
    "outside any graph": changed(lambda m: m.tail.append((files.END,))),
    "needs a tensor of its graph, and has %999": changed(lambda m: m.op("ABS", m.inputs[0][0], 999)),
    "has 1 members, and needs 2": changed(lambda m: m.declare(files.COMPOSITE, m.type("i32", (2,)), m.scalar(1))),
    "a member of the wrong type": changed(lambda m: m.declare(files.COMPOSITE, m.type("i8", (1,)), m.scalar(1))),
    "freeze-spec-const": specialised(),
    "past a limit: a tensor has rank 65": changed(lambda m: m.type("i8", (1,) * 65)),
    "past a limit: the file names the same data": doubling_constant(),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_the_cause_is_named(cause):
    with pytest.raises(UnreadableError) as caught:
        validate(DAMAGE[cause])
    assert cause in str(caught.value)


@pytest.mark.parametrize(("limit", "value"), [("MAX_SEGMENTS", 1), ("MAX_SPIRV_IDS", 5), ("MAX_OPERATORS", 0)])
def test_counts_are_limited(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UnreadableError, match=f"past a limit: .* more than {value} "):
        validate(vgf(adding(), adding()))


@pytest.mark.parametrize("write", [vgf, Module.spirv])
def test_a_file_that_is_cut_anywhere_is_refused(write):
    data = write(adding())
    assert not any(check_file(data[:size]) is not None for size in range(len(data)))


@pytest.mark.parametrize("write", [vgf, Module.spirv])
@pytest.mark.parametrize("op", ["CONV2D", "RESCALE", "FFT2D", "PAD"])
def test_mutations_are_refused_or_judged(write, op):
    data, rng = write(module_of(legal_graph(op))), random.Random(op)
    reports = [check_file(mutated(data, rng)) for _ in range(200)]
    assert {"error", "violates"} <= {"error" if report is None else report.verdict for report in reports}
