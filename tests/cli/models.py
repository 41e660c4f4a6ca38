"""Small models for the tests of the command, the library and the formats."""

from pathlib import Path

from tosa_validator.formats.tflite.builder import ModelBuilder

ROOT = Path(__file__).resolve().parents[2]
INT = "TOSA-1.0+INT+8k"
FP = "TOSA-1.0+FP+8k"
# Markup, a terminal escape, control characters, a direction override and a byte that is not UTF-8.
HOSTILE = '</pre></title><script>document.title="run"</script><img src=x>&amp;]]>\x1b[31m\x07\n\r\u202e\udcff[a](b){0}'


def chain(*steps, shape=(1, 4), signature=None, prefix="y"):
    """An operator for each step: an ADD of that type, or else a custom operator with that code.

    Each reads the latest tensor of its type, so a model of both types is two chains side by side.
    """
    m = ModelBuilder()
    latest = {}
    for index, step in enumerate(steps):
        type = step if step in ("INT32", "FLOAT32") else "INT32"
        if type not in latest:
            latest[type] = m.input(type, shape, name="x" if not latest else "other", signature=signature)
        x, latest[type] = latest[type], m.tensor(type, shape, f"{prefix}{index}", signature=signature)
        if step == type:
            m.op("ADD", [x, x], [latest[type]])
        else:
            m.custom(step, [x], [latest[type]])
    m.outputs += latest.values()
    return m.build()


def hostile():
    return chain("INT32", HOSTILE, "FLOAT32", prefix=HOSTILE)


def open_width():
    return chain("INT32", shape=(1, 1), signature=(1, -1))


def open_batch():
    return chain("INT32", signature=(-1, 4))
