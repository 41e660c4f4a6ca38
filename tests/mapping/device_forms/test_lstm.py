"""The forms that a device gets for an integer LSTM."""

import numpy as np
import pytest

from tests.mapping.device_forms.forms import EVERY_INT16, U55, operators
from tests.mapping.recurrent_models import integer_lstm
from tests.mapping.single import INT
from tests.oracles import run_reference
from tosa_rules import parse_target
from tosa_validator.graph.nodes import Graph, Region, Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.shared_steps.exponentials import as_nodes, lstm_gate, lstm_gate_table


def test_an_integer_lstm_needs_no_gather():
    assert "GATHER" not in operators(integer_lstm("UNIDIRECTIONAL_SEQUENCE_LSTM").build(), U55, steps=2)


@pytest.mark.parametrize(("name", "bits"), [("logistic", 3), *(("tanh", bits) for bits in range(7))])
def test_a_computed_gate_is_its_table(name, bits):
    g, x = Builder(parse_target(INT), None, 1000), Tensor("i32", (65536,))
    graph = Graph([Region("main", [x], g.nodes, [lstm_gate(as_nodes(g), name, bits, x)])], version="1.0")
    [[got]] = run_reference(graph, [[EVERY_INT16]])
    assert (got == np.frombuffer(lstm_gate_table(name, bits), "<i2")).all()
