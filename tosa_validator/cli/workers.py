"""Checking files in several processes."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from tosa_validator.check.rules import UNREADABLE
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.batch import Batch
from tosa_validator.report.report import Report

# The batch of a worker process. Each makes its own, since a user's constraints cannot be pickled.
_batch: Batch
# A pool refuses more workers there.
_MOST_ON_WINDOWS = 61


def check_in_parallel(batch: Batch, paths: Sequence[str], jobs: int) -> Iterator[list[Report]]:
    """Yields the reports of each file, in order."""
    done = 0
    if os.name == "nt":
        jobs = min(jobs, _MOST_ON_WINDOWS)
    while done < len(paths):
        try:
            for reports in _in_pool(batch, paths[done:], jobs):
                done += 1
                yield reports
        except BrokenProcessPool:
            # A worker was killed, most likely for want of memory. Alone, the next file shows whether it is the cause.
            try:
                yield from _in_pool(batch, paths[done : done + 1], 1)
            except BrokenProcessPool:
                yield batch.failure(paths[done], UNREADABLE, "the process that was checking it was killed")
            done += 1


def _in_pool(batch: Batch, paths: Sequence[str], jobs: int) -> Iterator[list[Report]]:
    others = multiprocessing.active_children()
    with ProcessPoolExecutor(jobs, initializer=_start, initargs=(batch.arguments.typed, batch.with_operators)) as pool:
        try:
            for future in [pool.submit(_check, path) for path in paths]:
                yield future.result()
        except BaseException:
            # Ctrl-C must not wait for the files that are under way.
            for worker in multiprocessing.active_children():
                if worker not in others:
                    worker.kill()
            raise


def _start(typed: Mapping[str, Any], with_operators: bool) -> None:
    global _batch
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    _batch = Batch(Arguments("check", typed), typed["target"], with_operators, several=True)


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers itself."""
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _check(path: str) -> list[Report]:
    return _batch.check_file(path)
