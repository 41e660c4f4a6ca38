"""For each fault of Vela's, results of a graph that it compiles rightly and of a like one that it gets wrong."""

from math import frexp, prod
from random import Random

from tests.devices.boundaries import HALF_PIXEL, after, i8, joined, padded
from tests.devices.graphs import conv, copy, matmul, op, pool, reduce, rescale, reshape, resize, table, transpose
from tests.engine.graphs import const, dims, t
from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import Tensor


def noise(dtype, *shape, top=127, seed=0):
    rng = Random(seed)
    return Tensor(dtype, shape, Listed(dtype, [rng.randint(-top, top) for _ in range(prod(shape))]))


def scaled(x, dtype, scale, **changes):
    fraction, exponent = frexp(scale)
    bits = 15 if x.dtype == "i48" else 31
    return rescale(x, dtype, int(fraction * 2**bits), bits - exponent, **changes)


def layer(x, *window, **options):
    sums = conv(x, *window, weight=lambda shape: noise("i8", *shape), **options)
    return scaled(sums, x.dtype, 0.003)


def sliced(*shape, dtype="i8"):
    """The far end of a tensor that has two more positions along its last axis but one."""
    start = [2 * (axis == len(shape) - 2) for axis in range(len(shape))]
    whole = t(dtype, *(size + skipped for size, skipped in zip(shape, start, strict=True)))
    return op("SLICE", [whole, dims(*start), dims(*shape)], None, shape)


def total(a, b, ratio=1.0):
    wide = scaled(a, "i32", 2**19), scaled(b, "i32", 2**19 * ratio)
    return scaled(op("ADD", wide), "i8", 0.6 / 2**19)


def product(a, b, shift=0):
    return op("MUL", [a, b, const("i8", [shift])], "i32", map(max, a.shape, b.shape))


def unsigned(x):
    return scaled(x, "i8", 1, zero_points=(0, -128), output_unsigned=True)


def by_channel(x):
    result = rescale(x, "i8", shift=31 + 7 * (x.dtype == "i32"), per_channel=True)
    result.node.inputs[1] = const("i32", [(1 << 30) + (at << 27) for at in range(x.shape[-1])])
    return result


def clamp(x):
    return op("CLAMP", [x], min_val=-9, max_val=90, nan_mode="PROPAGATE")


def curve(x, seed=0):
    if x.dtype == "i8":
        return table(x, noise("i8", 256, seed=seed))
    return scaled(table(x, noise("i16", 513, top=15000, seed=seed)), "i16", 2**-7)


def apart(make, x):
    """With a copy between `x` and what is made of it, and without."""
    return make(copy(x)), make(x)


