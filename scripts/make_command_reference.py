"""Write docs/commands.md from the commands' own help: `python -m scripts.make_command_reference`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from sameas.cli.help import Entries, paragraphs, sections, usage
from sameas.cli.main import app

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"

_INTRODUCTION = """# Commands

This is what `--help` prints for each command. `sameas --version` prints the version.

Results go to standard output or to `-o`, and notes and progress to standard error. A terminal gets a readable view,
and a pipe gets data. Bad usage or input exits with status 2 and one message, which names the file, the place, the
cause and the fix.
"""
_SHARED = ("--sheet", "--encoding", "--separator", "--header-row", "--guard-formulas", "--seed", "--threads", "--quiet")


def _commands(command: Any, path: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield path, command
    for name, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{path} {name}")


def _flag(typed: str) -> str:
    return next(iter(re.findall(r"--[\w-]+", typed)), typed)


def _as_markdown(text: str) -> str:
    """Flags become code, and nothing else is taken for markup."""
    parts = text.split("`")
    parts[::2] = [re.sub(r"([*<\[])", r"\\\1", part) for part in parts[::2]]
    parts[::2] = [re.sub(r"(?<![\w-])(--[a-z][\w-]*|-o\b)", r"`\1`", part) for part in parts[::2]]
    return "`".join(parts).replace("|", "\\|")


def _table(entries: Entries) -> str:
    return "| | meaning |\n|---|---|\n" + "".join(f"| `{typed}` | {_as_markdown(text)} |\n" for typed, text in entries)


def reference() -> str:
    parts: list[str] = []
    shared: dict[str, tuple[str, str]] = {}
    for path, command in _commands(typer.main.get_command(app), "sameas"):
        own, common = [], []
        for entry in (entry for entries in sections(command).values() for entry in entries):
            is_common = _flag(entry[0]) in _SHARED and shared.setdefault(_flag(entry[0]), entry) == entry
            (common if is_common else own).append(entry)
        parts += [f"## {path}\n", f"`{' '.join([path, *usage(command)])}`\n"]
        parts += [f"{_as_markdown(paragraph)}\n" for paragraph in paragraphs(command)]
        parts.append(_table(own))
        if common:
            parts.append(f"[Common options](#common-options): {', '.join(f'`{_flag(one)}`' for one, _ in common)}.\n")
    return "\n".join([_INTRODUCTION, *parts, "## Common options\n", _table([shared[flag] for flag in _SHARED])])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
