"""Every command that writes, on the examples, with the means to watch it write and to see what it left.

`benchmarks.running.bad_days` and tests/test_bad_days.py both put these through their trials.
"""

import hashlib
import io
import os
import shlex
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.common import ROOT
from sameas import SameasError
from sameas.cli.main import main
from sameas.cli.terminal import say
from sameas.kb.store.folder import open_folder

EXAMPLES = ROOT / "examples"


class Command(NamedTuple):
    earlier: str
    """The command that wrote the existing outputs, which `now` replaces."""
    now: str


_NEVER_NOISY = ("evaluate", "--help", "--version")
_TRAIN_LINK = "train link {examples}/mercury/labelled.jsonl --kb {kb} -o my.model"
_TRAIN_CLUSTER = "train cluster {examples}/customers.csv --labels {examples}/customer-labels.csv -o model.json"
_CLUSTER = "cluster {examples}/customers.csv -o out.csv --state state --save-model model.json --merged one.xlsx"
_AUTHORS = "cluster {examples}/papers.bib --as authors -o out.parquet --state state --save-model model.json"
_MATCH = "match {examples}/visitors.csv {examples}/customers.csv -o out.csv.gz"
_BUILD = "kb build {examples}/mercury/kb -o my.kb"
_LINK = "link {examples}/harbour/march.jsonl --kb {kb} -o out.jsonl"
_CONVERT = "convert {examples}/mercury/labelled.jsonl"

COMMANDS = {
    "link": Command(_LINK, f"{_LINK} --candidates 1 --new-entities new"),
    "cluster": Command(f"{_CLUSTER} --ignore email --ignore phone --strictness 9", _CLUSTER),
    "cluster authors": Command(f"{_AUTHORS} --strictness 20", _AUTHORS),
    "match": Command(f"{_MATCH} --strictness 40", _MATCH),
    "convert": Command(f"{_CONVERT} --only s1 -o out.jsonl.zst", f"{_CONVERT} -o out.jsonl.zst"),
    "convert to a folder": Command(f"{_CONVERT} -o out.jsonl", f"{_CONVERT} --format tac -o new"),
    "train link": Command(f"{_TRAIN_LINK} --features paper", _TRAIN_LINK),
    "train cluster": Command(f"{_TRAIN_CLUSTER} --ignore town", _TRAIN_CLUSTER),
    "kb build": Command("kb build {examples}/harbour/kb -o my.kb", f"{_BUILD} --replace"),
    "kb update": Command("kb update {kb} --remove nasa -o my.kb", "kb update my.kb {examples}/mercury/changes"),
    "kb update -o": Command("kb update {kb} -o my.kb", "kb update {kb} {examples}/mercury/changes -o my.kb"),
    "review": Command("review 1", "review 2"),
}
PRINTING = [
    "--help",
    "--version",
    "link {examples}/harbour/march.jsonl --kb {kb}",
    "link {examples}/harbour/march.jsonl --kb {kb} --format neleval",
    "cluster {examples}/customers.csv",
    "cluster {examples}/customers.csv --explain c01 c03",
    "cluster {examples}/papers.bib --as authors",
    "match {examples}/visitors.csv {examples}/customers.csv",
    "convert {examples}/mercury/labelled.jsonl",
    "evaluate {examples}/mercury/labelled.jsonl {examples}/mercury/labelled.jsonl",
    "kb info {kb}",
    "kb lookup {kb} Mercury",
    "kb coverage {kb} {examples}/mercury/labelled.jsonl",
]


def run(command: str, folder: Path, kb: Path) -> int:
    """In this process, in `folder`. `kb` is the Mercury example, built. Gives the exit code."""
    words = [word.format(examples=EXAMPLES, kb=kb) for word in shlex.split(command)]
    with chdir(folder):
        try:
            _review(int(words[1])) if words[0] == "review" else main(
                [*words, *["--quiet"] * (words[0] not in _NEVER_NOISY)]
            )
        except SystemExit as stopped:
            return int(stopped.code or 0)
    return 0


