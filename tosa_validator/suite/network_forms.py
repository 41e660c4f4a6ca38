"""The forms that networks use most, as pins. A back end often has its own code for each, which chance seldom meets."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

from tosa_rules.tables import OperatorTable
from tosa_validator.suite.choices import Pins
from tosa_validator.suite.data.elementwise import ACTIVATION, ACTIVATIONS
from tosa_validator.suite.data.rescale import GIVEN_SHIFT
from tosa_validator.suite.data.tensor import FILLING
from tosa_validator.suite.draft import size_pin


class _Window(NamedTuple):
    """It is the same along each axis. With no `steps`, it covers the whole input."""

    kernel: int
    stride: int
    padding: tuple[int, int]
    channels: int
    dilation: int = 1
    steps: int = 2


_WINDOWS = (
    _Window(1, 1, (0, 0), 19),
    _Window(3, 1, (1, 1), 19),
    _Window(3, 2, (0, 1), 8),
    _Window(2, 2, (0, 0), 19),
    _Window(3, 1, (0, 0), 1),
    _Window(1, 2, (0, 0), 8),
    _Window(5, 1, (2, 2), 4, steps=4),
    _Window(7, 2, (2, 3), 3, steps=3),
    _Window(3, 1, (2, 2), 4, dilation=2, steps=4),
    _Window(4, 2, (1, 1), 4),
    _Window(7, 1, (0, 0), 9, steps=0),
)
# In three dimensions, only the first few are usual.
_WINDOWS_IN_DEPTH = 3
_AXES = {"d": ("KD", "d0", "d1"), "y": ("KH", "top", "bottom"), "x": ("KW", "left", "right")}
# The numerator, denominator, offset and border of a RESIZE.
_SCALES = ((2, 1, 0, 0), (2, 1, 0, 1), (4, 2, -1, 1), (8, 2, -3, 3), (1, 2, 0, 0))
_PERMUTATIONS = ((1, 0), (0, 2, 1), (0, 3, 1, 2), (0, 2, 3, 1), (0, 2, 1, 3))
# Around the widths of a half word and a word, where an implementation changes its method.
_SHIFTS = (2, 8, 15, 16, 17, 30, 31, 32, 33, 47, 62)


def network_forms(table: OperatorTable, first_type: str) -> Iterator[Pins]:
    """The forms of an operator whose first input has this type."""
    names = {argument.name for argument in table.arguments}
    if "stride" in names:
        yield from _windows(table)
    if "border" in names:
        for scale in _SCALES:
            pins = ("scale_{}_n", "scale_{}_d", "offset_{}", "border_{}")
            yield {pin.format(axis): value for axis in "yx" for pin, value in zip(pins, scale, strict=True)}
    if "perms" in names:
        yield from map(_permutation, _PERMUTATIONS)
    if "min_val" in names:
        yield from ({ACTIVATION: place, size_pin("shape", -1): 67} for place in range(len(ACTIVATIONS)))
    if "pad_const" in names:
        yield from (
            {FILLING: each, "padding[0]": 1} for each in range(2 + first_type.startswith(("fp16", "fp32", "bf")))
        )
    if "shift" in names and first_type == "i32":
        yield from ({"shift": shift, size_pin("shape", -1): 67} | GIVEN_SHIFT for shift in _SHIFTS)


def _windows(table: OperatorTable) -> Iterator[Pins]:
    has_depth = any("stride_d" in argument.elements for argument in table.arguments)
    windows = _WINDOWS[:_WINDOWS_IN_DEPTH] if has_depth else _WINDOWS
    for window, outputs in zip(windows, cycle((9, 4, 8))):
        pins = {"N": 1, "C": window.channels, "IC": window.channels, "OC": outputs, "M": 1}
        for axis, (kernel, *sides) in _AXES.items():
            pins |= {kernel: window.kernel, f"kernel_{axis}": window.kernel, f"steps {axis}": window.steps}
            pins |= {f"stride_{axis}": window.stride, f"dilation_{axis}": window.dilation}
            for side, amount in zip(sides, window.padding, strict=True):
                pins |= {f"pad_{side}": amount, f"out_pad_{side}": -amount}
        yield pins


def _permutation(perms: tuple[int, ...]) -> Pins:
    """The two axes that are the last before and after it are longer than a block. A matrix is square."""
    rank = len(perms)
    sizes = dict.fromkeys(range(rank), 2) | {perms[-1]: 18 + (rank == 2), rank - 1: 19}
    pins = {size_pin("shape1", axis - rank): size for axis, size in sizes.items()}
    return pins | {"rank(shape1)": rank} | {f"perms[{place}]": axis for place, axis in enumerate(perms)}
