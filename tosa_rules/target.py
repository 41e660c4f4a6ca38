"""A target: a version, the profiles and extensions that a device has, and its level."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

from tosa_rules.loading import operator, specification
from tosa_rules.tables import Needs
from tosa_rules.versions import FEATURE_ORDER, PRESETS, SPELLINGS, VERSIONS

# ExecuTorch's words.
_ALIASES = {"cf": "controlflow", "var": "variable"}
# The one word of ExecuTorch and of MLIR for what the draft splits into the extensions with this prefix.
_ALL_MX, _MX_PREFIX = "mxfp", "EXT-MX-"
# Words of ExecuTorch for extensions that came after the latest specification that we have.
_TOO_NEW = ("random", "blockscale_ue5m3")
_U55_WORD = "u55"
_EXAMPLE = "TOSA-1.0+INT+int16+8k"


class TargetError(ValueError):
    """The text does not name a target. The message says what would."""


class Target:
    """A version with its features and level, made by `parse_target`. `str` gives the canonical spelling."""

    __slots__ = ("version", "features", "level", "draft", "limits", "tightest_limits", "_offered")

    def __init__(self, version: str, features: Iterable[str], level: str = "none") -> None:
        tables = specification(version)
        self.version = version
        self.features = frozenset(features)
        self.level = level
        self.draft = tables.draft
        self.limits = tables.levels[level]
        self.tightest_limits = tables.tightest
        self._offered: dict[str, frozenset[tuple[str, str | None]]] = {}

    def has(self, feature: str) -> bool:
        return feature in self.features

    def meets(self, needs: Needs) -> bool:
        return any(map(self.features.issuperset, needs))

    def offers(self, op: str, in_dtype: str, out_dtype: str | None = None) -> bool:
        """Whether an enabled row has these types for the operator's data input and its first output.

        The data input is the first whose type is a column, or if there is none, the output.
        """
        offered = self._offered.get(op)
        if offered is None:
            offered = self._offered[op] = self._signatures(op)
        return (in_dtype, out_dtype) in offered

    def _signatures(self, op: str) -> frozenset[tuple[str, str | None]]:
        table = operator(self.version, op)
        if table is None:
            return frozenset()
        ordered = (*table.inputs, *table.outputs, *table.attributes)
        data = next((each.type for each in ordered if each.type in table.columns), "")
        result = table.outputs[0].type if table.outputs else ""
        signatures: set[tuple[str, str | None]] = set()
        for row in table.rows:
            if data and self.meets(row.needs):
                types = dict(zip(table.columns, row.types, strict=True))
                signatures.update([(types[data], None), (types[data], types.get(result, result))])
        return frozenset(signatures)

    def at_version(self, version: str) -> Target:
        """The same features and level, as far as that version has them."""
        tables = specification(version)
        features = self.features.intersection([*tables.profiles, *tables.extensions])
        return Target(version, features, self.level if self.level in tables.levels else "none")

    def __str__(self) -> str:
        words = [word_of(feature) for feature in in_order(self.features)]
        level = [] if self.level == "none" else [self.level.lower()]
        return "+".join([f"TOSA-{self.version}", *words, *level])

    def __repr__(self) -> str:
        return f"parse_target({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Target) and other.__reduce__() == self.__reduce__()

    def __hash__(self) -> int:
        return hash(self.__reduce__())

    def __reduce__(self) -> tuple[type[Target], tuple[str, frozenset[str], str]]:
        return Target, (self.version, self.features, self.level)


def word_of(feature: str) -> str:
    """How a target spells a feature: `INT` for PRO-INT, `int16` for EXT-INT16."""
    return feature[4:] if feature.startswith("PRO-") else feature[4:].lower()


def in_order(features: Iterable[str]) -> list[str]:
    return sorted(features, key=FEATURE_ORDER.index)


def widest_target(version: str) -> Target:
    tables = specification(_version_named(version))
    return Target(tables.name, [*tables.profiles, *tables.extensions])


def device_in(text: str) -> str | None:
    """The built-in device that a target's text names, in any of its spellings."""
    head, *words = (word.strip() for word in text.lower().split("+"))
    if _U55_WORD in words:
        return "ethos-u55"
    return head if head in PRESETS else SPELLINGS.get(head)


