import inspect
import re

import pytest

from tosa_language.errors import SpecError
from tosa_validator.formats.flatbuffer import RETIRED
from tosa_validator.formats.tflite import reader, tensor_reader
from tosa_validator.formats.tflite.layouts import FIELDS, layout_of
from tosa_validator.formats.tflite.model import BITS
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS, TENSOR_TYPES, model_tables, options


@pytest.fixture(scope="module")
def generator():
    pytest.importorskip("ai_edge_litert", reason="needs the project's `oracles` extra")
    return pytest.importorskip("codegen.emit.tflite_schema")


def test_sources_that_disagree_are_refused(generator):
    with pytest.raises(SpecError, match="disagree on Padding"):
        generator.topped_up({0: "SAME"}, {0: "VALID"}, "Padding")


@pytest.mark.parametrize("table", FIELDS)
def test_a_layout_matches_the_bindings_writer(generator, table):
    """The generator reads the bindings' accessors. Their Add functions name each slot, type and default again."""
    slots = {}

    class Recorder:
        def __getattr__(self, method):
            code = generator.STRUCT_CODES.get(method.removeprefix("Prepend").removesuffix("Slot"), "@")
            return lambda slot, _, default: slots.update({slot: (code, default)})

    for name, add in vars(generator.litert).items():
        if name.startswith(f"{table}Add"):
            add(Recorder(), 0)
    layout = layout_of(table)
    ours = enumerate(zip(layout.codes, layout.defaults, strict=True))
    assert slots == {slot: field for slot, field in ours if field[0] != RETIRED}


def test_every_type_has_a_size_or_cannot():
    assert set(TENSOR_TYPES) - set(BITS) == {"STRING", "RESOURCE", "VARIANT"}


def test_every_table_with_fields_is_taken_by_a_builtin():
    assert set(options.TABLE_OF.values()) == set(options.FIELDS)
    assert set(options.TABLE_OF) <= set(BUILTIN_OPERATORS)


def test_the_reader_names_every_field_that_bears_on_a_verdict():
    """A field that a newer schema adds may change what a model means, so it must be read or be listed here."""
    named = set(re.findall(r"\w+", inspect.getsource(reader) + inspect.getsource(tensor_reader)))
    unread = {name for fields in model_tables.FIELDS.values() for name in fields} - named
    assert unread == {"custom_options_format", "debug_metadata_index", "has_rank"}
