"""What `compile_model` writes stands in for the model, and what it cannot prove is not written."""

import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.compile import models
from tests.devices.test_own_device import limit
from tests.oracles import run_micro
from tosa_validator import CompileError, OutputError, RunError, UsageError, compile_model, validate, verify_model
from tosa_validator.check.library import device_of
from tosa_validator.check.options import Options
from tosa_validator.compile.linking import file_of
from tosa_validator.compile.task import Task
from tosa_validator.compile.trials import Trials
from tosa_validator.core.worker import Worker
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.formats.tflite.table_reader import read_tables
from tosa_validator.formats.tflite.table_tree import Blob, Table

U55, U85 = "ethos-u55-128", "ethos-u85-256"
OUT = Path("out.tflite")


def chosen(result):
    [attempt] = [each for each in result.attempts if each.is_chosen]
    return attempt


def refusal(data, target=U55, **options):
    with pytest.raises(CompileError) as caught:
        compile_model(data, OUT, target, **options)
    assert not OUT.exists()
    return caught.value.result


@pytest.mark.parametrize(
    ("build", "target", "route", "on_cpu"),
    [
        (models.plain, U55, "model", []),
        (models.plain, "ethos-u65-512", "model", []),
        (models.odd_ends, U55, "model", []),
        (models.direct_ends, U55, "model", []),
        (models.uint8_ends, U55, "export", []),
        (models.float_edges, U85, "export", ["QUANTIZE", "DEQUANTIZE"]),
        (models.island, U55, "export", ["GATHER"]),
        (lambda: models.island(skips=3), U55, "export", ["GATHER"]),
        (models.branching, U55, "export", ["IF"]),
        (models.two_signatures, U85, "export", []),
        (models.streaming, U55, "model", []),
        (models.streaming_exported, U55, "export", []),
        (models.streaming_exported, U85, "export", []),
        (models.variable_tensor, U85, "export", []),
        (models.open_batch, U55, "export", []),
    ],
)
def test_the_file_is_a_drop_in(build, target, route, on_cpu):
    result = compile_model(build(), OUT, target)
    assert (result.verdict, chosen(result).route) == ("agrees", route)
    assert [each.location.operator for each in result.firmware.on_cpu] == on_cpu
    assert result.firmware.flash_bytes == OUT.stat().st_size
    assert verify_model(build(), compiled=OUT, seed=5).agrees


@pytest.mark.parametrize("build", [models.odd_ends, models.island, models.streaming_exported, models.variable_tensor])
def test_tflite_micro_loads_it_as_far_as_the_missing_kernel(build):
    compile_model(build(), OUT, U55)
    with pytest.raises(RunError, match="Failed to get registration from op code CUSTOM"):
        run_micro(OUT.read_bytes(), [])


def test_a_wrong_file_is_never_chosen():
    result = compile_model(models.miscompiled(), OUT, U55)
    assert result.attempts[0].verdict == "differs"
    assert verify_model(models.miscompiled(), compiled=OUT).agrees


def test_what_one_signature_stores_for_another_is_compared():
    assert compile_model(models.shared_state(), OUT, U55).verdict == "agrees"
    [parting] = verify_model(models.shared_state(size=1), compiled=OUT).partings
    assert parting.signature == "read"


def test_token_ids_reach_the_whole_table():
    compile_model(models.embedding(), OUT, U85)
    task = Task(data := models.embedding(spoilt_from=100), read_model(data), device_of(U85), Options())
    with Worker() as worker:
        assert Trials(task, worker).run(OUT.read_bytes()).verdict == "differs"


def test_the_operator_at_fault_is_left_on_the_cpu():
    """On this device, the export would leave both convolutions there."""
    Path("board.toml").write_text('name = "board"\ntarget = "ethos-u55"\n' + limit("stride_y == 9"))
    result = compile_model(models.miscompiled(), OUT, "board.toml")
    assert [each.operator for each in result.at_fault] == ["CONCATENATION"]
    assert chosen(result).cpu_operators == 1
    assert verify_model(models.miscompiled(), compiled=OUT).agrees


def test_a_file_that_tflite_micro_can_run_wins_with_more_on_the_cpu():
    Path("board.toml").write_text('name = "board"\ntarget = "ethos-u55"\n' + limit("stride_y == 9"))
    result = compile_model(models.gelu_after_convolutions(), OUT, "board.toml")
    assert [(each.cpu_operators, each.is_chosen) for each in result.attempts[:2]] == [(3, False), (4, True)]


