"""From a text and its spans to their answers, one stage after another."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from sameas.linking.answers import Answer, Answerer
from sameas.linking.calibration.confidence import Confidence
from sameas.linking.coherence.scoring import Scored, Shortlist, local_only
from sameas.linking.features.local import newcomer_scores
from sameas.linking.mentions import Span
from sameas.linking.mentions.rules import Proposals
from sameas.linking.model import Model
from sameas.linking.passages import Passage
from sameas.linking.reader import Reader, add_cue_scores

_MOST_ROUNDS = 3


@dataclass(frozen=True)
class Pipeline:
    model: Model
    reader: Reader
    local_weights: np.ndarray
    coherence: Callable[[Shortlist], Scored]
    confidence: Confidence
    answerer: Answerer
    wanted: int
    """The bit of the one alias source that may give answers, or 0."""

    def link(self, text: str, spans: list[Span], labels: Mapping[Span, str], is_raw: bool) -> dict[Span, Answer]:
        """`labels` are a recogniser's types. Spans are `is_raw` unless the user or the model's tagger chose them."""
        answers: dict[Span, Answer] = {}
        for passage, own in self._passages(text, spans):
            shortlist = self.shortlist(passage)
            scored = self.coherence(shortlist) if len(shortlist.log_p) else local_only(shortlist)
            probability, nil = self.confidence(shortlist, scored, labels, is_raw)
            by_name = self.answerer(shortlist, scored, self._allowed(shortlist, probability), nil)
            answers |= {passage.spans[number]: by_name[passage.name_of[number]] for number in own}
        return answers

    def link_proposed(self, text: str, proposals: Proposals, nil_threshold: float) -> dict[Span, Answer]:
        """Tentative spans that do not link are dropped. The rest are linked again, so that they owe them nothing."""
        rejected = set[Span]()
        for _ in range(_MOST_ROUNDS):
            answers = self.link(text, proposals.without(rejected, len(text)), {}, is_raw=True)
            failed = {
                span
                for span in proposals.tentative.intersection(answers)
                if answers[span]["entity"] is None or answers[span]["nil_probability"] > nil_threshold
            }
            if not failed:
                break
            rejected |= failed
        return {span: answer for span, answer in answers.items() if span not in rejected}

    def shortlist(self, passage: Passage) -> Shortlist:
        """The candidates that the local model finds plausible."""
        candidates, crossings = self.reader.candidates(passage)
        if self.model.cue_weights is not None:
            add_cue_scores(candidates, crossings, self.model.cue_weights)
        scores = (candidates.features @ self.local_weights).astype(np.float64)
        if self.reader.recall:
            scores += newcomer_scores(candidates, self.reader.recall)
        return Shortlist.of(self.reader.kb, passage, candidates, scores, self.model.paper, self.wanted)

    def _passages(self, text: str, spans: list[Span]) -> Iterator[tuple[Passage, list[int]]]:
        """Each with those of its spans that it answers for."""
        asked = set(spans)
        for passage in self.reader.passages(text, spans):
            if own := [number for number in passage.answered if passage.spans[number] in asked]:
                yield passage, own

    def _allowed(self, shortlist: Shortlist, probability: np.ndarray) -> np.ndarray:
        return (
            np.where(shortlist.candidates.sources & self.wanted == 0, -1, probability) if self.wanted else probability
        )