def parse_target(text: str) -> Target:
    head, *words = (word.strip() for word in text.split("+"))
    if (device := device_in(text)) is not None:
        if _U55_WORD not in map(str.lower, words):
            return parse_target("+".join([PRESETS[device], *words]))
        # ExecuTorch's other words say what its graph uses, not what the device has. They must still make sense.
        parse_target("+".join([head, *(word for word in words if word.lower() != _U55_WORD)]))
        return parse_target(device)
    version = _version_named(head)
    tables = specification(version)
    vocabulary = _vocabulary(version)
    for word in words:
        if word.lower() not in vocabulary:
            raise TargetError(_unknown_word(word, version))
    meanings = {meaning for word in words for meaning in vocabulary[word.lower()]}
    levels = sorted(meanings.intersection(tables.levels))
    if len(levels) > 1:
        raise TargetError(f"a target has one level, and {text!r} names {' and '.join(levels)}")
    target = Target(version, meanings.difference(levels), *levels)
    _check_profiles(target)
    return target


def _version_named(head: str) -> str:
    number = head.lower().removeprefix("tosa").lstrip("-_ ").removesuffix("draft").rstrip("-._ ")
    numbers = number.split(".")
    if len(numbers) <= 3 and all(each.isascii() and each.isdigit() for each in numbers):
        # ExecuTorch also writes 1.00.
        version = ".".join(each.lstrip("0") or "0" for each in numbers[:2])
        if version in VERSIONS:
            return version
    known = [*(f"TOSA-{each}" for each in VERSIONS), *PRESETS]
    raise TargetError(
        f"{head!r} is not a version or a device{_suggestion(head, known)} "
        f"A target starts with {' or '.join(known)}, as in {_EXAMPLE}"
    )


def _vocabulary(version: str) -> dict[str, list[str]]:
    """The features, or the level, that each word stands for."""
    tables = specification(version)
    words = {level.lower(): [level] for level in tables.levels}
    for feature in (*tables.extensions, *tables.profiles):
        words[feature.lower()] = words[feature[4:].lower()] = [feature]
        words[feature[4:].lower().replace("-", "_")] = [feature]
        if feature.startswith(_MX_PREFIX):
            words.setdefault(_ALL_MX, []).append(feature)
    return words | {alias: words[word] for alias, word in _ALIASES.items() if word in words}


def _unknown_word(word: str, version: str) -> str:
    for other in VERSIONS:
        if word.lower() in _vocabulary(other):
            return f"TOSA {version} has no {word!r}; TOSA-{other} has"
    if word.lower() in _TOO_NEW:
        return f"{word!r} is an extension that our version of TOSA {VERSIONS[-1]} lacks: give a target without it"
    tables = specification(version)
    known = [*map(word_of, in_order([*tables.profiles, *tables.extensions])), *map(str.lower, tables.levels)]
    bare = word[4:] if word.lower().startswith(("ext-", "pro-")) else word
    return (
        f"{word!r} is not a profile, extension or level of TOSA {version}{_suggestion(bare, known)} "
        f"The words are {', '.join(known)}"
    )


def _suggestion(word: str, known: list[str]) -> str:
    spelling = {each.lower(): each for each in known}
    nearest = get_close_matches(word.lower()[:100], spelling, n=1, cutoff=0.5)
    return f"; did you mean {spelling[nearest[0]]!r}?" if nearest else "."


def _check_profiles(target: Target) -> None:
    tables = specification(target.version)
    for extension in in_order(target.features):
        profiles = tables.extensions.get(extension)
        if profiles and target.features.isdisjoint(profiles):
            choices = " or ".join(f"+{word_of(profile)}" for profile in profiles)
            raise TargetError(f"{extension} extends {' or '.join(profiles)}, which {target} lacks: add {choices}")
    if target.features.isdisjoint(tables.profiles):
        choices = " or ".join(f"+{word_of(profile)}" for profile in tables.profiles)
        raise TargetError(f"{target} has no profile: add {choices}")
