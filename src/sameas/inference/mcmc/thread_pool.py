"""The threads that chains run on."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait

from sameas.parallel import Job, Result


class Crew:
    """Threads for jobs that may run for minutes: after an error or Ctrl-C they all stop at their next `pause`."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._stopping = threading.Event()

    def pause(self) -> None:
        if self._stopping.is_set():
            raise CancelledError

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        if self._workers == 1 or len(jobs) < 2:
            return [work(job) for job in jobs]
        with ThreadPoolExecutor(self._workers) as pool:
            try:
                futures = [pool.submit(work, job) for job in jobs]
                pending = set(futures)
                while pending:
                    # An endless wait never sees Ctrl-C once Polars has installed its signal handler, nor on Windows.
                    done, pending = wait(pending, timeout=0.2, return_when=FIRST_EXCEPTION)
                    for future in done:
                        if not isinstance(future.exception(), CancelledError):  # wait for the error that caused it
                            future.result()
            except BaseException:
                self._stopping.set()
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]
