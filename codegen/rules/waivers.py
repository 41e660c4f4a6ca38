"""Reads spec/waivers.toml."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from tosa_language.constraints import read_toml
from tosa_language.errors import SpecError


@dataclass(frozen=True)
class Waivers:
    """`claims` are statements that need no constraint, as `source:fingerprint`. `keeps` are rules that stay without
    a statement, as `version rule source:fingerprint`."""

    claims: set[str] = field(default_factory=set)
    keeps: set[str] = field(default_factory=set)


def load_waivers(path: Path) -> Waivers:
    waivers = Waivers()
    for name, waiver in read_toml(path).items():
        lists = [waiver.get(key, []) for key in ("claims", "keeps")] if isinstance(waiver, dict) else []
        are_texts = all(isinstance(each, list) and all(isinstance(entry, str) for entry in each) for each in lists)
        if not (any(lists) and are_texts and waiver.get("reason")):
            raise SpecError(f"{path}: [{name}] needs a `reason` and a list of `claims` or `keeps`")
        waivers.claims.update(lists[0])
        waivers.keeps.update(lists[1])
    return waivers