def _review(decisions: int) -> None:
    """What a server's process does: open a review, and confirm clusters until so many are."""
    from sameas.server.messages import Refusal
    from sameas.server.review.folder import Folder, Options
    from sameas.server.review.session import Session
    from sameas.server.review.stage import Stage

    folder, options = Folder(Path.cwd()), Options()
    if not folder.table_files(options)[options.name].exists():
        folder.table_files(options)[options.name].write_bytes((EXAMPLES / "customers.csv").read_bytes())
    session = Session(folder, Stage(), threads=1)
    try:
        session.open(options)
        while (summary := session.summary())["decisions"] < decisions:
            session.decide(summary["revision"], "confirm", summary["decisions"], [])
    except (SameasError, Refusal, OSError) as error:
        say(f"error: {getattr(error, 'message', error)}")
        raise SystemExit(2) from None
    finally:
        vars(session).clear()  # frees its lock, as the end of the process would


def contents(folder: Path) -> dict[str, object]:
    """What each output holds. A damaged KB raises."""
    found: dict[str, object] = {}
    for entry in folder.iterdir():
        if entry.suffix == ".kb":
            kb = open_folder(entry, thorough=True)
            found[entry.name] = kb.info() | {"updates": None}, {id: kb[id] for id in kb}
        elif entry.name == "state":
            found[entry.name] = _stored_rows(entry)
        elif not entry.name.startswith(".") and entry.name != "lock" and entry.suffix != ".checkpoint":
            found[entry.name] = _digest(entry)
    return found


def _stored_rows(state: Path) -> object:
    if not (state / "state.sqlite").exists():
        return _digest(state / "state.parquet")
    with closing(sqlite3.connect(state / "state.sqlite")) as database:
        is_saved = database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
        return hash(tuple(database.execute("SELECT * FROM clustered ORDER BY id"))) if is_saved else None


def _digest(path: Path) -> object:
    if path.is_dir():
        return {entry.name: _digest(entry) for entry in path.iterdir()}
    if path.suffix == ".xlsx":  # it has the time of writing in it
        from sameas.formats.tables.io import read_table

        return read_table(path).to_pylist()
    return hashlib.sha256(path.read_bytes()).hexdigest()


def is_whole(folder: Path, *allowed: dict[str, object]) -> bool:
    """Whether each output is as in one of the `allowed` contents."""
    try:
        found = contents(folder)
    except (SameasError, OSError):
        return False
    return all(any(found.get(name) == one.get(name) for one in allowed) for name in set(found).union(*allowed))


def litter(folder: Path) -> list[str]:
    left = [
        path for name in ("*.tmp", "*.checkpoint", ".sameas-build", ".sameas-update") for path in folder.rglob(name)
    ]
    for layer in ("base", "overlay"):
        left += list(folder.glob(f"*.kb/{layer}-*"))[1:]
    return [str(path.relative_to(folder)) for path in left]


@contextmanager
def watching(before: Callable[..., None]) -> Iterator[None]:
    """Calls `before(operation, *arguments)` ahead of each change that Python makes to the disk."""
    is_busy = False

    def watched(name: str, function: Callable) -> Callable:
        def call(*arguments: object, **options: object) -> object:
            nonlocal is_busy
            mode = str(options.get("mode", arguments[1:2]))
            if not is_busy and (name != "open" or set(mode) & set("wxa")):
                is_busy = True
                try:
                    before(name, *arguments)
                finally:
                    is_busy = False
            return function(*arguments, **options)

        return call

    with ExitStack() as stack:
        for name in ("mkdir", "rmdir", "unlink", "rename", "replace", "fsync"):
            stack.enter_context(patch.object(os, name, watched(name, getattr(os, name))))
        stack.enter_context(patch.object(io, "open", watched("open", io.open)))
        yield
