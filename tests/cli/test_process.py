"""What only a real process shows: imports, terminals, signals and failing output."""

import os
import pty
import re
import resource
import signal
import subprocess
import sys

import pytest

from tests.cli.models import INT, ROOT, chain
from tosa_validator.formats.registry import SUFFIXES

COMMAND = [sys.executable, "-m", "tosa_validator"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT), "TERM": "xterm", "NO_COLOR": "", "PYTHONUNBUFFERED": ""}
SLOW_TO_IMPORT = {"numpy", "flatbuffers", "json", "pathlib"}
STALL = 'import time\ndef stall(node):\n "Waits."\n print("up", flush=True)\n time.sleep(600)\nCONSTRAINTS = [stall]'


def start(*argv, env=(), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([*COMMAND, *argv], env=ENVIRONMENT | dict(env), text=True, **options)


def finish(process):
    out, err = process.communicate(timeout=60)
    return process.returncode, out, err


def on_terminal(*argv, stream="stdout", env=()):
    ours, theirs = pty.openpty()
    finish(start(*argv, env=env, **{stream: theirs}))
    os.write(theirs, b"\0")
    written = b""
    while not written.endswith(b"\0"):
        written += os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return written[:-1].decode()


@pytest.fixture
def examples(folder):
    subprocess.run([sys.executable, ROOT / "examples/build_models.py"], env=ENVIRONMENT, check=True)
    return folder / "models"


def test_the_examples_and_what_a_check_imports(examples, folder):
    assert finish(start("check", "models/does_not_fit.tflite", "--target", "ethos-u85"))[0] == 1
    (folder / "pyproject.toml").write_bytes((ROOT / "pyproject.toml").read_bytes())
    script = (
        "import sys; from tosa_validator.cli.main import run\n"
        "assert run(['check', 'models/fits.tflite', '--target', 'ethos-u85']) == 0\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    # Without `site`, which imports some of these itself if a .pth file asks.
    done = subprocess.run([sys.executable, "-S", "-c", script], env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    modules = set(done.stderr.split())
    assert not modules & SLOW_TO_IMPORT
    assert not [name for name in modules if name.endswith(("json_writer", "html", "sarif", "junit"))]


@pytest.mark.parametrize("flags", [["-o", "profile"], []])
def test_the_command_can_be_profiled(folder, flags):
    line = [sys.executable, "-m", "cProfile", *flags, "-m", "tosa_validator", "check", "int.tflite"]
    printed = subprocess.check_output(line, env=ENVIRONMENT, text=True)
    assert printed.startswith("int.tflite conforms")
    assert (folder / "profile").stat().st_size if flags else "function calls" in printed


def test_colour_on_a_terminal_only():
    assert "\x1b[32mint.tflite conforms" in on_terminal("check", "int.tflite")
    assert "\x1b" not in on_terminal("check", "int.tflite", env={"NO_COLOR": "1"})
    assert "\x1b" not in finish(start("check", "int.tflite"))[1]


def test_a_long_run_shows_progress_on_a_terminal(folder):
    (folder / "slow.py").write_text(
        'import time\ndef slow(node):\n "Waits."\n return not time.sleep(0.3)\nCONSTRAINTS = [slow]'
    )
    written = on_terminal("check", "int.tflite", "open.tflite", "--constraints", "slow.py", stream="stderr")
    assert "] 1/2" in written
    assert written.endswith("\r\x1b[K")


def test_an_ascii_terminal(folder):
    (folder / "named.tflite").write_bytes(chain("d\xe9tect\u4e2d"))
    status, out, err = finish(start("check", "named.tflite", env={"PYTHONIOENCODING": "ascii"}))
    assert (status, err) == (1, "")
    assert r"d\xe9tect\u4e2d" in out


@pytest.mark.parametrize("argv", [["check", "int.tflite"], ["check", "int.tflite", "-f", "json"], ["targets"], ["-h"]])
def test_a_closed_pipe(argv):
    reading, writing = os.pipe()
    os.close(reading)
    assert finish(start(*argv, stdout=writing)) == (141, None, "")
    os.close(writing)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("argv", [("check", "int.tflite"), ("--help",), ("--version",)])
def test_a_full_disk_under_standard_output(argv):
    with open("/dev/full", "w") as full:
        status, _, err = finish(start(*argv, stdout=full))
    assert (status, err) == (2, "tosa-validate: cannot write to standard output: No space left on device\n")


@pytest.mark.parametrize(("verb", "output"), [("check", "out.html"), ("export", "out.tosa"), ("export", "out.mlir")])
def test_a_write_that_fails_half_way_leaves_the_old_file(folder, verb, output):
    (folder / output).write_text("earlier")
    before = sorted(os.listdir())

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    process = start(verb, "int.tflite", "-o", output, preexec_fn=limit, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert finish(process) == (2, "", f"tosa-validate: cannot write {output}: file too large\n")
    assert (sorted(os.listdir()), (folder / output).read_text()) == (before, "earlier")


@pytest.mark.parametrize(
    ("number", "jobs"), [(signal.SIGINT, "1"), (signal.SIGINT, "2"), (signal.SIGTERM, "2"), (signal.SIGHUP, "1")]
)
def test_an_interrupt_leaves_nothing_behind(folder, number, jobs):
    (folder / "stall.py").write_text(STALL)
    before = sorted(os.listdir())
    argv = "check", "int.tflite", "float.tflite", "--constraints", "stall.py", "-j", jobs, "-o", "out.json"
    process = start(*argv, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    assert process.stdout.readline().startswith("up")
    process.send_signal(number)
    status, _, err = finish(process)
    assert (status, err, sorted(os.listdir())) == (130, "tosa-validate: interrupted\n", before)


def test_the_pre_commit_hook_runs_the_command(folder):
    entry = next(line for line in (ROOT / ".pre-commit-hooks.yaml").read_text().splitlines() if "entry:" in line)
    _, program, *argv = entry.split()
    assert program == "tosa-validate"
    assert finish(start(*argv, "--target", INT, "int.tflite"))[0] == 0
    assert finish(start(*argv, "--target", INT, "int.tflite", "float.tflite"))[0] == 1


def test_the_hook_matches_every_suffix_that_check_takes():
    pattern = re.search(r"files: (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())[1]
    assert [suffix for suffix in SUFFIXES if not re.search(pattern, f"MODEL{suffix.upper()}")] == []


def test_workers_end_with_a_parent_that_is_killed(folder):
    (folder / "stall.py").write_text(STALL)
    process = start("check", "int.tflite", "float.tflite", "--constraints", "stall.py", "-j", "2")
    assert process.stdout.readline().startswith("up")
    process.kill()
    # The pipes reach their end only when no worker holds them.
    assert finish(process)[0] == -signal.SIGKILL


@pytest.mark.parametrize("descriptors", [6, 9, 12])
def test_too_few_descriptors_for_the_workers(descriptors):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

    status, _, err = finish(start("check", "int.tflite", "float.tflite", "-j", "2", preexec_fn=limit))
    assert (status, err.count("\n")) == (2, 1)
    assert "Too many open files" in err


def test_a_library_that_cannot_be_loaded(folder):
    (folder / "argparse.py").write_text("raise ImportError('a page\\nof advice') from OSError('no memory to map it')")
    outcome = finish(start("export", "int.tflite", "-o", "out.tosa"))
    assert outcome == (2, "", "tosa-validate: failed unexpectedly: OSError: no memory to map it\n")


@pytest.mark.parametrize("form", ["text", "json", "sarif", "junit", "html"])
def test_a_name_that_is_not_ascii_in_an_ascii_locale(folder, form):
    path = folder / "mod\xe8le.tflite"
    path.write_bytes(chain("INT32"))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    status, _, err = finish(start("check", str(path), "-f", form, env=ascii_only))
    assert (status, err) == (0, "")
