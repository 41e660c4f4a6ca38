"""The types in a limit's expressions are checked, so that no mistake turns the limit off in silence."""

import re
import shutil

import pytest

from codegen.project import Project
from tests.cli.models import ROOT
from tests.devices.test_own_device import limit
from tosa_language.errors import SpecError
from tosa_validator import UsageError
from tosa_validator.devices.lookup import device_named

HEADER = """target = "TOSA-1.1+INT"
[families]
convolutions = ["CONV2D", "CONV3D"]
unary = ["ABS", "IDENTITY"]
"""


def load(folder, owner, holds, **fields):
    (folder / "board.toml").write_text(HEADER + limit(holds, owner=f"{owner}.mine", **fields))
    return device_named(folder / "board.toml")


@pytest.mark.parametrize(
    ("owner", "holds", "cause"),
    [
        ("CONV2D", "in_t == 'int8'", "'int8' is not a data type (did you mean i8?)"),
        ("CONV2D", "'float32' != in_t", "did you mean fp32?"),
        ("CONV2D", "in_t in ['i8', 'int16']", "did you mean i16?"),
        ("CONV2D", "type_of(input) != 'uint8'", "TOSA has no unsigned types"),
        ("CONV2D", "any(in_t == t for t in ['i8', 'I16'])", "did you mean i16?"),
        ("CONV2D", "'int8' in [in_t, weight_t]", "did you mean i8?"),
        ("CONV2D", "[in_t, weight_t] == ['i8', 'int8']", "did you mean i8?"),
        ("CONV2D", "fits(OC, 'int8')", "did you mean i8?"),
        ("CONV2D", "acc_t == INT32", "did you mean i32?"),
        ("CONV2D", "in_t == 8", "compare bits(in_t)"),
        ("CONV2D", "in_t <= 'i16'", "its width is bits(in_t)"),
        ("CONV2D", "out_t == 'i8'", "`out_t == 'i8'` is never true: in CONV2D, out_t can only be i32"),
        ("CONV2D", "OC < 9 and (out_t != 'i8' or IC < 9)", "`out_t != 'i8'` is always true"),
        ("CONV2D", "in_t in ['bool', 'i48']", "is never true"),
        ("CONV2D", "in_t != 'bool' and in_t != 'i48'", "is always true"),
        ("CONV2D", "not followed_by(output, RESCALE, out_t == 'fp32')", "in RESCALE, out_t can only be"),
        ("unary", "in_out_t != 'shape'", "is always true"),
        ("CONCAT", "all(each[0] == 'int8' for each in input1)", "did you mean i8?"),
        ("CONV2D", "acc_type == 'i32'", "did you mean INT32?"),
        ("CONV2D", "acc_type == acc_t", "an enum (acc_type) with a data type"),
        ("RESIZE", "mode != 'bilinear'", "did you mean BILINEAR?"),
        ("RESIZE", "mode == DOUBLE_ROUND", "mode can be NEAREST_NEIGHBOR or BILINEAR"),
        ("RESIZE", "mode == 1", "mode can be NEAREST_NEIGHBOR or BILINEAR"),
        ("CAST_TO_BLOCK_SCALED", "block_size == BLOCK_SIZE_32", "compare block_size with a number"),
        ("CONV2D", "stride == 1", "write stride == [1, 1]"),
        ("CONV2D", "0 != pad", "write pad == [0, 0, 0, 0]"),
        ("CONV2D", "OC == [1, 2]", "they are never equal"),
        ("CONV2D", "OC == '8'", "without quotes"),
        ("CONV2D", "OC in ['8']", "without quotes"),
        ("CONV2D", "OC in []", "the list is empty"),
        ("CONV2D", "stride in [1, 2]", "`in` looks for one value"),
        ("CONV2D", "in_t in 'i8'", "a list is needed, such as ['i8']"),
        ("CONV2D", "pad == [0, 0]", "[0, 0] has 2 values, and pad has 4"),
        ("CONV2D", "shape_of(weight)[1:3] != [3, 3, 3]", "is always true"),
        ("convolutions", "stride != [2, 2]", "for CONV3D, `stride != [2, 2]` is always true"),
        ("RESIZE", "scale == [2, 2]", "scale has 4"),
        ("CONV2D", "stride[2] == 1", "there is no `stride[2]`"),
        ("RESCALE", "scale32 == 'true'", "write `scale32` or `not scale32`"),
        ("RESCALE", "scale32 == 32", "is a boolean, and never 32"),
        ("RESCALE", "shift == 0", "test each member"),
        ("CONV2D", "pad_top", "as in pad_top != 0"),
        ("CONV2D", "not pad", "`pad` is a list, and not a condition"),
        ("CONV2D", "in_t == 'i8' or 'i16'", "`'i16'` is a name, and not a condition"),
        ("CONV2D", "all(each for each in stride)", "as in each != 0"),
        ("CONV2D", "size(weight) <= 1000", "its shape is shape_of(weight)"),
        ("CONV2D", "bits(input) == 8", "such as type_of(input)"),
        ("CONV2D", "is_integer(OC)", "a data type is needed"),
        ("CONV2D", "power_of_two(stride)", "a number is needed"),
        ("CONV2D", "sum(OC) > 1", "a list is needed"),
        ("CONV2D", "max(stride) == 1", "max takes two numbers"),
        ("CONV2D", "within(stride, 1, 2)", "stride is an attribute"),
        ("CONV2D", "all(a == b for a, b in pairs(stride, dilation))", "stride is an attribute"),
        ("CONCAT", "is_constant(input1)", "input1 is a list of tensors"),
        ("CONCAT", "sum(shapes1) < 9", "not a list of numbers"),
    ],
)
def test_a_mistake_of_type_names_the_limit_the_cause_and_the_fix(tmp_path, owner, holds, cause):
    with pytest.raises(UsageError, match=rf"board\.toml: \[{owner}\.mine\]: .*{re.escape(cause)}"):
        load(tmp_path, owner, holds)


