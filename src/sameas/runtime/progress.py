"""How the library says what it is doing. It is silent until a caller installs a display."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

notes = logging.getLogger("sameas")
"""`info` for what happened, `warning` for what the user should check."""

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A stage of work. The value it yields takes the amount just done, and may be called from any thread."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda amount: None)


@contextmanager
def displayed_by(display: Display | None) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def silently() -> AbstractContextManager[None]:
    """Hide the tasks within one whose progress covers them all."""
    return displayed_by(None)
