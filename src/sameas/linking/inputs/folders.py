"""The files to link in a folder."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from sameas.errors import SameasError
from sameas.formats.storage.files import format_suffix
from sameas.runtime.progress import notes

_HIDDEN = (".", "~$")  # Word keeps a lock file, ~$name.docx, beside each document that is open
_NAMES_SHOWN = 3


def files_in(
    folder: Path, kinds: Sequence[Collection[str]], stores: Collection[Path], output: Path | None
) -> list[Path]:
    """At any depth and in order of name, the files of the first of these `kinds` of suffixes that the folder has.

    `stores`, such as the run's KB, are not looked into. An `output` that exists may be a document, so it can be chosen.
    """
    files = sorted(_visible_files(folder, {os.path.realpath(path) for path in stores}))
    for suffixes in kinds:
        if chosen := [file for file in files if format_suffix(file) in suffixes and file.stat().st_size]:
            break
    else:
        endings = ", ".join(suffix for suffixes in kinds for suffix in suffixes)
        raise SameasError(
            f"{folder}: there is nothing to link in this folder, since no file's name ends in {endings}. "
            "Name the files themselves. Tables need --text-column, and other files do not take it."
        )
    others = sorted(set(files).difference(chosen))
    if others := [file for file in others if not (output and os.path.realpath(file) == os.path.realpath(output))]:
        shown = ", ".join(str(file.relative_to(folder)) for file in others[:_NAMES_SHOWN])
        notes.warning(
            f"{folder}: left out {len(others):,} of {len(files):,} files, as empty or of another kind: "
            f"{shown}{', ...' if len(others) > _NAMES_SHOWN else '.'}"
        )
    return chosen


def _visible_files(folder: Path, stores: set[str]) -> Iterator[Path]:
    """Links to folders are not followed, since they may go round in a circle."""

    def is_input(path: Path) -> bool:
        return not path.name.startswith(_HIDDEN) and os.path.realpath(path) not in stores

    for parent, folders, names in os.walk(folder, onerror=_refuse):
        folders[:] = [name for name in folders if is_input(Path(parent, name))]
        yield from (path for name in names if is_input(path := Path(parent, name)) and path.is_file())


def _refuse(error: OSError) -> NoReturn:
    raise SameasError(f"{error.filename}: cannot read this folder ({error.strerror}). Check its permissions.")
