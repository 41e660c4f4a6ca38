"""For each limit of the Ethos-U devices, results of graphs that are just inside it and just outside."""

from tests.devices.graphs import (
    WIDE,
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
    transpose,
)  # fmt: skip
from tests.engine.graphs import const, dims, t

CONVOLUTIONS = {"CONV2D": (1, 1), "DEPTHWISE_CONV2D": (1, 1), "TRANSPOSE_CONV2D": (1, 1), "CONV3D": (1, 1, 1)}
POOLS = ("AVG_POOL2D", "MAX_POOL2D")
HALF_PIXEL = (4, 2, 4, 2), (-1, -1), (1, 1)
ALIGNED = ((2, 1, 2, 1),)


def i8(*shape):
    return t("i8", *shape)


def pointwise(name, x=None, dtype="i8", depth=2, **changes):
    kernel = CONVOLUTIONS[name]
    return conv(x or t(dtype, 1, *kernel, depth), kernel, name=name, channels=1, **changes)


def unit(x, dtype, **changes):
    return rescale(x, dtype, 1 << 14, 14, **changes)


def apart_and_joined(x, dtype, **changes):
    """RESCALEs with the least scale above 1, and with 1 itself."""
    return [rescale(x, dtype, multiplier, 30, **changes) for multiplier in ((1 << 30) + 1, 1 << 30)]


def padded(x, value=0):
    shape = (x.shape[0], x.shape[1] + 2, *x.shape[2:])
    return op("PAD", [x, dims(0, 0, 1, 1, 0, 0, 0, 0), const(x.dtype, [value])], None, shape)


def joined(x):
    return op("CONCAT", [x, t(x.dtype, *x.shape)], None, (*x.shape[:-1], 2 * x.shape[-1]), axis=len(x.shape) - 1)


def after(x):
    """`x` as the second half of a CONCAT."""
    return op("CONCAT", [t(x.dtype, *x.shape), x], None, (*x.shape[:-1], 2 * x.shape[-1]), axis=len(x.shape) - 1)


def enlarged(factor, batch=1):
    edge = factor - 1
    return resize(i8(batch, 2, 2, 1), (2 * factor, 2) * 2, (-edge, -edge), (edge, edge))


def pair(make, inside, outside):
    return make(inside), make(outside)


_MOVING = {
    "CONCAT": joined,
    "IDENTITY": lambda x: op("IDENTITY", [x]),
    "PAD": padded,
    "RESHAPE": lambda x: reshape(x, 8),
    "REVERSE": lambda x: op("REVERSE", [x], axis=1),
    "SLICE": lambda x: op("SLICE", [x, dims(0, 0, 0, 0), dims(1, 1, 2, 2)], None, (1, 1, 2, 2)),
    "TILE": lambda x: op("TILE", [x, dims(1, 2, 1, 1)], None, (1, 4, 2, 2)),
    "TRANSPOSE": lambda x: transpose(x, 0, 2, 1, 3),
}


def _constant_weights(name):
    yield (
        f"{name}.constant-weights",
        pointwise(name),
        pointwise(name, stride=(2,) * len(CONVOLUTIONS[name]), bias=t("i32", 1)),
    )
    kernel = (1, 2, 2)[-len(CONVOLUTIONS[name]) :]
    x = i8(1, *(3,) * len(kernel), 2)
    yield f"{name}.constant-weights", *pair(lambda weight: conv(x, kernel, name=name, weight=weight), None, at_run_time)


def _narrowing(*readers):
    for read in readers:
        wide = conv(t("i16", 1, 4, 4, 2))
        yield "RESCALE.narrowing", read(unit(wide, "i8", per_channel=True)), read(unit(wide, "i8"))
        yield "RESCALE.narrowing", *map(read, apart_and_joined(unit(wide, "i32"), "i8"))


def _shared():
    depths = 65536, 65537
    for name in CONVOLUTIONS:
        yield f"{name}.channels", *(pointwise(name, depth=depth) for depth in depths)
    for name in POOLS:
        yield f"{name}.channels", *(pool(name, i8(1, 2, 1, depth), (2, 1)) for depth in depths)
    yield "RESIZE.channels", *(resize(i8(1, 2, 1, depth), *HALF_PIXEL) for depth in depths)
    doubled = rescale(conv(i8(1, 16, 16, 12), name="DEPTHWISE_CONV2D"))
    wider = (op("CONCAT", [i8(1, 16, 16, 32), x], None, (1, 16, 16, 56), axis=3) for x in (copy(doubled), doubled))
    yield "DEPTHWISE_CONV2D.multiplier-alone", *wider
    yield "graph.passthrough", op("IDENTITY", [i8(4)]), i8(4)


