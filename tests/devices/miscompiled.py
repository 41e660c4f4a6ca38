"""For each fault of Vela's, results of a graph that it compiles rightly and of a like one that it gets wrong."""

from math import frexp, prod
from random import Random

from tests.devices.boundaries import HALF_PIXEL, after, i8, joined, padded
from tests.devices.graphs import (
    at_run_time,
    conv,
    copy,
    matmul,
    op,
    pool,
    reduce,
    rescale,
    reshape,
    resize,
    table,
    transpose,
)  # fmt: skip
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


def sums_of(x, *window, zero_point=0, **options):
    sums = conv(x, *window, **{"weight": lambda shape: noise("i8", *shape), **options})
    sums.node.inputs[3] = const(x.dtype, [zero_point])
    return sums


def layer(x, *window, **options):
    return scaled(sums_of(x, *window, **options), x.dtype, 0.003)


def enlarged(x, kernel, stride, pad=None):
    return sums_of(x, kernel, stride, pad, name="TRANSPOSE_CONV2D")


def part(x, axis, start, size):
    shape = (*x.shape[:axis], size, *x.shape[axis + 1 :])
    return op("SLICE", [x, dims(*(start * (at == axis) for at in range(len(shape)))), dims(*shape)], None, shape)


def grown(x, axis, before):
    """With zeros in front along one axis."""
    amounts = [before * (at == 2 * axis) for at in range(2 * len(x.shape))]
    shape = (*x.shape[:axis], x.shape[axis] + before, *x.shape[axis + 1 :])
    return op("PAD", [x, dims(*amounts), const(x.dtype, [0])], None, shape)


def sliced(*shape, dtype="i8"):
    """The far end of a tensor that has two more positions along its last axis but one."""
    return part(t(dtype, *shape[:-2], shape[-2] + 2, shape[-1]), len(shape) - 2, 2, shape[-2])


def total(a, b, ratio=1.0):
    wide = scaled(a, "i32", 2**19), scaled(b, "i32", 2**19 * ratio)
    return scaled(op("ADD", wide), "i8", 0.6 / 2**19)


def product(a, b, shift=0):
    return op("MUL", [a, b, const("i8", [shift])], "i32", map(max, a.shape, b.shape))


def unsigned(x):
    return scaled(x, "i8", 1, zero_points=(0, -128), output_unsigned=True)


def by_channel(x, shift=None, dtype="i8", **changes):
    result = rescale(x, dtype, shift=shift or 31 + 7 * (x.dtype == "i32"), per_channel=True, **changes)
    result.node.inputs[1] = const("i32", [(1 << 30) + (at << 27) for at in range(x.shape[-1])])
    return result


def clamp(x, low=-9, high=90):
    return op("CLAMP", [x], min_val=low, max_val=high, nan_mode="PROPAGATE")


def pick(name, a, b):
    return op(name, [a, b], nan_mode="PROPAGATE")


def narrowed():
    """Pairs of casts to int8, of values that are bounded so as to fit it, and of values with wider bounds."""
    yield [op("CAST", [clamp(t("i16", 32), -128, high)], "i8") for high in (127, 300)]
    raised = pick("MAXIMUM", t("i32", 32), const("i32", [-128]))
    yield [op("CAST", [x], "i8") for x in (pick("MINIMUM", raised, const("i32", [127])), raised)]
    widened = op("CAST", [i8(32)], "i32")
    yield [op("CAST", [pick("MINIMUM", widened, x)], "i8") for x in (op("CAST", [i8(32)], "i32"), t("i32", 32))]


