"""How well a KB's aliases cover labelled mentions: the statistics of Tables 1 and 2 in Globerson et al. 2016."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from sameas.errors import SameasError
from sameas.evaluation.annotations import Annotations
from sameas.formats.corpora.iris import entity_id
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.text.words import fold


def coverage(
    kb: KnowledgeBase, gold: Annotations, in_gold_ids: Callable[[str], str | None] = entity_id
) -> dict[str, Any]:
    """Over the mentions that have an entity. A name's candidates are the entities with that alias, once folded."""
    labels = [label for _, label in gold.labels() if label.entity is not None]
    if not labels:
        raise SameasError(f"{gold.name}: no mention is labelled with an entity, so there is nothing to cover.")
    if not all(label.text for label in labels):
        raise SameasError(
            f"{gold.name} does not have the names of its mentions. Add them: sameas convert FILE -o OUT.jsonl."
        )

    @cache
    def candidates(name: str) -> list[str | None]:
        matches = kb.lookup(name, limit=sys.maxsize)
        return [in_gold_ids(match["id"]) for match in matches if match["alias"] == fold(name)]

    found = [candidates(label.text) for label in labels]
    has_gold = [not {one.entity, *one.same_as}.isdisjoint(ids) for one, ids in zip(labels, found, strict=True)]
    return {
        "mentions": len(labels),
        "mention_recall": sum(map(bool, found)) / len(labels),
        "gold_recall": sum(has_gold) / len(labels),
        "unique": sum(len(ids) == 1 for ids in found) / len(labels),
        "mean_ambiguity": sum(map(len, found)) / len(labels),
    }
