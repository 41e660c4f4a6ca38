"""The options of `tosa-validate suite`. tests/suite looks into the cases."""

import json

import pytest

from tosa_validator import validate

TARGET = "TOSA-1.0+INT+8k"


@pytest.fixture
def written(command, tmp_path):
    def write(name, *words):
        outcome = command("suite", "--target", TARGET, "-o", tmp_path / name, "--operator", "CLAMP", *words)
        cases = [json.loads(line) for line in (tmp_path / name / "cases.jsonl").read_text().splitlines()]
        runnable, illegal = (sum(key in case for case in cases) for key in ("desc", "kind"))
        assert outcome.out.splitlines() == [
            f"wrote {len(cases) - illegal} legal and {illegal} illegal graphs for {TARGET} to {tmp_path / name}",
            f"{runnable} of the legal ones have inputs and expected outputs",
        ]
        return {case["file"]: (tmp_path / name / case["file"]).read_bytes() for case in cases}

    return write


def test_a_part_has_the_same_files_as_the_whole(written):
    quick, full, wider = written("quick", "--size", "quick"), written("full"), written("wider", "--operator", "ABS")
    assert quick.items() < full.items() < wider.items()
    assert all("CLAMP" in name for name in full)
    assert written("other", "--size", "quick", "--seed", 1) != quick


def test_mlir_has_the_same_verdicts(written, tmp_path):
    files = written("suite", "--size", "quick", "--format", "mlir")
    assert {"legal/CLAMP.types.i8.mlir", "illegal/CLAMP.bounds-order.mlir"} <= files.keys()
    for name in files:
        verdict = validate(tmp_path / "suite" / name, TARGET).verdict
        assert verdict == ("conforms" if name.startswith("legal") else "violates"), name
    folder = tmp_path / "suite/legal/CLAMP.types.i8"
    description = json.loads((folder / "desc.json").read_text())
    assert (folder / description["mlir_file"]).read_bytes() == files["legal/CLAMP.types.i8.mlir"]
    assert validate(folder / description["tosa_file"], TARGET).verdict == "conforms"


def test_an_unknown_operator_is_refused(command, tmp_path):
    outcome = command("suite", "--target", TARGET, "-o", tmp_path / "suite", "--operator", "CONV_2D")
    assert "TOSA 1.0 has no operator 'CONV_2D'" in outcome.err
    assert not (tmp_path / "suite").exists()
