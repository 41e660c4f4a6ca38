"""The quick way through plain lines gives what the parser gives, also where a line is slightly wrong."""

import random

import pytest

from tosa_validator import UnreadableError, validate
from tosa_validator.formats.mlir.plain_lines import PlainLines

T = "tensor<2xi32>"
LINES = [
    f'"tosa.const"() {{values = dense<[1, -2]> : {T}}} : () -> {T}',
    f'"tosa.const"() <{{values = dense<0> : {T}}}> : () -> {T}',
    f"tosa.const  values(dense<[4294967295, 0x10]> : {T}) : () -> {T}",
    f'"tosa.intdiv"(%x, %0) : ({T}, {T}) -> {T}',
    f"tosa.maximum %x, %1 {{nan_mode = IGNORE}} : ({T}, {T}) -> {T}",
    f"tosa.reverse %0 axis(0) : ({T}) -> {T} loc(unknown)",
]


def text_of(lines):
    body = "".join(f"  %{number} = {line}\n" for number, line in enumerate(lines))
    return f"func.func @main(%x: {T}) -> {T} {{\n{body}  return %3 : {T}\n}}\n".encode()


def outcome(text):
    try:
        return validate(text).to_dict()
    except UnreadableError as error:
        return str(error)


def test_repeated_lines_take_the_quick_way(monkeypatch):
    taken, operation = [], PlainLines.operation
    monkeypatch.setattr(PlainLines, "operation", lambda self: taken.append(operation(self)) or taken[-1])
    assert validate(text_of(LINES * 2)).conforms
    assert all(taken[1 + len(LINES) : -1])


@pytest.mark.parametrize("seed", range(4))
def test_a_changed_line_reads_as_it_does_in_the_parser(seed, monkeypatch):
    rng, texts = random.Random(seed), []
    for _ in range(100):
        line = rng.choice(LINES)
        at = rng.randrange(len(line))
        changed = (
            line[:at]
            + rng.choice(["", "0", "9", " ", ",", "#1", "-", "_", "%x, ", "]", ">", "\n"])
            + line[at + rng.randrange(2) :]
        )
        texts.append(text_of([*LINES, changed, changed, *LINES]))
    quick = list(map(outcome, texts))
    monkeypatch.setattr(PlainLines, "operation", lambda self: None)
    assert quick == list(map(outcome, texts))
