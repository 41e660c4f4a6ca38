import os

import numpy as np
import pytest

from tests.cli.models import FP, INT
from tests.devices.test_own_device import HEADER, limit
from tosa_rules import VERSIONS, operator_names, widest_target
from tosa_validator import Graph, Node, Region, Tensor, UsageError, literal, offered_by, supports, validate
from tosa_validator.devices.lookup import device_named


@pytest.mark.parametrize(
    ("operator", "target", "arguments", "rules"),
    [
        ("CONV2D", INT, {}, []),
        ("CONV2D", INT, {"input": "i8", "weight": "i8[8,3,3,?]", "stride": (2, 2)}, []),
        ("CONV2D", INT, {"weight": "i4"}, ["CONV2D.types"]),
        ("CONV2D", "ethos-u85", {"weight": "i4"}, []),
        ("CONV2D", FP, {"input": "fp32", "acc_type": "FP16"}, ["CONV2D.types"]),
        ("CONV2D", INT, {"input": "i8[?,?,?]"}, ["CONV2D.input-rank"]),
        ("CONV2D", INT, {"input_zp": Tensor("i8", (1,))}, ["CONV2D.input-zp-constant"]),
        ("EXP", INT, {}, ["EXP.types"]),
        ("ADD", INT, {"input1": "i8"}, ["ADD.types"]),
        ("ADD", INT, {"input1": "i32[?,?,?,?,?,?,?]"}, ["ADD.level-rank"]),
        ("ADD", "TOSA-1.0+INT", {"input1": "i32[?,?,?,?,?,?,?]"}, []),
        ("CONCAT", INT, {"input1": ["i8[2]", "i8[3]"], "output": "i8[5]", "axis": 0}, []),
        ("RESCALE", INT, {"input": "i32", "output": "i8", "scale32": True}, []),
        ("RESCALE", INT, {"rounding_mode": "DOUBLE_ROUND"}, ["RESCALE.rounding-mode-extension"]),
        ("DIM", INT, {}, ["graph.operator"]),
    ],
)
def test_supports(operator, target, arguments, rules):
    answer = supports(operator, target, **arguments)
    assert [finding.rule for finding in answer.findings] == rules
    assert bool(answer) == (not rules)


@pytest.mark.parametrize(
    ("operator", "legal", "illegal"),
    [
        ("MAX_POOL2D", {"stride": (8192, 1)}, {"stride": (8193, 1)}),
        ("MAX_POOL2D", {"stride": (1, 1)}, {"stride": (0, 1)}),
        ("CONV2D", {"input": "i8", "input_zp": [3]}, {"input": "i16", "input_zp": [3]}),
        ("RESHAPE", {"input1": "i8[6]", "output": "i8[2,3]"}, {"input1": "i8[6]", "output": "i8[2,4]"}),
    ],
)
def test_limits_and_constraints_apply_to_what_is_given(operator, legal, illegal):
    assert supports(operator, "ethos-u85", **legal)
    assert not supports(operator, "ethos-u85", **illegal)


def test_the_answer_says_why():
    assert "EXT-INT16" in str(supports("CONV2D", INT, input="i16"))


def test_offered_by():
    assert offered_by("CONV2D", input="i16") == ["TOSA-1.0+INT+int16"]
    assert offered_by("RESCALE", input="i32", rounding_mode="DOUBLE_ROUND") == ["TOSA-1.0+INT+doubleround"]
    assert offered_by("EXP") == ["TOSA-1.0+FP", "TOSA-1.0+FP+bf16"]
    assert offered_by("COND_IF") == ["TOSA-1.0+INT+controlflow", "TOSA-1.0+FP+controlflow"]
    assert offered_by("ARGMAX", input="i8", output="i64") == []
    assert offered_by("ARGMAX", "1.1", input="i8", output="i64") == ["TOSA-1.1+INT+int64", "TOSA-1.1+FP+int64"]


@pytest.mark.parametrize("version", VERSIONS)
def test_every_operator_is_offered_by_the_targets_that_are_named(version):
    for operator in operator_names(version):
        assert supports(operator, str(widest_target(version))), operator
        assert supports(operator, offered_by(operator, version)[-1]), operator


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        ("CONV_2D", {}, "did you mean CONV2D"),
        ("ADD", {"input": "i32"}, "it has input1, input2, output"),
        ("ADD", {"input1": "int32"}, "not a type"),
        ("ADD", {"input1": "i32[1x2]"}, "must be like"),
    ],
)
def test_mistakes_are_named(operator, arguments, message):
    with pytest.raises(UsageError, match=message):
        supports(operator, INT, **arguments)


