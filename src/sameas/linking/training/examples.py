"""Labelled documents as passages whose features were computed without their own labels."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sameas.errors import SameasError
from sameas.formats.documents.io import Document
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.coherence.scoring import Shortlist
from sameas.linking.features.cues import Crossing
from sameas.linking.features.local import Candidates
from sameas.linking.memory import NIL, Labelled
from sameas.linking.passages import Passage
from sameas.linking.reader import Reader
from sameas.runtime.progress import notes
from sameas.text.words import storable


@dataclass
class Example:
    labelled: Labelled
    candidates: Candidates
    crossings: list[Crossing]
    unknown: dict[str, int]
    fold: int = -1
    """Among the topic folds; -1 for a development document."""
    is_apart: bool = True
    """Whether the documents most like it were held out with it."""

    @cached_property
    def gold(self) -> np.ndarray:
        return gold_rows(self.labelled, self.candidates)


@dataclass
class Case:
    """An example once the local model has cut its candidates down."""

    labelled: Labelled
    shortlist: Shortlist
    unknown: dict[str, int]
    fold: int
    is_apart: bool = True

    @cached_property
    def gold(self) -> np.ndarray:
        return gold_rows(self.labelled, self.shortlist.candidates)

    @cached_property
    def votes(self) -> np.ndarray:
        """For each candidate, the number of its name's mentions that it is right for."""
        candidates, labels = self.shortlist.candidates, self.labelled.labels
        pairs = zip(candidates.owner.tolist(), candidates.entity.tolist(), strict=True)
        return np.array([labels[name][entity] for name, entity in pairs], float)

    @cached_property
    def is_contested(self) -> bool:
        """Whether some labelled name has its answer and another among its candidates."""
        return bool(np.any((self.gold >= 0) & (self.shortlist.candidates.sizes > 1)))

    def right(self, scores: np.ndarray) -> float:
        """How many mentions these scores get right."""
        candidates = self.shortlist.candidates
        return float(self.votes[candidates.best(scores)].sum())


def accuracy(cases: Sequence[Case], scores: Iterable[np.ndarray]) -> float:
    """In-KB accuracy, leaving NIL aside."""
    right = sum(case.right(values) for case, values in zip(cases, scores, strict=True))
    return right / max(1, sum(case.labelled.in_kb for case in cases))


def gold_rows(labelled: Labelled, candidates: Candidates) -> np.ndarray:
    """For each name, the row of its entity, or -1."""
    rows = np.full(len(labelled.labels), -1)
    right = (candidates.entity == labelled.gold[candidates.owner]).nonzero()[0]
    rows[candidates.owner[right]] = right
    return rows


def with_labels(passages: Iterable[Passage], entities: dict[tuple[int, int], int]) -> list[Labelled]:
    """The passages that have any label, given each labelled span's entity."""
    parts = []
    for passage in passages:
        labels = [Counter[int]() for _ in passage.names]
        for number in passage.answered:
            if passage.spans[number] in entities:
                labels[passage.name_of[number]][entities[passage.spans[number]]] += 1
        if any(labels):
            parts.append(Labelled(passage, labels))
    return parts


def labelled_passages(
    kb: KnowledgeBase, reader: Reader, documents: Iterable[Document], name: str
) -> list[list[Labelled]]:
    """The passages of each document that has labels, in an order that does not depend on the file's."""
    labelled, strangers, total = [], Counter[str](), 0
    for document in sorted(documents, key=lambda document: zlib.crc32(storable(document["text"]).encode())):
        entities = {}
        for mention in document.get("mentions", ()):
            if "entity" in mention:
                total += mention["entity"] is not None
                if mention["entity"] is not None and mention["entity"] not in kb:
                    strangers[mention["entity"]] += 1
                entities[mention["start"], mention["end"]] = reader.kb.ids.get(storable(mention["entity"] or ""), NIL)
        if not entities:
            continue
        spans = [(mention["start"], mention["end"]) for mention in document["mentions"]]
        labelled.append(with_labels(reader.passages(document["text"], spans), entities))
    if not total:
        raise SameasError(
            f'{name}: no mention has the id of an entity. Label like {{"start": 0, "end": 9, "entity": "4931972"}}.'
        )
    if strangers:
        cause = (
            f"{name}: {strangers.total():,} of the {total:,} labels, such as {min(strangers)!r}, are not ids in the KB."
        )
        if strangers.total() == total:
            raise SameasError(f"{cause} Give the KB that the documents were labelled against.")
        notes.warning(f"{cause} They count as NIL.")
    return labelled
