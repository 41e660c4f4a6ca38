"""Compares generated text with a checkout, and writes it there."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from pathlib import Path


def differences(root: Path, files: dict[str, str], owned: Sequence[str]) -> dict[str, str]:
    """Each path that is `missing`, `stale` or `orphaned`, given all that should be generated."""
    states = {}
    for name, text in files.items():
        path = root / name
        if not path.is_file():
            states[name] = "missing"
        elif path.read_bytes().replace(b"\r\n", b"\n") != text.encode():
            states[name] = "stale"
    present = (path for pattern in owned for path in root.glob(pattern) if path.is_file())
    names = (path.relative_to(root).as_posix() for path in present if "__pycache__" not in path.parts)
    return states | {name: "orphaned" for name in sorted(names) if name not in files}


def write(root: Path, files: dict[str, str], owned: Sequence[str]) -> int:
    """Bring the checkout up to date, and say how many files changed. None does until all are written."""
    states = differences(root, files, owned)
    staged = {root / name: root / f"{name}.new" for name in states if name in files}
    try:
        for path, temporary in staged.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(files[path.relative_to(root).as_posix()].encode())
        for name in states.keys() - files.keys():
            (root / name).unlink()
        for path, temporary in staged.items():
            os.replace(temporary, path)
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
    # Bytecode is matched by size and whole seconds, so it could outlive a quick change of one digit.
    for folder in {(root / name).parent for name in states}:
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    return len(states)
