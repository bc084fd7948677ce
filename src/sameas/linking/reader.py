"""The stages before any score: from a text to its passages, and from a passage to described candidates."""

from collections.abc import Iterator, Sequence

import numpy as np

from sameas.kb.knowledge_base import KnowledgeBase
from sameas.kb.sources.tables.catalogues import BRAND_SOURCE, CODE_SOURCE
from sameas.linking.calibration.evidence import EvidenceReader
from sameas.linking.candidates.derived import DerivedNames
from sameas.linking.candidates.finder import CandidateFinder
from sameas.linking.candidates.variants import Variants
from sameas.linking.features.cues import Crossing
from sameas.linking.features.local import CROSSING_COLUMNS, Candidates, describe
from sameas.linking.memory import Memory, Recall
from sameas.linking.mentions import Span, with_others
from sameas.linking.mentions.context import context_names
from sameas.linking.mentions.phrases import Phrases
from sameas.linking.mentions.rules import Rules
from sameas.linking.passages import Passage, passages

# With fewer names than this, the text is searched for others to attend to.
_ENOUGH_NAMES = 3


class Reader:
    def __init__(
        self,
        kb: KnowledgeBase,
        memory: Memory | None = None,
        numeric_columns: Sequence[str] = (),
        paper: bool = False,
        variants: Variants | None = None,
        derives: bool = True,
    ) -> None:
        """A model that has no weights for derived names is not offered them."""
        self.kb, self._paper = kb.snapshot.segment, paper
        self.recall = Recall(memory, self.kb) if memory else None
        self.unknown = self.recall.unknown if self.recall else {}
        self.variants = variants or Variants(self.kb)
        sources = kb.snapshot.manifest["alias_sources"]
        has_products = BRAND_SOURCE in sources or CODE_SOURCE in sources
        proper_names = kb.snapshot.manifest["proper_names"]
        columns = kb.snapshot.manifest["numeric_columns"]
        self._numeric = [columns.index(name) if name in columns else -1 for name in numeric_columns]
        taught = self.recall.names if self.recall else None
        self._indexes = [self.kb.names, taught] if taught else [self.kb.names]
        # A KB that has counted the anchors of linked text knows nearly all that each of its names can mean.
        titles = sum(1 << bit for bit, source in enumerate(sources) if source not in ("anchors", "disambiguation"))
        self._titles = titles if "anchors" in sources else 0
        variants = None if paper else self.variants
        derived = DerivedNames(self.kb.names, not proper_names and not self._titles)
        offered = derived if derives and not paper else None
        self._find = CandidateFinder(self.kb, self._indexes, variants, offered, proper_names, bool(self._titles))
        phrases = None if self._titles else Phrases(self.kb.names, derived, self.variants, proper_names)
        self.rules = Rules(self.kb, self._indexes, self.variants, proper_names, phrases, has_products)
        self.evidence = EvidenceReader(self.kb, proper_names)

    def passages(self, text: str, spans: Sequence[Span]) -> Iterator[Passage]:
        distinct = sorted(set(spans))
        if not self._paper and 0 < len({text[start:end] for start, end in distinct}) < _ENOUGH_NAMES:
            distinct = with_others(distinct, context_names(self.rules, text), len(text))
        return passages(text, distinct, merge_repeats=not self._paper)

    def candidates(self, passage: Passage) -> tuple[Candidates, list[Crossing]]:
        return describe(self.kb, self.recall, passage, self._find(passage), self._numeric, self._titles)


def add_cue_scores(candidates: Candidates, crossings: list[Crossing], weights: np.ndarray) -> None:
    candidates.features[:, CROSSING_COLUMNS] = np.stack([crossing.scores(weights) for crossing in crossings], 1)
