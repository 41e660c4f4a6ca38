"""Data for RESCALE: scales that spread the results over the output's range, and inputs that fall near ties."""

import numpy as np

from tosa_validator.graph.packing import BITS
from tosa_validator.interpreter.arrays import Array
from tosa_validator.suite.data import values
from tosa_validator.suite.data.operands import Operands

# With this pin the scale is 1, as when only the type or the zero point changes.
UNIT_SCALE = {"unit scale": 1}
# With this one the shift is the draft's, and the multiplier is made to suit it.
GIVEN_SHIFT = {"given shift": 1}
_SHIFTS = (2, 62)
# A scaled value fits an i32 with room for any zero point.
_GREATEST_SCALED = 2.0**31 - 2.0**17
_GREATEST_GAIN_EXPONENT = 20


def _rescale(operands: Operands) -> None:
    dtype = operands.tensor("input").dtype
    wrap = 1 << BITS[dtype]
    is_unsigned = operands.draft.attributes["input_unsigned"]
    least, greatest = (0, wrap - 1) if is_unsigned else values.span(dtype)
    zero, start = (operands[name] % wrap if is_unsigned else operands[name] for name in ("input_zp", "input"))
    low, high = least - zero.item(), greatest - zero.item()
    centred = start - zero.item()
    reach = max(int(np.abs(centred).max()), 1) if operands.in_graph else max(high, -low)
    operands["multiplier"], operands["shift"] = _scales(operands, reach)
    if not operands.in_graph:
        operands["input"] = _inputs(operands, centred, low, high) + zero.item()


def _scales(operands: Operands, reach: int) -> tuple[Array, Array]:
    """A multiplier and a shift for each channel, for inputs of up to `reach`."""
    random, shape = operands.random, operands["shift"].shape
    width = BITS[operands.tensor("multiplier").dtype] - 1
    half = 1 << width - 1
    if UNIT_SCALE.keys() <= operands.draft.pins.keys():
        return np.full(shape, half), np.full(shape, width - 1)
    exponent = _gain_exponents(operands, reach)
    shift = np.clip(width - np.ceil(exponent), *_SHIFTS).astype(np.int64)
    if GIVEN_SHIFT.keys() <= operands.draft.pins.keys():
        shift[...] = operands.draft.values["shift"][0]
        return np.ceil(2.0 ** np.minimum(shift - 1, width) * random.uniform(0.5, 0.99, shape)).astype(np.int64), shift
    multiplier = np.minimum(2.0 ** (exponent + shift), 2 * half - 1).astype(np.int64)
    # A power of two makes exact ties.
    multiplier[random.random_sample(shape) < (0.5 if operands.special else 0.15)] = half
    if operands.special and shape[0] > 2 * _SHIFTS[1]:
        shift[::2] = values.whole(random, *_SHIFTS, shift[::2].shape)
        multiplier[::3] = random.choice([0, 1, 3, half - 1, half + 1, 2 * half - 1], multiplier[::3].shape)
    return multiplier, shift


def _gain_exponents(operands: Operands, reach: int) -> Array:
    random, shape = operands.random, operands["shift"].shape
    inward, outward = np.log2(reach), BITS[operands.tensor("output").dtype] - 1
    if operands.in_graph:
        return np.asarray(min(outward, _GREATEST_GAIN_EXPONENT) - inward + random.uniform(-1, 0.3, shape))
    exponent = random.uniform(6 - inward, min(outward - 6, _GREATEST_GAIN_EXPONENT), shape)
    if operands.draft.attributes["rounding_mode"] == "DOUBLE_ROUND":
        # The second rounding shows most at the first shifts that have it, and must not show at the one before.
        exponent[::2] = random.uniform(-3, -1, exponent[::2].shape)
        exponent[1::4] = random.uniform(-1, 0, exponent[1::4].shape)
    return np.asarray(exponent)


def _inputs(operands: Operands, special: Array, low: int, high: int) -> Array:
    """Inputs less their zero point, from `low` to `high`. A few saturate, and a third are next to a tie."""
    random, shape, shift = operands.random, special.shape, operands["shift"]
    shift, multiplier = (each if shape else each[0] for each in (shift, operands["multiplier"]))
    gain = np.maximum(multiplier, 1) / 2.0**shift
    allowed = np.floor(np.minimum(_GREATEST_SCALED / gain, 2.0**62))
    if operands.draft.attributes["scale32"]:
        allowed = np.minimum(allowed, 2.0 ** (shift - 1) - 1)
    useful = np.minimum(allowed, 1.2 * 2.0 ** (BITS[operands.tensor("output").dtype] - 1) / gain)
    start, stop = np.maximum(-useful, low), np.minimum(useful, high)
    chosen = start + random.random_sample(shape) * (stop - start)
    tie = (np.floor(chosen * gain) + 0.5) / gain + values.whole(random, -1, 1, shape)
    chosen = np.rint(np.where((values.whole(random, 0, 2, shape) == 0) & (gain < 1), tie, chosen))
    if operands.special:
        chosen = np.where(values.whole(random, 0, 2, shape) == 0, chosen, special)
    return np.asarray(np.clip(chosen, np.maximum(-allowed, low), np.minimum(allowed, high)), np.int64)


DATA = {"RESCALE": _rescale}
