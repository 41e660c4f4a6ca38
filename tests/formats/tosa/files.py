"""Builds .tosa files field by field, for what other writers do and ours does not."""

from tosa_validator.formats.tosa import schema
from tosa_validator.formats.tosa.write_tables import Tables

_CODES = {"RANK": "I", "ATTRIBUTE_TYPE": "B", "FEATURES": "Q", "OFFSET": "Q", "SIZE": "Q"}


class Table:
    """A table of the schema, or with no `layout`, an attribute table whose fields are given in order."""

    def __init__(self, layout, **fields):
        self.layout = layout
        self.fields = fields


def number(enum, name):
    return name if isinstance(name, int) else {value: key for key, value in schema.ENUMS[enum].items()}[name]


def tensor(name, shape=(2,), type="INT32", **fields):
    return Table(schema.TosaTensor, name=name, shape=shape, type=number("DType", type), **fields)


def shape(name, length, data):
    return Table(schema.TosaShape, name=name, rank=length, data=data)


def operator(op, inputs, outputs, table=None, **attributes):
    return Table(
        schema.TosaOperator,
        op=number("Op", op),
        attribute_type=number("Op", op if table is None else table),
        attribute=Table(None, **attributes),
        inputs=inputs,
        outputs=outputs,
    )


def block(name="main", operators=(), tensors=(), inputs=(), outputs=(), shapes=()):
    lists = {"operators": operators, "tensors": tensors, "inputs": inputs, "outputs": outputs, "shapes": shapes}
    return Table(schema.TosaBasicBlock, name=name, **{key: value or [] for key, value in lists.items()})


def region(name, *blocks):
    return Table(schema.TosaRegion, name=name, blocks=list(blocks))


def file_of(*regions, version=(1, 0, 0), **fields):
    """A block stands for a region that holds only that block. An object that is given twice is stored once."""
    regions = [region(r.fields["name"], r) if r.layout is schema.TosaBasicBlock else r for r in regions]
    stated = Table(schema.Version, **dict(zip(("major", "minor", "patch"), version, strict=False)))
    tables = Tables()
    root = _build(tables, Table(schema.TosaGraph, version=stated, regions=regions, **fields), {})
    return bytes(tables.finish(root, b"TOSA"))


def _build(tables, value, built):
    if id(value) not in built:
        built[id(value)] = _build_new(tables, value, built)
    return built[id(value)]


def _build_new(tables, value, built):
    if isinstance(value, str):
        return tables.string(value)
    if isinstance(value, bytes):
        return tables.blob(value)
    if isinstance(value, tuple):
        return tables.integers(value, "a tuple")
    if isinstance(value, list):
        return tables.references([_build(tables, element, built) for element in value])
    fields = []
    for index, (name, field) in enumerate(value.fields.items()):
        slot = getattr(value.layout, name.upper()) if value.layout else index
        if isinstance(field, int):
            fields.append((slot, "?" if isinstance(field, bool) else _CODES.get(name.upper(), "i"), field))
        elif field is not None:
            fields.append((slot, "@", _build(tables, field, built)))
    return tables.table(fields)