def _u55_types():
    for name, move in _MOVING.items():
        yield f"{name}.no-bool", move(i8(1, 2, 2, 2)), move(t("bool", 1, 2, 2, 2))
    yield "CONST.no-bool", const("i8", [1]), const("bool", [True])
    yield "CAST.no-bool", op("CAST", [t("i32", 4)], "i8"), op("CAST", [i8(4)], "bool")
    yield "CAST.no-bool", op("CAST", [i8(4)], "i32"), op("CAST", [t("bool", 4)], "i8")
    for name, attributes in ("ARITHMETIC_RIGHT_SHIFT", {"round": False}), ("LOGICAL_LEFT_SHIFT", {}):
        yield f"{name}.int32-only", *(op(name, [t(each, 4), t(each, 4)], **attributes) for each in ("i32", "i16"))
    for name in "REDUCE_MAX", "REDUCE_MIN":
        yield f"{name}.narrow-types", *(reduce(name, t(each, 2, 4), 1) for each in ("i16", "i32"))
    yield "MATMUL.int8-only", *(rescale(matmul(t(each, 1, 2, 2), t(each, 1, 2, 2))) for each in WIDE)
    least = reduce("REDUCE_MIN", t("i16", 2, 4), 1)
    yield "REDUCE_MIN.one-type", rescale(least, "i8"), unit(least, "i8")
    yield "REDUCE_MIN.one-type", *(reduce("REDUCE_MIN", each(i8(2, 4), "i16"), 1) for each in (rescale, unit))
    yield (
        "REDUCE_MIN.rank",
        *pair(lambda s: reshape(reduce("REDUCE_MIN", i8(*s, 8), len(s)), 12), (3, 2, 2), (1, 3, 2, 2)),
    )


def _u55_windows():
    for name in CONVOLUTIONS:
        yield from _constant_weights(name)
    yield "TRANSPOSE_CONV2D.int8-only", *(rescale(pointwise("TRANSPOSE_CONV2D", dtype=each)) for each in WIDE)
    yield "CONV3D.int8-only", *(rescale(pointwise("CONV3D", t(each, 1, 3, 2, 2, 2), stride=(2, 1, 1))) for each in WIDE)
    for name in "CONV2D", "CONV3D", "DEPTHWISE_CONV2D":
        yield f"{name}.rescaled", rescale(pointwise(name, dtype="i16")), pointwise(name, dtype="i16")
    yield "RESCALE.fused", rescale(op("IDENTITY", [pointwise("CONV2D", dtype="i16")])), rescale(t("i48", 4))
    yield from _narrowing(lambda x: op("CAST", [x], "i16"), lambda x: reduce("ARGMAX", x, 3))
    yield from _narrowing(lambda x: reduce("REDUCE_MIN", x, 1))
    for name in POOLS:
        yield f"{name}.stride", *(pool(name, i8(1, 13, 2, 1), (2, 1), (each, 1), (1, 0, 0, 0)) for each in (3, 4))
        yield (
            f"{name}.stride",
            pool(name, i8(1, 14, 2, 1), (2, 1), (4, 1)),
            pool(name, i8(1, 13, 2, 1), (2, 1), (4, 1), (0, 1, 0, 0)),
        )
    yield "AVG_POOL2D.padded-kernel", *(pool("AVG_POOL2D", i8(1, 9, 1, 1), (k, 1), pad=(1, 0, 0, 0)) for k in (8, 9))
    yield "CONV2D.stride", *(conv(i8(1, 13, 2, 1), (2, 1), (each, 1), (1, 0, 0, 0)) for each in (3, 4))
    yield "CONV2D.stride", *(conv(i8(1, 13 + gap, 2, 1), (2, 1), (4, 1), dilation=(gap, 1)) for gap in (1, 2))
    for name in "CONV2D", "DEPTHWISE_CONV2D":
        inputs = (padded(i8(1, 13, 2, 1), value) for value in (1, 0))
        yield f"{name}.stride-after-pad", *(conv(x, (3, 1), (4, 1), name=name) for x in inputs)
    yield "DEPTHWISE_CONV2D.stride", *(conv(i8(1, 13, 2, c), (1, 1), (4, 1), name="DEPTHWISE_CONV2D") for c in (1, 2))
    yield "DEPTHWISE_CONV2D.stride", *(conv(i8(1, 13, 2, 2), (1, 1), (s, 1), name="DEPTHWISE_CONV2D") for s in (3, 4))
    for dtype, *sizes in (
        ("i8", (256, 256), (257, 256)),
        ("i8", (1, 32768), (1, 32769)),
        ("i32", (8192, 1), (8193, 1)),
    ):
        doubled = (conv(i8(1, *size, 2), name="DEPTHWISE_CONV2D") for size in sizes)
        yield "DEPTHWISE_CONV2D.multiplier", *(rescale(x, dtype) for x in doubled)
    yield "CONV3D.stride", *(pointwise("CONV3D", i8(1, 3, 13, 2, 2), stride=(2, s, 1)) for s in (3, 4))
    yield "CONV3D.flat-kernel", *(conv(i8(1, 2, 2, 2, 1), (depth, 1, 1), name="CONV3D") for depth in (1, 2))
    yield "TRANSPOSE_CONV2D.stride", *(conv(i8(1, 2, 2, 1), (3, 3), (s, s), name="TRANSPOSE_CONV2D") for s in (2, 3))
    yield "TRANSPOSE_CONV2D.stride", *(conv(i8(1, h, 2, 1), (1, 3), (1, 2), name="TRANSPOSE_CONV2D") for h in (1, 2))
    for size, pads in ((1, 2), [(0, 1, 0, 0), (-1, 1, 0, 0)]), ((2, 1), [(0, 0, 1, 0), (0, 0, 1, -1)]):
        cropped = (conv(i8(1, *size, 1), (2, 2), (2, 2), each, name="TRANSPOSE_CONV2D") for each in pads)
        yield "TRANSPOSE_CONV2D.stride", *cropped
    yield (
        "TRANSPOSE_CONV2D.stride",
        *(conv(i8(1, h, 2, 1), (1, 1), (2, 1), (1, 1, 0, 0), name="TRANSPOSE_CONV2D") for h in (1, 2)),
    )