def _both():
    image = 1, 4, 4, 8
    yield "RESCALE.miscompiled-between-joins", *apart(lambda x: after(scaled(x, "i8", 0.7)), joined(i8(*image)))
    yield "RESCALE.miscompiled-clamp", *(unsigned(x) for x in (i8(*image), layer(i8(*image))))
    yield "RESCALE.miscompiled-unsigned-output", *apart(after, unsigned(i8(*image)))
    signed = {"zero_points": (-128, 0), "input_unsigned": True}
    yield "RESCALE.miscompiled-unsigned-input", *apart(lambda x: scaled(x, "i8", 1, **signed), sliced(*image))
    pooled = pool("MAX_POOL2D", scaled(i8(*image), "i8", 1, **signed), (2, 2), (2, 2))
    yield "RESCALE.miscompiled-clamp", *apart(unsigned, pooled)
    yield (
        "RESCALE.miscompiled-reshaped",
        *apart(lambda x: product(y := reshape(x, 1, 1, 14, 8), y), scaled(i8(1, 1, 7, 16), "i8", 0.9)),
    )
    window = (3, 3), (1, 1), (1, 1, 1, 1)
    for name in "CONV2D", "DEPTHWISE_CONV2D":
        batches = (layer(sliced(batch, 4, 4, 2), *window, name=name, channels=1) for batch in (1, 2))
        yield f"{name}.miscompiled-padding", *batches
    doubled = (layer(sliced(1, 4, 4, 2), *window, name="DEPTHWISE_CONV2D", channels=each) for each in (1, 2))
    yield "DEPTHWISE_CONV2D.miscompiled-padding", *doubled
    yield "CONV2D.miscompiled-padding", *apart(lambda x: layer(padded(x), (3, 3)), sliced(2, 4, 4, 2))
    for name in "AVG_POOL2D", "MAX_POOL2D":
        yield f"{name}.miscompiled-padding", *(pool(name, sliced(batch, 4, 4, 2), *window) for batch in (1, 2))
    yield (
        "TRANSPOSE_CONV2D.miscompiled-input",
        *apart(lambda x: layer(x, (2, 2), name="TRANSPOSE_CONV2D"), sliced(*image)),
    )
    yield "REDUCE_MAX.miscompiled-input", *(reduce("REDUCE_MAX", sliced(*image), axis) for axis in (2, 3))
    yield "REDUCE_MAX.miscompiled-output", *(after(reduce("REDUCE_MAX", i8(*image), axis)) for axis in (2, 3))
    terms = (scaled(sliced(*shape), "i32", 1) for shape in ((2, 4, 5), (1, 2, 4, 5)))
    yield "REDUCE_SUM.miscompiled-input", *(reduce("REDUCE_SUM", x, len(x.shape) - 1) for x in terms)
    sums = scaled(reduce("REDUCE_SUM", t("i32", 4, 6), 0), "i16", 0.3)
    yield "REDUCE_MAX.miscompiled-storage", *apart(lambda x: reduce("REDUCE_MAX", x, 1), sums)
    squeezed = reshape(i8(6, 1, 1, 4), 6, 4)
    yield "TRANSPOSE.miscompiled-result", *((squeezed, y) for y in apart(lambda x: transpose(x, 1, 0), squeezed))
    part = op("SLICE", [i8(2, 5, 2, 6, 2), dims(0, 0, 0, 1, 0), dims(1, 5, 2, 4, 1)], None, (1, 5, 2, 4, 1))
    yield "SLICE.miscompiled-rank", *apart(lambda x: pool("MAX_POOL2D", reshape(x, 5, 2, 4, 1), (1, 1), (1, 3)), part)
    yield "MUL.miscompiled-rounding", *(product(t("i32", 64), const("i32", [1 << 30]), shift) for shift in (31, 33))
    yield "RESCALE.miscompiled-channels", *apart(by_channel, joined(i8(1, 4, 4, 1)))
    biases = [noise("i32", 2, top=20000, seed=seed) for seed in (1, 2)]
    yield "graph.miscompiled-bias", *((layer(i8(*image), bias=biases[0]), layer(i8(*image), bias=b)) for b in biases)


def _u55():
    image = 1, 4, 4, 8
    yield "RESCALE.miscompiled-output", *(after(total(i8(*image), i8(*image), ratio)) for ratio in (0.7, 1))
    yield "RESCALE.miscompiled-input", *(total(sliced(*image), i8(*image), ratio) for ratio in (0.7, 1))
    yield "RESCALE.miscompiled-input", *(total(joined(i8(1, 4, 4, 4)), i8(*image), ratio) for ratio in (0.7, 1))
    shifts = (op("ARITHMETIC_RIGHT_SHIFT", [t("i32", 32), const("i32", [3])], round=each) for each in (True, False))
    yield "ARITHMETIC_RIGHT_SHIFT.miscompiled-floor", *shifts
    bounded = op("CLAMP", [t("i16", 32)], min_val=-128, max_val=127, nan_mode="PROPAGATE")
    yield "CAST.miscompiled-wrapping", *(op("CAST", [x], "i8") for x in (bounded, t("i16", 32)))
    yield "MATMUL.miscompiled-input", *apart(lambda x: matmul(x, i8(2, 4, 5)), sliced(2, 3, 4))
    products = scaled(matmul(i8(2, 3, 4), i8(2, 4, 5)), "i8", 0.004)
    yield "MATMUL.miscompiled-output", *apart(padded, reshape(products, 1, 2, 3, 5))
    grown = (layer(i8(*image), (2, 2), (2, 2), pad, name="TRANSPOSE_CONV2D") for pad in ((0, 1, 0, 0), (1, 0, 0, 0)))
    yield "TRANSPOSE_CONV2D.miscompiled-padding", *grown
    yield "REDUCE_MIN.miscompiled-reshaped", *apart(lambda x: reshape(x, 1, 3, 2), reduce("REDUCE_MIN", i8(4, 6), 0))
    x = i8(2, 5, 16)
    least = apart(lambda each: reduce("REDUCE_MIN", each, 1), x)
    yield "REDUCE_MIN.miscompiled-beside-reshape", *((y, transpose(reshape(x, 10, 4, 4), 0, 2, 1)) for y in least)
    yield "RESCALE.miscompiled-sign", *apart(clamp, unsigned(i8(*image)))
    row = i8(1, 8)
    column = reshape(row, 8, 1)
    yield "MUL.miscompiled-broadcast", *apart(lambda x: product(x, column), row)
    moved = transpose(i8(7, 19, 17), 1, 2, 0)
    yield "TABLE.miscompiled-output", *apart(after, curve(moved))
    yield "CLAMP.miscompiled-output", *apart(after, clamp(moved))


