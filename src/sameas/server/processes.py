"""A pool of worker processes that each hold an object, so that its work never holds the server's GIL."""

import asyncio
import logging
import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any

from sameas.runtime.processes import process_pool
from sameas.runtime.progress import notes
from sameas.server.messages import Refusal

SPAWN = multiprocessing.get_context("spawn")

_served: Any


class WorkerPool:
    """Up to `count` processes, started as they are needed. Each calls `make` once, and serves what that returns."""

    def __init__(self, count: int, make: Callable[[], Any]) -> None:
        self._count, self._make, self._is_closed = count, make, False
        self._open()

    def _open(self) -> None:
        self._workers_end, self._stop_pipe = SPAWN.Pipe(duplex=False)
        self._pool = process_pool(self._count, _start, self._workers_end, self._make)

    async def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Run `method(served, *arguments)` in a worker. If a worker has died, the pool is replaced."""
        pool = self._pool
        try:
            if not self._is_closed:
                return await asyncio.wrap_future(pool.submit(_call, method, *arguments))
        except BrokenProcessPool:
            if pool is self._pool and not self._is_closed:
                self._end()
                self._open()
        raise Refusal(503, "The process that did this work has stopped, perhaps for lack of memory. Try again.")

    async def wait_for_one(self) -> None:
        with suppress(Refusal):
            await self.call(id)

    def close(self) -> None:
        """End the processes, even in the midst of work."""
        self._is_closed = True
        self._end()

    def _end(self) -> None:
        self._stop_pipe.close()
        self._pool.shutdown(wait=False)


def _start(stop_pipe: Any, make: Callable[[], Any]) -> None:
    global _served
    # The main process has already logged the same notes.
    notes.setLevel(logging.ERROR)
    threading.Thread(target=_exit_when_closed, args=(stop_pipe,), daemon=True).start()
    _served = make()


def _exit_when_closed(stop_pipe: Any) -> None:
    """A pool cannot end work in progress, so the server closes this pipe instead."""
    with suppress(EOFError, OSError):
        stop_pipe.recv_bytes()
    os._exit(0)


def _call(method: Callable[..., Any], *arguments: Any) -> Any:
    return method(_served, *arguments)
