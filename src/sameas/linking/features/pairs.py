"""What a local feature is computed from, and how a function declares the features that it computes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from sameas.kb.store.bags import Bags
from sameas.kb.store.layers import places
from sameas.kb.store.names import alias_prior
from sameas.kb.store.segment import Segment
from sameas.linking.candidates.finder import Matches
from sameas.linking.model.memory import MemoryIndex
from sameas.linking.passages import Batch
from sameas.runtime.ragged import flatten, gather, offsets, owners_of
from sameas.text.words import stem_codes

Columns = Mapping[str, np.ndarray]
"""By feature name, a value for each pair. A feature that is absent is 0."""


@dataclass(frozen=True)
class Resources:
    """What features read besides the passages."""

    kb: Segment
    taught: MemoryIndex | None
    cue_weights: np.ndarray | None
    numeric_columns: list[int]
    """The KB's number for each of the model's numeric columns, or -1 if the KB lacks it."""
    title_sources: int
    """If the KB has anchor counts, the bits of its alias sources that are titles rather than anchors. Otherwise 0."""


class Pairs:
    """Each name of a batch with each of its candidates, and the values that several features share."""

    def __init__(self, resources: Resources, batch: Batch, matches: Matches) -> None:
        self.resources, self.batch, self.matches = resources, batch, matches
        self.kb, self.owner, self.entity = kb, owner, entity = resources.kb, matches.owner, matches.entity
        self.mention_words = flatten([stem_codes(name.key) for name in batch.names])
        self.passage = batch.passage_of[owner]
        self.context_words = batch.words.sizes[self.passage]
        *words, is_extra = name_words(kb, entity, owner, self.mention_words)
        # The words of each candidate's name that the mention leaves out.
        self.extra_row, self.extra_word, self.extra_weight = (values[is_extra] for values in words)
        self.first_extra = offsets(self.extra_row, len(entity))
        self.log_prior = np.log(alias_prior(owner, matches.counts[:, 0], kb.popularity[entity]))
        self.text_overlap = np.sqrt(self.overlap(kb.text_words, entity) / 4)

    def overlap(self, bags: Bags, rows: np.ndarray) -> np.ndarray:
        """For each pair, the weight that its row of `bags` gives to the words of its passage."""
        return bags.overlap(rows, self.batch.words, self.passage)

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each pair, the sum of `values` over all the candidates of its name."""
        return np.bincount(self.owner, values)[self.owner]


class FeatureGroup(NamedTuple):
    names: tuple[str, ...]
    compute: Callable[[Pairs], Columns]


def features(*names: str) -> Callable[[Callable[[Pairs], Columns]], FeatureGroup]:
    """A decorator for a function that computes these features. Register the result in `table.GROUPS`."""
    return partial(FeatureGroup, names)


def name_words(
    kb: Segment, entity: np.ndarray, owner: np.ndarray, mention_words: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, ...]:
    """The words of each candidate's name: their rows, codes and weights, and whether the mention leaves them out."""
    row, position = gather(kb.name_words.first, entity)
    words = kb.name_words.word[position]
    in_mention = np.sort(owners_of(mention_words[0]) << 31 | mention_words[1])
    asked = owner[row] << 31 | words
    return row, words, kb.name_words.weight[position], places(in_mention, asked) < 0
