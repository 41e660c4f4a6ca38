"""Data for the elementwise operators."""

import numpy as np

from tosa_validator.graph.packing import BITS
from tosa_validator.interpreter.arrays import DTYPES, converted
from tosa_validator.suite.data import values
from tosa_validator.suite.data.operands import Operands
from tosa_validator.suite.recipes.elementwise import broadcasts

# The bounds of the CLAMPs that networks have, and the pin that chooses among them. An infinity is a type's end.
ACTIVATIONS = ((0, np.inf), (0, 6), (-1, 1), (-np.inf, 0), (-np.inf, np.inf), (3, 3))
ACTIVATION = "activation"


def pair_landmarks(operands: Operands) -> None:
    """Two operands of one shape meet in every pair of landmarks, in equal values, and in values one bit apart."""
    if not broadcasts(operands.draft.operator):
        return
    first, second = operands.tensor("input1"), operands.tensor("input2")
    if (first.dtype, first.shape) != (second.dtype, second.shape) or first.dtype == "bool":
        return
    marks, a, b = values.landmarks(first.dtype), operands["input1"].flatten(), operands["input2"].flatten()
    places = operands.random.permutation(a.size)
    paired, rest = places[: len(marks) ** 2], places[len(marks) ** 2 :]
    a[paired], b[paired] = np.repeat(marks, len(marks))[: a.size], np.tile(marks, len(marks))[: a.size]
    equal, near = rest[::6], rest[1::6]
    b[equal] = a[equal]
    bits = converted(a[near], first.dtype).view(f"u{DTYPES[first.dtype].itemsize}")
    with np.errstate(all="ignore"):
        neighbours = (bits ^ 1).view(DTYPES[first.dtype]).astype(a.dtype)
    b[near] = np.where(np.isfinite(a[near]), neighbours, a[near])
    operands["input1"], operands["input2"] = a.reshape(first.shape), b.reshape(first.shape)


def _sum(operands: Operands) -> None:
    """A result that would overflow lands on the end of its range."""
    if operands.is_integer("input1"):
        (least, greatest), a = values.span(operands.tensor("input1").dtype), operands["input1"]
        if operands.draft.operator.name == "ADD":
            operands.clip("input2", least - np.minimum(a, 0), greatest - np.maximum(a, 0))
        else:
            operands.clip("input2", np.maximum(a, -1) - greatest, np.minimum(a, -1) - least)


def _negated(operands: Operands) -> None:
    dtype = operands.tensor("input1").dtype
    if operands.is_integer("input1") and BITS[dtype] >= 32:
        operands["input1"] = np.maximum(operands["input1"], -values.span(dtype)[1])


def _divide(operands: Operands) -> None:
    divisor = operands["input2"]
    if not operands.special:
        # A divisor as great as the dividend would leave little but zeros.
        divisor = values.signs(operands.random, divisor.shape) * values.whole(operands.random, 2, 300, divisor.shape)
    operands["input2"] = np.where(divisor == 0, 7, divisor)
    least, greatest = values.span(operands.tensor("input1").dtype)
    operands.clip("input1", np.where(operands["input2"] == -1, -greatest, least), greatest)


def _shift(operands: Operands) -> None:
    tensor = operands.tensor("input2")
    most = 6 if operands.in_graph else BITS[tensor.dtype] - 1
    operands["input2"] = values.whole(operands.random, int(operands["input2"].size == 1), most, tensor.shape)


