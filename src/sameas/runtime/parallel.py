"""Threads over compiled kernels, which release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import islice
from queue import Queue
from threading import Event, Thread
from typing import Any, TypeVar

from sameas.errors import SameasError

Job = TypeVar("Job")
Result = TypeVar("Result")
Other = TypeVar("Other")


def thread_count(threads: int | None) -> int:
    """The number asked for, or every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads < 1:
        raise SameasError(f"threads must be 1 or more, not {threads}.")
    return threads


def ordered_map(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int | None) -> Iterator[Result]:
    """`map` on a thread pool. Only a few jobs are in flight, so streams stay bounded and Ctrl-C is prompt."""
    workers = thread_count(threads)
    if workers == 1:
        yield from map(work, jobs)
        return
    yield from map_in_pool(ThreadPoolExecutor(workers), work, jobs, 4 * workers)


def both(one: Callable[[], Result], other: Callable[[], Other], threads: int | None) -> tuple[Result, Other]:
    """Two jobs at once."""
    jobs: list[Callable[[], Any]] = [one, other]
    first, second = ordered_map(lambda job: job(), jobs, threads)
    return first, second


def map_in_pool(pool: Executor, work: Callable[[Job], Result], jobs: Iterable[Job], in_flight: int) -> Iterator[Result]:
    """`pool.map`, but it takes jobs only as results are taken. The pool is shut down at the end."""
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) >= in_flight:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class _ReadAhead:
    """An iterator run on a thread of its own, at most `ahead` items before its reader."""

    def __init__(self, stream: Iterable, ahead: int) -> None:
        self._items: Queue[tuple[bool, Any]] = Queue(ahead + 1)
        self._stopped = Event()
        self._thread = Thread(target=self._run, args=(stream,), daemon=True)
        self._thread.start()

    def _run(self, stream: Iterable) -> None:
        try:
            for item in stream:
                self._items.put((True, item))
                if self._stopped.is_set():
                    return
            self._items.put((False, None))
        except BaseException as error:
            self._items.put((False, error))

    def __iter__(self) -> Iterator:
        while (item := self._items.get())[0]:
            yield item[1]
        if item[1]:
            raise item[1]

    def stop(self) -> None:
        self._stopped.set()
        while not self._items.empty():
            self._items.get()
        self._thread.join(timeout=5)  # it may be waiting on a pipe


def ordered_streams(streams: Iterable[Iterable[Result]], threads: int | None, ahead: int) -> Iterator[Result]:
    """The streams one after the other, while the next few are already being read, each up to `ahead` items."""
    streams = iter(streams)
    running = deque(_ReadAhead(stream, ahead) for stream in islice(streams, thread_count(threads)))
    try:
        while running:
            yield from running[0]
            running.popleft()
            running.extend(_ReadAhead(stream, ahead) for stream in islice(streams, 1))
    finally:
        for reader in running:
            reader.stop()


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(total)` into (start, stop) jobs."""
    return [(start, min(start + size, total)) for start in range(0, total, size)]
