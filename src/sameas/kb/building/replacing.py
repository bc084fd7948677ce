"""Refusing to write over a KB whose contents would be lost."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.arrays import string_array
from sameas.formats.tables.databases.places import DatabaseTable, located
from sameas.kb.building.inputs import is_on_disk
from sameas.kb.download.wikimedia import names_a_wiki
from sameas.kb.sources.options import Options
from sameas.kb.store import folder
from sameas.kb.store.snapshot import Snapshot
from sameas.kb.workspace import Workspace

_UNNAMED = "(a table from memory or a pipe)"
_QUICKLY_READ = 32 << 20
"""Sources of up to this many bytes are read to see whether anything would be lost. Larger ones are refused."""


@dataclass(frozen=True)
class Recipe:
    """What decides a KB's contents. Builds with equal recipes are the same build, even if their files were edited."""

    sources: list[str]
    """Paths are relative to the KB, so a project can be moved, or built from any folder."""
    languages: list[str]
    types: list[str]
    sheet: str | None
    most_linked: int | None = None

    @classmethod
    def of(cls, sources: Sequence[Any], options: Options, path: Path) -> "Recipe":
        places = sorted({_place(source, path) for source in sources})
        return cls(
            places, list(options.languages), sorted(set(options.types)), options.reading.sheet, options.most_linked
        )

    @classmethod
    def stored_in(cls, manifest: dict[str, Any]) -> "Recipe | None":
        return cls(**manifest["recipe"]) if manifest.get("recipe") else None

    @property
    def facts(self) -> dict[str, Any]:
        """For the manifest."""
        return {"recipe": asdict(self)}

    @property
    def names_its_sources(self) -> bool:
        return _UNNAMED not in self.sources

    def command(self, path: Path) -> str:
        """The recipe as the arguments of `kb build`, for the KB at `path`."""
        words = [
            place
            if place == _UNNAMED or names_a_wiki(place) or "://" in place
            else os.path.normpath(path.resolve() / place)
            for place in self.sources
        ]
        words += [f"--language {code}" for code in self.languages] + [f"--type {name}" for name in self.types]
        words += [f"--most-linked {self.most_linked}"] * bool(self.most_linked)
        return " ".join(words + [f"--sheet {self.sheet}"] * bool(self.sheet))


def _place(source: Any, path: Path) -> str:
    if names_a_wiki(source):
        return str(source).lower()
    if isinstance(source := located(source), DatabaseTable) and source.query is None:
        if source.engine == "postgres":
            return str(source)
    elif not is_on_disk(source):
        return _UNNAMED
    # The file's own name is not resolved: a symlink such as latest.xml may lead to a newer file each time.
    given = Path(os.path.abspath(source))  # noqa: PTH100
    place, home = given.parent.resolve() / given.name, path.resolve()
    return Path(os.path.relpath(place, home) if place.drive == home.drive else place).as_posix()


def check_build(path: Path, recipe: Recipe, sources: Sequence[Any], train: bool, semantic: bool) -> Snapshot | None:
    """Fail unless this build repeats the one that made the KB at `path`.

    If the recipes cannot tell, return the old KB, so that `check_nothing_lost` can decide once the sources are read.
    """
    old = folder.existing_manifest(path)
    if old is None or not old["counts"]["entities"]:
        return None
    old_recipe = Recipe.stored_in(old)
    if old_recipe not in (None, recipe):
        raise _refusal(path, old, "This build has other sources or options")
    if old["updates"]:
        raise _refusal(path, old, "A build would discard its updates")
    if old["linker"] and not train:
        raise _refusal(path, old, "A build with --no-train would discard its linker")
    if "encoder" in old and not semantic:
        raise _refusal(path, old, "A build without --semantic would discard its encoder")
    if old_recipe and recipe.names_its_sources:
        return None
    if any(map(names_a_wiki, sources)) or sum(map(_size, sources)) > _QUICKLY_READ:
        raise _refusal(path, old, "It cannot be told whether this build is the same")
    return folder.open_folder(path)


def _size(source: Any) -> int:
    files = [Path(source), *Path(source).rglob("*")] if is_on_disk(source) else []
    return sum(file.stat().st_size for file in files if file.is_file())


def check_nothing_lost(path: Path, old: Snapshot, workspace: Workspace) -> None:
    """Fail unless the workspace has each of the old KB's entities under its name, and each kind of its other rows."""
    ids, numbers = zip(*old.segment.ids.iteritems(), strict=True)
    names = [old.segment.name[number] for number in numbers]
    counts = old.manifest["counts"]
    had = {"aliases": len(old.manifest["alias_sources"]) > 1} | {part: counts[part] for part in ("links", "relations")}
    with workspace.connect() as database:
        database.register("former", pa.Table.from_arrays([string_array(ids), string_array(names)], ["id", "name"]))
        [(lost, example)] = database.sql(
            """SELECT count(*), min(name) FROM former
            ANTI JOIN (FROM entities ANTI JOIN dropped USING (id)) USING (id, name)"""
        ).fetchall()
        missing = [part for part in had if had[part] and not database.sql(f"FROM {part} LIMIT 1").fetchall()]
    if lost:
        raise _refusal(path, old.manifest, f"This build lacks {lost:,} of its entities, such as {example!r}")
    if missing:
        raise _refusal(path, old.manifest, f"This build lacks its {' and '.join(missing)}")


def check_copy(path: Path, new: dict[str, Any]) -> None:
    """Fail unless the KB at `path` is the one with the manifest `new`, or an earlier state of it with no updates."""
    old = folder.existing_manifest(path)
    if old is None or not old["counts"]["entities"] or old["files"] == new["files"]:
        return
    if old["updates"]:
        raise _refusal(path, old, "It has updates, which a copy would discard")
    if "encoder" in old and "encoder" not in new:
        raise _refusal(path, old, "The copy would discard its encoder")
    recipe = Recipe.stored_in(old)
    is_same_build = recipe and recipe.names_its_sources and recipe == Recipe.stored_in(new)
    if not is_same_build and old["files"]["base"] != new["files"]["base"]:
        raise _refusal(path, old, "The copy is of another KB")


def _refusal(path: Path, old: dict[str, Any], cause: str) -> SameasError:
    held = [f"entities {old['counts']['entities']:,}"]
    held += [f"updates {old['updates']:,}"] * bool(old["updates"]) + ["a trained linker"] * bool(old["linker"])
    origin = f", built from {recipe.command(path)}" if (recipe := Recipe.stored_in(old)) and recipe.sources else ""
    return SameasError(
        f"{path}: a KB is there already ({', '.join(held)}){origin}. {cause}. "
        "Choose another name, or give --replace (in Python, replace=True) to lose it."
    )
