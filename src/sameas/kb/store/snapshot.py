"""One state of a KB, and the queries on it. `KnowledgeBase` is its public face."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sameas.kb.store.left_out import LeftOut
from sameas.kb.store.meanings import Meanings
from sameas.kb.store.names import alias_prior
from sameas.kb.store.overlay import Overlay
from sameas.kb.store.segment import Segment
from sameas.runtime.ragged import span
from sameas.text.typos import unswapped
from sameas.text.words import fold, stems, storable

_SIMILAR_KEYS, _LEAST_SIMILAR = 5, 0.4
# A short prefix starts a great many keys, so completion reads only so many, and ranks the entities of the best.
_KEYS_READ, _KEYS_RANKED = 5000, 200
_LONGEST_GLOSS, _LONGEST_RELATION = 80, 19
_OPTIONAL_FACTS = ("skipped", "left_out_names", "linker", "encoder")


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """It stays usable, and the same, whatever happens to the folder."""

    folder: Path
    manifest: dict[str, Any]
    overlay: Overlay
    segment: Segment
    model: bytes | None = None
    """The file of the linker that the KB trained from its own links, if it did."""
    meanings: Meanings | None = None
    """The vectors of its names, if it was built with an encoder."""
    is_built_in: bool = False
    left_out: LeftOut | None = None

    def __iter__(self) -> Iterator[str]:
        return self.segment.ids.iterkeys()

    def __len__(self) -> int:
        return self.manifest["counts"]["entities"]

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and storable(id) in self.segment.ids

    def __getitem__(self, id: str) -> dict[str, Any]:
        if id not in self:
            raise KeyError(id)
        return self._describe(self.segment.ids[id])

    def info(self) -> dict[str, Any]:
        kb = self.segment
        uses = np.bincount(np.asarray(kb.type))
        types = {kb.type_names[number]: int(uses[number]) for number in np.argsort(-uses, kind="stable")[:21]}
        return {
            "format_version": self.manifest["version"],
            **self.manifest["counts"],
            "types": {name: count for name, count in types.items() if name and count},
            "alias_sources": self.manifest["alias_sources"],
            "numeric_columns": self.manifest["numeric_columns"],
            "updates": self.manifest["updates"],
            **{name: self.manifest[name] for name in _OPTIONAL_FACTS if self.manifest.get(name)},
        }

    def lookup(self, name: str, limit: int = 10) -> list[dict[str, Any]]:
        kb, key = self.segment, fold(name)
        if key in kb.names.keys:
            keys = [(kb.names.keys[key], 1.0)]
        else:
            query = kb.names.spellings.query([" ".join(stems(key))])
            _, found, cosines = kb.names.spellings.nearest(query, _SIMILAR_KEYS, _LEAST_SIMILAR)
            keys = [(kb.names.keys[other], 1 - 1 / len(key)) for other in unswapped(key) if other in kb.names.keys]
            keys += zip(found.tolist(), cosines.tolist(), strict=True)
        matches: dict[int, dict[str, Any]] = {}
        for number, cosine in keys:
            entities, counts = kb.names.entities_of(number)
            prior = alias_prior(np.zeros_like(entities), counts, kb.popularity[entities])
            match = {"alias": kb.names.keys.restore_key(number), "similarity": round(cosine, 3)}
            for best in np.argsort(-prior, kind="stable")[:limit]:
                matches.setdefault(int(entities[best]), match | {"prior": round(float(prior[best]), 4)})
        return [self._describe(entity) | match for entity, match in list(matches.items())[:limit]]

    def ids_starting_with(self, prefix: str, limit: int) -> list[str]:
        return list(islice(self.segment.ids.iterkeys(prefix), limit))

    def completions(self, text: str, limit: int) -> list[dict[str, Any]]:
        """The most popular entities with a name that starts with `text`. Main names rank above aliases."""
        kb, prefix = self.segment, fold(text)
        keys = [number for _, number in islice(kb.names.keys.iteritems(prefix), _KEYS_READ)]
        best = sorted(keys, key=lambda key: -kb.names.standing[key])[:_KEYS_RANKED]
        entities = {entity for key in best for entity in kb.names.entities_of(key)[0].tolist()}
        ranked = sorted(entities, key=lambda entity: (-kb.popularity[entity], entity))
        ranked.sort(key=lambda entity: not fold(kb.name[entity]).startswith(prefix))
        return [self._describe(entity) for entity in ranked[:limit]]

    def gloss(self, id: str) -> str:
        """The start of its description, or else its type and two steps along a relation."""
        kb, entity = self.segment, self.segment.ids[id]
        if description := kb.description[entity]:
            return description[:_LONGEST_GLOSS]
        words = [kb.type_names[kb.type.item(entity)]]
        if targets := self._single_targets(entity):
            name = "in" if "in" in targets else min(targets)
            steps = targets[name], self._single_targets(targets[name]).get(name)
            words += [name, ", ".join(dict.fromkeys([kb.name[step] for step in steps if step is not None]))]
        return " ".join(filter(None, words))

    def _single_targets(self, entity: int) -> dict[str, int]:
        """Of the entity's relations that have one target and a short name."""
        targets: dict[str, int] = {}
        for name, target in self._stated(entity):
            targets[name] = -1 if name in targets or len(name) > _LONGEST_RELATION else target
        return {name: target for name, target in targets.items() if target >= 0}

    def _stated(self, entity: int) -> Iterator[tuple[str, int]]:
        rows = span((relations := self.segment.relations).first, entity)
        names = map(self._relation_names.__getitem__, relations.relation[rows].tolist())
        return zip(names, relations.target[rows].tolist(), strict=True)

    @cached_property
    def _relation_names(self) -> list[str]:
        return [self.segment.relation_names[number] for number in range(len(self.segment.relation_names))]

    def _describe(self, entity: int) -> dict[str, Any]:
        kb = self.segment
        relations = [
            {"relation": name, "target": kb.ids.restore_key(target), "name": kb.name[target]}
            for name, target in self._stated(entity)
        ]
        return {
            "id": kb.ids.restore_key(entity),
            "name": kb.name[entity],
            "type": kb.type_names[kb.type.item(entity)] or None,
            "description": kb.description[entity] or None,
            "popularity": kb.popularity.item(entity) if kb.rated.item(entity) else None,
            "wikidata": kb.wikidata[entity] or None,
            "relations": sorted(relations, key=lambda relation: relation["relation"]),
        }
