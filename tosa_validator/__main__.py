"""The process of `tosa-validate`, or of `python -m tosa_validator`."""

import gc
import os
import sys

from tosa_validator import precompiled


def main() -> None:
    # The collector would scan the modules and then a growing graph again and again, and find nothing.
    gc.disable()
    # We ask nothing of numpy's BLAS, whose threads cost time and memory, and end the process if they cannot start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    precompiled.install()
    from tosa_validator.cli.main import run

    if sys.stdout is not None:
        # Buffered whatever PYTHONUNBUFFERED says, since an unbuffered stream may write a part only, in silence.
        sys.stdout = open(1, "w", encoding=sys.stdout.encoding, errors="backslashreplace", closefd=False)  # noqa: SIM115
    # All output has been flushed by then, and freeing a graph object by object takes a tenth of its check.
    os._exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
