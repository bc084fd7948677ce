"""The stages of linking, in order. Each makes a new value from earlier ones. `assembly.py` sets them up."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from sameas.linking.answers import Answer, Answerer
from sameas.linking.calibration.confidence import Calibrator
from sameas.linking.coherence.scoring import Scorer
from sameas.linking.mentions import MentionFinder, Mentions, Span
from sameas.linking.model.weights import Model
from sameas.linking.passages import in_batches
from sameas.linking.retrieval import Retriever
from sameas.linking.shortlist import LocalModel

_MOST_ROUNDS = 3


@dataclass(frozen=True)
class Pipeline:
    model: Model
    find_mentions: MentionFinder
    retriever: Retriever
    prune: LocalModel
    score: Scorer
    calibrate: Calibrator
    answer: Answerer
    tentative_threshold: float
    """A tentative span is dropped if its probability of NIL is higher."""

    def link(self, text: str, mentions: Mentions) -> dict[Span, Answer]:
        return self.link_all([(text, mentions)])[0]

    def link_all(self, texts: Sequence[tuple[str, Mentions]]) -> list[dict[Span, Answer]]:
        answers: list[dict[Span, Answer]] = [{} for _ in texts]
        passages = ((number, one) for number, text in enumerate(texts) for one in self.retriever.passages(*text))
        for numbered, batch in in_batches(passages, itemgetter(1)):
            for (number, passage), candidates in zip(numbered, self.retriever.candidates(batch), strict=True):
                shortlist = self.prune(passage, candidates)
                scored = self.score(shortlist)
                probabilities = self.calibrate(shortlist, scored, texts[number][1])
                answers[number] |= self.answer(shortlist, scored, probabilities)
        return answers

    def find_and_link(self, text: str) -> dict[Span, Answer]:
        """Tentative spans that do not link are dropped, and the rest are linked again without their support."""
        mentions = self.find_mentions(text)
        for _ in range(_MOST_ROUNDS):
            answers = self.link(text, mentions)
            dropped = {span for span in answers.keys() & mentions.tentative if self._is_nil(answers[span])}
            if not dropped:
                break
            mentions = mentions.without(dropped)
        return {span: answer for span, answer in answers.items() if span not in dropped}

    def _is_nil(self, answer: Answer) -> bool:
        return answer["entity"] is None or answer["nil_probability"] > self.tentative_threshold
