"""Matches an operator's operands against its rows in kernel_types.py."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache

from tosa_validator.core.findings import counted
from tosa_validator.core.rules import Fault
from tosa_validator.formats.tflite.model import Tensor
from tosa_validator.mapping.tflite_checks import rules
from tosa_validator.mapping.tflite_checks.kernel_types import ROWS, TYPE_OF_WORD

# All of a tensor that the rows look at: its type, its quantization, and whether it is a variable or sparse.
Traits = tuple[str, int, bool, bool]
Operands = tuple[Traits | None, ...]
# An operand's label, its slot in a row, and its traits.
Pair = tuple[str, "_Slot", Traits | None]
# The input and output slots of a row, for one type that its T stands for.
Form = tuple[list["_Slot"], list["_Slot"]]

NOT_QUANTIZED, PER_TENSOR, PER_CHANNEL, BLOCKWISE = range(4)
_FINEST_OF_PREFIX = {"q": PER_TENSOR, "c": PER_CHANNEL, "b": BLOCKWISE}
_GRANULARITY = {PER_TENSOR: "per tensor", PER_CHANNEL: "per channel", BLOCKWISE: "blockwise"}
_MOST_LISTED = 8
_LONGEST_ROW = 48
_CACHED_MATCHES = 1024


def traits_of(tensor: Tensor) -> Traits:
    quantization = BLOCKWISE if tensor.blockwise else min(len(tensor.scales), PER_CHANNEL)
    return tensor.type, quantization, tensor.is_variable, tensor.sparsity is not None


class _Slot:
    """One operand of a row. `types` gives each its finest quantization, or NOT_QUANTIZED where any or none will do."""

    def __init__(self, text: str, t: str) -> None:
        words = text.rstrip("?*!~")
        self.marks = text[len(words) :]
        self.types = dict(map(_parse_type, words.replace("T", t).split("|"))) if words != "-" else {}


def _parse_type(word: str) -> tuple[str, int]:
    if word in TYPE_OF_WORD:
        return TYPE_OF_WORD[word], NOT_QUANTIZED
    return TYPE_OF_WORD[word[1:]], _FINEST_OF_PREFIX[word[0]]


def _forms(rows: Iterable[str], likely: Container[str] | None = None) -> Iterator[Form]:
    """All the forms of some rows, or just those whose T, or else first operand, may be of a `likely` type."""
    for row in rows:
        operands, _, types = row.partition(":")
        inputs, outputs = map(str.split, operands.split("->"))
        for t in types.split() or [""]:
            if likely is None or _is_likely(t or operands.partition(" ")[0], likely):
                yield [_Slot(text, t) for text in inputs], [_Slot(text, t) for text in outputs]


def _is_likely(text: str, likely: Container[str]) -> bool:
    plain = text if text in TYPE_OF_WORD else text[1:]
    return plain not in TYPE_OF_WORD or TYPE_OF_WORD[plain] in likely


def operand_fault(builtin: str, inputs: Operands, outputs: Operands) -> Fault | None:
    """What is wrong with the operands by the nearest row, or None if a row fits or the builtin has no rows."""
    if builtin not in ROWS or fits_a_row(ROWS[builtin], inputs, outputs):
        return None
    candidates = list(_pairings(_forms(ROWS[builtin]), inputs, outputs))
    if not candidates:
        return _count_fault(builtin, len(inputs), len(outputs))
    if of_right_types := [pairs for pairs in candidates if not _mismatches(pairs)]:
        return next(filter(None, map(_misuse, of_right_types[-1])), None)
    return _type_fault(min(candidates, key=lambda pairs: len(_mismatches(pairs))), inputs, outputs)


@lru_cache(_CACHED_MATCHES)
def fits_a_row(rows: tuple[str, ...], inputs: Operands, outputs: Operands) -> bool:
    # Most operators fit, and one form shows that. Only a fault needs them all.
    likely = {traits[0] for traits in (*inputs, *outputs) if traits}
    pairings = _pairings(_forms(rows, likely), inputs, outputs)
    return any(not _mismatches(pairs) and not any(map(_misuse, pairs)) for pairs in pairings)


def _pairings(forms: Iterable[Form], inputs: Operands, outputs: Operands) -> Iterator[list[Pair]]:
    """Pairs the operands with the slots of each form that takes that number of operands."""
    ins, outs = _distinct(inputs), _distinct(outputs)
    for input_slots, output_slots in forms:
        if _fits(input_slots, len(inputs)) and _fits(output_slots, len(outputs)):
            yield _pair("input", input_slots, ins) + _pair("output", output_slots, outs)


def _counts(slots: Sequence[_Slot]) -> tuple[int, int]:
    """The number of operands without and with the optional ones at the end."""
    required = [index for index, slot in enumerate(slots, 1) if "?" not in slot.marks]
    return max(required, default=0), len(slots)


def _is_variadic(slots: Sequence[_Slot]) -> bool:
    return bool(slots) and "*" in slots[-1].marks


def _fits(slots: Sequence[_Slot], count: int) -> bool:
    return count == len(slots) or (count > len(slots) if _is_variadic(slots) else count in _counts(slots))


def _distinct(operands: Sequence[Traits | None]) -> list[tuple[int, Traits | None]]:
    """The operands with their indices. Past the longest row, only the first with each set of traits is kept."""
    later: dict[Traits | None, int] = {}
    for index in range(_LONGEST_ROW, len(operands)):
        later.setdefault(operands[index], index)
    return [*enumerate(operands[:_LONGEST_ROW]), *((index, traits) for traits, index in later.items())]


def _pair(role: str, slots: Sequence[_Slot], operands: Sequence[tuple[int, Traits | None]]) -> list[Pair]:
    return [(f"{role} {index}", slots[min(index, len(slots) - 1)], traits) for index, traits in operands]


def _mismatches(pairs: Sequence[Pair]) -> list[Pair]:
    return [(label, slot, traits) for label, slot, traits in pairs if traits and traits[0] not in slot.types]


def _misuse(pair: Pair) -> Fault | None:
    """What is wrong with an operand of the right type."""
    label, slot, traits = pair
    if traits is None:
        return None if "?" in slot.marks else Fault(rules.OPERAND_MISSING, f"{label} is left out, but is required")
    element, quantization, is_variable, is_sparse = traits
    finest = slot.types[element]
    if finest and not quantization:
        detail = f"{label} is {element.lower()} with no scale and zero point, which its kernel needs"
        return Fault(rules.QUANTIZATION_MISSING, detail)
    if finest and quantization > finest:
        detail = f"{label} is quantized {_GRANULARITY[quantization]}, which its kernel does not support"
        return Fault(rules.QUANTIZATION_GRANULARITY, detail, f"Quantize it {_GRANULARITY[finest]}.")
    if "!" in slot.marks and not is_variable:
        return Fault(rules.STATE, f"{label} holds the operator's state, but is not a variable tensor")
    if is_sparse and "~" not in slot.marks:
        return Fault(rules.SPARSE_OPERAND, f"{label} is sparse, which its kernel cannot read")
    return None


def _type_fault(nearest: Sequence[Pair], inputs: Sequence[Traits | None], outputs: Sequence[Traits | None]) -> Fault:
    changes = [
        f"{label} as {' or '.join([name.lower() for name in slot.types][:_MOST_LISTED])}"
        for label, slot, _ in _mismatches(nearest)[:_MOST_LISTED]
    ]
    return Fault(
        rules.OPERAND_TYPES,
        f"no TFLite kernel takes ({_type_list(inputs)}) and gives ({_type_list(outputs)})",
        f"The nearest kernel has {', and '.join(changes)}.",
    )


def _type_list(operands: Sequence[Traits | None]) -> str:
    names = [traits[0].lower() if traits else "none" for traits in operands[:_MOST_LISTED]]
    return ", ".join(names) + (", ..." if len(operands) > _MOST_LISTED else "")


def _count_fault(builtin: str, inputs: int, outputs: int) -> Fault:
    def describe(slots: Sequence[_Slot], noun: str) -> str:
        fewest, most = _counts(slots)
        if _is_variadic(slots):
            return f"{most} or more {noun}s"
        return counted(most, noun) if fewest == most else f"{fewest} or {most} {noun}s"

    takes = dict.fromkeys(
        f"{describe(ins, 'input')} and {describe(outs, 'output')}" for ins, outs in _forms(ROWS[builtin])
    )
    has = f"{counted(inputs, 'input')} and {counted(outputs, 'output')}"
    return Fault(rules.OPERAND_COUNT, f"it has {has}, but takes {', or '.join(takes)}")
