"""What every command shares: common options, notes and progress on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

import typer
from rich.console import Console

from sameas.runtime import progress

Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print no progress or notes, only warnings and errors.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seed of the random numbers.")]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Threads to use. The result is the same.", show_default="all")
]

# Markup is off because users' text must stay text.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(stderr=True, markup=False, emoji=False, highlight=False)

_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], "\N{REPLACEMENT CHARACTER}") | dict.fromkeys(b"\t\r", " ")


def printable(text: str, keep_lines: bool = False) -> str:
    """Users' text with nothing left that a terminal would obey."""
    safe = text.encode(errors="replace").decode()
    return safe.translate(_CONTROLS | {ord("\n"): "\n" if keep_lines else " "})


def say(message: str, style: str | None = None) -> None:
    stderr.print(printable(message, keep_lines=True), style=style, soft_wrap=True)


def wants_readable_view() -> bool:
    """A terminal gets a readable view, a pipe gets data."""
    return sys.stdout.isatty()


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            say(f"warning: {record.getMessage()}", "yellow")
        else:
            say(record.getMessage())


@contextmanager
def _progress_bar(description: str, total: float | None) -> Iterator[progress.Advance]:
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bar:
        stderr.show_cursor()  # or it stays hidden after a kill
        task = bar.add_task(printable(description), total=total)
        yield lambda amount: bar.advance(task, amount)


@contextmanager
def reporting(quiet: bool) -> Iterator[None]:
    """Show the library's notes and progress while a command runs."""
    handler = _Notes()
    progress.notes.setLevel(logging.WARNING if quiet else logging.INFO)
    progress.notes.addHandler(handler)
    with ExitStack() as stack:
        stack.callback(progress.notes.removeHandler, handler)
        if stderr.is_terminal and not quiet:
            stack.enter_context(progress.displayed_by(_progress_bar))
        yield
