"""The checkout's files: what the generator reads from spec/, and how it compares and writes its output."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from codegen.errors import SpecError
from codegen.language.constraints import load_constraints, load_waivers, read_toml
from codegen.rules.rule_set import RuleSet, build_rule_set
from codegen.spec import facts
from codegen.spec.ledger import Ledger
from codegen.spec.model import Spec, version_key
from codegen.spec.supplement import Supplement

_Loaded = TypeVar("_Loaded")


def _load(path: Path, load: Callable[[str], _Loaded]) -> _Loaded:
    try:
        return load(path.read_text(encoding="utf-8"))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SpecError(f"{path} is damaged ({error}): restore it from git") from None


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        folder = root / "spec"
        try:
            self.supplement = Supplement(**read_toml(folder / "supplement.toml"))
        except TypeError as error:
            raise SpecError(f"{folder / 'supplement.toml'}: {error}") from None
        self.constraints = load_constraints(folder / "constraints")
        self.waived = load_waivers(folder / "waivers.toml")
        self.specs: dict[str, Spec] = {}
        self.ledgers: dict[str, Ledger] = {}
        for tables in folder.glob("*/tables.json"):
            spec = _load(tables, facts.load)
            self.specs[spec.version] = spec
            self.ledgers[spec.version] = _load(tables.with_name("ledger.json"), Ledger.load)

    def versions(self) -> list[str]:
        return sorted(self.specs, key=version_key)

    def rule_set(self, version: str) -> RuleSet:
        return build_rule_set(
            self.specs[version], self.ledgers[version], self.supplement, self.constraints, self.waived
        )

    def imported_files(self, version: str) -> dict[str, str]:
        return {
            f"spec/{version}/tables.json": facts.dump(self.specs[version]),
            f"spec/{version}/ledger.json": self.ledgers[version].dump(),
        }

    def differences(self, files: dict[str, str]) -> dict[str, str]:
        """Each path that is `missing`, `stale` or `orphaned`, given all that should be generated."""
        states = {}
        for name, text in files.items():
            path = self.root / name
            if not path.is_file():
                states[name] = "missing"
            elif path.read_bytes().replace(b"\r\n", b"\n") != text.encode():
                states[name] = "stale"
        present = (path for path in self.root.glob("tosa_rules/v[0-9]*/**/*") if path.is_file())
        names = (path.relative_to(self.root).as_posix() for path in present if "__pycache__" not in path.parts)
        return states | {name: "orphaned" for name in sorted(names) if name not in files}

    def write(self, files: dict[str, str]) -> int:
        """Bring the checkout up to date, and say how many files changed. None does until all are written."""
        states = self.differences(files)
        staged = {self.root / name: self.root / f"{name}.new" for name in states if name in files}
        try:
            for path, temporary in staged.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                temporary.write_bytes(files[path.relative_to(self.root).as_posix()].encode())
            for name in states.keys() - files.keys():
                (self.root / name).unlink()
            for path, temporary in staged.items():
                os.replace(temporary, path)
        finally:
            for temporary in staged.values():
                temporary.unlink(missing_ok=True)
        # Bytecode is matched by size and whole seconds, so it could outlive a quick change of one digit.
        for folder in {(self.root / name).parent for name in states}:
            shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        return len(states)
