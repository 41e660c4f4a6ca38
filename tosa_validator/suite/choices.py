"""The choices that make up one node. Each has a name, and says which rule a value past its bounds would break.

Left alone, the choices are random and legal, and each leaves probes behind. A probe's pins make the same choices
again, but for one that is held at its bound or one step past it. Whatever depends on it follows, so the new node
breaks that rule and no other.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar
from zlib import crc32

from tosa_rules import Target
from tosa_rules.tables import OperatorTable

Pins = Mapping[str, int]
# The last legal value, and the rule that the next one breaks.
Bound = tuple[int, str]
Option = TypeVar("Option")

# With this pin every other choice is the plainest, which leaves room for one extreme value.
PLAIN = {"plain": 1}
# With this one the node is to be run, so no size is 1. A thin node may have such sizes, and a square one's are equal.
VARIED = {"varied": 1}
THIN = VARIED | {"thin": 1}
SQUARE = VARIED | {"square": 1}


def is_level(rule: str) -> bool:
    return ".level-" in rule


class Unbuildable(Exception):
    """No node has the pinned values."""


@dataclass(frozen=True)
class Probe:
    rule: str
    inside: Pins
    outside: Pins

    def way(self) -> object:
        """The same for the probes of any nodes that cross the same bound. Only a level's has a fixed value."""
        if is_level(self.rule):
            return self.rule, *self.inside.items(), *self.outside.items()
        return self.rule, *((pin, value > self.inside.get(pin, 0)) for pin, value in self.outside.items())


class Choices:
    """`symbols` has each number chosen so far, under the specification's name where it has one.

    `free` names those that could have been otherwise, and `sizes` those of them that may be any size.
    """

    def __init__(self, operator: OperatorTable, target: Target, seed: int, pins: Pins) -> None:
        self.operator = operator
        self.target = target
        self.pins = pins
        self.plain = PLAIN.keys() <= pins.keys()
        self.varied = VARIED.keys() <= pins.keys()
        self.symbols: dict[str, int] = {}
        self.free: list[str] = []
        self.sizes: list[str] = []
        self.probes: list[Probe] = []
        self.broken: set[str] = set()
        self._seed = seed
        self._random = Random(seed)

    @property
    def data_seed(self) -> int:
        return crc32(repr((self._seed, self.pins)).encode())

    def id_of(self, rule: str) -> str:
        return rule if "." in rule else f"{self.operator.name}.{rule}"

    def require(self, rule: str, holds: bool) -> None:
        if not holds:
            self.broken.add(self.id_of(rule))

    def probe(self, rule: str, inside: Pins, outside: Pins) -> None:
        self.probes.append(Probe(self.id_of(rule), inside, outside))

    def one_of(self, options: Sequence[Option]) -> Option:
        return options[self.between(0, len(options) - 1)]

    def coin(self) -> bool:
        return bool(self.between(0, 1))

    def between(self, low: int, high: int) -> int:
        # Of Random's methods, only `random` is promised to give the same numbers in every version of Python.
        return min(max(0, low), high) if self.plain else low + int(self._random.random() * (high - low + 1))

    def pick(
        self, name: str, low: int = 1, high: int = 4, *, least: Bound | None = None, most: Bound | None = None
    ) -> int:
        """A number from `low` to `high` that is within the bounds, unless it is pinned."""
        if most:
            low, high = min(low, most[0]), min(high, most[0])
        if least:
            low, high = max(low, least[0]), max(high, least[0])
        if low < high:
            self.free.append(name)
        usual = self.between(low, high)
        pinned = self.edge(name, least=least, most=most)
        self.symbols[name] = usual if pinned is None else pinned
        return self.symbols[name]

    def size(self, name: str, low: int = 1, high: int = 4, *, least: Bound | None = None) -> int:
        """Picks a length or a count, of which `low` is the degenerate one."""
        self.sizes.append(name)
        if "square" in self.pins:
            low = high = low + 2
        elif self.varied and "thin" not in self.pins:
            low, high = low + 1, high + 1
        return self.pick(name, low, high, least=least)

    def edge(self, name: str, *, least: Bound | None = None, most: Bound | None = None) -> int | None:
        """The pinned value, if any, of something that a node has only when it is probed."""
        pinned = self.pins.get(name)
        for bound, outwards in ((least, -1), (most, 1)):
            if bound:
                last, rule = bound
                self.probe(rule, {name: last}, {name: last + outwards})
                self.require(rule, pinned is None or (pinned - last) * outwards <= 0)
        return pinned

    def exactly(self, name: str, size: int, rule: str) -> int:
        """A size that follows from the earlier choices. A probe never makes it 0, which is another fault."""
        return self.pick(name, size, size, least=(size, rule) if size > 1 else None, most=(size, rule))

    def breaks(self, rule: str, how: str = "", also: Sequence[str] = ()) -> bool:
        """Whether to break a rule here. `how` tells several ways apart, and `also` are rules that go with it."""
        name = f"{rule} {how}"
        self.probe(rule, {}, {name: 1})
        if name in self.pins:
            self.broken.update(map(self.id_of, (rule, *also)))
        return name in self.pins
