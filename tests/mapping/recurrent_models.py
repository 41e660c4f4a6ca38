"""Small recurrent models with seeded weights."""

import numpy as np

from tosa_validator.formats.tflite.builder import ModelBuilder

BATCH, STEPS, DEPTH, UNITS, PROJECTED = 2, 3, 5, 4, 3


class FloatModel(ModelBuilder):
    """`weights` is the type that matrices are stored in. INT8 and UINT8 make a hybrid model."""

    def __init__(self, weights="FLOAT32"):
        super().__init__()
        self.rng = np.random.default_rng(0)
        self.weight_type = weights

    def real(self, *shape):
        return self.constant(self.rng.uniform(-1, 1, shape).astype(np.float32))

    def weights(self, *shape):
        if self.weight_type == "FLOAT32":
            return self.real(*shape)
        return self.constant(self.rng.integers(-127, 128, shape), self.weight_type, scale=1 / 256)

    def sequence(self, time_major, depth=DEPTH):
        return self.input("FLOAT32", (STEPS, BATCH, depth) if time_major else (BATCH, STEPS, depth))

    def state(self, width):
        return self.tensor("FLOAT32", (BATCH, width), variable=True)

    def rnn_cell(self, depth=DEPTH):
        return [self.weights(UNITS, depth), self.weights(UNITS, UNITS), self.real(UNITS), self.state(UNITS)]

    def lstm_cell(self, features, depth=DEPTH):
        width = PROJECTED if "projection" in features else UNITS
        recurrent = (UNITS,) if "diagonal" in features else (UNITS, width)
        return [
            *per_gate(features, lambda: self.weights(UNITS, depth)),
            *per_gate(features, lambda: self.weights(*recurrent)),
            *per_gate(features, lambda: self.weights(UNITS) if "peephole" in features else None)[:3],
            *per_gate(features, lambda: self.real(UNITS)),
            *([self.weights(width, UNITS), self.real(width)] if "projection" in features else [None, None]),
        ]

    def lstm_states(self, features):
        return [self.state(PROJECTED if "projection" in features else UNITS), self.state(UNITS)]


def per_gate(features, make):
    return [None if "cifg" in features else make(), make(), make(), make()]


def clips(features):
    return {"cell_clip": 0.4, "proj_clip": 0.3} if "clip" in features else {}


def integer_lstm(op, features="", type="INT8", cell_scale=2**-12, intermediates=True, units=16, **options):
    m, rng = ModelBuilder(), np.random.default_rng(0)
    width = units // 2 if "projection" in features else units
    wide = 256 if type == "INT16" else 1
    hidden = {"scale": 0.0071 / wide, "zero_point": 0 if type == "INT16" else -9}

    def random(type, bound, *shape, scale, times=1):
        return m.constant(rng.integers(-bound, bound, shape) * times, type, scale=scale * rng.uniform(0.5, 1))

    def optional(feature, make):
        return per_gate(features, make) if feature in features else [None] * 4

    shape = (BATCH, DEPTH) if op == "LSTM" else (BATCH, STEPS, DEPTH)
    operands = [
        m.input(type, shape, scale=0.03 / wide, zero_point=0 if type == "INT16" else 11),
        *per_gate(features, lambda: random("INT8", 127, units, DEPTH, scale=0.012)),
        *per_gate(features, lambda: random("INT8", 127, units, width, scale=0.008)),
        *optional("peephole", lambda: random("INT16", 32767, units, scale=2**-15))[:3],
        *per_gate(features, lambda: random("INT64" if wide > 1 else "INT32", 5000, units, scale=1e-4, times=wide)),
        random("INT8", 127, width, units, scale=0.005) if "projection" in features else None,
        random("INT32", 5000, width, scale=1e-4) if "projection" in features else None,
        m.tensor(type, (BATCH if not options.get("time_major") else STEPS, width), variable=True, **hidden),
        m.tensor("INT16", (BATCH if not options.get("time_major") else STEPS, units), variable=True, scale=cell_scale),
        *optional("norm", lambda: random("INT16", 32767, units, scale=2**-14)),
    ]
    inner = [m.tensor("INT16", (0,), scale=rng.uniform(2e-4, 6e-4)) for _ in range(4)]
    inner.append(m.tensor("INT8", (0,), **({"scale": 0.008, "zero_point": 5} if "projection" in features else hidden)))
    options |= {"fused_activation_function": "TANH", **clips(features)}
    m.op(op, operands, [m.output(type, (), **hidden)], inner if intermediates else (), **options)
    return m
