"""Vela as a judge. It runs in forks of one process, since it is slow to import and can abort."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

_SYSTEMS = {
    "ethos-u55": "Ethos_U55_High_End_Embedded",
    "ethos-u65": "Ethos_U65_Embedded",
    "ethos-u85": "Ethos_U85_SYS_Flash_High",
}


def need_vela():
    pytest.importorskip("ethosu.regor", reason="needs ethos-u-vela: pip install -e '.[oracles]'")


def compiled(folder, jobs):
    """For each pair of a .tosa file's bytes and an accelerator, Vela's file, if all of it is on the NPU."""
    return [path if is_whole else None for path, is_whole in run_vela(folder, jobs)]


def run_vela(folder, jobs):
    """Gives each job's file, and whether all of it is on the NPU.

    A job has the bytes of a graph or a model, an accelerator, and any flags that replace the usual ones.
    """
    need_vela()
    for number, (data, accelerator, *flags) in enumerate(jobs):
        path = folder / f"{number:05}.{accelerator}.{'tflite' if data[4:8] == b'TFL3' else 'tosa'}"
        path.write_bytes(data)
        path.with_suffix(".job").write_text("\n".join([path.name, *flags]))
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-P", __file__, folder], capture_output=True, check=True, env=environment)
    written = (folder / f"{number:05}.{accelerator}_vela.tflite" for number, (_, accelerator, *_) in enumerate(jobs))
    return [(path, word == b"True") for word, path in zip(done.stdout.split(), written, strict=True)]


def _compiles(job, vela):
    name, *flags = job.read_text().splitlines()
    path = job.with_name(name)
    with tempfile.TemporaryFile("w+") as log:
        if not (child := os.fork()):
            status = 1
            try:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                options = "--accelerator-config", path.suffixes[0][1:], "--output-dir", str(path.parent)
                system = "--config", "Arm/vela.ini", "--system-config", _SYSTEMS[path.suffixes[0][1:10]]
                status = vela.main([str(path), *options, *system, "--memory-mode", "Shared_Sram", *flags])
                sys.stdout.flush()
            finally:
                os._exit(status or 0)
        failed = os.waitpid(child, 0)[1]
        log.seek(0)
        return not failed and bool(re.search(r"CPU operators = 0\b", log.read()))


if __name__ == "__main__":
    from ethosu.vela import vela

    for each in sorted(Path(sys.argv[1]).glob("*.job")):
        print(_compiles(each, vela), flush=True)
