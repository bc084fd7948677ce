"""Work that holds the GIL, spread over processes."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain
from types import ModuleType
from typing import TypeVar

from sameas.errors import SameasError

Job = TypeVar("Job")
Result = TypeVar("Result")

# Workers take about a second to start, so short work never starts them.
SECONDS_ALONE = 2.0
_MOST_ON_WINDOWS = 61  # Python refuses more


def process_map(work: Callable[[Job], Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    """`map`, in order, with few jobs in flight."""
    waiting, spent = iter(jobs), 0.0
    for job in waiting:
        if workers > 1 and spent >= SECONDS_ALONE:
            yield from _in_workers(work, chain([job], waiting), workers)
            return
        started = time.monotonic()
        result = work(job)
        spent += time.monotonic() - started
        yield result


def process_pool(workers: int, start: Callable[..., object], *arguments: object) -> ProcessPoolExecutor:
    """Workers that are spawned, on every system, and first call `start(*arguments)`."""
    count = min(workers, _MOST_ON_WINDOWS) if os.name == "nt" else workers
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), start, arguments)


def _in_workers(work: Callable[[Job], Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    pool = process_pool(workers, follow_parent)
    pending: list[Future[Result]] = []
    try:
        for job in jobs:
            # A new worker would run the user's script again, and with it this work.
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                pending.append(submit(pool, work, job))
            finally:
                sys.modules["__main__"] = script
            if len(pending) > workers + 1:
                yield pending.pop(0).result()
        while pending:
            yield pending.pop(0).result()
    except BrokenProcessPool as error:
        raise SameasError(
            "A worker process was ended, perhaps for lack of memory. "
            "Run again with fewer --threads, or build with a smaller --memory."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def submit(pool: ProcessPoolExecutor, work: Callable[..., Result], *arguments: object) -> Future[Result]:
    """A worker that this starts inherits deafness to Ctrl-C, which would otherwise break its imports noisily."""
    if sys.platform == "win32":
        return pool.submit(work, *arguments)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return pool.submit(work, *arguments)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def follow_parent() -> None:
    """In a worker: leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
