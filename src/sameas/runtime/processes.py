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
from contextlib import contextmanager
from itertools import chain
from types import ModuleType
from typing import Any, TypeVar

from sameas.errors import SameasError
from sameas.runtime.parallel import map_in_pool

Job = TypeVar("Job")
Result = TypeVar("Result")

# Workers take about a second to start, so short work never starts them.
SECONDS_ALONE = 2.0
_MOST_ON_WINDOWS = 61  # Python refuses more
_hiding_the_script = threading.Lock()


def process_map(work: Callable[[Job], Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    """`map`, in order. It moves to worker processes once the work has taken `SECONDS_ALONE`."""
    waiting, spent = iter(jobs), 0.0
    for job in waiting:
        if workers > 1 and spent >= SECONDS_ALONE:
            yield from map_in_workers(process_pool(workers), work, chain([job], waiting), workers + 2)
            return
        started = time.monotonic()
        result = work(job)
        spent += time.monotonic() - started
        yield result


def map_in_workers(
    pool: ProcessPoolExecutor, work: Callable[[Job], Result], jobs: Iterable[Job], in_flight: int
) -> Iterator[Result]:
    """`map_in_pool`, with an error that users can act on if a worker is killed."""
    try:
        yield from map_in_pool(pool, work, jobs, in_flight)
    except BrokenProcessPool as error:
        raise SameasError(
            "A worker process was ended, perhaps for lack of memory. "
            "Run again with fewer --threads or, for a build, a smaller --memory."
        ) from error


def process_pool(workers: int, start: Callable[..., object] | None = None, *arguments: object) -> ProcessPoolExecutor:
    """Workers that are spawned, on every system, and first call `start(*arguments)`.

    They never run the user's script, leave Ctrl-C to their parent, and end with it even if it is killed.
    """
    count = min(workers, _MOST_ON_WINDOWS) if os.name == "nt" else workers
    return _Pool(count, multiprocessing.get_context("spawn"), _start_worker, (start, arguments))


class _Pool(ProcessPoolExecutor):
    def submit(self, work: Callable[..., Result], /, *arguments: Any, **options: Any) -> Future[Result]:
        """Any call may start a worker."""
        with _script_hidden(), _ctrl_c_blocked():
            return super().submit(work, *arguments, **options)


@contextmanager
def _script_hidden() -> Iterator[None]:
    """A spawned process imports its parent's main module, which would run a script with no `__main__` guard again."""
    with _hiding_the_script:
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = script


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A new worker inherits the block. Ctrl-C during its imports would otherwise print a traceback."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(start: Callable[..., object] | None, arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if start:
        start(*arguments)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
