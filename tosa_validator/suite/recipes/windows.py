"""Pools, convolutions, RESIZE and the other operators on images. The input's size is made to fit the window."""

from math import gcd
from typing import NamedTuple

from tosa_validator.suite.assembly import probe_limit
from tosa_validator.suite.choices import Unbuildable
from tosa_validator.suite.draft import Draft

_MAX_IMAGE_SIZE = 16383
_MAX_NUMERATOR = 2048
_MAX_SHRINKING = 16


class _Axis(NamedTuple):
    """As in `stride_y`, `KH`, `output-height`, `pad_top` and `pad_bottom`."""

    letter: str
    capital: str
    extent: str
    sides: tuple[str, str]


_DEPTH = _Axis("d", "D", "depth", ("d0", "d1"))
_PLANE = (_Axis("y", "H", "height", ("top", "bottom")), _Axis("x", "W", "width", ("left", "right")))


def _stride(draft: Draft, axis: _Axis, padding: int = 0) -> int:
    # A great padding is crossed in one step, so that the output stays small.
    usual = min(padding, draft.target.limits["MAX_STRIDE"]) if draft.plain else 1
    return max(1, draft.pick(f"stride_{axis.letter}", usual, max(usual, 3), least=(1, "stride-positive")))


def _slide(draft: Draft, axis: _Axis, window: int, padding: int) -> None:
    stride = _stride(draft, axis, padding)
    steps = max(0, -((window - padding - 1) // stride)) + draft.size(f"steps {axis.letter}", 0, 2)
    if given := draft.symbols.get(f"I{axis.capital}"):
        steps, rest = divmod(given + padding - window, stride)
        if steps < 0 or rest:
            raise Unbuildable
    rule = f"output-{axis.extent}"
    left_over = stride > 1 and draft.breaks(rule, "rows left over")
    draft.symbols[f"I{axis.capital}"] = steps * stride + window - padding + left_over
    draft.exactly(f"O{axis.capital}", steps + 1, rule)


def _pool(draft: Draft) -> None:
    most = draft.target.limits["MAX_KERNEL"]
    for axis in _PLANE:
        names = [f"pad_{side}" for side in axis.sides]
        room = 1 + max(draft.pins.get(name, 0) for name in names) if draft.plain else 1
        kernel = max(1, draft.size(f"kernel_{axis.letter}", room, max(room, 3), least=(1, "kernel-positive")))
        bounds = {"least": (0, "pad-not-negative"), "most": (kernel - 1, "pad-within-kernel")}
        _slide(draft, axis, kernel, sum(draft.pick(name, 0, 2, **bounds) for name in names))
        # The padding is less than the kernel, so a legal pool stops one short of the level.
        for name in names:
            probe_limit(draft, name, most - 1, most + 1)


def _convolution(draft: Draft) -> None:
    for axis in (_DEPTH, *_PLANE) if "stride_d" in draft.arguments["stride"].elements else _PLANE:
        dilation = max(1, draft.pick(f"dilation_{axis.letter}", 1, 2, least=(1, "dilation-positive")))
        window = (draft.size(f"K{axis.capital}", 1, 3) - 1) * dilation + 1
        padding = sum(draft.pick(f"pad_{side}", 0, 2, least=(0, "pad-not-negative")) for side in axis.sides)
        _slide(draft, axis, window, padding)
    _bias(draft)


def _transposed_convolution(draft: Draft) -> None:
    for axis in _PLANE:
        kernel = draft.size(f"K{axis.capital}", 1, 3)
        least = (1 - kernel, "out-pad-within-kernel")
        first = kernel + sum(draft.pick(f"out_pad_{side}", -1, 2, least=least) for side in axis.sides)
        stride = _stride(draft, axis)
        steps = max(0, -((first - 1) // stride)) + draft.size(f"steps {axis.letter}", 0, 2)
        steps = draft.symbols.setdefault(f"I{axis.capital}", steps + 1) - 1
        if first + steps * stride < 1:
            raise Unbuildable
        draft.exactly(f"O{axis.capital}", first + steps * stride, f"output-{axis.extent}")
    _bias(draft)


def _one_or(draft: Draft, name: str, size: int, rule: str) -> None:
    """A dimension that is `size`, or 1 to be broadcast."""
    usual = size if draft.varied and size > 6 else draft.one_of([size, 1])
    draft.symbols[name] = draft.edge(name, least=(size, rule) if size > 2 else None, most=(size, rule)) or usual


def _bias(draft: Draft) -> None:
    is_depthwise = draft.operator.name == "DEPTHWISE_CONV2D"
    _one_or(draft, "BC", draft.symbol("C") * draft.symbol("M") if is_depthwise else draft.symbol("OC"), "bias-length")


def _transposed_product(draft: Draft) -> None:
    _one_or(draft, "D", draft.symbol("N"), "batch")


def _transform(draft: Draft) -> None:
    largest = 1 << draft.target.limits["MAX_KERNEL"].bit_length() - 1
    for axis in _PLANE:
        probe_limit(draft, axis.capital, largest, 2 * largest)
        rule = f"{axis.extent}-power-of-two"
        usual = 1 << (draft.between(0, 5) if draft.varied else draft.between(1, 3))
        size = draft.pick(axis.capital, usual, usual)
        draft.probe(rule, {axis.capital: usual}, {axis.capital: usual + 1})
        draft.require(rule, size.bit_count() == 1)


def _resize(draft: Draft) -> None:
    factor, is_half_pixel = (draft.one_of([0, 0, 0, 2, 4, 8]), draft.coin()) if draft.varied else (0, False)
    for axis in _PLANE:
        if factor and not any(name.startswith(("scale", "offset", "border")) for name in draft.pins):
            _enlarge(draft, axis, factor, is_half_pixel)
        elif not _resize_largest(draft, axis):
            _resize_axis(draft, axis)
    modes = ["NEAREST_NEIGHBOR", "BILINEAR"]
    source, result = draft.dtype("input"), draft.dtype("output")
    if source.startswith("bs"):
        draft.attributes["mode"] = modes[draft.breaks("mode-blocks")]
    elif source.startswith("i"):
        draft.attributes["mode"] = modes[(source != result) != draft.breaks("mode-types")]


def _enlarge(draft: Draft, axis: _Axis, factor: int, is_half_pixel: bool) -> None:
    """As networks do, with half-pixel centres or with aligned corners."""
    y, size = axis.letter, draft.symbol(f"I{axis.capital}")
    denominator, border = (2, factor - 1) if is_half_pixel else (1, 0)
    draft.symbols.update({f"scale_{y}_n": factor * denominator, f"scale_{y}_d": denominator})
    draft.symbols.update({f"offset_{y}": -border, f"border_{y}": border})
    draft.symbols[f"O{axis.capital}"] = (size - 1) * factor + border + 1
    if draft.symbols[f"O{axis.capital}"] > _MAX_IMAGE_SIZE:
        raise Unbuildable


def _resize_largest(draft: Draft, axis: _Axis) -> bool:
    """Whether the input or the output is at the greatest size, with the other one less."""
    for larger, smaller, offset, border in (("I", "O", 0, -1), ("O", "I", -1, 0)):
        if (size := draft.edge(f"largest {larger}{axis.capital}", most=(_MAX_IMAGE_SIZE, "image-size"))) is not None:
            y = axis.letter
            draft.symbols.update({f"scale_{y}_n": 1, f"scale_{y}_d": 1, f"offset_{y}": offset, f"border_{y}": border})
            draft.symbols.update({larger + axis.capital: size, smaller + axis.capital: size - 1})
            return True
    return False


def _resize_axis(draft: Draft, axis: _Axis) -> None:
    y, positive = axis.letter, (1, "scale-positive")
    # The greatest numerator has a denominator that keeps the ratio within the level, and shares no factor with it.
    numerator = max(1, draft.pick(f"scale_{y}_n", least=positive, most=(_MAX_NUMERATOR, "scale-numerator")))
    usual = draft.between(1, 3) + numerator // draft.target.limits["MAX_SCALE"]
    while gcd(numerator, usual) > 1:
        usual += 1
    reach = _MAX_SHRINKING * numerator
    denominator = max(
        1, draft.pick(f"scale_{y}_d", usual, usual, least=positive, most=(reach - 1, "scale-denominator"))
    )
    rule = f"offset-{y}-range"
    offset = draft.pick(f"offset_{y}", -1, 2, least=(-numerator, rule), most=(reach - 1, rule))
    rule = f"border-{y}-range"
    border = draft.pick(f"border_{y}", -2, 2, least=(-reach, rule), most=(numerator - 1, rule))
    rule = f"output-{axis.extent}"
    left_over = denominator > 1 and draft.breaks(rule, "rows left over")
    least, given = draft.size(f"least I{axis.capital}", 2, 4), draft.symbols.get(f"I{axis.capital}")
    sizes = [given] if given else range(least, least + 200)
    spans = ((size, (size - 1) * numerator - offset + border) for size in sizes)
    size, span = next(((size, span) for size, span in spans if span >= 0 and span % denominator == left_over), (0, 0))
    if not size or max(size, span // denominator + 1) > _MAX_IMAGE_SIZE:
        raise Unbuildable
    draft.symbols[f"I{axis.capital}"] = size
    draft.exactly(f"O{axis.capital}", span // denominator + 1, rule)


RECIPES = {
    "AVG_POOL2D AVG_POOL2D_ADAPTIVE MAX_POOL2D MAX_POOL2D_ADAPTIVE": _pool,
    "CONV2D CONV2D_BLOCK_SCALED CONV3D DEPTHWISE_CONV2D": _convolution,
    "TRANSPOSE_CONV2D": _transposed_convolution,
    "MATMUL_T MATMUL_T_BLOCK_SCALED": _transposed_product,
    "FFT2D RFFT2D": _transform,
    "RESIZE": _resize,
}
