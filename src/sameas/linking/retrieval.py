"""The stages that come before any score, which training shares: passages, candidates and their features."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.candidates.finder import CandidateFinder
from sameas.linking.candidates.matcher import NameMatcher
from sameas.linking.candidates.meaning import MeaningSearch
from sameas.linking.candidates.variants import Variants
from sameas.linking.feature_sets import RICH, FeatureSet
from sameas.linking.features.pairs import Pairs, Resources
from sameas.linking.features.table import Candidates, feature_tables
from sameas.linking.mentions import Mentions
from sameas.linking.mentions.rules import Rules
from sameas.linking.model.memory import Memory, MemoryIndex
from sameas.linking.passages import Batch, Passage, passages
from sameas.text.language_detection import language_of
from sameas.text.languages import ENGLISH

# With fewer names than this, the mentions also attend to the text's other names.
_ENOUGH_NAMES = 3


class Retriever:
    def __init__(
        self,
        store: KnowledgeBase,
        feature_set: FeatureSet = RICH,
        memory: Memory | None = None,
        cue_weights: np.ndarray | None = None,
        numeric_columns: Sequence[str] = (),
        derives: bool = True,
        variants: Variants | None = None,
        uses_meaning: bool = True,
    ) -> None:
        """`derives` and `variants` are as for `NameMatcher`. `uses_meaning` matters in a KB with an encoder."""
        self.kb, self._feature_set = store.snapshot.segment, feature_set
        self.taught = taught = MemoryIndex(memory, self.kb) if memory else None
        aliases = taught.names if taught else None
        self.matcher = NameMatcher(store, aliases, feature_set.matches_loosely, derives, variants)
        meanings = store.snapshot.meanings if uses_meaning and feature_set.matches_loosely else None
        by_meaning = MeaningSearch(self.matcher, meanings) if meanings else None
        self.rules, self.find_candidates = Rules(self.matcher), CandidateFinder(self.matcher, by_meaning)
        columns = store.snapshot.manifest["numeric_columns"]
        numeric = [columns.index(name) if name in columns else -1 for name in numeric_columns]
        self.resources = Resources(self.kb, taught, cue_weights, numeric, self.matcher.title_sources)

    def passages(self, text: str, mentions: Mentions) -> Iterator[Passage]:
        is_sparse = not mentions.is_complete and 0 < len({text[a:b] for a, b in mentions.spans}) < _ENOUGH_NAMES
        context = self.rules.context(text) if is_sparse and self._feature_set.adds_context else []
        language = language_of(text) if self._feature_set.matches_loosely else ENGLISH
        bases = None if language is ENGLISH else partial(self.matcher.inflected.bases, language=language)
        return passages(text, mentions.spans, context, self._feature_set.merges_repeats, bases)

    def pairs(self, batch: Batch) -> Pairs:
        return Pairs(self.resources, batch, self.find_candidates(batch))

    def candidates(self, batch: Batch) -> list[Candidates]:
        """For each passage, with their features."""
        return feature_tables(self.pairs(batch))
