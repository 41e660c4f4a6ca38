"""Data for the operators that combine many elements, or choose among them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from tosa_validator.interpreter.arrays import Array
from tosa_validator.suite.data import values
from tosa_validator.suite.data.operands import Operands

# With this pin, the terms of a sum are far past the range of fp16, if their type reaches so far.
GREAT = {"great": 1}
_GREAT_FACTOR = 2.0**24
# The pin for what a PAD fills with: 0 for zero, 1 for the greatest value, and 2 for a NaN.
FILLING = "filling"
# A line that is longer than this is taken in more than one step.
_VECTOR = 16
_BYTE = 256


def _summed(operands: Operands) -> None:
    """Special floats are few, since one NaN hides a whole sum. None is so great that the order of a sum matters."""
    for argument in operands.draft.operator.inputs:
        name, tensor = argument.name, operands.tensor(argument.name)
        if name.endswith("_zp") or tensor.dtype == "shape":
            continue
        if operands.special and not operands.is_integer(name):
            marks = values.landmarks(tensor.dtype)
            marks = np.concatenate([np.tile(marks[~np.isfinite(marks)], 2), marks[np.abs(marks) < 0.5]])
            array = values.usual(operands.random, tensor.dtype, tensor.shape)
            # An implementation may or may not multiply a weight by the padding, so an infinite one has no one result.
            is_padded = any(operands.draft.attributes.get("pad", [1]))
            count = 0 if name == "weight" and is_padded else min(len(marks), array.size // 24)
            if name == "bias":
                count = min(3, array.size // 2)
            array.flat[operands.random.permutation(array.size)[:count]] = marks[:count]
            operands[name] = array
        elif name == "bias" and operands.is_integer(name):
            operands[name] = operands[name] // 2
        elif GREAT.keys() <= operands.draft.pins.keys() and tensor.dtype in ("fp32", "bf16") and name != "weight":
            operands[name] = operands[name] * _GREAT_FACTOR


@contextmanager
def _lines(operands: Operands) -> Iterator[Array]:
    """The input as one row for each result, to be changed in place."""
    axis = operands.draft.attributes["axis"]
    moved = np.moveaxis(operands["input"], axis, -1)
    lines = moved.reshape(-1, moved.shape[-1]).copy()
    yield lines
    operands["input"] = np.moveaxis(lines.reshape(moved.shape), -1, axis)


def _reduce_sum(operands: Operands) -> None:
    _summed(operands)
    if operands.is_integer("input"):
        least, greatest = values.span(operands.tensor("input").dtype)
        with _lines(operands) as lines:
            sums = lines.cumsum(-1, np.float64)
            lines[((sums < least) | (sums > greatest)).any(-1)] //= 2 * lines.shape[1]


def _reduce_product(operands: Operands) -> None:
    """Factors near 1 keep every partial product in range."""
    if operands.special:
        _summed(operands)
    with _lines(operands) as lines:
        is_usual = np.isfinite(lines) & (np.abs(lines) > 0.1)
        lines[is_usual] = (np.sign(lines) * np.abs(lines) ** min(1, 2 / lines.shape[1] ** 0.6))[is_usual]
        lines[~is_usual & np.isfinite(lines)] *= 0


def _extremes(operands: Operands) -> None:
    """In some rows the answer stands last, in some first, in some twice, and some rows have one sign throughout."""
    with _lines(operands) as lines:
        marks = np.sort(values.landmarks(operands.tensor("input").dtype))
        if operands.special and lines.shape[1] > _VECTOR:
            # Each line has one landmark, which lies past the first vector.
            lines[...] = values.usual(operands.random, operands.tensor("input").dtype, lines.shape)
            places = values.whole(operands.random, _VECTOR, lines.shape[1] - 1, (len(lines),))
            lines[np.arange(len(lines)), places] = np.resize(marks[::-1], len(lines))
        elif operands.special and len(lines) > 3 * len(marks) and lines.shape[1] > 1:
            # Each landmark meets its neighbour, as the odd one out and as the rest.
            rest, odd = np.concatenate([marks[:-1], marks[1:]]), np.concatenate([marks[1:], marks[:-1]])
            lines[-len(rest) :] = rest[:, None]
            lines[-len(rest) :, 1] = odd
        ordered = np.unique(lines)
        if operands.special or len(ordered) < 8 or lines.shape[1] < 3:
            return
        is_least = operands.draft.operator.name == "REDUCE_MIN"
        best = ordered[0 if is_least else -1]
        np.clip(lines, ordered[1], ordered[-2], out=lines)
        lines[0::6, -1] = lines[2::6, 0] = lines[4::6, 1] = lines[4::6, -1] = best
        lines[1::6] = np.abs(lines[1::6]) * (1 if is_least else -1)


def _logical(operands: Operands) -> None:
    """Two rows in three are settled by one element, which is the last in half of them."""
    neutral = operands.draft.operator.name == "REDUCE_ALL"
    with _lines(operands) as lines:
        if not operands.special:
            order = operands.random.permutation(len(lines))
            lines[...] = neutral
            lines[order[::3], -1] = not neutral
            lines[order[2::3], values.whole(operands.random, 0, lines.shape[1] - 1, order[2::3].shape)] = not neutral


def _indices(operands: Operands) -> None:
    """Each batch has rows of its own, with the last and the first among them. They repeat only if they must."""
    draft, (batches, count) = operands.draft, operands.tensor("indices").shape
    rows = draft.symbols["K"] - draft.symbols.get("row_count", 1) + 1
    chosen = []
    for batch in range(batches):
        ends = [rows - 1, 0][: 2 - batch % 2 if count > 2 else 1 - batch % 2]
        order = list(
            dict.fromkeys([*ends, *values.whole(operands.random, 0, rows - 1, (min(rows, 2 * count + 4),)).tolist()])
        )
        if count < _BYTE // 2:
            # An index that is cut to a byte then gives a wrong result, rather than an unpredictable one.
            order = list({index % _BYTE: index for index in order[::-1]}.values())
            order.sort(key=lambda index: index not in ends)
        chosen.append(operands.random.permutation(np.resize(order, count)))
    operands["indices"] = chosen
    if "row_count" in draft.values and operands.tensor("row_count").dtype != "shape":
        operands["row_count"] = draft.values["row_count"]


def _max_pool(operands: Operands) -> None:
    """One channel is negative throughout, so that padding which counts as zero shows."""
    if not operands.special:
        array = operands["input"]
        array[..., 0] = -np.abs(array[..., 0])


def _pad(operands: Operands) -> None:
    """Before a maximum, networks pad with the least value that there is."""
    marks = values.landmarks(operands.tensor("pad_const").dtype)
    if FILLING in operands.draft.pins:
        operands["pad_const"] = (0, np.nanmax(marks), np.nan)[operands.draft.pins[FILLING]]
    elif operands.special and operands.tensor("pad_const").dtype != "bool":
        operands["pad_const"] = np.nanmin(marks)


DATA = {
    "PAD": _pad,
    "CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D MATMUL MATMUL_T FFT2D RFFT2D": _summed,
    "AVG_POOL2D AVG_POOL2D_ADAPTIVE RESIZE CONV2D_BLOCK_SCALED MATMUL_T_BLOCK_SCALED": _summed,
    "MAX_POOL2D MAX_POOL2D_ADAPTIVE": _max_pool,
    "REDUCE_SUM": _reduce_sum,
    "REDUCE_PRODUCT": _reduce_product,
    "ARGMAX REDUCE_MAX REDUCE_MIN": _extremes,
    "REDUCE_ALL REDUCE_ANY": _logical,
    "GATHER SCATTER ROW_GATHER ROW_GATHER_BLOCK_SCALED": _indices,
}
