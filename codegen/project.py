"""What the generators read from a checkout's spec/."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from codegen.rules.rule_set import RuleSet, build_rule_set
from codegen.spec import facts
from codegen.spec.accuracy import load_accuracy
from codegen.spec.ledger import Ledger
from codegen.spec.model import Spec, version_key
from codegen.spec.supplement import Supplement
from tosa_language.constraints import Constraint, load_constraints, read_toml
from tosa_language.device_file import DeviceFile, read_device
from tosa_language.errors import SpecError
from tosa_language.operators import Vocabulary
from tosa_language.type_check import check_types

_Loaded = TypeVar("_Loaded")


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


def load_run_time_claims(path: Path) -> set[str]:
    """Returns the statements that the interpreter's rules stand for."""
    rules = read_toml(path)
    for name, claims in rules.items():
        if not (isinstance(claims, list) and all(isinstance(each, str) for each in claims)):
            raise SpecError(f"{path}: {name} needs a list of statements")
    return {claim for claims in rules.values() for claim in claims}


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
        self.accuracy = load_accuracy(folder / "accuracy.toml")
        self.devices = {each.name: each for each in map(read_device, sorted(folder.glob("devices/*.toml")))}
        self.waivers = load_waivers(folder / "waivers.toml")
        self.run_time_claims = load_run_time_claims(folder / "run-time.toml")
        self.specs: dict[str, Spec] = {}
        self.ledgers: dict[str, Ledger] = {}
        for tables in folder.glob("*/tables.json"):
            spec = _load(tables, facts.load)
            self.specs[spec.version] = spec
            self.ledgers[spec.version] = _load(tables.with_name("ledger.json"), Ledger.load)

    def versions(self) -> list[str]:
        return sorted(self.specs, key=version_key)

    def target_of(self, device: DeviceFile) -> str:
        """The TOSA target, which may be that of the device on which this one builds."""
        return self.devices.get(device.target, device).target

    def rule_set(self, version: str) -> RuleSet:
        spec, ledger = self.specs[version], self.ledgers[version]
        settled = self.waivers.claims | self.run_time_claims
        return build_rule_set(spec, ledger, self.supplement, self.constraints, self.accuracy, settled)

    def rule_sets(self) -> list[RuleSet]:
        rule_sets = [self.rule_set(version) for version in self.versions()]
        # A constraint may name a type that only one version has, so its types are checked over all of them.
        uses: dict[Constraint, list[tuple[str, Vocabulary]]] = {}
        for rule_set in rule_sets:
            vocabulary = self.supplement.vocabulary(rule_set.spec)
            for constraint, operators in rule_set.applied:
                uses.setdefault(constraint, []).extend((name, vocabulary) for name in operators)
        for constraint, each in uses.items():
            check_types(constraint, each)
        return rule_sets

    def imported_files(self, version: str) -> dict[str, str]:
        return {
            f"spec/{version}/tables.json": facts.dump(self.specs[version]),
            f"spec/{version}/ledger.json": self.ledgers[version].dump(),
        }
