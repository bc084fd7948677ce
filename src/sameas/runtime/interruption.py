"""Ctrl-C and SIGTERM end a command promptly and silently, wherever it is.

Python handles a signal only between bytecodes, and libraries can swallow its KeyboardInterrupt or turn it into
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
    """Wraps the whole life of a process. A command that sets its own handler, as `serve` does, stops itself."""
    # A shell's background job ignores Ctrl-C, and must go on doing so.
    numbers = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    # Silence the resource tracker, which would warn of the workers' semaphores after this process has gone.
    filters = ["ignore:resource_tracker:UserWarning", *filter(None, [os.environ.get("PYTHONWARNINGS")])]
    os.environ["PYTHONWARNINGS"] = ",".join(filters)
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)
    threading.Thread(target=_listen, args=(receiver, numbers, tidy_up), daemon=True).start()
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
    """Wraps a long call that holds the GIL. Signals get their default action, which ends the process at once."""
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
    _silence_stderr()
    raise KeyboardInterrupt


def _silence_stderr() -> None:
    """Later errors are only effects of the signal, so they are not shown."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _listen(receiver: socket.socket, numbers: list[signal.Signals], tidy_up: Callable[[], None]) -> None:
    while signals := receiver.recv(1):
        if signals[0] in numbers and all(signal.getsignal(number) is _unwind for number in numbers):
            time.sleep(SECONDS_TO_UNWIND)
            _end(signals[0], tidy_up)


def _end(number: int, tidy_up: Callable[[], None]) -> NoReturn:
    _silence_stderr()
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
