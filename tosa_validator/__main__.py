"""The process of `tosa-validate`, or of `python -m tosa_validator`."""

import gc
import os
import sys
from contextlib import redirect_stdout, suppress

from tosa_validator.cli.main import run


def main() -> int:
    # The collector would scan a growing graph again and again, and find nothing.
    gc.disable()
    # The threads of numpy's BLAS cost more time and memory than they save us, and end the process if they cannot start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.stdout is None:
        return run(sys.argv[1:])
    # Buffered whatever PYTHONUNBUFFERED says, since an unbuffered stream may write a part only, in silence.
    stream = open(1, "w", encoding=sys.stdout.encoding, errors="backslashreplace", closefd=False)  # noqa: SIM115
    try:
        with redirect_stdout(stream):
            return run(sys.argv[1:])
    finally:
        gc.freeze()  # Or Python would scan every object as it exits, although the collector is off.
        with suppress(OSError):  # A write that failed has been reported, and Python would try it again as it exits.
            stream.close()


if __name__ == "__main__":
    sys.exit(main())
