import pytest

from tosa_language.errors import SpecError
from tosa_validator.formats.tflite import layouts
from tosa_validator.formats.tflite.model import BITS
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS, TENSOR_TYPES
from tosa_validator.formats.tflite.schema.options import FIELDS, TABLE_OF


@pytest.fixture(scope="module")
def generator():
    pytest.importorskip("ai_edge_litert", reason="needs the project's `oracles` extra")
    return pytest.importorskip("codegen.emit.tflite_schema")


def test_sources_that_disagree_are_refused(generator):
    with pytest.raises(SpecError, match="disagree on Padding"):
        generator.topped_up({0: "SAME"}, {0: "VALID"}, "Padding")


def test_the_written_layouts_match_the_bindings(generator):
    """A binding's Add function names its slot's number and type."""

    class Recorder:
        def __init__(self):
            self.codes = {}

        def __getattr__(self, method):
            kind = method.removeprefix("Prepend").removesuffix("Slot")
            return lambda slot, *_: self.codes.update({slot: generator.STRUCT_CODES.get(kind, "@")})

    for layout in vars(layouts).values():
        if isinstance(layout, layouts.Layout):
            table = layout.name.replace("SparseIndexVector", "Int32Vector")
            recorder = Recorder()
            for name, add in vars(generator.litert).items():
                if name.startswith(f"{table}Add"):
                    add(recorder, 0)
            assert recorder.codes == {slot: code for slot, code in enumerate(layout.codes) if code != "x"}, table


def test_every_type_has_a_size_or_cannot():
    assert set(TENSOR_TYPES) - set(BITS) == {"STRING", "RESOURCE", "VARIANT"}


def test_every_table_with_fields_is_taken_by_a_builtin():
    assert set(TABLE_OF.values()) == set(FIELDS)
    assert set(TABLE_OF) <= set(BUILTIN_OPERATORS)
