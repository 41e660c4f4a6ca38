"""Builds ExecuTorch programs and bundles, field by field."""

import io
import struct
import zipfile

from tests.oracles import tosa_bytes
from tosa_validator import Graph, Location, Node, Region, SourceFrame, Tensor
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tosa.write_tables import Tables

INT, FP = "TOSA-1.0+INT", "TOSA-1.0+FP"
MODEL_SECTION, TOKENIZER_SECTION, WEIGHTS_SECTION = 3, 4, 7
_BLOCK = 1024


def abs_graph(dtype="i32", shape=(2,), name="x", source=None):
    x, y = Tensor(dtype, shape, name=name), Tensor(dtype, shape, name="y")
    return tosa_bytes(
        Graph(
            [Region("main", [x], [Node("ABS", [x], [y], origin=Location(0, "ABS", source=source))], [y])], version="1.0"
        )
    )


def abs_model(type="INT32", signature=None, name="x", open_dimensions=None):
    m = ModelBuilder()
    m.op("ABS", [m.input(type, (1, 2), name=name, signature=open_dimensions)], [m.output(type, (1, 2))])
    if signature:
        m.signature(signature)
    return m.build()


def delegate(data, target=INT, backend="TOSABackend"):
    return backend, data, target


def program(methods, cpu=(), inline=False, calls=None, weights=b""):
    """`methods` gives the delegates of each. Every method leaves the operators `cpu` on the CPU."""
    t = Tables()
    blobs = list(dict.fromkeys(data for delegates in methods.values() for _, data, _ in delegates))

    def table(*fields):
        return t.table(list(fields))

    def delegate_table(backend, data, target):
        specs = {"output_format": "tosa"} | ({"tosa_spec": target} if target else {})
        listed = [table((0, "@", t.string(key)), (1, "@", t.blob(text.encode()))) for key, text in specs.items()]
        reference = table((0, "B", not inline), (1, "I", blobs.index(data)))
        return table((0, "@", t.string(backend)), (1, "@", reference), (2, "@", t.references(listed)))

    def plan(name, delegates):
        called = range(len(delegates)) if calls is None else calls
        instructions = [table((0, "B", 2), (1, "@", table((0, "i", index)))) for index in called]
        operators = [table((0, "@", t.string(each)), (1, "@", t.string("out"))) for each in cpu]
        return table(
            (0, "@", t.string(name)),
            (5, "@", t.references([table((2, "@", t.references(instructions)))])),
            (6, "@", t.references(operators)),
            (7, "@", t.references([delegate_table(*each) for each in delegates])),
        )

    plans = (1, "@", t.references([plan(*each) for each in methods.items()]))
    if inline:
        stored = t.references([table((0, "@", t.blob(data))) for data in blobs])
        return bytes(t.finish(table(plans, (3, "@", stored)), b"ET12"))
    starts, body = _laid_out([*blobs, weights], 16)
    segments = [table((0, "Q", at), (1, "Q", len(data))) for at, data in zip(starts, [*blobs, weights], strict=True)]
    plain = bytes(t.finish(table(plans, (4, "@", t.references(segments))), b"ET12"))
    size = len(plain) + 32
    root = int.from_bytes(plain[:4], "little") + 32
    return struct.pack("<I4s4sIQQQ", root, b"ET12", b"eh00", 32, size, size, len(body)) + plain[8:] + body


def litertlm(*sections, version=1):
    """Each section is a type, a role or None, and its bytes."""
    t = Tables()
    first = _BLOCK * (1 + len(sections) // 4)
    starts, body = _laid_out([data for _, _, data in sections], 16)
    tables = []
    for start, (type, role, data) in zip(starts, sections, strict=True):
        fields = [(1, "Q", first + start), (2, "Q", first + start + len(data)), (3, "B", type)]
        if role:
            value = t.table([(0, "@", t.string(role))])
            item = t.table([(0, "@", t.string("model_type")), (1, "B", 9), (2, "@", value)])
            fields.append((0, "@", t.references([item])))
        tables.append(t.table(fields))
    header = bytes(t.finish(t.table([(1, "@", t.table([(0, "@", t.references(tables))]))]), bytes(4)))
    return (struct.pack("<8sIIIIQ", b"LITERTLM", version, 7, 0, 0, 32 + len(header)) + header).ljust(
        first, b"\0"
    ) + body


def task(members, compression=zipfile.ZIP_STORED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items() if isinstance(members, dict) else members:
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return packed.getvalue()


def _laid_out(blobs, alignment):
    starts, body = [], b""
    for data in blobs:
        body += bytes(-len(body) % alignment if data else 0)
        starts.append(len(body))
        body += data
    return starts, body


def sample_programs():
    methods = {
        "forward": [delegate(abs_graph()), delegate(b"commands", backend="EthosUBackend")],
        "decode": [delegate(abs_graph("fp32", source=SourceFrame("net.py", 19, "stem")), FP)],
    }
    return [program(methods, ["aten::sin"], weights=b"weights"), program(methods, inline=True)]


def sample_litertlms():
    models = [(MODEL_SECTION, "tf_lite_embedder", abs_model()), (MODEL_SECTION, None, abs_model("FLOAT32", "decode"))]
    return [
        litertlm(*models, (TOKENIZER_SECTION, None, b"words")),
        litertlm(models[0], (WEIGHTS_SECTION, "w", b"1234")),
    ]


def sample_tasks():
    members = {"detector.tflite": abs_model(), "labels.txt": b"cat\ndog\n"}
    return [task(members), task(members, zipfile.ZIP_DEFLATED), b"\0\0" + task({"hand.task": task(members), **members})]
