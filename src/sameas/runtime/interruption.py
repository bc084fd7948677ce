"""Ctrl-C and SIGTERM end a command promptly and silently, wherever it is.

Python hears of a signal only between its own steps, and libraries can swallow its KeyboardInterrupt or turn it into
another error. So a thread listens too, and ends the process if unwinding has not. That is safe, since every store
survives a kill.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

SECONDS_TO_UNWIND = 0.5

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_received: list[int] = []


@contextmanager
def stopping_promptly(tidy_up: Callable[[], None]) -> Iterator[None]:
    """For the whole life of a process. A command that sets a handler of its own, as `serve` does, sees to its end."""
    # A shell's background job ignores Ctrl-C, and must go on doing so.
    numbers = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    # Workers' semaphores are removed by a process that otherwise warns of them, after this one has gone.
    filters = ["ignore:resource_tracker:UserWarning", *filter(None, [os.environ.get("PYTHONWARNINGS")])]
    os.environ["PYTHONWARNINGS"] = ",".join(filters)
    listening, ringing = socket.socketpair()
    ringing.setblocking(False)
    signal.set_wakeup_fd(ringing.detach(), warn_on_full_buffer=False)
    threading.Thread(target=_listen, args=(listening, numbers, tidy_up), daemon=True).start()
    for number in numbers:
        signal.signal(number, _unwind)
    try:
        yield
    except BaseException as error:
        if _received and not (isinstance(error, SystemExit) and not error.code):
            _end(_received[0], tidy_up)
        raise


@contextmanager
def holding_the_gil() -> Iterator[None]:
    """Around a long call during which no thread can listen. The system itself then ends a command, with no tidying."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in _SIGNALS if is_main and signal.getsignal(number) is _unwind]
    for number in numbers:
        signal.signal(number, signal.SIG_DFL)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, _unwind)


def _unwind(number: int, frame: object) -> None:
    _received.append(number)
    _fall_silent()
    raise KeyboardInterrupt


def _fall_silent() -> None:
    """What fails from here on fails because of the signal."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _listen(listening: socket.socket, numbers: list[signal.Signals], tidy_up: Callable[[], None]) -> None:
    while signals := listening.recv(1):
        if signals[0] in numbers and all(signal.getsignal(number) is _unwind for number in numbers):
            time.sleep(SECONDS_TO_UNWIND)
            _end(signals[0], tidy_up)


def _end(number: int, tidy_up: Callable[[], None]) -> NoReturn:
    _fall_silent()
    # Workers end with their parent, but one that is still starting would first finish its imports.
    if children := getattr(sys.modules.get("multiprocessing"), "active_children", None):
        for worker in children():
            worker.kill()
    tidy_up()
    if os.name == "posix":
        import ctypes

        # A shell's loop stops only if its command died of the signal. `signal.signal` serves only the main thread.
        ctypes.pythonapi.PyOS_setsig(int(number), None)
        os.kill(os.getpid(), number)
        time.sleep(0.1)
    os._exit(128 + number)
