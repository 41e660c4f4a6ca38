"""Which form is taken: close or exact, for which target, and on what budget."""

import pytest

from tests.checking import checked
from tests.devices.test_own_device import limit
from tests.mapping.device_forms.forms import CLOSE, U55, U85, operators, softmax
from tests.mapping.single import INT, every_value, quantized, single
from tosa_validator import UsageError, validate
from tosa_validator.cli.main import run
from tosa_validator.formats.tflite.builder import ModelBuilder


@pytest.mark.parametrize(
    ("reader", "scale", "is_close"),
    [("MUL", 2.0**-12, True), ("MUL", 2.0**-15, False), ("QUANTIZE", 2.0**-14, True), ("EXP", 2.0**-13, False)],
)
def test_a_close_form_is_not_taken_where_its_error_could_grow(reader, scale, is_close):
    m = ModelBuilder()
    x, gate = m.input("INT16", (999,), scale=2.0**-12), m.tensor("INT16", (999,), scale=2.0**-15)
    m.op("LOGISTIC", [x], [gate])
    m.op(reader, [gate, x] if reader == "MUL" else [gate], [m.output("INT16", (999,), scale=scale)])
    assert "TABLE" in operators(m.build(), U85, close=8 * is_close)


def test_the_errors_of_close_forms_are_added_up():
    m = ModelBuilder()
    x, *gates = m.input("INT16", (999,), scale=2.0**-12), *(m.tensor("INT16", (999,), scale=2.0**-15) for _ in "ab")
    for gate in gates:
        m.op("TANH", [x], [gate])
    m.op("MUL", gates, [m.output("INT16", (999,), scale=2.0**-15)])
    # The close form has one table, and the exact one has two.
    assert operators(m.build(), U85, close=5).count("TABLE") == 3


def test_each_way_to_insist_on_exact_forms(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.tflite").write_bytes(softmax(10))

    def is_close(*flags):
        assert run(["check", "m.tflite", "-t", U85, *flags]) == 0
        return CLOSE in capsys.readouterr().out

    assert is_close()
    assert is_close("--accept", CLOSE)
    assert not is_close("--exact")
    (tmp_path / "pyproject.toml").write_text("[tool.tosa-validator]\nexact = true\n")
    assert not is_close()
    assert not validate("m.tflite", U85, exact=True).findings
    with pytest.raises(UsageError, match="exact is true or false"):
        validate("m.tflite", U85, exact="no")


def test_a_plain_target_gets_the_form_that_needs_least():
    assert validate(softmax(10), "TOSA-1.0+INT+int16+doubleround+8k").requires == "TOSA-1.0+INT+8k"
    assert "GATHER" in operators(softmax(10), INT)


def test_a_device_of_the_users_own_is_asked(tmp_path):
    device = tmp_path / "board.toml"
    device.write_text(f'name = "board"\ntarget = "{INT}"\noperators = ["TABLE"]\n')
    model = single("LEAKY_RELU", [quantized("INT8", (256,))], quantized("INT8", offset=-50), alpha=0.1)
    assert operators(model, str(device), inputs=[every_value("INT8")]) == ["TABLE"]


def large_means(count):
    """The cheaper form of each has 100,000 weights that no file holds."""
    m = ModelBuilder()
    x = m.input("INT8", (1, 7, 7, 2048), scale=0.1)
    for _ in range(count):
        m.op("MEAN", [x, m.constant([1, 2], "INT32")], [m.output("INT8", (1, 2048), scale=0.1)], keep_dims=False)
    return m.build()


def cheaper_means(count, device):
    part = checked(large_means(count), device)
    return [node.op for node in part.graph.entries[0].nodes].count("DEPTHWISE_CONV2D"), part.findings


@pytest.mark.parametrize("device", [U55, U85])
def test_a_built_in_device_needs_no_spare_steps(device, monkeypatch):
    monkeypatch.setattr("tosa_validator.core.limits.SPARE_LIMIT_STEPS", 0)
    assert cheaper_means(200, device) == (200, [])


def test_the_trials_of_a_model_share_one_budget(tmp_path, monkeypatch):
    device = tmp_path / "board.toml"
    device.write_text(f'target = "{U85}"\n' + limit("sum(weight) < 1 << 20", owner="DEPTHWISE_CONV2D.light"))
    monkeypatch.setattr("tosa_validator.core.limits.SPARE_LIMIT_STEPS", 2_000_000)
    assert cheaper_means(2, device) == (2, [])
    taken, findings = cheaper_means(20, device)
    assert 2 <= taken < 20 and findings == []
