"""A device in a file of the user's own."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.check.diagnosis.models import Chain
from tests.cli.models import ROOT
from tests.devices.boundaries import BOUNDARIES, i8
from tests.devices.graphs import at_run_time, conv, filled, graph, op, rescale, reshape
from tests.engine.graphs import const, t, zeros
from tosa_rules import PRESETS
from tosa_validator import UsageError, validate
from tosa_validator.devices.lookup import device_named
from tosa_validator.graph.constants import Elided
from tosa_validator.graph.nodes import Tensor

HEADER = 'name = "board"\ntarget = "TOSA-1.0+INT+8k"\n'
WORDS = 'meaning = "It holds."\nhint = "Change it."\n'
RULE = "board.CONV2D.mine"
STRIDED = conv(i8(1, 5, 5, 2), stride=(2, 2))


def limit(holds, message="it does not hold", more="", owner="CONV2D.mine"):
    return f'[{owner}]\nholds = """{holds}"""\nmessage = """{message}"""\n{WORDS}{more}\n'


@pytest.fixture
def board(tmp_path):
    def board(text, header=HEADER):
        (tmp_path / "board.toml").write_text(header + text)
        return str(tmp_path / "board.toml")

    return board


def broken(result, device, **options):
    return [finding.rule for finding in validate(graph(result), device, **options).findings if not finding.accepted]


def test_the_example_in_the_manual(board):
    text = re.search(r"```toml\n(.*?)```", (ROOT / "docs/your-own-device.md").read_text(), re.DOTALL)[1]
    device = board(text, header="")
    report = validate(graph(op("ABS", [STRIDED])), device)
    assert (report.device, report.target, report.verdict) == ("board", "TOSA-1.0+INT+8k", "violates")
    assert [(finding.rule, finding.detail) for finding in report.findings] == [
        ("board.CONV2D.unit-stride", "the stride is [2, 2], and this device has only 1"),
        ("board.ABS.operator", "board has no ABS"),
    ]
    assert validate(graph(rescale(conv(i8(1, 5, 5, 2)))), device)


@pytest.mark.parametrize("name", PRESETS)
def test_a_built_in_device_and_its_file_agree(name):
    generated, loaded = device_named(name), device_named(ROOT / "spec/devices" / f"{name}.toml")
    for device in generated, loaded:
        assert (device.name, str(device.target), device.prefers_speed) == (name, PRESETS[name], True)
    assert [(each.rule.id, each.rule.meaning, each.rule.hint) for each in generated.limits] == [
        (each.rule.id, each.rule.meaning, each.rule.hint) for each in loaded.limits
    ]
    for _, _, *sides in BOUNDARIES:
        for each in map(graph, sides):
            assert loaded.breaches(each) == generated.breaches(each)


def test_a_device_that_builds_on_another_keeps_its_limits(board):
    device = board(limit("OC <= 1"), header='name = "My Board"\ntarget = "ethos-u55-64"\n')
    assert broken(op("BITWISE_NOT", [STRIDED]), device) == ["my-board.CONV2D.mine", "my-board.BITWISE_NOT.operator"]
    assert device_named(device).accelerator == "ethos-u55-64"


@pytest.mark.parametrize(
    ("holds", "inside", "outside"),
    [
        ("followed_by(output, RESCALE)", rescale(reshape(STRIDED, 18)), op("ABS", [STRIDED])),
        ("followed_by(output, RESCALE, out_t == 'i8')", rescale(STRIDED), rescale(STRIDED, "i16")),
        ("followed_by(output, ADD)", op("ADD", [STRIDED, t("i32", 1, 3, 3, 2)]), op("ADD", [STRIDED, STRIDED])),
        ("not preceded_by(input, RESCALE, shift[0] > 20)", *(conv(rescale(i8(1, 1, 1, 1), shift=s)) for s in (20, 21))),
        ("not is_returned(output)", rescale(STRIDED), STRIDED),
        (
            "sum(abs(w) for w in weight) <= 8",
            *(conv(i8(1, 1, 1, 2), weight=lambda s, v=v: filled("i8", v, *s)) for v in (-2, -3)),
        ),
        ("stride != [2, 2] and stride_y in [1, 3]", conv(i8(1, 1, 1, 1)), STRIDED),
        ("max(OH, OW) * min(size(shape_of(input)[1:3]), 99) < 75", conv(i8(1, 4, 4, 1)), STRIDED),
    ],
)
def test_what_a_limit_can_ask(board, holds, inside, outside):
    device = board(limit(holds))
    assert (broken(inside, device), broken(outside, device)) == ([], [RULE])


@pytest.mark.parametrize(
    "holds", ["within(weight, -8, 7)", "not any(w > 7 for w in weight)", "max(greatest(weight), 0) < 8", "0 in weight"]
)
@pytest.mark.parametrize("weight", [at_run_time, lambda shape: Tensor("i8", shape, Elided("i8", 2))])
def test_a_limit_that_cannot_be_settled_never_conforms(board, holds, weight):
    report = validate(
        graph(conv(i8(1, 1, 1, 1), weight=weight)), board(limit(holds)), accept=[RULE, "device.undecided"]
    )
    assert report.verdict == "undecided"
    assert RULE in report.findings[0].detail


def test_an_unknown_size_never_conforms_and_hides_nothing_that_is_certain(board):
    unknown = conv(i8(1, 5, 5, 2), stride=(2, 2))
    unknown.node.inputs[0].shape, unknown.shape = (1, -1, 5, 2), (1, -1, 3, 2)
    assert validate(graph(unknown), board(limit("IH <= 4"))).verdict == "undecided"
    assert not validate(graph(unknown), board(limit("stride_y == 1")))


def test_accepting_a_rule_of_tosa_does_not_accept_the_device(board):
    wide = rescale(conv(t("i16", 1, 5, 5, 2), stride=(2, 2)))
    accept = ["CONV2D.types", "RESCALE.types", "CONST.types"]
    assert broken(wide, board(limit("stride_y == 1")), accept=accept) == [RULE]
    assert validate(graph(wide), board(limit("stride_y == 1")), accept=[*accept, RULE])


def test_an_operator_that_only_an_accepted_custom_one_reads_is_held_to_the_device(board):
    model = Chain().then("LOGISTIC", details={"scale": 1 / 256, "zero_point": -128}).then("Detect", "INT32")
    report = model.check(board('operators = ["RESCALE"]'), accept_custom=["Detect"])
    assert [finding.rule for finding in report.findings if not finding.accepted] == ["board.TABLE.operator"]


def test_accepting_a_limit_does_not_skip_those_after_it(board):
    device = board(limit("stride_x == 1", more='after = ["first"]') + limit("stride_y == 1", owner="CONV2D.first"))
    assert broken(STRIDED, device) == ["board.CONV2D.first"]
    assert broken(STRIDED, device, accept=["board.CONV2D.first"]) == [RULE]


def test_a_mistyped_id_is_refused(board):
    with pytest.raises(UsageError, match=f"did you mean {RULE}"):
        validate(graph(STRIDED), board(limit("OC == 2")), accept=["board.CONV2D.mien"])


def test_a_warning_leaves_the_verdict(board):
    report = validate(graph(STRIDED), board(limit("OC == 1", more='kind = "warning"')))
    assert report.conforms and [finding.rule for finding in report.findings] == [RULE]


def test_a_limit_on_constants_holds_for_those_that_no_node_gives(board):
    device = board(limit("size(shape) <= 4", owner="CONST.small"))
    assert broken(op("ABS", [zeros("i32", 4)]), device) == []
    assert broken(op("ABS", [zeros("i32", 5)]), device) == broken(const("i8", [0] * 5), device) == ["board.CONST.small"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (limit("strde_y == 1"), r"\[CONV2D.mine\]: the operator has nothing named strde_y; it has .*stride_y"),
        (limit("stride_y =="), r"\[CONV2D.mine\]: .* is not an expression"),
        (limit("stride > 1"), r"\[CONV2D.mine\]: .*`stride` is a list, and a number is needed"),
        (limit("OC > 1", owner="CONV_2D.mine"), r"\[CONV_2D.mine\]: .*did you mean CONV2D"),
        (limit("OC > 1", owner="CONV2D.operator"), r"\[CONV2D.operator\]: `operator` is the name"),
        (limit("OC > 1", more='wen = "OC > 1"'), r"\[CONV2D.mine\]: `wen` is not a field"),
        (limit("OC > 1", more='since = "1.1"'), "only for TOSA's own rules"),
        (limit("followed_by(input, RESCALE)"), "input is not an output"),
        (limit("followed_by(output, RESCALE, OC > 1)"), "nothing named OC"),
        (limit("OC // (N - 1) > 0"), r"\[CONV2D.mine\]: cannot be evaluated: .*by zero"),
        ('[CONV2D.mine]\nholds = "OC > 1"\n' + WORDS, "`message` is missing"),
        ('operators = ["CONV"]', "`operators`: TOSA 1.0 has no operator 'CONV'"),
        ('operators = "CONV2D"', "`operators` is a list"),
        ('operator = ["CONV2D"]', "did you mean operators"),
        ('prefer = "fast"', "`prefer` is"),
        ("[CONV2D\n", "line 3"),
        # Nothing but the language runs.
        (limit("__import__('os').system('true') == 0"), "is not part of the constraint language"),
        (limit("OC.__class__ == 1"), "is not part of the constraint language"),
        (limit("[x for x in stride if print(1)] == stride"), "with no `if`"),
        (limit("call == 1"), "nothing named call"),
        (limit("OC == 1", "{OC.__class__}"), "is not part of the constraint language"),
        (limit("OC == 1", "{OC:>999999999}"), "is not an expression"),
        (limit("OC == 1", "{OC!r}"), "is not an expression"),
        (limit("OC == 1", "{{OC}}"), "stray brace"),
        (limit("OC == 1", more='let."x = 1; y" = "1"'), "cannot be defined"),
        (limit("OC == 1").replace("It holds", r"\u001b[2J"), "cannot be printed"),
        # Its work is bounded.
        (limit("1 << 99999999999 > 0"), r"\[CONV2D.mine\]: .*shift is by more than"),
        (limit("2 ** 99999999999 > 0"), "is not part of the constraint language"),
        (limit("all(x * 99999999999 > 0 for x in [in_t, 1])"), "i8 is not a number"),
        (limit("size([in_t, 99999999999]) > 0"), "i8 is not a number"),
        (limit("c > 0", more='let.a = "1 << 100"\nlet.b = "a * a"\nlet.c = "b * b"'), "more than 128 bits"),
        (limit("replaced(stride, 0, stride) == stride"), "a number is needed"),
        (limit("$a" * 400, more=f'each = [{{a = "{"1" * 900}"}}]'), "longer than 1,000"),
        (
            limit("OC > 1" + " and OC > 1" * 80, owner='CONV2D."$a"', more="each = [" + "{a = 'x'}," * 999 + "]"),
            "pass 300,000",
        ),
        ("a" + ".a" * 30000 + " = 1", "more than 100 dots"),
        ("#" * 300_000, "larger than"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_gets_the_file_the_rule_and_the_cause(board, text, cause):
    with pytest.raises(UsageError, match=rf"board\.toml: .*{cause}"):
        validate(graph(STRIDED), board(text))


@pytest.mark.parametrize("header", ["", 'target = "other.toml"', "target = 1", 'target = "TOSA-1.0+IMT"'])
def test_a_target_is_needed_and_is_no_other_file(board, header):
    with pytest.raises(UsageError, match=r"board\.toml: .*`target`"):
        device_named(board("", header))


def test_a_file_as_editors_save_it(tmp_path):
    text = HEADER + limit("stride_y\n  == 1")
    (tmp_path / "marked.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert broken(STRIDED, tmp_path / "marked.toml") == [RULE]
    (tmp_path / "wide.toml").write_bytes(text.encode("utf-16"))
    (tmp_path / "folder.toml").mkdir()
    for name, cause in ("wide", "UTF-8"), ("folder", "no such file"), ("absent", "no such file"):
        with pytest.raises(UsageError, match=f"{name}.toml: .*{cause}"):
            device_named(tmp_path / f"{name}.toml")


@pytest.mark.parametrize(
    "holds",
    [
        "all(all(all(a + b + c > 0 for a in weight) for b in weight) for c in weight)",
        "all(sum(weight) > 0 for a in weight)",
    ],
)
def test_loops_within_loops_run_out_of_steps(board, holds, monkeypatch):
    monkeypatch.setattr("tosa_validator.core.limits.SPARE_LIMIT_STEPS", 100_000)
    report = validate(graph(conv(i8(1, 1, 1, 4000))), board(limit(holds)))
    assert report.verdict == "undecided"
    assert re.search(rf"{RULE} .*board\.toml take too much work", report.findings[0].detail)


ATOMS = st.sampled_from(
    ["OC", "in_t", "stride", "weight", "input", "acc_type", "x", "0", "-1", "'i99999999'", "1 << 127"]
)
FORMS = [
    "({}) * ({})",
    "({}) << ({})",
    "({}) % ({})",
    "{}[{}]",
    "{}[{}:]",
    "[{}, {}]",
    "[{} for x in {}]",
    "max({}, {})",
]
FORMS += ["size({})", "sum({})", "bits({})", "abs({})", "replaced({}, 0, {})", "broadcast({}, {})", "positions({})"]
CONDITIONS = ["{} == {}", "{} < {}", "{} in {}", "fits({}, {})", "distinct({}, {})", "within(weight, {}, {})"]
VALUES = st.recursive(ATOMS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=4)


@settings(max_examples=150)
@given(st.sampled_from(CONDITIONS), VALUES, VALUES)
def test_any_limit_gives_a_verdict_or_names_itself(tmp_path_factory, form, left, right):
    path = tmp_path_factory.getbasetemp() / "random.toml"
    path.write_text(HEADER + limit(form.format(left, right), f"{{{left}}}"))
    try:
        assert set(broken(STRIDED, path)) <= {RULE, "device.undecided"}
    except UsageError as error:
        assert str(error).startswith(f"{path}: [CONV2D.mine]: ")


def test_a_limit_on_the_values_of_constants_is_asked_of_each_that_looks_alike(board):
    device = board(limit("greatest(output) < 5", owner="CONST.small"))
    small, large = const("i32", [1]), const("i32", [9])
    assert broken(op("ADD", [op("ADD", [t("i32", 1), small]), large]), device) == ["board.CONST.small"]
