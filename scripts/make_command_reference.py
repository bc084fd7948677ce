"""Write docs/commands.md from the commands' own help: `python -m scripts.make_command_reference`."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from sameas.cli.help import Entries, paragraphs, sections, usage
from sameas.cli.main import app

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"

_INTRODUCTION = """# Commands

This is what `--help` prints, with the options that commands share [listed once](#shared-options).
`sameas --version` prints the version.

Results go to standard output or to `-o`, and notes and progress to standard error. A terminal gets a readable view,
and a pipe gets data. Bad usage or input exits with status 2 and one message, which names the file, the place, the
cause and the fix.
"""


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
    return "`".join(parts)


def _list(entries: Entries) -> str:
    return "".join(f"- `{typed}`: {_as_markdown(text)}\n" for typed, text in entries)


def reference() -> str:
    commands = dict(_commands(typer.main.get_command(app), "sameas"))
    entries = {path: [one for part in sections(commands[path]).values() for one in part] for path in commands}
    uses = Counter(entry for listed in entries.values() for entry in listed if entry[0].startswith("-"))
    # Where a flag has several meanings, the commonest is the shared one.
    shared: dict[str, tuple[str, str]] = {}
    for entry, count in uses.most_common():
        if count > 1:
            shared.setdefault(_flag(entry[0]), entry)

    parts = [_INTRODUCTION]
    for path, command in commands.items():
        parts += [f"## `{' '.join([path, *usage(command)])}`\n"]
        parts += [f"{_as_markdown(paragraph)}\n" for paragraph in paragraphs(command)]
        parts.append(_list([entry for entry in entries[path] if entry not in shared.values()]))
        if common := [f"`{_flag(entry[0])}`" for entry in entries[path] if entry in shared.values()]:
            parts.append(f"Shared: {', '.join(common)}.\n")
    return "\n".join([*parts, "## Shared options\n", _list([shared[flag] for flag in sorted(shared)])])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