def test_a_literal_in_a_graph():
    x, y = Tensor("i8", (6,)), Tensor("i8", (2, 3))
    for sizes, verdict in ([2, 3], "conforms"), ([3, 2], "violates"):
        node = Node("RESHAPE", [x, literal("shape", (2,), sizes)], [y])
        assert validate(Graph([Region("main", [x], [node], [y])]), INT).verdict == verdict
    for dtype, values in ("i8", [1, 2]), ("i8", [128]), ("i8", [0.5]), ("int8", [1]):
        with pytest.raises(UsageError):
            literal(dtype, (1,), values)


def test_a_constant_must_suit_its_type():
    assert supports("CONV2D", "ethos-u85", input="i8", input_zp=[127])
    assert "input_zp holds 128" in str(supports("CONV2D", "ethos-u85", input="i8", input_zp=[128]))


def test_a_tensor_with_no_data_is_no_constant():
    weight, bias = Tensor("i8", (4, 3, 3, 8)), Tensor("i32", (4,))
    for arguments in {"weight": weight}, {"weight": "i8", "bias": bias}:
        (finding,) = supports("CONV2D", "ethos-u55", **arguments).findings
        assert finding.rule == "ethos-u55.CONV2D.constant-weights"
    assert supports("CONV2D", "ethos-u55", weight="i8[4,3,3,8]")
    assert supports("CONV2D", "ethos-u55", weight=literal("i8", (1, 1, 1, 1), [1]))
    assert supports("CONV2D", "ethos-u85", weight=weight)


WINDOW = {"kernel": (2, 2), "pad": (1, 1, 1, 1), "input": "i8[1,4,4,1]"}


@pytest.mark.parametrize(
    ("operator", "legal", "illegal"),
    [
        ("RESHAPE", {"input1": "i8[6]", "shape": [2, 3]}, {"input1": "i8[6]", "shape": [7]}),
        ("RESHAPE", {"input1": "i8[?,4]", "output": "i8[8]"}, {"input1": "i8[?,4]", "output": "i8[6]"}),
        ("RESHAPE", {"shape": [2]}, {"shape": Tensor("shape", (1,))}),
        ("RESHAPE", {"shape": [2]}, {"shape": [1.5]}),
        ("TILE", {"input1": "i8[2]", "multiples": [2]}, {"input1": "i8[65536]", "multiples": [65536]}),
        ("AVG_POOL2D", WINDOW | {"stride": (2, 2)}, WINDOW | {"stride": (4, 4)}),
    ],
)
def test_what_follows_from_the_arguments_counts_too(operator, legal, illegal):
    assert supports(operator, "ethos-u55", **legal)
    assert not supports(operator, "ethos-u55", **illegal)


@pytest.mark.parametrize("pair", [np.array, lambda values: [np.int32(each) for each in values]])
def test_numbers_may_be_numpys(pair):
    assert supports("CONV2D", "ethos-u55", stride=pair([2, 2]), input_zp=pair([3]), local_bound=np.False_)
    assert not supports("CONV2D", "ethos-u55", stride=pair([0, 2]))
    x, y = Tensor("i8", (2, 3)), Tensor("i8", (3, 2))
    node = Node("TRANSPOSE", [x], [y], {"perms": (perms := pair([1, 0]))})
    assert supports(node, INT) and validate(Graph([Region("main", [x], [node], [y])]), INT)
    assert node.attributes["perms"] is perms


def test_a_node_takes_no_further_arguments():
    with pytest.raises(UsageError, match="'axis' cannot be given"):
        supports(Node("REVERSE", [], []), INT, axis=0)


def test_a_limit_refuses_a_node_only_if_it_would_beside_any_neighbours(tmp_path):
    board = tmp_path / "board.toml"
    board.write_text(HEADER + limit("followed_by(output, RESCALE) and stride_y == 1"))
    assert supports("CONV2D", board, stride=(1, 1))
    assert not supports("CONV2D", board, stride=(2, 2))


def test_a_devices_file_is_compiled_again_only_after_an_edit(tmp_path):
    board = tmp_path / "board.toml"
    board.write_text(HEADER + limit("stride_y == 1"))
    before = board.stat()
    assert device_named(board) is device_named(board)
    assert not supports("CONV2D", board, stride=(2, 2))
    board.write_text(HEADER + limit("stride_y == 2"))
    os.utime(board, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert supports("CONV2D", board, stride=(2, 2))
