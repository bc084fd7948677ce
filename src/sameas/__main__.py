"""The `sameas` command as a process."""

import gc
import glob
import io
import os
import sys

from sameas.formats.storage.drafts import remove_own
from sameas.runtime.interruption import stopping_promptly


def run() -> None:
    # Imports, compiling and readers make many objects and few cycles. Searching for those costs a tenth of the time.
    gc.set_threshold(50_000, 20, 100)
    # A thread that returns from a kernel would wait 5 ms for the GIL whenever another runs Python.
    sys.setswitchinterval(0.0005)
    _open_closed_streams()
    with stopping_promptly(remove_own):
        from sameas.cli.main import main

        _accept_any_text()
        try:
            main(_with_wildcards_expanded(sys.argv[1:]) if os.name == "nt" else None)
        finally:
            gc.freeze()  # or Python searches once more as it ends


def _open_closed_streams() -> None:
    """A scheduler may start a command without them."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115, PTH123


def _accept_any_text() -> None:
    """Files and pipes get the same bytes on every system. A terminal gets ? for what it cannot show."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        if sys.stdout.isatty():
            sys.stdout.reconfigure(errors="replace")
        else:
            sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def _with_wildcards_expanded(arguments: list[str]) -> list[str]:
    """The shells of Windows leave * and ? to the program. Typer would also rewrite $, %, ~ and brackets in texts."""
    expanded: list[str] = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        is_pattern = before != "--text" and ("*" in argument or "?" in argument)
        expanded += is_pattern and sorted(glob.glob(argument.replace("[", "[[]"))) or [argument]  # noqa: PTH207
    return expanded


if __name__ == "__main__":
    run()