def halves(x, axis):
    """The greater of its two halves."""
    size = x.shape[axis] // 2
    return pick("MAXIMUM", part(x, axis, 0, size), part(x, axis, size, size))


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
    crop = op("SLICE", [i8(2, 5, 2, 6, 2), dims(0, 0, 0, 1, 0), dims(1, 5, 2, 4, 1)], None, (1, 5, 2, 4, 1))
    yield "SLICE.miscompiled-rank", *apart(lambda x: pool("MAX_POOL2D", reshape(x, 5, 2, 4, 1), (1, 1), (1, 3)), crop)
    yield "MUL.miscompiled-rounding", *(product(t("i32", 64), const("i32", [1 << 30]), shift) for shift in (31, 33))
    yield "RESCALE.miscompiled-channels", *apart(by_channel, joined(i8(1, 4, 4, 1)))
    yield "RESCALE.miscompiled-channels", *(by_channel(op("CAST", [i8(4, 4)], "i32"), shift) for shift in (31, 30))
    less_seven = (scaled(sliced(*shape), "i32", 1, zero_points=(7, 0)) for shape in ((2, 4, 5), (1, 2, 4, 5)))
    yield "REDUCE_SUM.miscompiled-input", *(reduce("REDUCE_SUM", x, len(x.shape) - 1) for x in less_seven)
    yield "SLICE.miscompiled-rescaled", *apart(lambda x: halves(reshape(x, 4, 24), 1), scaled(i8(2, 6, 8), "i32", 3))
    yield (
        "RESCALE.miscompiled-between-slices",
        *apart(lambda x: layer(part(scaled(x, "i8", 1), 2, 1, 3)), sliced(*image)),
    )
    yield "RESCALE.miscompiled-sign", *apart(curve, unsigned(i8(*image)))
    beyond = scaled(i8(*image), "i8", 1, input_unsigned=True)
    yield "RESCALE.miscompiled-unsigned-range", *apart(sums_of, beyond)
    channels = by_channel(i8(*image), output_unsigned=True)
    yield "RESCALE.miscompiled-unsigned-channels", *apart(lambda x: reshape(x, 2, 64, 1, 1), channels)
    yield "RESIZE.miscompiled-reshaped", *apart(lambda x: reshape(x, 1, 1, 15, 1), resize(i8(1, 3, 5, 1), (1, 1, 1, 1)))
    biases = [noise("i32", 2, top=20000, seed=seed) for seed in (1, 2)]
    yield "graph.miscompiled-bias", *((layer(i8(*image), bias=biases[0]), layer(i8(*image), bias=b)) for b in biases)


def _windows():
    """The faults of both families in convolutions and pools."""
    pixels = 1, 2, 2, 2
    for inside, outside in ((127, 0, 0, 0), (128, 0, 0, 0)), ((0, 0, 0, 255), (0, 0, 0, 256)):
        windows = [((max(pad[:2]) + 1, max(pad[2:]) + 1), (1, 1), pad) for pad in (inside, outside)]
        yield "MAX_POOL2D.miscompiled-wide-padding", *(pool("MAX_POOL2D", i8(*pixels), *each) for each in windows)
        yield "CONV2D.miscompiled-wide-padding", *(sums_of(i8(*pixels), *each) for each in windows)
    stepped = (sums_of(i8(1, 9, 2, 1), (130, 1), (1, 1), (top, 6, 0, 0), (3, 1)) for top in (381, 382))
    yield "CONV2D.miscompiled-wide-padding", *stepped
    tall = (enlarged(i8(*pixels), (rows, 1), (1, 1)) for rows in (128, 129))
    yield "TRANSPOSE_CONV2D.miscompiled-wide-padding", *tall
    cropped = (enlarged(i8(*pixels), (3, 3), (2, 2), (-2, end, -2, end)) for end in (-1, -2))
    yield "TRANSPOSE_CONV2D.miscompiled-cropping", *cropped
    for name in "CONV2D", "DEPTHWISE_CONV2D":
        shifted = (layer(grown(i8(*pixels), 1, 1), (2, 2), name=name, zero_point=each) for each in (0, 7))
        yield f"{name}.miscompiled-fused-padding", *shifted
    yield "CONV2D.miscompiled-fused-padding", *(sums_of(grown(i8(*pixels), 1, top), (129, 1)) for top in (127, 128))
    dilated = (layer(part(i8(1, 16, 2, 2), 1, top, 6), (2, 1), None, None, (3, 1)) for top in (0, 9))
    yield "CONV2D.miscompiled-dilated-input", *dilated
    layers = {"kernel": (1, 2, 2), "name": "CONV3D"}
    yield "CONV3D.miscompiled-input", *apart(lambda x: layer(x, **layers), sliced(1, 2, 3, 3, 2))
    yield "CONV3D.miscompiled-input", *apart(lambda x: layer(x, **layers), grown(i8(1, 2, 3, 3, 2), 2, 1))
    one_layer = sums_of(i8(1, 1, 3, 3, 2), stride=(2, 1, 1), **layers)
    yield "CONV3D.miscompiled-output", *apart(lambda x: grown(x, 2, 1), one_layer)


