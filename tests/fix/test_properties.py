"""Random models, built from what `fix` mends, give the same results in LiteRT once they are fixed."""

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.fix.fixing import assert_same, fixed, main_of, quantized, random_values, then
from tests.fix.test_shapes import flattened
from tests.oracles import run_litert
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.table_reader import read_tables
from tosa_validator.formats.tflite.writer import Writer

FORMS = st.tuples(st.sampled_from(["INT8", "UINT8", "INT16"]), st.sampled_from([0.03, 0.05, 0.25]), st.integers(0, 9))


def moved(draw, m, x):
    for builtin in draw(st.lists(st.sampled_from(["TRANSPOSE", "RESHAPE", "EXPAND_DIMS"]), max_size=2)):
        if builtin == "TRANSPOSE":
            order = draw(st.permutations(range(len(x.shape))))
            x = then(m, builtin, [x, m.constant(order)], shape=[x.shape[axis] for axis in order])
        elif builtin == "RESHAPE":
            x = then(m, builtin, [x, m.constant([2, -1])], shape=(2, np.prod(x.shape) // 2))
        elif len(x.shape) < 4:
            x = then(m, builtin, [x, m.constant(0)], shape=(1, *x.shape))
    return x


def an_input(draw, m):
    type, scale, zero_point = draw(FORMS)
    zero_point *= type != "INT16"
    kind = draw(st.sampled_from(["float", "open", "integer", "tokens"]))
    if kind == "integer":
        return m.input(type, (2, 6), scale=scale, zero_point=zero_point)
    if kind == "tokens":
        table = m.constant(np.arange(0, 120, 10, type.lower()).reshape(4, 3), scale=scale, zero_point=zero_point)
        tokens = then(m, "RESHAPE", [m.input("INT64", (2, 2)), m.constant([4])], shape=(4,))
        return then(m, "GATHER", [table, tokens], shape=(4, 3))
    x = m.input("FLOAT32", (1, 2, 6), signature=(-1, 2, 6) if kind == "open" else None)
    if kind == "open":
        x = then(m, "RESHAPE", [flattened(m, x), m.constant([3, 4])], shape=(3, 4))
    return quantized(m, moved(draw, m, x), type, scale, zero_point)


def an_output(draw, m, x):
    kind = draw(st.sampled_from(["float", "integer", "index"]))
    if kind == "index" and x.type != "INT16":
        x = then(m, "RESHAPE", [x, m.constant([4, 3])], shape=(4, 3))
        return moved(draw, m, then(m, "ARG_MAX", [x, m.constant(1)], "INT64", (4,), output_type="INT64"))
    return moved(draw, m, then(m, "DEQUANTIZE", [x], "FLOAT32")) if kind == "float" else x


@st.composite
def models(draw):
    m = ModelBuilder()
    values = [an_input(draw, m) for _ in range(draw(st.integers(1, 3)))]
    for builtin in draw(st.lists(st.sampled_from(["MUL", "MAXIMUM"]), max_size=3)):
        values.append(then(m, builtin, [draw(st.sampled_from(values))] * 2))
    # Every input is read, since no target of integers takes a float input that nothing converts.
    sources = [*values, *draw(st.lists(st.sampled_from(values), max_size=2))]
    m.outputs += dict.fromkeys(an_output(draw, m, x) for x in draw(st.permutations(sources)))
    m.signature("serve")
    return m


@given(models(), st.integers(0, 99))
def test_a_fixed_model_equals_the_original_and_needs_no_more(model, seed):
    data, changes = fixed(model)
    assert_same(model, data, changes, seed)
    assert fixed(data) == (data, ())


@given(models(), st.data())
def test_a_cut_model_gives_what_the_whole_one_held_there(model, source):
    whole = fixed(model)[0]
    old = main_of(whole)
    assume(old.operators)
    end = source.draw(st.sampled_from(old.operators))
    cut = fixed(whole, cut_after=[end.location.index])[0]
    names = [tensor.name for tensor in main_of(cut).outputs]
    assert end.outputs[0].name in names

    root, _ = read_tables(whole)
    indices = {tensor.name: tensor.index for tensor in old.tensors}
    root["subgraphs"][0]["outputs"] = [indices[name] for name in names]
    tapped = b"".join(Writer().pieces(root))
    rng = np.random.default_rng(0)
    values = {tensor.name: random_values(tensor, rng) for tensor in old.inputs}
    wanted, got = (run_litert(data, [[values[t.name] for t in main_of(data).inputs]]) for data in (tapped, cut))
    np.testing.assert_equal(got, wanted)