def _multiply(operands: Operands) -> None:
    """The draft has chosen the shift. Products of i32 stay within range, and are great enough to outlast it."""
    shift = int(operands.draft.values["shift"][0])
    operands["shift"] = shift
    if shift:
        least, greatest = values.span("i32")
        if shift > 16 and not operands.special:
            for name in ("input1", "input2"):
                operands[name] = values.whole(operands.random, least, greatest, operands[name].shape)
        # The specification adds up to 2**62 to the product in an int64, to round it.
        room = min(greatest << shift, (1 << 62) - 1) // np.maximum(np.abs(operands["input1"]), 1)
        if not operands.special:
            # With room to spare, a shift that is a little too small gives a wrong number rather than an overflow.
            operands["input2"] = np.fmod(operands["input2"], room.min() // 4 + 1)
        operands.clip("input2", -room, room)


def _power(operands: Operands) -> None:
    base, power = (np.nan_to_num(operands[name], nan=3.0, posinf=5.0, neginf=-5.0) for name in ("input1", "input2"))
    # A subnormal that is flushed could make it 0 to the power 0.
    base, power = (np.where(np.abs(each) < np.finfo(np.float16).smallest_normal, 0, each) for each in (base, power))
    operands["input1"], operands["input2"] = np.abs(base), np.clip(power, -40, 40)
    operands.clip("input1", np.where(operands["input2"] > 0, 0.0, np.where(base == 0, 0.75, 0.0)), np.inf)


def _positive(operands: Operands) -> None:
    """A negative input only ever gives NaN, so usual data has none."""
    if not operands.special:
        operands["input1"] = np.abs(operands["input1"])


def _compare(operands: Operands) -> None:
    """With few values to choose from, some are equal however the operands are broadcast."""
    if not operands.special:
        few = operands.random.choice(operands["input1"].ravel(), 2 if operands.draft.operator.name == "EQUAL" else 4)
        for name in ("input1", "input2"):
            if name == "input2" or operands.draft.operator.name == "EQUAL":
                is_kept = operands.random.random_sample(operands[name].shape) < 0.25
                operands[name] = np.where(is_kept, operands[name], operands.random.choice(few, operands[name].shape))


def _table(operands: Operands) -> None:
    """Neighbouring entries of an i16 table differ by no more than an i16."""
    tensor = operands.tensor("table")
    least, greatest = values.span(tensor.dtype)
    entries = operands["table"].tolist()
    if tensor.dtype == "i16":
        for place in range(1, len(entries)):
            entries[place] = min(max(entries[place], entries[place - 1] + least), entries[place - 1] + greatest)
    operands["table"] = entries


def _clamp(operands: Operands) -> None:
    """The bounds are two of the inputs, so that some lie below, some at and some above each."""
    dtype, array = operands.tensor("input").dtype, operands["input"]
    if ACTIVATION in operands.draft.pins:
        marks = values.landmarks(dtype)
        bounds = np.clip(ACTIVATIONS[operands.draft.pins[ACTIVATION]], np.nanmin(marks), np.nanmax(marks))
        if array.dtype.kind == "f":
            # A ReLU is written with the greatest finite value too.
            bounds = np.where(bounds[0] == 0, np.minimum(bounds, marks[np.isfinite(marks)].max()), bounds)
        operands.draft.attributes.update(zip(("min_val", "max_val"), bounds.astype(array.dtype).tolist(), strict=True))
        operands["input"] = values.special(operands.random, dtype, array.shape)
        return
    candidates = array if array.size > 4 else values.usual(operands.random, dtype, (8,))
    ordered = np.unique(values.held(operands.random, dtype, candidates[np.isfinite(candidates)]).astype(array.dtype))
    margin = operands.random.randint(len(ordered) // 8, len(ordered) // 3 + 1)
    operands.draft.attributes.update(min_val=ordered[margin].item(), max_val=ordered[-1 - margin].item())


def _cast(operands: Operands) -> None:
    array, result = operands["input"], operands.tensor("output").dtype
    if result == "bool" and not operands.special:
        operands["input"] = array * values.whole(operands.random, 0, 1, array.shape)
    elif operands.is_integer("output") and array.dtype.kind == "f":
        is_spread = not operands.special and BITS[operands.tensor("input").dtype] > 8
        operands["input"] = np.where(np.isnan(array), 0.75, array * 16 if is_spread else array)


DATA = {
    "ADD SUB": _sum,
    "ABS NEGATE": _negated,
    "INTDIV": _divide,
    "ARITHMETIC_RIGHT_SHIFT LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT": _shift,
    "MUL": _multiply,
    "POW": _power,
    "LOG RSQRT": _positive,
    "EQUAL GREATER GREATER_EQUAL": _compare,
    "TABLE": _table,
    "CLAMP": _clamp,
    "CAST": _cast,
}