def _u55():
    image = 1, 4, 4, 8
    yield "RESCALE.miscompiled-output", *(after(total(i8(*image), i8(*image), ratio)) for ratio in (0.7, 1))
    yield "RESCALE.miscompiled-input", *(total(sliced(*image), i8(*image), ratio) for ratio in (0.7, 1))
    yield "RESCALE.miscompiled-input", *(total(joined(i8(1, 4, 4, 4)), i8(*image), ratio) for ratio in (0.7, 1))
    shifts = (op("ARITHMETIC_RIGHT_SHIFT", [t("i32", 32), const("i32", [3])], round=each) for each in (True, False))
    yield "ARITHMETIC_RIGHT_SHIFT.miscompiled-floor", *shifts
    for casts in narrowed():
        yield "CAST.miscompiled-wrapping", *casts
    yield "CLAMP.miscompiled-dropped", *apart(clamp, op("CAST", [clamp(t("i16", 32), -128, 127)], "i8"))
    factors = op("CAST", [i8(32)], "i32"), t("i32", 32)
    yield "MUL.miscompiled-wrapping", *(product(x, const("i32", [1 << 20])) for x in factors)
    yield (
        "SUB.miscompiled-scalar",
        *(op("SUB", [t("i32", *[1] * len(s)), t("i32", *s)], None, s) for s in (image, (2, *image))),
    )
    deep = [t("i32", 1, channels) for channels in (32768, 32769)]
    yield "RESHAPE.miscompiled-depth", *(reshape(x, 1, *x.shape) for x in deep)
    yield "CONCAT.miscompiled-depth", *(op("CONCAT", [x, x], None, (2, x.shape[1]), axis=0) for x in deep)
    yield "PAD.miscompiled-depth", *(grown(t("i32", 2, 1, 128, columns), 1, 1) for columns in (256, 257))
    yield "RESCALE.miscompiled-output", *apart(after, layer(i8(*image), name="TRANSPOSE_CONV2D"))
    yield "SLICE.miscompiled-rescaled", *apart(lambda x: halves(x, 1), scaled(i8(3, 4, 5), "i32", 0.7))
    lowest = reduce("REDUCE_MIN", i8(2, 4, 6), 0)
    yield "RESHAPE.miscompiled-minimum", *((lowest, y) for y in apart(lambda x: clamp(reshape(x, 8, 3)), lowest))
    yield "RESIZE.miscompiled-scale", *(resize(i8(1, 3, 2, 2), (rows, 1, 4, 1)) for rows in (4, 2))
    yield "RESIZE.miscompiled-scale", *(resize(i8(*image), *HALF_PIXEL[:2], (rows, 1)) for rows in (1, 3))
    x = t("i16", 1, 3, 8, 5)
    beside = apart(lambda each: part(transpose(each, 1, 2, 3, 0), 0, 2, 1), x)
    yield "TRANSPOSE.miscompiled-minimum", *((y, reduce("REDUCE_MIN", x, 3)) for y in beside)
    over = (layer(i8(1, 2, 5, 1), (2, 1), (1, 1), pad, (3, 1)) for pad in ((3, 0, 0, 0), (2, 1, 0, 0)))
    yield "CONV2D.miscompiled-dilation", *over
    yield "MATMUL.miscompiled-input", *apart(lambda x: matmul(x, i8(2, 4, 5)), sliced(2, 3, 4))
    products = scaled(matmul(i8(2, 3, 4), i8(2, 4, 5)), "i8", 0.004)
    yield "MATMUL.miscompiled-output", *apart(padded, reshape(products, 1, 2, 3, 5))
    taller = (layer(i8(*image), (2, 2), (2, 2), pad, name="TRANSPOSE_CONV2D") for pad in ((0, 1, 0, 0), (1, 0, 0, 0)))
    yield "TRANSPOSE_CONV2D.miscompiled-padding", *taller
    biases = [noise("i32", 2, top=20000, seed=seed) for seed in (1, 2)]
    pairs = (
        tuple(
            layer(i8(*image), (size, size), (2, 2), (0, added, 0, 0), name="TRANSPOSE_CONV2D", bias=bias)
            for size, bias in zip((2, 3), biases, strict=True)
        )
        for added in (0, 1)
    )
    yield "TRANSPOSE_CONV2D.miscompiled-added-bias", *pairs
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
    yield "TABLE.miscompiled-chain", *apart(lambda x: curve(op("CAST", [x], "i16"), 1), curve(i8(*image)))
    yield "TABLE.miscompiled-twice", *apart(lambda x: curve(transpose(x, 0, 3, 1, 2), 1), curve(i8(1, 1, 4, 20)))
    yield "RESCALE.miscompiled-channels", *apart(by_channel, matmul(i8(2, 3, 4), i8(2, 4, 5)))
    yield "LOGICAL_LEFT_SHIFT.miscompiled-fused", *apart(clamp, op("LOGICAL_LEFT_SHIFT", [i8(32), const("i8", [1])]))
    for casts in narrowed():
        yield "CAST.miscompiled-wrapping", *map(curve, casts)
    yield "RESCALE.miscompiled-saturation", *apart(lambda x: scaled(x, "i8", 1), op("CAST", [t("i16", 32)], "i32"))
    operands = [op("GREATER", [t("i32", 3, 4, 5), t("i32", 3, 4, 5)], "bool"), i8(3, 4, 5), i8(3, 4, 5)]
    for number, x in enumerate(operands, 1):
        chosen = (op("SELECT", [read if each is x else each for each in operands], "i8") for read in (copy(x), x))
        flat = op("CAST", [reshape(x, 1, 60)], "i16")
        yield f"SELECT.miscompiled-input{number}", *((op("BITWISE_NOT", [y]), flat) for y in chosen)
    reversed_once = op("REVERSE", [i8(2, 3, 4, 2)], axis=3)
    yield "REVERSE.miscompiled-twice", *apart(lambda x: op("REVERSE", [x], axis=3), reversed_once)
    lone = op("CONCAT", [i8(3, 4)], axis=1)
    yield "BITWISE_NOT.miscompiled-output", *apart(lambda x: grown(x, 1, 1), op("BITWISE_NOT", [lone]))
    yield "SLICE.miscompiled-rescaled", *apart(lambda x: halves(x, 1), by_channel(i8(3, 4), dtype="i32"))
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