@pytest.mark.parametrize(
    "fields",
    [
        {"more": "when = \"in_t == 'int8'\""},
        {"more": "let.wanted = \"'int8'\"\nlet.width = 'bits(wanted)'"},
        {"message": "{bits('int8')}"},
    ],
)
def test_every_field_is_checked(tmp_path, fields):
    with pytest.raises(UsageError, match="did you mean i8"):
        load(tmp_path, "CONV2D", "OC < 9", **fields)


@pytest.mark.parametrize(
    ("owner", "holds"),
    [
        ("CONV2D", "in_t in ['i8', 'i4', 'i48']"),
        ("CONV2D", "in_t == 'i8' or in_t == 'i4'"),
        ("CONV2D", "in_t == weight_t and [in_t, OC] != ['i8', 3]"),
        ("CONV2D", "size(stride) < 4 and 1 in stride and stride[-2] == 1 and stride == dilation"),
        ("RESCALE", "in_t != 'i48' and out_t != 'i48'"),
        ("RESCALE", "scale32 == True and per_channel == 0 and input_unsigned + output_unsigned < 2"),
        ("RESIZE", "mode == 'BILINEAR' or mode in [NEAREST_NEIGHBOR]"),
        ("unary", "in_out_t != 'bool'"),
        ("convolutions", "stride == [1, 1] or stride == [1, 1, 1]"),
        ("convolutions", "(stride == [1, 1] and OC < 9) or length(stride) == 3 and stride[2] == 1"),
        ("CUSTOM", "operator_name in ['mine', 'yours'] and domain_name != operator_name"),
        ("SELECT", "not is_constant(input1) or any(each for each in input1)"),
        ("WHILE_LOOP", "inputs(body_graph) == input_list and input_list[0][1] != [1]"),
    ],
)
def test_a_limit_that_is_right_loads(tmp_path, owner, holds):
    assert load(tmp_path, owner, holds).limits


def test_the_rules_of_tosa_are_checked_too(tmp_path):
    shutil.copytree(ROOT / "spec", tmp_path / "spec")
    (tmp_path / "spec/constraints/more.toml").write_text(limit("in_t != 'int8'"))
    with pytest.raises(SpecError, match=r"more\.toml: \[CONV2D.mine\]: .*did you mean i8"):
        Project(tmp_path).rule_sets()
