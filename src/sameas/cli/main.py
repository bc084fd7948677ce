"""The `sameas` command."""

import errno
import os
import sys
from contextlib import suppress
from copy import copy
from typing import Annotated, NoReturn

import typer

from sameas.cli.clustering.audit import audit
from sameas.cli.clustering.cluster import cluster
from sameas.cli.clustering.match import match
from sameas.cli.clustering.train import train_cluster
from sameas.cli.convert import convert
from sameas.cli.evaluation.evaluate import evaluate
from sameas.cli.help import use_plain_help
from sameas.cli.kb.commands import kb
from sameas.cli.kb.coverage import coverage
from sameas.cli.linking.link import link
from sameas.cli.linking.train import train_link
from sameas.cli.serve import serve
from sameas.cli.terminal import say
from sameas.errors import SameasError
from sameas.formats.tables.databases.places import hide_addresses

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
train = typer.Typer(no_args_is_help=True, help="Learn a model from labels.")
app.add_typer(train, name="train")
app.add_typer(kb, name="kb")
kb.command()(coverage)
app.command()(link)
app.command()(cluster)
app.command()(match)
app.command()(audit)
app.command()(serve)
app.command()(evaluate)
app.command()(convert)
train.command("link")(train_link)
train.command("cluster")(train_cluster)
use_plain_help(app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sameas {version('sameas')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Which of these are the same thing? Link names in text to a knowledge base, and de-duplicate records."""


def _only_named_command(arguments: list[str]) -> typer.Typer:
    """The app with only the command that is named, since Typer prepares the options of every one on each run."""
    one = copy(app)
    one.registered_groups = []
    one.registered_commands = [
        command
        for command in app.registered_commands
        if command.callback and [command.callback.__name__] == arguments[:1]
    ]
    return one if one.registered_commands else app


def main(arguments: list[str] | None = None) -> None:
    try:
        try:
            given = hide_addresses(sys.argv[1:] if arguments is None else arguments)
            _only_named_command(given)(given, prog_name="sameas")
        finally:
            sys.stdout.flush()
    except SameasError as error:
        _fail(str(error))
    except MemoryError:
        _fail("the memory has run out. Close other programs, or give less input at a time.")
    except OSError as error:
        if _is_closed_pipe(error):
            _drop_unwritten_output()
            sys.exit(1)
        place = f"{error.filename}: " if error.filename else ""
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        fix = " Make room where the output goes, and in the temporary folder." * is_full
        _fail(f"{place}{error.strerror or error}.{fix}")


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports a closed pipe as an invalid argument."""
    on_windows = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
    return on_windows or isinstance(error, BrokenPipeError)


def _fail(message: str) -> NoReturn:
    _drop_unwritten_output()
    with suppress(OSError):
        say(f"error: {message}", "red")
    sys.exit(2)


def _drop_unwritten_output() -> None:
    """Discard output that cannot be written, or Python would print an error when it flushes on exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
