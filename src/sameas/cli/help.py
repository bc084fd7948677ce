"""`--help` in users' words. Typer's own shows Python's types, so that a switch seems to take a <bool>."""

import inspect
from enum import Enum
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer
from rich.padding import Padding
from rich.table import Table
from typer.core import TyperArgument, TyperCommand, TyperGroup

from sameas.cli.terminal import stdout

Entries = list[tuple[str, str]]


def use_plain_help(app: typer.Typer) -> None:
    """For the commands that `app` has by now."""
    app.info.cls = _Group
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        assert group.typer_instance is not None
        use_plain_help(group.typer_instance)


def usage(command: Any) -> list[str]:
    """What follows a command's name."""
    if isinstance(command, TyperGroup):
        return ["COMMAND"]
    pieces = [
        f"{_value_name(command, one)}{'...' * (one.nargs < 0)}"
        if one.required
        else f"[{_value_name(command, one)}{'...' * (one.nargs < 0)}]"
        for one in command.params
        if isinstance(one, TyperArgument)
    ]
    needed = [one for one in command.params if one.required and not isinstance(one, TyperArgument)]
    return [*pieces, *(f"{min(one.opts, key=len)} {_value_name(command, one)}" for one in needed), "[OPTIONS]"]


def sections(command: Any) -> dict[str, Entries]:
    """Under each heading, what to type and what it means."""
    found: dict[str, Entries] = {"Commands": [], "Arguments": [], "Options": []}
    for name, below in getattr(command, "commands", {}).items():
        found["Commands"].append((name, summary(below)))
    for one in command.params:
        if isinstance(one, TyperArgument):
            found["Arguments"].append((_value_name(command, one), _meaning(command, one)))
        elif not one.hidden:
            flags = ", ".join([*sorted(one.opts, key=len), *one.secondary_opts])
            typed = flags if one.is_flag else f"{flags} {_value_name(command, one)}"
            found.setdefault(one.rich_help_panel or "Options", []).append((typed, _meaning(command, one)))
    return {heading: entries for heading, entries in found.items() if entries}


def summary(command: Any) -> str:
    return paragraphs(command)[0]


def paragraphs(command: Any) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in (command.help or "").split("\n\n")]


def choices(command: Any, parameter: Any) -> list[str]:
    for kind in _types(command, parameter):
        if get_origin(kind) is Literal:
            return list(get_args(kind))
        if isinstance(kind, type) and issubclass(kind, Enum):
            return [member.value for member in kind]
    return []


def _types(command: Any, parameter: Any) -> list[Any]:
    """A parameter's annotation and its parts. Typer's own record of them differs from version to version."""
    found = [get_type_hints(inspect.unwrap(command.callback)).get(parameter.name)]
    for kind in found:
        found += get_args(kind)
    return found


def _value_name(command: Any, parameter: Any) -> str:
    if parameter.metavar:
        return parameter.metavar.strip("[].")
    return "NAME" if choices(command, parameter) else parameter.name.upper()


def _meaning(command: Any, parameter: Any) -> str:
    parts = [parameter.help or ""]
    if offered := choices(command, parameter):
        parts.append(f"One of: {', '.join(offered)}.")
    default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    if parameter.show_default and default is not None and not isinstance(default, bool):
        parts.append(f"Default: {default:g}." if isinstance(default, float) else f"Default: {default}.")
    if parameter.envvar:
        parts.append(f"Also read from {parameter.envvar}.")
    return " ".join(parts)


def _print_help(command: Any, path: str) -> None:
    stdout.print(" ".join(["Usage:", path, *usage(command)]), style="bold")
    for paragraph in paragraphs(command):
        stdout.print(f"\n{paragraph}")
    shown = sections(command)
    width = max(len(typed) for entries in shown.values() for typed, _ in entries)
    for heading, entries in shown.items():
        table = Table.grid(padding=(0, 2))
        table.add_column(style="cyan", no_wrap=True, min_width=width)
        table.add_column(overflow="fold")
        for entry in entries:
            table.add_row(*entry)
        stdout.print(f"\n{heading}:", style="bold")
        stdout.print(Padding(table, (0, 0, 0, 2), expand=False))
    if "Commands" in shown:
        stdout.print(f"\n{path} COMMAND --help says more about each.")


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return usage(self)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _print_help(self, ctx.command_path)


class _Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _print_help(self, ctx.command_path)
