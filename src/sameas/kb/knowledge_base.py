"""The knowledge base, as users see it."""

import dataclasses
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from numbers import Integral
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import StrPath
from sameas.kb.built_in import GAZETTEER, cached_gazetteer
from sameas.kb.store import folder
from sameas.kb.store.snapshot import Snapshot
from sameas.runtime.parallel import thread_count
from sameas.runtime.progress import notes
from sameas.text.encoder import Encoder, is_asked_for


class KnowledgeBase:
    """Entities with their names and connections. It is memory-mapped, so it opens at once and threads may share it."""

    def __init__(self, path: StrPath | None = None) -> None:
        """Open a built KB; or, with no path or "gazetteer", the built-in one."""
        if path is None or (os.fspath(path) == GAZETTEER.name and not Path(path, "manifest.json").exists()):
            self.snapshot: Snapshot = dataclasses.replace(_gazetteer().snapshot, is_built_in=True)
        else:
            self.snapshot = folder.open_folder(Path(path))

    @classmethod
    def build(
        cls,
        *sources: Any,
        path: StrPath | None = None,
        replace: bool = False,
        languages: str | Iterable[str] = (),
        types: str | Iterable[str] = (),
        most_linked: int | None = None,
        memory: str | float = "4GB",
        threads: int | None = None,
        train: bool = True,
        semantic: bool = False,
        encoder: StrPath | None = None,
        seed: int = 0,
        contact: str | None = None,
        mirror: str | None = None,
        read_options: ReadOptions | None = None,
    ) -> "KnowledgeBase":
        """Build from dumps, vocabularies, tables or their folders; from data frames; or, with no source, an empty KB.

        Args:
            path: the folder to write. Without one, the KB is in a temporary folder that lasts as long as the object.
            replace: write over a different KB at `path`, or one with updates. Repeating a build does not need it.
            languages: those whose names are wanted, the preferred one first.
            types: keep only the entities of these types.
            most_linked: keep only so many of a wiki's articles, the most linked. Names of the rest are NIL.
            memory: what the build may use; beyond that it works on disk.
            train: whether a wiki trains a linker from its own links.
            semantic: also match names by their meaning. The KB keeps the encoder, so linking needs no option.
            encoder: with `semantic`, a sentence encoder's folder or its name on the Hugging Face Hub.
            contact, mirror: for a source such as "wikipedia:simple", your address and where to download from.
        """
        # Imported here because opening a KB should not wait for PyArrow and DuckDB.
        from sameas.kb.building.inputs import Inputs, memory_bytes
        from sameas.kb.building.pipeline import build
        from sameas.kb.building.replacing import Recipe, check_build
        from sameas.kb.download.wikimedia import download_wiki, names_a_wiki
        from sameas.kb.sources.options import Options, several

        semantic = is_asked_for(semantic, encoder)
        if most_linked is not None and not (isinstance(most_linked, Integral) and most_linked >= 1):
            raise SameasError(f"--most-linked is a number of articles, 1 or more, and not {most_linked!r}.")
        reading, most_linked = read_options or ReadOptions(), most_linked and int(most_linked)
        chosen = Options(several(languages), several(types), seed, reading, most_linked, bool(train))
        size, cores = memory_bytes(memory), thread_count(threads)

        def write(target: Path) -> None:
            with folder.write_lock(target):
                recipe = Recipe.of(sources, chosen, target)
                former = None if replace else check_build(target, recipe, sources, train, semantic)
                loaded = Encoder.load(encoder) if semantic else None
                files = (download_wiki(str(s), contact, mirror) if names_a_wiki(s) else [s] for s in sources)
                inputs = Inputs.of([file for some in files for file in some])
                if most_linked and "mediawiki" not in inputs.files:
                    raise SameasError("--most-linked chooses among a wiki's articles. Give a wiki, or leave it out.")
                build(inputs, target, chosen, size, cores, recipe, former, loaded)

        return cls._written(write, path)

    @classmethod
    def _written(cls, write: Callable[[Path], object], path: StrPath | None) -> "KnowledgeBase":
        target = Path(tempfile.mkdtemp(prefix="sameas-kb-") if path is None else path)
        kb = cls.__new__(cls)
        if path is None:
            weakref.finalize(kb, _remove_if_owner, target, os.getpid())
        write(target)
        kb.snapshot = folder.open_folder(target)
        return kb

    def update(
        self,
        *sources: Any,
        remove: str | Iterable[str] = (),
        languages: str | Iterable[str] = (),
        read_options: ReadOptions | None = None,
    ) -> dict[str, int]:
        """Add and change what the sources give, all or nothing, and say how much changed.

        Sources are as for `build`, or lists of rows as dicts. A table's rows whose `action` is "remove" are removed, as
        are the entities whose ids are in `remove`. This object sees the change. Other open KBs, and linkers that
        were made before, keep the KB as it was.
        """
        from sameas.kb.updating import update

        if self.snapshot.is_built_in:
            raise SameasError(
                'The built-in gazetteer cannot be changed. Change a copy: give -o my.kb, or call .copy("my.kb").'
            )
        path = self.snapshot.folder
        done = update(path, path, sources, remove, languages, read_options)
        self.snapshot = folder.open_folder(path)
        return done

    def copy(self, path: StrPath | None = None, *, replace: bool = False) -> "KnowledgeBase":
        """A KB of its own, with what this one's folder holds now. Without a `path` it is a temporary one.

        Only with `replace` does it write over a different KB, or one with updates.
        """
        from sameas.kb.updating import update

        return self._written(partial(update, self.snapshot.folder, replace=replace), path)

    def __iter__(self) -> Iterator[str]:
        """The ids, in no particular order."""
        return iter(self.snapshot)

    def __len__(self) -> int:
        return len(self.snapshot)

    def __contains__(self, id: object) -> bool:
        return id in self.snapshot

    def __getitem__(self, id: str) -> dict[str, Any]:
        """An entity's id, name, type, description, popularity, Wikidata id and relations."""
        return self.snapshot[id]

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {len(self):,} entities>"

    def info(self) -> dict[str, Any]:
        """How much the KB holds, and of what."""
        return self.snapshot.info()

    def lookup(self, name: str, *, limit: int = 10) -> list[dict[str, Any]]:
        """The entities of this name, the likeliest first; or, if there is none, those of names spelt like it."""
        return self.snapshot.lookup(name, limit)


def kb_of(snapshot: Snapshot) -> KnowledgeBase:
    """A KB that is already open, or is not yet published."""
    kb = KnowledgeBase.__new__(KnowledgeBase)
    kb.snapshot = snapshot
    return kb


def _remove_if_owner(path: Path, owner: int) -> None:
    """A forked process runs its parent's finalizers too, and must not remove the parent's folder."""
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)


@cache
def _gazetteer() -> KnowledgeBase:
    if snapshot := cached_gazetteer():
        return kb_of(snapshot)
    notes.warning("The cache cannot keep the gazetteer, so each run indexes it. Make room, or set SAMEAS_CACHE_DIR.")
    return KnowledgeBase.build(GAZETTEER, threads=1)