@pytest.mark.parametrize("build", [models.plain, models.uint8_ends])
def test_metadata_and_labels_stay_and_an_old_plan_does_not(build):
    root, end = read_tables(data := build())
    for name, content in (b"mine", b"kept"), (b"OfflineMemoryAllocation", bytes(12)):
        root["metadata"] = [*root.get("metadata", ()), Table("Metadata", name=name, buffer=len(root["buffers"]))]
        root["buffers"].append(Table("Buffer", data=Blob(content)))
    file = io.BytesIO(file_of(root, data, end))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("labels.txt", "cat")
    compile_model(file.getvalue(), OUT, U55)
    root, _ = read_tables(OUT.read_bytes())
    assert read_model(OUT.read_bytes()).metadata == ["mine", "OfflineMemoryAllocation"]
    assert bytes(root["buffers"][root["metadata"][0]["buffer"]]["data"].data) == b"kept"
    assert zipfile.ZipFile(OUT).read("labels.txt") == b"cat"


def test_a_file_that_cannot_be_run_is_written_only_on_request():
    assert refusal(models.custom()).verdict == "unproved"
    result = compile_model(models.custom(), OUT, U55, allow_unproved=True)
    assert (result.verdict, OUT.exists()) == ("unproved", True)
    assert result.firmware.resolver == (
        "tflite::MicroMutableOpResolver<2> resolver;",
        "resolver.AddEthosU();",
        'resolver.AddCustom("My\\042Op", /* your registration */);',
    )


@pytest.mark.parametrize("build", [models.still, models.still_signature])
def test_a_file_whose_outputs_never_varied_is_written_only_on_request(build):
    result = refusal(build())
    assert (result.verdict, chosen(result).verdict) == ("unproved", "unproved") and "varied" in result.detail
    assert compile_model(build(), OUT, U55, allow_unproved=True).verdict == "unproved" and OUT.exists()


@pytest.mark.parametrize("samples", [models.KEY, np.stack([-models.KEY, models.KEY])])
def test_one_sample_that_sets_it_off_proves_it_together_with_the_made_inputs(samples):
    result = compile_model(models.still(), OUT, U55, inputs=samples)
    assert result.verdict == "agrees" and int(re.search(r"(\d+) calls", result.detail)[1]) > 5


def test_agreement_is_claimed_only_for_the_outputs_that_varied():
    assert "prove 1 of its 2 outputs" in compile_model(models.still(beside=models.conv), OUT, U55).detail


def test_an_output_that_no_input_can_move_agrees():
    assert compile_model(models.cancelled(), OUT, U55).verdict == "agrees"
    [output] = verify_model(models.cancelled(), compiled=OUT).outputs
    assert (output.agrees, output.varied, output.can_vary) == (True, False, False)


def test_an_output_whose_stored_shape_is_a_placeholder_is_refused():
    assert "stored as 1x1x1x8 but is 1x8x8x8" in refusal(models.open_batch((1, 1, 1, 8))).attempts[0].detail


def test_sram_is_traded_for_speed():
    quickest = compile_model(models.large(), "quick.tflite", U55).firmware
    shortage = refusal(models.large(), sram="8KiB").shortage
    assert shortage.tensors[0] == ("image", 64 * 64 * 4)
    assert 64 * 64 * 4 < shortage.least < quickest.arena_bytes
    smallest = compile_model(models.large(), OUT, U55, sram=shortage.least).firmware
    assert smallest.arena_bytes <= shortage.least
    assert smallest.cycles["cycles_total"] > quickest.cycles["cycles_total"]


def test_with_dedicated_sram_the_limit_is_on_the_cache():
    firmware = compile_model(models.large(), OUT, U85, sram="16KiB").firmware
    assert firmware.arena_memory == "DRAM" and firmware.cache_bytes <= 16 * 1024 < firmware.arena_bytes


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("TOSA-1.0+INT", {}, "needs an Ethos-U"),
        (U55, {"sram": "much"}, "sram takes a size"),
        (U55, {"sram": 0}, "above 0"),
        (U55, {"memory_mode": "Roomy"}, "Memory_Mode.Roomy not found"),
        (U55, {"vela_config": "Arm/vela.ini"}, "needs --system-config"),
        (U55, {"vela_config": "no.ini", "system_config": "a", "memory_mode": "b"}, "no such Vela configuration"),
    ],
)
def test_wrong_arguments(target, options, words):
    with pytest.raises(UsageError, match=words):
        compile_model(models.plain(), OUT, target, **options)
    assert not OUT.exists()


def test_a_compiled_file_is_neither_compiled_again_nor_advised():
    compile_model(models.plain(), OUT, U55)
    with pytest.raises(UsageError, match="already compiled"):
        compile_model(OUT, "again.tflite", U55)
    [result] = validate(OUT, U55, vela=True).vela
    assert (result.choice, result.model.error) == (None, "it is already compiled")


def test_the_model_is_never_overwritten():
    OUT.write_bytes(models.plain())
    with pytest.raises(OutputError, match="it is the input"):
        compile_model(OUT, OUT, U55)
