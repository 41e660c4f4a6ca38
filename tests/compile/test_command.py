"""`tosa-validate compile`, and Vela's process."""

import json
import os
import subprocess
import sys

import pytest

from tests.compile import models
from tosa_validator.compile import tether

BOARD = """
[System_Config.Mine]
core_clock=100e6
axi0_port=Sram
axi1_port=OffChipFlash
Sram_clock_scale=1.0
OffChipFlash_clock_scale=0.125
[Memory_Mode.Ours]
const_mem_area=Axi1
arena_mem_area=Axi0
cache_mem_area=Axi0
"""
COMPILE = ("compile", "plain.tflite", "-t", "ethos-u55-64", "-o", "out.tflite")


@pytest.fixture(autouse=True)
def files(folder):
    (folder / "plain.tflite").write_bytes(models.plain())
    (folder / "unknown.tflite").write_bytes(models.custom())


def test_the_text_and_the_json_have_what_firmware_needs(command):
    text, firmware = command(*COMPILE), json.loads(command(*COMPILE, "-f", "json").out)["firmware"]
    assert text.status == 0 and text.out.startswith("out.tflite for ethos-u55-64 agrees with plain.tflite")
    figures = firmware["arena_bytes"], firmware["flash_bytes"], firmware["cycles"]["cycles_total"]
    words = [*(f"{each:,}" for each in figures), *firmware["resolver"], firmware["memory_mode"], "zero point 3"]
    assert [each for each in words if each not in text.out] == []
    assert (firmware["inputs"][0]["name"], firmware["outputs"][0]["zero_points"]) == ("image", [3])


def test_exit_statuses(command, folder):
    assert command(*COMPILE, "--sram", "16").status == 1
    unproved = command("compile", "unknown.tflite", *COMPILE[2:])
    assert unproved.status == 2 and "--allow-unproved" in unproved.out
    assert not (folder / "out.tflite").exists()


@pytest.mark.parametrize(
    ("config", "system", "mode"),
    [("board.ini", "Mine", "Ours"), ("Arm/vela.ini", "Ethos_U55_Deep_Embedded", "Sram_Only")],
)
def test_the_board_comes_from_the_settings(command, folder, monkeypatch, config, system, mode):
    (folder / "board.ini").write_text(BOARD)
    settings = f'vela-config = "{config}"\nsystem-config = "{system}"\nmemory-mode = "{mode}"\nsram = "1.5MiB"'
    (folder / "pyproject.toml").write_text(f"[tool.tosa-validator]\n{settings}")
    (folder / "below").mkdir()
    monkeypatch.chdir(folder / "below")
    assert f"in {mode} on {system}" in command("compile", "../plain.tflite", *COMPILE[2:]).out
    assert mode not in command("check", "../plain.tflite", "-t", "ethos-u55").out
    assert f"KiB in {mode}" in command("check", "../plain.tflite", "-t", "ethos-u55", "--vela").out


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        (
            f"# 5 µs{BOARD}".replace("100e6", "100e6 ; Hz").replace("\n", "\r\n").encode("utf-8-sig"),
            0,
            "in Ours on Mine",
        ),
        (BOARD.encode("utf-16"), 2, "cannot be read as an .ini file in UTF-8"),
        (BOARD.replace("100e6", "fast").encode(), 2, "configuration: a value is wrong (could not convert"),
        (BOARD.replace("Axi1", "Axi7").encode(), 2, "configuration: a value is wrong ('Axi7')"),
        (b"core_clock=1", 2, "no section headers"),
        (b"", 2, "System_Config.Mine not found"),
    ],
)
def test_a_fault_of_the_configuration_is_not_put_down_to_the_model(command, folder, content, status, words):
    (folder / "board.cfg").write_bytes(content)
    said = command(*COMPILE, "--vela-config", "board.cfg", "--system-config", "Mine", "--memory-mode", "Ours")
    assert said.status == status and words in said.out + said.err


def test_no_output_replaces_the_configuration(command, folder):
    (folder / "board.ini").write_text(BOARD)
    (folder / "out.tflite").symlink_to("board.ini")
    board = ("--vela-config", "board.ini", "--system-config", "Mine", "--memory-mode", "Ours")
    assert "it is the input" in command(*COMPILE, *board).err
    assert "it is the input" in command("check", "plain.tflite", *board, "-o", "board.ini").err
    assert (folder / "board.ini").read_text() == BOARD


def test_a_tethered_command_ends_when_its_owner_lets_go():
    sleeper = [sys.executable, "-c", "import os, time; print(os.getpid(), flush=True); time.sleep(600)"]
    with subprocess.Popen([sys.executable, tether.__file__, *sleeper], stdin=-1, stdout=-1) as process:
        child = int(process.stdout.readline())
        process.stdin.close()
        assert process.wait(60) > tether.SIGNALLED
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)
