"""Reads the models of a LiteRT-LM bundle in place. Tokenizers and weights are not touched."""

from dataclasses import dataclass
from struct import Struct

from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.limits import MAX_BUNDLED_MODELS
from tosa_validator.formats import rules
from tosa_validator.formats.flatbuffer import FlatBuffer, Layout
from tosa_validator.formats.parts import Part, PartList, within
from tosa_validator.formats.source import Data
from tosa_validator.formats.tflite.reader import read_model

# After the mark: the major and minor version, and where the header's flatbuffer ends. It starts right after.
_OPENING = Struct("<8xII8xQ")
_MAJOR_VERSION = 1

_HEADER = Layout("LiteRTLMMetaData", "x@")
_SECTION_LIST = Layout("SectionMetadata", "@")
_SECTION = Layout("SectionObject", "@QQB")
_ITEM = Layout("KeyValuePair", "@B@")
_STRING_VALUE = Layout("StringValue", "@")
_IS_STRING = 9

_DEPRECATED, _MODEL, _WEIGHTS = 2, 3, 7
# The others hold tokenizers and metadata.
_KNOWN_TYPES = range(1, 14)
# What a model calls the section of weights that has the same role as itself.
_WEIGHTS_GROUP = "tflite_weights"


@dataclass(frozen=True)
class _Section:
    """One section of a bundle. `role` is what the runtime uses it for, such as `tf_lite_embedder`."""

    type: int
    role: str
    data: memoryview

    @property
    def is_model(self) -> bool:
        return self.type == _MODEL or (self.type not in (_DEPRECATED, _WEIGHTS) and bytes(self.data[4:8]) == b"TFL3")


def read_parts(data: Data) -> list[Part]:
    """Reads the bundle's models. One that cannot be read makes the whole bundle unreadable."""
    file = FlatBuffer(data)
    sections = _read_sections(file)
    weights = {section.role: {_WEIGHTS_GROUP: section.data} for section in sections if section.type == _WEIGHTS}
    found = PartList(MAX_BUNDLED_MODELS, "models")
    for index, section in enumerate(sections):
        name = found.new_name(section.role if section.is_model and section.role else f"section{index}")
        if section.is_model:
            file.spend(len(section.data))  # Sections could overlap.
            with within(name):
                model = read_model(section.data, weights.get(section.role))
            found.add_model(name, model, section.data)
        elif section.type not in _KNOWN_TYPES:
            detail = f"it has the unknown type {section.type}, and was not checked"
            found.add(name, None, [rules.UNKNOWN_SECTION.finding(None, detail)])
    return found.parts


def _read_sections(file: FlatBuffer) -> list[_Section]:
    major, minor, end = _OPENING.unpack(file.span(0, _OPENING.size, "the header"))
    if major != _MAJOR_VERSION:
        raise UnreadableError(f"a LiteRT-LM bundle of version {major}.{minor}; only {_MAJOR_VERSION}.x can be read")
    header = FlatBuffer(_stretch(file, _OPENING.size, end, "the header"))
    with within("the header"):
        (listed,) = header.table(header.root(_HEADER)[1], _SECTION_LIST)
        if not listed:
            raise UnreadableError("damaged: there is no list of sections")
        tables = [header.table(position, _SECTION) for position in header.tables(listed)]
        roles = [_role(header, items) for items, *_ in tables]
    return [
        _Section(type, roles[index], _stretch(file, start, end, f"section {index}"))
        for index, (_, start, end, type) in enumerate(tables)
    ]


def _stretch(file: FlatBuffer, start: int, end: int, what: str) -> memoryview:
    if end < start:
        raise UnreadableError(f"damaged: {what} starts at byte {start:,} and ends before that, at {end:,}")
    return file.span(start, end - start, what)


def _role(header: FlatBuffer, items: int) -> str:
    for position in header.tables(items):
        key, kind, value = header.table(position, _ITEM)
        if kind == _IS_STRING and header.string(key) == "model_type":
            return header.string(header.table(value, _STRING_VALUE)[0])
    return ""
