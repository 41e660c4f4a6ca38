"""python -m fuzz HARNESS FOLDER [libFuzzer's flags]. FOLDER keeps the corpus and each input that fails."""

import argparse
import random
import re
from pathlib import Path

import atheris

# Instrumented code runs five times slower or more, so this timeout stands for about 5 s.
_FLAGS = ["-max_total_time=600", "-timeout=25", "-rss_limit_mb=1024", "-print_final_stats=1"]
_EDGES = (0, 1, 2, 64, 0xFF, 0x7FFF, 0x10000, 0x7F800000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF)
_WORD = re.compile(rb"((?<=\d)x|[a-zA-Z_][\w.]*|-?\d+(?:\.\d*(?:e[-+]?\d+)?)?)")
_NUMBERS = b"0 1 2 3 -1 -2 32 64 128 -129 8193 2147483647 -2147483648 4294967296 9223372036854775807 ? 1.0e999 -0.0"
_NAMES = b"i1 i4 i8 ui8 i16 i32 i48 i64 f16 bf16 f32 f64 index f8E4M3FN f4E2M1FN f8E8M0FNU true false"


def mutate_in_place(data: bytes, max_size: int, seed: int) -> bytes:
    """Mostly keeps the length, since an insertion spoils every offset of a flatbuffer that spans it."""
    rng = random.Random(seed)
    if len(data) < 8 or rng.random() < 0.1:
        return bytes(atheris.Mutate(data, max_size))
    words = memoryview(bytearray(data[: len(data) & ~3])).cast("I")
    # A small word is more often a dimension, an index or an option than an offset.
    at = min(rng.choices(range(len(words)), k=rng.choice((1, 3))), key=lambda each: (words[each] - 1) % (1 << 32))
    changed = int.from_bytes(atheris.Mutate(words[at : at + 1].tobytes(), 4), "little")
    near = words[at] + rng.choice((-1, 1)) * rng.choice((1, 1, 4, 1 << 8, 1 << 16, 1 << 24))
    words[at] = rng.choice((changed, near % (1 << 32), rng.choice(_EDGES), rng.choice(words)))
    return words.tobytes() + data[len(data) & ~3 :]


def mutate_words(data: bytes, max_size: int, seed: int) -> bytes:
    """Often changes a whole name or number, in one place or in all, so that the text gets past the parser."""
    rng = random.Random(seed)
    parts = _WORD.split(data)
    if len(parts) < 3 or rng.random() < 0.4:
        return bytes(atheris.Mutate(data, max_size))
    at = rng.randrange(1, len(parts), 2)
    old, everywhere = parts[at], rng.random() < 0.5
    new = rng.choice((_NAMES if old[:1].isalpha() else _NUMBERS).split() if rng.random() < 0.7 else parts[1::2])
    changed = (new if part == old and (everywhere or index == at) else part for index, part in enumerate(parts))
    return b"".join(changed)[:max_size]


def main() -> None:
    # Most modules are imported on first use, so the whole run is within this.
    with atheris.instrument_imports(include=["tosa_validator", "tosa_rules", "tosa_language", "codegen"]):
        from fuzz.harnesses import HARNESSES

        parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
        parser.add_argument("harness", choices=HARNESSES)
        parser.add_argument("folder", type=Path)
        arguments, flags = parser.parse_known_args()
        harness, corpus = HARNESSES[arguments.harness], arguments.folder / "corpus"
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(harness.seeds()):
            (corpus / f"seed-{number}").write_bytes(seed)
            harness.run(seed)  # Instrumenting an import is slow, and would count against the timeout.
        command = ["fuzz", *_FLAGS, f"-artifact_prefix={arguments.folder}/", *flags, str(corpus)]
        atheris.Setup(command, harness.run, custom_mutator=mutate_in_place if harness.is_flatbuffer else mutate_words)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
