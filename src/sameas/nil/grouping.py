"""Referents from many documents, kept compactly and clustered by the sampler."""

import hashlib
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domain import Domain
from sameas.clustering.settings import Settings
from sameas.inference.mcmc.partition import Neighbours
from sameas.nil.factor import PARTNERS, ContextOdds, Evidence, find_partners, measure_contexts, same_thing
from sameas.nil.names import Kind, Name, read_name
from sameas.nil.referents import Referent
from sameas.nil.variants import NameOdds, related_names
from sameas.runtime.parallel import ordered_map, spans
from sameas.runtime.ragged import offsets, starts
from sameas.text.words import storable

_WORD_SLOTS = 1 << 20
_UNSEEN_DOCUMENTS = 20
_BLOCK = 4096


class Grouping(NamedTuple):
    labels: np.ndarray
    """For each referent, in the order in which they were added."""
    confidence: np.ndarray


class Referents:
    """About 300 bytes for each, most of it context."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, Kind, str], int] = {}
        self._name, self._region, self._words = array("i"), array("i"), array("i")
        self._first_word, self._digest = array("q", [0]), array("q")
        self._documents, self._document_frequency = 0, np.zeros(_WORD_SLOTS, np.int32)

    def __len__(self) -> int:
        return len(self._name)

    def texts(self) -> Iterator[str]:
        """The fullest name of each."""
        texts = [text for text, *_ in self._numbers]
        return (texts[number] for number in self._name)

    def add(self, referents: list[Referent]) -> None:
        """Those of one document."""
        start = len(self._words)
        for referent in referents:
            reading = referent.text, referent.kind, referent.sex
            self._name.append(self._numbers.setdefault(reading, len(self._numbers)))
            place, context = referent.region, array("i", referent.context)
            self._region.append(
                zlib.crc32(place.key.encode()) >> 3 << 2 | 2 | (place.type == "country") if place else 0
            )
            self._words += context
            self._first_word.append(len(self._words))
            content = storable(f"{referent.text} {self._region[-1]} {referent.context}").encode()
            self._digest.append(int.from_bytes(hashlib.blake2b(content, digest_size=7).digest()))
        if referents:
            self._documents += 1
            self._document_frequency[np.array(self._words[start:], np.int32) >> 1 & _WORD_SLOTS - 1] += 1

    def evidence(self) -> tuple[Evidence, np.ndarray]:
        """In an order that depends on the referents alone, and not on that of the documents."""
        readings = [_as_kind(read_name(text), kind, sex) for text, kind, sex in self._numbers]
        names = sorted(set(readings), key=repr)
        number_of = {name: number for number, name in enumerate(names)}
        name = np.array([number_of[reading] for reading in readings], np.int32)[self._name]
        order = np.lexsort((np.asarray(self._digest), name))

        pairs = related_names(names, NameOdds())
        ends, odds = np.array(list(pairs), np.int32), np.array(list(pairs.values()), np.float32)
        differ = ends[:, 0] != ends[:, 1]
        (one, other), odds = np.concatenate([ends, ends[differ, ::-1]]).T, np.concatenate([odds, odds[differ]])
        by_name = np.lexsort((other, one))

        numbered_words = np.cumsum([0, *(a.words != b.words for a, b in pairwise(names))], dtype=np.int32)
        first_word = np.asarray(self._first_word)
        idf = np.log((self._documents + _UNSEEN_DOCUMENTS) / (self._document_frequency + 1.0))
        data = Evidence(
            name=name[order],
            wording=numbered_words[name[order]],
            kind=np.array([one.kind for one in names], np.int8)[name[order]],
            is_personal=np.array([one.is_personal for one in names])[name[order]],
            region=np.asarray(self._region)[order],
            context=np.stack([first_word[order], first_word[order + 1]], 1),
            length=np.zeros(0, np.float32),
            closest=np.zeros(0, np.float32),
            words=np.asarray(self._words),
            squared_idf=(idf**2).astype(np.float32),
            first_related=offsets(one, len(names)),
            related=other[by_name],
            name_odds=odds[by_name],
            odds=ContextOdds(),
        )
        return data, order


class _Encoded(NamedTuple):
    evidence: Evidence
    order: np.ndarray
    """The referent at each place."""


@dataclass(frozen=True)
class NameDomain(Domain[Grouping]):
    """Unknown names, as the clustering pipeline takes them."""

    referents: Referents
    settings: Settings

    def encode(self, constraints: Constraints) -> _Encoded:
        return _Encoded(*self.referents.evidence())

    def fit(self, encoded: _Encoded) -> _Encoded:
        length, closest = np.zeros((2, len(encoded.order)), np.float32)
        measure_contexts(evidence := encoded.evidence._replace(length=length, closest=closest))
        return _Encoded(evidence, encoded.order)

    def block(self, fitted: _Encoded) -> Neighbours:
        data, partners = fitted.evidence, np.full((len(fitted.order), PARTNERS), -1, np.int32)
        first_bearer, blocks = offsets(data.name, len(data.first_related) - 1), spans(len(partners), _BLOCK)
        list(ordered_map(lambda at: find_partners(data, first_bearer, *at, partners), blocks, self.settings.threads))
        return Neighbours(starts((partners >= 0).sum(1)), partners[partners >= 0])

    def sample(self, fitted: _Encoded, candidates: Neighbours) -> Grouping:
        result = self.settings.sample(same_thing, fitted.evidence, candidates, softening=1, keep_samples=False)
        assert result.confidence is not None
        place = np.argsort(fitted.order)
        return Grouping(result.labels[place], result.confidence[place])


def _as_kind(name: Name, kind: Kind, sex: str) -> Name:
    """The name, given what its document says that it names."""
    return name._replace(
        is_titled=False, kind=kind, sex=sex, person=name.person if kind in (Kind.UNKNOWN, Kind.PERSON) else None
    )
