"""Broadcasting, and the values that elementwise operators cannot take.

An operand that could make the result unpredictable is a constant, so that a legal graph runs on any small input.
"""

from math import inf, nan

from tosa_rules.language import is_integer
from tosa_rules.tables import OperatorTable
from tosa_validator.graph.packing import BITS, integer_range
from tosa_validator.suite.draft import Draft

# With this pin every operand has the result's shape, unless it has a `stretch_pin`.
UNBROADCAST = {"unbroadcast": 1}
_TELLING_SHIFTS = (0, 1, 7, 16, 31, 32, 40, 63)


def broadcasts(table: OperatorTable) -> bool:
    return {"shape1", "shape2"} <= {argument.shape for argument in table.inputs}


def stretch_pin(shape: str) -> str:
    """The pin with a bit for each axis along which an operand is broadcast. The lowest is for the last axis."""
    return f"stretched {shape}"


def broadcast(draft: Draft) -> None:
    names = [each.shape for each in draft.operator.inputs if each.shape.startswith("shape")]
    full = draft.shapes[names[0]] if names[0] in draft.shapes else draft.shape("shape")
    if names[0] in draft.shapes and not UNBROADCAST.keys() <= draft.pins.keys():
        # A first operand that is already there is broadcast wherever it can be.
        full = tuple(max(size, 2) for size in full)
    for name in names:
        stretched = tuple(1 if draft.between(0, 3) == 3 else size for size in full)
        if UNBROADCAST.keys() <= draft.pins.keys():
            axes = draft.pins.get(stretch_pin(name), 0)
            stretched = tuple(1 if axes >> len(full) - 1 - axis & 1 else size for axis, size in enumerate(full))
        draft.shapes.setdefault(name, stretched)
    sizes = [max(column) for column in zip(*(draft.shapes[name] for name in names), strict=True)]
    draft.result(sizes)
    for name in names:
        others = [draft.shapes[each] for each in names if each != name]
        if sizes and any(shape[-1] > 1 for shape in others) and draft.breaks("broadcast", name):
            draft.shapes[name] = (*draft.shapes[name][:-1], sizes[-1] + 1)
    draft.same_rank(*names, "shape")


def _in_range(draft: Draft, dtype: str) -> int | None:
    """A result at the edge of an integer type, if that is probed."""
    least, most = integer_range(dtype)
    return draft.edge("result", least=(least, "overflow"), most=(most, "overflow"))


def _sum(draft: Draft) -> None:
    dtype = draft.dtype("output")
    if is_integer(dtype) and (result := _in_range(draft, dtype)) is not None:
        rest = result - result // 2
        draft.values.update(input1=[result // 2], input2=[rest if draft.operator.name == "ADD" else -rest])


def _negated(draft: Draft) -> bool:
    """Whether input1 is a constant at the edge of what can be negated."""
    dtype = draft.dtype("input1")
    value = draft.edge("input1", least=(-integer_range(dtype)[1], "overflow")) if is_integer(dtype) else None
    if value is not None:
        draft.values["input1"] = [value, 0]
    return value is not None


def _absolute(draft: Draft) -> None:
    _negated(draft)


def _negate(draft: Draft) -> None:
    # A narrower type is negated in 32 bits, and then clipped.
    if BITS[draft.dtype("input1")] >= 32:
        _negated(draft)


def _divide(draft: Draft) -> None:
    divisor = draft.one_of([1, -1, 2, -3])
    _second(draft, -1 if _negated(draft) else 0 if draft.breaks("divisor-not-zero") else divisor)


def _second(draft: Draft, value: int) -> None:
    # At the greatest rank, a constant would break CONST's limit as well.
    if not draft.plain:
        draft.values["input2"] = [value]


def _shift(draft: Draft) -> None:
    most = BITS[draft.dtype("input1")] - 1
    _second(draft, draft.pick("amount", 0, 7, least=(0, "amount-range"), most=(most, "amount-range")))


def _arithmetic_shift(draft: Draft) -> None:
    _shift(draft)
    if draft.operator.version != "1.0":
        draft.probe("round-profile", {"round": 0}, {"round": 1})
        draft.attributes["round"] = bool(draft.pick("round", 0, int(draft.target.has("PRO-INT"))))
        if draft.attributes["round"]:
            draft.need("round-profile", (frozenset(["PRO-INT"]),))


def _multiply(draft: Draft) -> None:
    most = (63, "shift-range") if draft.dtype("input1") == "i32" else (0, "shift-zero")
    low, high = [draft.one_of(_TELLING_SHIFTS)] * 2 if draft.varied else (0, 4)
    draft.values["shift"] = [draft.pick("shift", low, high, least=(0, "shift-range"), most=most)]
    if most[0] and (result := _in_range(draft, "i32")) is not None:
        factor = next(each for each in (3, 2, 1) if result % each == 0)
        draft.values.update(input1=[result // factor], input2=[2 * factor], shift=[1])
    # With no shift the product wraps, however great.
    if most[0] and (shift := draft.edge("shift of a great product", most=(0, "overflow"))) is not None:
        draft.values.update(input1=[1 << 20], input2=[1 << 20], shift=[shift])


def _power(draft: Draft) -> None:
    for name in ("input1", "input2"):
        if draft.breaks("finite", name):
            draft.values.update({"input1": [1], name: [inf]})
    if (base := draft.edge("base", least=(0, "base-not-negative"))) is not None:
        draft.values.update(input1=[base / 2], input2=[1])
    if (power := draft.edge("power", least=(1, "zero-base"))) is not None:
        draft.values.update(input1=[0], input2=[power / 2])
    if (base := draft.edge("base to the power 0", least=(1, "zero-base"))) is not None:
        draft.values.update(input1=[base / 2], input2=[0])
    if (base := draft.edge("lone base", least=(1, "zero-base-possible"))) is not None:
        draft.values["input1"] = [base / 2]


def _table(draft: Draft) -> None:
    draft.exactly("TABLE_SIZE", draft.symbols["TABLE_SIZE"], "table-shape")
    if draft.dtype("input1") == "i16":
        least, most = integer_range("i16")
        for first in (least // 2, least // 2 - 1, most // 2 + 1):
            bounds = {"most": (most, "slope-range")} if first < 0 else {"least": (least, "slope-range")}
            if (slope := draft.edge(f"slope from {first}", **bounds)) is not None:
                draft.values["table"] = [first] + [first + slope] * (draft.symbols["TABLE_SIZE"] - 1)


def _clamp(draft: Draft) -> None:
    dtype = draft.dtype("input")
    kind = bool if dtype == "bool" else int if is_integer(dtype) else float
    low = draft.between(-6, 0)
    high = draft.pick("max_val", 0, 6, least=(low, "bounds-order"))
    for name, bound in (("min_val", low), ("max_val", high)):
        draft.attributes[name] = nan if kind is float and draft.breaks("bounds-not-nan", name) else kind(bound)


RECIPES = {
    "ADD SUB": _sum,
    "ABS": _absolute,
    "NEGATE": _negate,
    "INTDIV": _divide,
    "LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT": _shift,
    "ARITHMETIC_RIGHT_SHIFT": _arithmetic_shift,
    "MUL": _multiply,
    "POW": _power,
    "TABLE": _table,
    "CLAMP": _clamp,
}