def _u55_others():
    negated = op("NEGATE", [t("i16", 8), const("i16", [0]), const("i16", [0])])
    yield "NEGATE.signed", *(rescale(negated, "i16", output_unsigned=each) for each in (False, True))
    narrow = rescale(conv(t("i16", 1, 2, 2, 2, 3), (1, 1, 1), name="CONV3D"), "i8", 20000, 40)
    wide = unit(narrow, "i32")
    yield "CONV3D.rescaled-once", op("CAST", [narrow], "i32"), op("SUB", [wide, wide])
    yield "TRANSPOSE.size", *(transpose(i8(rows, 65537), 1, 0) for rows in (1, 2))
    yield "MATMUL.size", *(matmul(i8(1, 1, depth), i8(1, depth, 2)) for depth in (65536, 65537))
    yield "ARGMAX.channels", *(reduce("ARGMAX", i8(2, depth), 1) for depth in (127, 128))
    yield "ARGMAX.channels", *(reduce("ARGMAX", i8(2, 3), axis) for axis in (1, 0))
    yield "ARGMAX.channels", *(reduce("ARGMAX", i8(batch, 2, 2, 3), 3) for batch in (1, 2))
    yield "ARGMAX.channels", *(reduce("ARGMAX", t(each, 2, 3), 1) for each in WIDE)
    yield "REDUCE_SUM.size", *(reduce("REDUCE_SUM", t("i32", 2, length), 0) for length in (65536, 65537))
    yield "REVERSE.axis", *(op("REVERSE", [i8(2, 3)], axis=axis) for axis in (0, 1))
    yield "TRANSPOSE.size", *(transpose(i8(2, length), 1, 0) for length in (65536, 65537))
    yield "TRANSPOSE.size", *(transpose(t("i32", 2, 2, depth), 1, 0, 2) for depth in (16384, 16385))
    yield "TRANSPOSE.size", *(transpose(i8(2, 2, 2, depth), 1, 0, 2, 3) for depth in (32768, 32769))
    terms = (unit(i8(1, length), "i32", zero_points=(3, 0)) for length in (65536, 65537))
    yield "REDUCE_SUM.channels", *(rescale(reduce("REDUCE_SUM", x, 1), multiplier=12345) for x in terms)
    yield "RESIZE.nearest-only", enlarged(2), rescale(resize(i8(1, 2, 2, 1), *HALF_PIXEL, "BILINEAR"), "i8", 1, 4)
    yield "RESIZE.factor", enlarged(8), enlarged(16)
    yield "RESIZE.factor", enlarged(4), enlarged(3)
    yield "RESIZE.factor", enlarged(2), enlarged(2, batch=2)
    yield "RESIZE.factor", *(resize(i8(1, 2, 2, 1), *ALIGNED, border=(each, each)) for each in (0, 1))
    large = resize(i8(1, 3, 7, 3), (8, 2, 8, 2), (-3, -3), (3, 3))
    batches = (
        op("PAD", [x, dims(1, 0, 0, 0, 0, 0, 0, 0), const("i8", [1])], None, (2, 12, 28, 3))
        for x in (copy(large), large)
    )
    yield "RESIZE.before-batch-padding", *batches
    yield "RESIZE.aligned-alone", *(joined(resize(i8(1, 4, 4, 2), *form)) for form in (HALF_PIXEL, ALIGNED))
    yield "RESIZE.one-type", *(each(resize(i8(1, 1, 1, 2), *HALF_PIXEL), "i32") for each in (rescale, unit))


