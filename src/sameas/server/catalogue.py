"""Finding a KB's entities, types and relations by the start of a name."""

from functools import cached_property
from itertools import islice
from typing import Any

from sameas.kb.knowledge_base import KnowledgeBase
from sameas.server.messages import Refusal
from sameas.text.words import fold
from sameas.views.entities import distinct_glosses, gloss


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
        return [whole.removeprefix(start) for whole in self._kb.snapshot.ids_starting_with(start, limit)]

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
        found += self._kb.snapshot.completions(text, limit) + similar
        ids = list(islice(dict.fromkeys(entity["id"] for entity in found), limit))
        glosses = distinct_glosses(self._kb, ids)
        return [self._kb[id] | {"gloss": glosses[id]} for id in ids]

    @cached_property
    def common_types(self) -> list[str]:
        return list(self._kb.info()["types"])

    @cached_property
    def types(self) -> list[str]:
        names = self._kb.snapshot.segment.type_names
        return list(dict.fromkeys([*self.common_types, *filter(None, map(names.__getitem__, range(len(names))))]))

    @cached_property
    def relations(self) -> list[str]:
        names = self._kb.snapshot.segment.relation_names
        return sorted(filter(None, map(names.__getitem__, range(len(names)))))