def _u85():
    image = 1, 4, 4, 8
    yield "RESCALE.miscompiled-clamp", *apart(lambda x: scaled(x, "i16", 200), pool("MAX_POOL2D", i8(*image), (2, 2)))
    sums = scaled(conv(t("i16", *image)), "i32", 1)
    yield "RESCALE.miscompiled-multiplier", *(scaled(sums, "i16", scale) for scale in (0.125, 0.13))
    blended = resize(i8(*image), *HALF_PIXEL, "BILINEAR")
    yield (
        "RESCALE.miscompiled-rounding",
        *(scaled(blended, "i8", 1 / 16, rounding_mode=mode) for mode in ("SINGLE_ROUND", "DOUBLE_ROUND")),
    )
    chains = apart(lambda x: curve(scaled(product(x, t("i16", *image)), "i16", 6e-5), 1), curve(t("i16", *image)))
    yield "TABLE.miscompiled-chain", *chains
    yield "TABLE.miscompiled-twice", *apart(lambda x: curve(transpose(x, 0, 3, 1, 2), 1), curve(i8(1, 1, 4, 20)))
    yield "RESCALE.miscompiled-channels", *apart(by_channel, matmul(i8(2, 3, 4), i8(2, 4, 5)))
    yield "LOGICAL_LEFT_SHIFT.miscompiled-fused", *apart(clamp, op("LOGICAL_LEFT_SHIFT", [i8(32), const("i8", [1])]))
    flipped = scaled(t("i16", 32), "i16", 1, zero_points=(0, -32768), output_unsigned=True)
    yield "RESCALE.miscompiled-sign", *apart(curve, flipped)
    magnitudes = (scaled(op("ABS", [scaled(x, "i32", 1)]), "i8", 0.9) for x in (i8(1, 4, 4, 2), layer(i8(*image))))
    yield "ABS.miscompiled-output", *map(after, magnitudes)
    yield "CAST.miscompiled-wrapping", *apart(lambda x: scaled(x, "i16", 1), op("CAST", [t("i16", 32)], "i8"))
    yield "ARGMAX.miscompiled-input", *(reduce("ARGMAX", sliced(4, 6), axis) for axis in (1, 0))
    for window in ((9, 3), (1, 1), (4, 4, 1, 1)), ((2, 2), (4, 1), (1, 1, 1, 1)):
        yield "AVG_POOL2D.miscompiled-batch", *(pool("AVG_POOL2D", i8(batch, 4, 6, 2), *window) for batch in (1, 2))
    averages = pool("AVG_POOL2D", i8(1, 25, 3, 8), (5, 5), (5, 5), (0, 0, 1, 1))
    yield (
        "AVG_POOL2D.miscompiled-output",
        *apart(lambda x: op("PAD", [x, dims(1, 0, 1, 1, 1, 0, 0, 3), const("i8", [5])], None, (2, 7, 2, 11)), averages),
    )
    windows = ((i8(1, 45, 45, 3), (2, 2)), (i8(1, 49, 47, 3), (4, 3)))
    yield "CONV2D.miscompiled-accumulators", *(layer(x, (3, 3), (5, 4), None, gaps, 24) for x, gaps in windows)
    for name in "CONV2D", "DEPTHWISE_CONV2D":
        dilated = (layer(i8(1, rows, 5, 1), (2, 1), (1, 1), (2, 1, 0, 0), (3, 3), name=name) for rows in (3, 2))
        yield f"{name}.miscompiled-dilation", *dilated


_U55 = [*_both(), *_u55()]
MISCOMPILED = [
    (device, f"{device}.{rule}", right, wrong)
    for device, faults in (("ethos-u55", _U55), ("ethos-u65", _U55), ("ethos-u85", [*_both(), *_u85()]))
    for rule, right, wrong in faults
]
