"""What a limit can ask about the nodes around one, and conditions that have a name."""

import pytest

from tests.devices.boundaries import i8, padded
from tests.devices.graphs import copy, graph, op, rescale, reshape, transpose
from tests.devices.test_own_device import HEADER, limit
from tests.engine.graphs import t
from tests.mapping.single import Value, quantized, single
from tests.oracles import assert_witnessed
from tosa_validator import UsageError, validate

X = i8(1, 2, 2, 4)


@pytest.fixture
def board(tmp_path):
    def board(text):
        (tmp_path / "board.toml").write_text(f'{HEADER}[families]\nmoves = ["PAD", "TILE"]\n{text}')
        return str(tmp_path / "board.toml")

    return board


def clamp(x):
    return op("CLAMP", [x], min_val=0, max_val=9, nan_mode="PROPAGATE")


def shared(x, *readers):
    return [read(x) for read in readers]


@pytest.mark.parametrize(
    ("condition", "true_of", "false_of"),
    [
        ("followed_by(output, moves)", [padded(clamp(X))], [rescale(clamp(X))]),
        ("followed_by(output, [RESCALE, moves], rank(shape) == 4)", [rescale(clamp(X))], [rescale(clamp(i8(4)))]),
        ("followed_by(output, PAD, past=[RESCALE])", [padded(rescale(clamp(X)))], [padded(copy(clamp(X)))]),
        ("preceded_by(input, PAD, past=[moves])", [clamp(copy(padded(X)))], [clamp(rescale(padded(X)))]),
        ("preceded_by(input, TILE)", [clamp(transpose(copy(X), 1, 2, 0, 3))], [clamp(transpose(copy(X), 0, 2, 1, 3))]),
        ("only_read_by(output, moves)", shared(clamp(X), padded, copy), shared(clamp(X), padded, rescale)),
        ("also_read_by(input, PAD)", [clamp(reshape(X, 16)), padded(X)], [clamp(X), padded(copy(X))]),
        ("also_read_by(input, RESHAPE)", [clamp(X), reshape(X, 16)], [clamp(reshape(X, 16)), copy(X)]),
        ("is_shared(input)", [clamp(reshape(X, 16)), copy(X)], [clamp(reshape(X, 16))]),
        ("is_shared(output)", [clamp(X)], [copy(clamp(X))]),
        ("is_reshaped(input)", [clamp(reshape(X, 16))], [clamp(reshape(X, 2, 2, 4))]),
        ("is_reshaped(output)", [copy(reshape(clamp(X), 16))], [copy(reshape(reshape(clamp(X), 16), *X.shape))]),
    ],
)
def test_a_question_about_neighbours(board, condition, true_of, false_of):
    device = board(limit(condition, owner="CLAMP.mine"))
    assert [validate(graph(*results), device).conforms for results in (true_of, false_of)] == [True, False]


def test_a_list_is_preceded_by_what_precedes_any_member(board):
    device = board(limit("preceded_by(input1, CLAMP)", owner="CONCAT.mine"))
    joined = (op("CONCAT", [i8(2), x], None, (4,), axis=0) for x in (clamp(i8(2)), copy(i8(2))))
    assert [validate(graph(each), device).conforms for each in joined] == [True, False]


def test_a_condition_serves_its_operator_and_its_neighbours(board):
    conditions = (
        '[conditions]\nis_deep.moves = "shape[-1] > 2"\nfeeds_deep.CLAMP = "followed_by(output, moves, is_deep)"\n'
    )
    device = board(conditions + limit("feeds_deep", owner="CLAMP.mine"))
    verdicts = [validate(graph(copy(clamp(t("i8", depth)))), device).verdict for depth in (3, 2, -1)]
    assert verdicts == ["conforms", "violates", "undecided"]


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ('Big.CLAMP = "True"', "lower case"),
        ('big = "True"', "big.OPERATOR"),
        ('big.CLAM = "True"', "did you mean CLAMP"),
        ('min_val.CLAMP = "True"', "that name already"),
        ('loop.CLAMP = "followed_by(output, CLAMP, loop)"', "nothing named loop"),
        ("wide.CLAMP = \"in_out_t == 'int8'\"", "i8"),
        ('c0.CLAMP = "True"\n' + "".join(f'c{n + 1}.CLAMP = "c{n}"\n' for n in range(20)), "conditions in a row"),
        ('deep.moves = "' + "followed_by(output, moves, " * 30 + "True" + ")" * 30 + '"', "300,000 characters"),
    ],
)
def test_a_wrong_condition_is_refused_by_name(board, conditions, cause):
    with pytest.raises(UsageError, match=f"board.toml.*{cause}"):
        validate(graph(clamp(X)), board(f"[conditions]\n{conditions}\n"))


@pytest.mark.parametrize(("separable", "operators"), [("true", ["MAX_POOL2D", "TILE", "CLAMP"]), ("false", None)])
def test_a_mapping_puts_a_copy_between_what_is_separable(board, separable, operators):
    device = board(limit("not followed_by(output, CLAMP)", more=f"separable = {separable}", owner="MAX_POOL2D.mine"))
    x = quantized("INT8", (1, 4, 4, 2))
    window = {"filter_height": 2, "filter_width": 2, "stride_h": 1, "stride_w": 1, "padding": "VALID"}
    model = single("MAX_POOL_2D", [x], Value("INT8", (), x.scale), fused_activation_function="RELU", **window)
    assert validate(model, device).conforms == bool(operators)
    if operators:
        assert [node.op for node in assert_witnessed(model, device).graph.entries[0].nodes] == operators
