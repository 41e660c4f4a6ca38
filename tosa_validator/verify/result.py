"""What `verify` finds, and how it reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

from tosa_validator.core.findings import Location
from tosa_validator.core.settings import Settings
from tosa_validator.report.page import Page, Piece

_HEADLINES = {
    "agrees": ("agrees with", "conforms"),
    "differs": ("differs from", "violates"),
    "inconclusive": ("is not shown to match", "undecided"),
}


@dataclass(frozen=True)
class OutputDifference:
    """The farthest that one output is from LiteRT's, over all the inputs that were tried.

    `difference` and `allowed` are counts of steps if `in_steps`, and otherwise shares of the output's largest value.
    `inputs` names those that gave the difference, and `detail` has the values. Unless the output `varied` with
    the inputs, a constant would have matched it, and so it is not said to agree. But if no input can move it,
    `can_vary` is false and a constant is right. `part` names a bundle's model.
    """

    signature: str | None
    name: str
    difference: float
    allowed: float
    in_steps: bool
    inputs: str
    detail: str
    varied: bool = True
    part: str | None = None
    can_vary: bool = True

    @property
    def is_shown(self) -> bool:
        return self.varied or not self.can_vary

    @property
    def agrees(self) -> bool:
        return self.is_shown and self.difference <= self.allowed


@dataclass(frozen=True)
class Parting:
    """The first divergence of one signature from LiteRT. `location` is None if no one operator shows it.

    For a fault of a compiled file that needs no run to be seen, `inputs` is empty.
    """

    signature: str | None
    inputs: str
    location: Location | None
    detail: str
    part: str | None = None


@dataclass(frozen=True)
class Verification:
    """`partings` has an entry for each signature that disagrees. `notes` say what was left out, or assumed.

    `compiled` names the file that was compared in place of the export, and `target` is then the NPU that it is for.
    """

    file: str
    target: str | None
    outputs: tuple[OutputDifference, ...]
    partings: tuple[Parting, ...]
    notes: tuple[str, ...]
    settings: Settings | None = None
    compiled: str | None = None

    @property
    def verdict(self) -> Literal["agrees", "differs", "inconclusive"]:
        """It is inconclusive if nothing differs, but no output of some signature varied, though one might."""
        if self.partings:
            return "differs"
        return "agrees" if self.outputs and not unproved_entries(self.outputs) else "inconclusive"

    @property
    def agrees(self) -> bool:
        return self.verdict == "agrees"

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        page = Page()
        write_verification(page, self)
        return page.text()


def _entry_of(found: OutputDifference | Parting) -> tuple[str | None, str | None]:
    return found.part, found.signature


def unproved_entries(outputs: Sequence[OutputDifference]) -> set[tuple[str | None, str | None]]:
    """The parts and signatures of which no output varied, though one might have."""
    return {_entry_of(x) for x in outputs if not x.is_shown} - {_entry_of(x) for x in outputs if x.varied}


def amount(size: float, in_steps: bool) -> str:
    if size == inf:
        return "more than can be measured"
    if in_steps:
        return f"{size:,.0f} step{'' if size == 1 else 's'}"
    return f"{size:,.0%}" if 1 <= size < 1000 else f"{size * 100:.3g}%"


def named(location: Location) -> str:
    return f'#{location.index} {location.operator} "{location.tensor}"'


def _difference(output: OutputDifference) -> Piece:
    if output.difference <= output.allowed and not output.varied:
        return ("never varied", "undecided") if output.can_vary else ("cannot vary", "conforms")
    return amount(output.difference, output.in_steps), "conforms" if output.agrees else "violates"


def write_verification(page: Page, found: Verification) -> None:
    target = f" for {found.target}" if found.target else ""
    varied = sum(each.is_shown for each in found.outputs)
    extent = f", in {varied} of {len(found.outputs)} outputs" if found.agrees and varied < len(found.outputs) else ""
    page.line((found.file, "bold"), " ", _HEADLINES[found.verdict], " ", found.compiled or "its export", target, extent)
    page.gap()
    entries = {*map(_entry_of, found.outputs), *map(_entry_of, found.partings)}

    def within(each: OutputDifference | Parting) -> str:
        has_several = sum(part == each.part for part, _ in entries) > 1
        return "".join(f"{name}: " for name in (each.part, each.signature if has_several else None) if name is not None)

    rows: list[list[Piece]] = [
        [
            f'{within(each)}"{each.name}"',
            _difference(each),
            amount(each.allowed, each.in_steps),
            each.inputs if each.difference else "",
        ]
        for each in found.outputs
    ]
    if rows:
        titles = "Output", "Difference", "Allowed", "Inputs" if any(each.difference for each in found.outputs) else ""
        page.table([[(title, "dim") for title in titles], *rows], "  ")
    for parting in found.partings:
        page.gap()
        place = f" at {named(parting.location)}" if parting.location else ""
        lead = (
            f"On {parting.inputs} inputs, they part{place}." if parting.inputs else "It cannot take the model's place."
        )
        page.line(f"  {within(parting)}{lead}")
        page.line(f"      {parting.detail}")
    if varied < len(found.outputs) and not found.partings:
        page.gap()
        page.line("  A constant would match an output that never varied. If it can vary, show that with --input.")
    page.gap()
    for note in found.notes:
        page.line("  ", ("note", "note"), f": {note}")
