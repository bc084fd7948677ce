"""Compiling on a second core, on a machine's first run.

A process compiles one kernel at a time. The sampler is needed last and is the same code for any factor, so a second
process puts it into the cache meanwhile. That takes 10 of the 25 CPU seconds of a first `sameas cluster`.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
from numba.core import event

from sameas.runtime.cache import cache_root
from sameas.runtime.jit import kernel
from sameas.runtime.parallel import thread_count


class _Starter(event.Listener):
    """Starts the second process when compiling begins, and waits for it when the sampler is needed."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._process: subprocess.Popen | None = None

    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].py_func.__module__).startswith("sameas.inference"):
            if self._process:
                self._process.wait()
        elif not self._process:
            with suppress(OSError):  # if it cannot start, this process compiles everything
                command, silent = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
                process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=silent, stderr=silent)
                self._process = self._stack.enter_context(process)

    def on_end(self, ended: Any) -> None:
        """Required by Numba's listener interface."""


@contextmanager
def sampler_compiled_ahead(threads: int | None) -> Iterator[None]:
    """Starts nothing unless something has to be compiled."""
    with ExitStack() as stack:
        if thread_count(threads) > 1 and cache_root():
            stack.enter_context(event.install_listener("numba:compile", _Starter(stack)))
        yield


@kernel
def _any_factor(scores: np.ndarray, first: int, second: int) -> float:
    return scores[first]


def _end_with_parent() -> None:
    """Exit when standard input closes, which happens however the parent ends."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    from sameas.inference import Neighbours, sample_partition

    threading.Thread(target=_end_with_parent, daemon=True).start()
    sample_partition(_any_factor, np.ones(3), Neighbours(np.array([0, 1, 2, 2]), np.array([1, 2])), threads=1)
