"""Finding a KB's entities, types and relations by the start of a name."""

from functools import cached_property
from itertools import islice
from typing import Any

from sameas.kb.knowledge_base import KnowledgeBase
from sameas.server.messages import Refusal
from sameas.text.words import fold
from sameas.views.entities import gloss

_KEYS_READ, _KEYS_OPENED = 5000, 200


class Catalogue:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb

    def __len__(self) -> int:
        return len(self._kb)

    def __contains__(self, id: str) -> bool:
        return id in self._kb

    def fragments(self, id: str, limit: int) -> list[str]:
        """What follows the `#` in the ids that are this one and a fragment."""
        start = f"{id}#"
        return [whole.removeprefix(start) for whole in islice(self._kb._segment.ids.iterkeys(start), limit)]

    def entity(self, id: str) -> dict[str, Any]:
        if id not in self._kb:
            raise Refusal(404, f"The KB has no entity with the id {id[:200]!r}.")
        return self._kb[id] | {"gloss": gloss(self._kb, id)}

    def search(self, text: str, limit: int) -> list[dict[str, Any]]:
        """The entity with this id, those of this name, those whose names start so, and those spelt like it."""
        if not text.strip():
            return []
        similar = self._kb.lookup(text, limit=limit)
        found = [self._kb[text]] if text in self._kb else []
        found += [entity for entity in similar if entity["alias"] == fold(text)]
        found += self._completions(fold(text), limit) + similar
        return [self.entity(id) for id in islice(dict.fromkeys(entity["id"] for entity in found), limit)]

    def _completions(self, prefix: str, limit: int) -> list[dict[str, Any]]:
        segment = self._kb._segment
        keys = [number for _, number in islice(segment.names.keys.iteritems(prefix), _KEYS_READ)]
        best = sorted(keys, key=lambda key: -segment.names.standing[key])[:_KEYS_OPENED]
        entities = {entity for key in best for entity in segment.names.bearers(key)[0].tolist()}
        ranked = sorted(entities, key=lambda entity: (-segment.popularity[entity], entity))
        ranked.sort(key=lambda entity: not fold(segment.name[entity]).startswith(prefix))
        return [self._kb[segment.ids.restore_key(entity)] for entity in ranked[:limit]]

    @cached_property
    def common_types(self) -> list[str]:
        return list(self._kb.info()["types"])

    @cached_property
    def types(self) -> list[str]:
        names = self._kb._segment.type_names
        return list(dict.fromkeys([*self.common_types, *filter(None, map(names.__getitem__, range(len(names))))]))

    @cached_property
    def relations(self) -> list[str]:
        names = self._kb._segment.relation_names
        return sorted(filter(None, map(names.__getitem__, range(len(names)))))
