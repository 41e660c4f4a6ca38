"""The table of element types, and the few names typed beside it, agree with the generated tables and the formats."""

import numpy as np
import pytest

from tosa_rules import VERSIONS, operator, operator_names, specification
from tosa_rules.tables import NO_TYPE
from tosa_validator.formats.mlir import spelling
from tosa_validator.formats.mlir.type_parser import TYPE_START
from tosa_validator.formats.tosa.schema import ATTRIBUTES
from tosa_validator.formats.tosa.spelling import DTYPE_NUMBERS, VALUE_NUMBERS
from tosa_validator.graph import operator_types, packing
from tosa_validator.graph.element_types import ELEMENT_TYPES
from tosa_validator.graph.nodes import CONSTANT_OPERATORS

TABLES = [operator(version, name) for version in VERSIONS for name in operator_names(version)]
ENUMS = [(table, each) for table in TABLES for each in table.attributes if each.kind == "enum"]
PLAIN = {name for name, each in ELEMENT_TYPES.items() if not each.element}


def test_the_table_has_the_types_that_the_rules_name():
    named = {dtype for table in TABLES for row in table.rows for dtype in row.types if not dtype.isdecimal()}
    assert named - {NO_TYPE, "tensor_size"} == ELEMENT_TYPES.keys() - {"shape"}


def test_the_tosa_format_has_the_same_types():
    assert DTYPE_NUMBERS.keys() == PLAIN


@pytest.mark.parametrize("dtype", sorted(PLAIN - {"shape"}))
def test_mlir_spells_each_type(dtype):
    assert TYPE_START.fullmatch(ELEMENT_TYPES[dtype].mlir.encode())
    assert spelling.DTYPES[ELEMENT_TYPES[dtype].mlir] == dtype


@pytest.mark.parametrize("dtype", ELEMENT_TYPES)
def test_each_type_packs_into_its_bits(dtype):
    data = packing.pack(dtype, [1] * 5)
    assert len(data) == packing.byte_size(dtype, 5)
    assert list(packing.unpack(dtype, data, 5)) == [1] * 5
    if dtype in packing.NUMPY_TYPES:
        assert np.ones(5, packing.NUMPY_TYPES[dtype]).tobytes() == data


def test_both_formats_spell_every_value_of_an_enum():
    for table, argument in ENUMS:
        for name, value in specification(table.version).enums[argument.type].items():
            if argument.name in ATTRIBUTES.get(table.name, ()):
                assert name in VALUE_NUMBERS[ATTRIBUTES[table.name][argument.name]]
            if argument.column:
                assert spelling.enum_value(value.dtype) == name
            else:
                assert argument.type in spelling.ENUMS


def test_the_constant_operators_are_those_of_the_tables():
    assert set(CONSTANT_OPERATORS) == {table.name for table in TABLES if table.is_constant}


@pytest.mark.parametrize("version", VERSIONS)
def test_results_and_accumulators_come_from_the_rows(version):
    results = {"MUL i8": "i32", "MUL bool": "bool", "EQUAL i8": "bool", "TABLE i16": "i32", "MATMUL fp16": "fp16"}
    assert {each: operator_types.result_type(version, *each.split()) for each in results} == results
    sums = {"CONV2D i16": "INT48", "CONV2D fp16": "FP32", "AVG_POOL2D i16": "INT32", "AVG_POOL2D i32": "INT32"}
    assert {each: operator_types.accumulator(version, *each.split()) for each in sums} == sums