def _u55_unsigned():
    def least(x):
        return reduce("REDUCE_MIN", x, 1)

    def resized(x):
        return resize(x, *HALF_PIXEL)

    for rule, make, size in (
        ("REDUCE_MIN.one-type", least, 2),
        ("RESIZE.one-type", resized, 1),
        ("RESIZE.signed", resized, 2),
    ):
        for x in (t(dtype, 1, size, size, 2) for dtype in WIDE):
            yield rule, *map(make, apart_and_joined(x, x.dtype, input_unsigned=True))
            yield rule, *apart_and_joined(make(x), x.dtype, output_unsigned=True)
    yield "REDUCE_MIN.one-type", *(unit(least(i8(2, 4)), "i32", zero_points=(each, 0)) for each in (3, 0))
    yield "REDUCE_MIN.one-type", *(least(unit(t(each, 2, 4), "i16")) for each in ("i32", "i8"))
    yield "RESIZE.one-type", *map(resized, apart_and_joined(i8(1, 1, 1, 2), "i16"))
    yield "RESIZE.signed", *(resized(rescale(i8(1, 2, 2, 2), output_unsigned=each)) for each in (False, True))
    yield "REDUCE_MIN.one-type", *map(least, apart_and_joined(unit(i8(2, 4), "i16"), "i16"))
    yield "RESIZE.narrowed-between", *map(resized, apart_and_joined(resized(t("i16", 1, 2, 2, 2)), "i8"))
    yield "CAST.signed", *(op("CAST", [x], "i32") for x in apart_and_joined(t("i16", 8), "i16", input_unsigned=True))
    yield "CAST.signed", *apart_and_joined(op("CAST", [i8(8)], "i16"), "i16", output_unsigned=True)


def _u85():
    for name, kernel in ("TRANSPOSE_CONV2D", (2, 2)), ("CONV3D", (2, 2, 2)):
        signed = apart_and_joined(t("i16", 1, *kernel, 2), "i16", input_unsigned=True)
        yield f"{name}.signed", *(rescale(conv(x, kernel, kernel, name=name)) for x in signed)
    yield from _constant_weights("TRANSPOSE_CONV2D")
    deep = (conv(i8(1, 2, 2, 2, 2), (depth, 2, 2), name="CONV3D", weight=at_run_time) for depth in (1, 2))
    yield "CONV3D.constant-weights", *deep
    custom = op("CUSTOM", [i8(4)], operator_name="mine", domain_name="", implementation_attrs=b"")
    yield "CUSTOM.undefined", op("IDENTITY", [i8(4)]), custom
    for name, kernel in CONVOLUTIONS.items():
        widened = (each(i8(1, *kernel, 2), "i16") for each in (rescale, unit))
        yield f"{name}.widened-input", *(rescale(pointwise(name, x)) for x in widened)
    twice = apart_and_joined(unit(i8(1, 1, 1, 2), "i16"), "i16")
    yield "CONV2D.widened-input", *(rescale(pointwise("CONV2D", x)) for x in twice)
    cropped = (conv(i8(1, 1, 2, 1), (5, 1), (4, 1), (0, cut, 0, 0), name="TRANSPOSE_CONV2D") for cut in (-1, -2))
    yield "TRANSPOSE_CONV2D.cropped-output", *cropped
    yield from _narrowing(lambda x: op("CAST", [x], "i16"), lambda x: op("BITWISE_NOT", [x]))
    windows = (conv(t("i16", 1, 18, 9 + width, 64), (9, width), (3, 3)) for width in (11, 9))
    yield "CONV2D.input-buffer", *map(rescale, windows)
    cast = op("CAST", [t("bool", 2, 8)], "i32")
    yield "CAST.before-rescale", rescale(cast, per_channel=True), unit(cast, "i8", per_channel=True)


_U55 = [*_shared(), *_u55_types(), *_u55_windows(), *_u55_others(), *_u55_unsigned()]
BOUNDARIES = [
    (device, f"{device}.{rule}", inside, outside)
    for device, boundaries in (("ethos-u55", _U55), ("ethos-u65", _U55), ("ethos-u85", [*_shared(), *_u85()]))
    for rule, inside, outside in boundaries
]
