"""A script that runs a command, and kills it when the script's standard input closes.

That happens however the process that holds the other end dies, so Vela cannot outlive it.
"""

import os
import subprocess
import sys
import threading

# A shell's way to report a signal as an exit status.
SIGNALLED = 128


def main() -> int:
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)

    def kill_when_closed() -> None:
        os.read(0, 1)
        child.kill()

    threading.Thread(target=kill_when_closed, daemon=True).start()
    try:
        status = child.wait()
    finally:
        child.kill()
    return SIGNALLED - status if status < 0 else status


if __name__ == "__main__":
    sys.exit(main())
