"""A thread pool whose running jobs can be cancelled."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait

from sameas.runtime.parallel import Job, Result


class CancellablePool:
    """For jobs that may run for minutes. After an error or Ctrl-C, each stops when it next calls `check_cancelled`."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._cancelled = threading.Event()

    def check_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        if self._workers == 1 or len(jobs) < 2:
            return [work(job) for job in jobs]
        with ThreadPoolExecutor(self._workers) as pool:
            try:
                futures = [pool.submit(work, job) for job in jobs]
                pending = set(futures)
                while pending:
                    # Without a timeout, Ctrl-C cannot end the wait on Windows, or once Polars has been imported.
                    done, pending = wait(pending, timeout=0.2, return_when=FIRST_EXCEPTION)
                    for future in done:  # raise the original error, not a cancellation that it caused
                        if not isinstance(future.exception(), CancelledError):
                            future.result()
            except BaseException:
                self._cancelled.set()
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]
