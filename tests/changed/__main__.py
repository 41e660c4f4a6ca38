"""Changes one thing in each of many valid models, and holds our verdicts against the runtimes.

    python -m tests.changed SEED COUNT [--keep FOLDER]

Prints each model that is silent or falsely blamed, and the totals at the end or on Ctrl-C.
Exits with 1 if there was any.
"""

import argparse
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.changed.judging import judge
from tests.changed.sampling import changed_model
from tosa_validator.core.worker import Worker


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--keep", type=Path, help="a folder in which to save those models, as NUMBER.tflite")
    arguments = parser.parse_args()
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    totals, wrong = Counter(), 0
    with suppress(KeyboardInterrupt), Worker() as worker:
        for number in range(arguments.count):
            change, trial = changed_model(arguments.seed, number)
            outcome = judge(trial, worker)
            totals[outcome.kind] += 1
            if outcome.is_wrong:
                wrong += 1
                print(f"{number}: {change}: {outcome.kind}: {outcome.detail}", flush=True)
                if arguments.keep:
                    (arguments.keep / f"{number}.tflite").write_bytes(trial.model)
    for kind, count in totals.most_common():
        print(f"{count:>8,} {kind}")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
