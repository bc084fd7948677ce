"""The knowledge base, as users see it."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from sameas.errors import SameasError
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import StrPath
from sameas.kb.built_in import GAZETTEER, cached_gazetteer
from sameas.kb.store import folder
from sameas.kb.store.baseline import alias_prior
from sameas.kb.store.segment import Segment
from sameas.runtime.parallel import thread_count
from sameas.runtime.progress import notes
from sameas.runtime.ragged import span
from sameas.text.words import fold, stems, storable, unslipped

_SIMILAR_KEYS, _LEAST_SIMILAR = 5, 0.4


class KnowledgeBase:
    """Entities with their names and connections. It is memory-mapped, so it opens at once and threads may share it."""

    _stored: folder.Stored
    _is_built_in = False

    def __init__(self, path: StrPath | None = None) -> None:
        """Open a built KB; or, with no path or "gazetteer", the built-in one."""
        if path is None or (os.fspath(path) == GAZETTEER.name and not Path(path, "manifest.json").exists()):
            self._stored, self._is_built_in = _gazetteer()._stored, True
        else:
            self._stored = folder.open_folder(Path(path))

    @classmethod
    def _of(cls, stored: folder.Stored) -> "KnowledgeBase":
        kb = cls.__new__(cls)
        kb._stored = stored
        return kb

    @property
    def _segment(self) -> Segment:
        return self._stored.segment

    @property
    def _facts(self) -> dict[str, Any]:
        return self._stored.manifest

    @classmethod
    def build(
        cls,
        *sources: Any,
        path: StrPath | None = None,
        replace: bool = False,
        languages: str | Iterable[str] = (),
        types: str | Iterable[str] = (),
        memory: str | float = "4GB",
        threads: int | None = None,
        train: bool = True,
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
            memory: what the build may use; beyond that it works on disk.
            train: whether a wiki trains a linker from its own links.
            contact, mirror: for a source such as "wikipedia:simple", your address and where to download from.
        """
        # Imported here because opening a KB should not wait for PyArrow and DuckDB.
        from sameas.kb.building.inputs import Inputs, memory_bytes
        from sameas.kb.building.pipeline import build
        from sameas.kb.building.replacing import Recipe, check_build
        from sameas.kb.download.wikimedia import download_wiki, names_a_wiki
        from sameas.kb.sources import Options

        chosen = Options(_several(languages), _several(types), seed, read_options or ReadOptions())
        size, cores = memory_bytes(memory), thread_count(threads)

        def write(target: Path) -> None:
            with folder.sole_writer(target):
                recipe = Recipe.of(sources, chosen, target)
                former = None if replace else check_build(target, recipe, sources, train)
                files = (download_wiki(str(s), contact, mirror) if names_a_wiki(s) else [s] for s in sources)
                inputs = Inputs.of([file for some in files for file in some])
                build(inputs, target, chosen, size, cores, train, recipe, former)

        return cls._written(write, path)

    @classmethod
    def _written(cls, write: Callable[[Path], object], path: StrPath | None) -> "KnowledgeBase":
        kb, target = cls.__new__(cls), Path(tempfile.mkdtemp(prefix="sameas-kb-") if path is None else path)
        if path is None:
            weakref.finalize(kb, _remove_if_owner, target, os.getpid())
        write(target)
        kb._stored = folder.open_folder(target)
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
        if self._is_built_in:
            raise SameasError(
                'The built-in gazetteer cannot be changed. Change a copy: give -o my.kb, or call .copy("my.kb").'
            )
        done = self._write_changes(self._stored.folder, sources, remove, languages, read_options)
        self._stored = folder.open_folder(self._stored.folder)
        return done

    def copy(self, path: StrPath | None = None, *, replace: bool = False) -> "KnowledgeBase":
        """A KB of its own, with what this one's folder holds now. Without a `path` it is a temporary one.

        Only with `replace` does it write over a different KB, or one with updates.
        """
        return self._written(partial(self._write_changes, replace=replace), path)

    def _write_changes(
        self,
        target: Path,
        sources: Sequence[Any] = (),
        remove: str | Iterable[str] = (),
        languages: str | Iterable[str] = (),
        read_options: ReadOptions | None = None,
        replace: bool = False,
    ) -> dict[str, int]:
        from sameas.kb.sources import Options
        from sameas.kb.updating import update

        chosen = Options(_several(languages), reading=read_options or ReadOptions(), updating=True)
        return update(self._stored.folder, target, sources, _several(remove), chosen, replace)

    def __iter__(self) -> Iterator[str]:
        """The ids, in no particular order."""
        return self._segment.ids.iterkeys()

    def __len__(self) -> int:
        return self._facts["counts"]["entities"]

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and storable(id) in self._segment.ids

    def __getitem__(self, id: str) -> dict[str, Any]:
        """An entity's id, name, type, description, popularity, Wikidata id and relations."""
        if id not in self:
            raise KeyError(id)
        return self._describe(self._segment.ids[id])

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {len(self):,} entities>"

    def info(self) -> dict[str, Any]:
        """How much the KB holds, and of what."""
        kb = self._segment
        uses = np.bincount(np.asarray(kb.type))
        types = {kb.type_names[number]: int(uses[number]) for number in np.argsort(-uses, kind="stable")[:21]}
        return {
            "format_version": self._facts["version"],
            **self._facts["counts"],
            "types": {name: count for name, count in types.items() if name and count},
            "alias_sources": self._facts["alias_sources"],
            "numeric_columns": self._facts["numeric_columns"],
            "updates": self._facts["updates"],
            **{name: self._facts[name] for name in ("skipped", "linker") if self._facts[name]},
        }

    def lookup(self, name: str, *, limit: int = 10) -> list[dict[str, Any]]:
        """The entities of this name, the likeliest first; or, if there is none, those of names spelt like it."""
        kb, key = self._segment, fold(name)
        if key in kb.names.keys:
            keys = [(kb.names.keys[key], 1.0)]
        else:
            query = kb.names.spellings.query([" ".join(stems(key))])
            _, found, cosines = kb.names.spellings.nearest(query, _SIMILAR_KEYS, _LEAST_SIMILAR)
            keys = [(kb.names.keys[other], 1 - 1 / len(key)) for other in unslipped(key) if other in kb.names.keys]
            keys += zip(found.tolist(), cosines.tolist(), strict=True)
        matches: dict[int, dict[str, Any]] = {}
        for number, cosine in keys:
            entities, counts = kb.names.bearers(number)
            prior = alias_prior(np.zeros_like(entities), counts, kb.popularity[entities])
            match = {"alias": kb.names.keys.restore_key(number), "similarity": round(cosine, 3)}
            for best in np.argsort(-prior, kind="stable")[:limit]:
                matches.setdefault(int(entities[best]), match | {"prior": round(float(prior[best]), 4)})
        return [self._describe(entity) | match for entity, match in list(matches.items())[:limit]]

    def _describe(self, entity: int) -> dict[str, Any]:
        kb = self._segment
        stated = span(kb.relations.first, entity)
        pairs = zip(kb.relations.relation[stated].tolist(), kb.relations.target[stated].tolist(), strict=True)
        relations = [
            {"relation": kb.relation_names[relation], "target": kb.ids.restore_key(target), "name": kb.name[target]}
            for relation, target in pairs
        ]
        return {
            "id": kb.ids.restore_key(entity),
            "name": kb.name[entity],
            "type": kb.type_names[kb.type[entity]] or None,
            "description": kb.description[entity] or None,
            "popularity": float(kb.popularity[entity]) if kb.rated[entity] else None,
            "wikidata": kb.wikidata[entity] or None,
            "relations": sorted(relations, key=lambda relation: relation["relation"]),
        }


def _several(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(storable(str(item)).strip() for item in ([given] if isinstance(given, str | int) else given))


def _remove_if_owner(path: Path, owner: int) -> None:
    """A forked process ends with a copy of its parent's objects."""
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)


@cache
def _gazetteer() -> KnowledgeBase:
    if stored := cached_gazetteer():
        return KnowledgeBase._of(stored)
    notes.warning("The cache cannot keep the gazetteer, so each run indexes it. Make room, or set SAMEAS_CACHE_DIR.")
    return KnowledgeBase.build(GAZETTEER, threads=1)
