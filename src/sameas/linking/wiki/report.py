"""How a linker does on labelled documents, beside taking each name's commonest sense."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np

from sameas.formats.documents.io import Document
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.linker import Linker
from sameas.text.words import fold


def commonest_sense(kb: KnowledgeBase, name: str) -> tuple[str | None, int]:
    """The entity that the name most often means, if it is an alias, and how many it can mean."""
    segment = kb.snapshot.segment
    if (key := segment.names.keys.get(fold(name))) is None:
        return None, 0
    entities, counts = segment.names.entities_of(key)
    return segment.ids.restore_key(int(entities[np.lexsort((segment.popularity[entities], counts))[-1]])), len(entities)


def compare(linker: Linker, documents: Iterable[Document]) -> dict[str, Any]:
    """For each kind of mention: how many there are, and the two accuracies.

    An ambiguous mention is one in the KB whose name is an alias of several entities.
    """
    totals, right, common = Counter[str](), Counter[str](), Counter[str]()
    documents, senses_of = list(documents), cache(partial(commonest_sense, linker.kb))
    asked = [
        {"text": document["text"], "mentions": [{"start": m["start"], "end": m["end"]} for m in document["mentions"]]}
        for document in documents
    ]
    for document, linked in zip(documents, linker.link_all(asked), strict=True):
        for gold, answer in zip(document["mentions"], linked["mentions"], strict=True):
            commonest, senses = senses_of(answer["text"])
            kinds = ["all", "nil" if gold["entity"] is None else "in_kb"]
            kinds += ["ambiguous"] if gold["entity"] is not None and senses > 1 else []
            totals.update(kinds)
            right.update(kinds if answer["entity"] == gold["entity"] else ())
            common.update(kinds if commonest == gold["entity"] else ())
    return {
        kind: {
            "mentions": totals[kind],
            "accuracy": round(right[kind] / totals[kind], 4),
            "commonest_sense": round(common[kind] / totals[kind], 4),
        }
        for kind in ("all", "in_kb", "ambiguous", "nil")
        if totals[kind]
    }