def _u85_windows():
    image = 1, 4, 4, 2
    yield (
        "TRANSPOSE_CONV2D.miscompiled-output",
        *(grown(enlarged(i8(*image), (3, 3), (2, 2)), axis, 1) for axis in (3, 2)),
    )
    phases = (enlarged(i8(1, 1, 2, 1), (3, 2), (2, 2), (top, 1, 0, 0)) for top in (-1, -2))
    yield "TRANSPOSE_CONV2D.miscompiled-cropping", *phases
    yield (
        "AVG_POOL2D.miscompiled-wide-padding",
        *(pool("AVG_POOL2D", i8(1, 2, 2, 2), (129, 1), (1, 1), (top, 0, 0, 0)) for top in (127, 128)),
    )
    yield "TRANSPOSE_CONV2D.miscompiled-gaps", *(enlarged(i8(1, rows, 2, 1), (1, 1), (2, 1)) for rows in (256, 257))
    computed = {"kernel": (2, 2), "weight": at_run_time}
    yield "CONV2D.miscompiled-weights-input", *apart(lambda x: sums_of(x, **computed), sliced(*image))
    yield "CONV2D.miscompiled-weights-output", *apart(after, sums_of(i8(*image), **computed))
    yield "RESCALE.miscompiled-channels", *apart(by_channel, sums_of(i8(*image), **computed))
    yield "CONV2D.miscompiled-transposing", *(sums_of(i8(1, rows, 2, 2), (2, 2), bias=t("i32", 2)) for rows in (32, 33))
    deep = (sums_of(i8(1, 2, 12, 12, 32), (2, 1, 1), channels=each, name="CONV3D") for each in (16, 64))
    yield "CONV3D.miscompiled-sums", *deep
    far = (
        layer(i8(1, 2, 2, columns, 1), (2, 1, 1), (1, 1, 5), (0, 0, 0, 0, *pad), name="CONV3D")
        for columns, pad in ((6, (0, 0)), (2, (1, 3)))
    )
    yield "CONV3D.miscompiled-stride", *far
    over = (
        layer(i8(1, 2, rows, 5, 1), (2, 2, 1), None, (0, 0, 2, 1, 0, 0), (1, 3, 1), name="CONV3D") for rows in (3, 2)
    )
    yield "CONV3D.miscompiled-dilation", *over


_U55 = [*_both(), *_windows(), *_u55()]
_U85 = [*_both(), *_windows(), *_u85(), *_u85_windows()]
MISCOMPILED = [
    (device, f"{device}.{rule}", right, wrong)
    for device, faults in (("ethos-u55", _U55), ("ethos-u65", _U55), ("ethos-u85", _U85))
    for rule, right, wrong in faults
]
