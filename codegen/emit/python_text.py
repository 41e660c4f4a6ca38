"""Values as Python source, and the formatter that lays generated modules out."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import textwrap
import tomllib
from importlib import metadata
from pathlib import Path

from tosa_language.errors import SpecError
from tosa_language.expressions import PIECE_WIDTH


def literal(value: object) -> str:
    """Python source for a value, in which lists become tuples."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "(" + ", ".join(map(literal, value)) + ("," if len(value) == 1 else "") + ")"
    return json.dumps(value) if isinstance(value, str) else repr(value)


def keywords(**values: object) -> str:
    """Keyword arguments, without those that are empty."""
    return ", ".join(f"{name}={literal(value)}" for name, value in values.items() if value)


def prose(text: str) -> str:
    """A string in adjacent pieces, since the formatter never splits one that is too long."""
    pieces = textwrap.wrap(text, PIECE_WIDTH, drop_whitespace=False, break_on_hyphens=False)
    return " ".join(map(literal, pieces or [""]))


def formatted(modules: dict[str, str]) -> dict[str, str]:
    """The modules, by path, without spare brackets and as `ruff format` leaves them."""
    _require_pinned_ruff()
    with tempfile.TemporaryDirectory() as folder:
        files = {path: Path(folder, path.replace("/", "-")) for path in modules}
        for path, file in files.items():
            file.write_text(modules[path], encoding="utf-8")
        _ruff("check", "--fix-only", "--select=UP034,SIM300", folder)
        _ruff("format", folder)
        return {path: file.read_text(encoding="utf-8") for path, file in files.items()}


def _require_pinned_ruff() -> None:
    """Refuses any other version of ruff, whose different layout would make every file look stale."""
    settings = tomllib.loads((Path(__file__).resolve().parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    (pin,) = (each for each in settings["project"]["optional-dependencies"]["dev"] if each.startswith("ruff=="))
    try:
        installed = metadata.version("ruff")
    except metadata.PackageNotFoundError:
        installed = "none"
    if pin != f"ruff=={installed}":
        raise SpecError(f"the generator needs {pin}, and found {installed}: run `pip install {pin}`")


def _ruff(*arguments: str) -> None:
    options = ["--isolated", "--no-cache", "--line-length=120", "--target-version=py311"]
    command = [sys.executable, "-m", "ruff", *arguments, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SpecError(f"ruff, from the `dev` extra, could not lay out the generated code: {done.stderr.strip()}")
