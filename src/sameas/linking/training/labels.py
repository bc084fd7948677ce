"""Labelled documents as passages, and what can be counted from their labels."""

import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sameas.errors import SameasError
from sameas.formats.documents.io import Document
from sameas.kb.baseline.local_model import word_odds
from sameas.kb.store.bags import Bags, summed_pairs
from sameas.kb.store.segment import Segment
from sameas.linking.mentions import Mentions, Span
from sameas.linking.model.memory import Memory, entities_named
from sameas.linking.passages import Passage
from sameas.linking.retrieval import Retriever
from sameas.runtime.progress import notes
from sameas.runtime.ragged import flatten, gather
from sameas.text.words import storable

NIL, UNLABELLED = -1, -2
_WORDS_KEPT = 200


@dataclass(frozen=True)
class Labelled:
    passage: Passage
    labels: list[Counter[int]]
    """For each name, how many of its mentions have each entity's number, or NIL."""

    @cached_property
    def gold(self) -> np.ndarray:
        return np.array([max(sorted(votes), key=votes.__getitem__) if votes else UNLABELLED for votes in self.labels])

    @cached_property
    def weights(self) -> np.ndarray:
        """A repeated name counts for more than one mention, but for less than as many different names."""
        return np.sqrt([votes.total() for votes in self.labels])

    @cached_property
    def in_kb(self) -> int:
        return sum(votes.total() - votes[NIL] for votes in self.labels)


def in_fixed_order(documents: Iterable[Document]) -> list[Document]:
    """So that a model does not depend on the order of its documents."""
    return sorted(documents, key=lambda document: zlib.crc32(storable(document["text"]).encode()))


def spans_of(document: Document) -> list[Span]:
    return [(mention["start"], mention["end"]) for mention in document["mentions"]]


def with_labels(kb: Segment, document: Document, passages: Iterable[Passage]) -> list[Labelled]:
    """Those of a document's passages that have any label. An id that the KB lacks counts as NIL."""
    labelled = (mention for mention in document["mentions"] if "entity" in mention)
    entities = {(m["start"], m["end"]): kb.ids.get(storable(m["entity"] or ""), NIL) for m in labelled}
    parts = []
    for passage in passages:
        labels = [Counter[int]() for _ in passage.names]
        for number in passage.answered:
            if passage.spans[number] in entities:
                labels[passage.name_of[number]][entities[passage.spans[number]]] += 1
        if any(labels):
            parts.append(Labelled(passage, labels))
    return parts


def labelled_passages(retriever: Retriever, documents: Iterable[Document], name: str) -> list[list[Labelled]]:
    """The passages of each document that has labels. `name` is what messages call the documents."""
    kept = [one for one in in_fixed_order(documents) if any("entity" in m for m in one.get("mentions", ()))]
    ids = [m["entity"] for document in kept for m in document["mentions"] if m.get("entity") is not None]
    if not ids:
        raise SameasError(
            f'{name}: no mention has the id of an entity. Label like {{"start": 0, "end": 9, "entity": "4931972"}}.'
        )
    if unknown := [id for id in ids if storable(id) not in retriever.kb.ids]:
        cause = f"{name}: {len(unknown):,} of the {len(ids):,} labels, such as {min(unknown)!r}, are not ids in the KB."
        if len(unknown) == len(ids):
            raise SameasError(f"{cause} Give the KB that the documents were labelled against.")
        notes.warning(f"{cause} They count as NIL.")
    return [with_labels(retriever.kb, one, retriever.passages(one["text"], Mentions(spans_of(one)))) for one in kept]


def count_labels(kb: Segment, examples: Iterable[Labelled], unknown: dict[str, int] | None = None) -> Memory:
    """`unknown` are counts of NIL keys to start from."""
    aliases, nil = Counter[tuple[str, int]](), Counter(unknown)
    entities, words = [], []
    for example in examples:
        seen = {
            (name.definition or name.text, name.text, name.key, entity)
            for name, votes in zip(example.passage.names, example.labels, strict=True)
            for entity in votes
        }
        aliases.update({(storable(text), e) for full, short, _, e in seen if e != NIL for text in (full, short)})
        nil.update({key for _, _, key, entity in seen if entity == NIL})
        entities.append(list({entity for *_, entity in seen} - {NIL}))
        words.append(sorted(set(example.passage.word_list)))
    first_entity, entity = flatten(entities)
    first_word, word = flatten(words)
    known, place, uses = np.unique(entity, return_inverse=True, return_counts=True)
    which, position = gather(first_word, np.arange(len(words)).repeat(np.diff(first_entity)))
    owner, used, together = summed_pairs(place[which], word[position])
    vocabulary, frequency = np.unique(word, return_counts=True)
    idf = np.log((len(words) + 1) / frequency[vocabulary.searchsorted(used)])
    places = {number: place for place, number in enumerate(known.tolist())}
    return Memory(
        [kb.ids.restore_key(number) for number in known.tolist()],
        uses,
        sorted((text, places[number], count) for (text, number), count in aliases.items()),
        dict(sorted(nil.items())),
        Bags.of(len(known), owner, used, together * idf, _WORDS_KEPT).normalised(),
        word_odds(len(known), owner, used, together, 2 * _WORDS_KEPT),
        {key: kb.id_code[found[0]].tolist() for key in sorted(nil) if (found := entities_named(kb, key))},
    )
