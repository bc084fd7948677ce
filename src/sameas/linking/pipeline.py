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
            # A stage runs faster for all the passages at once, while its code and data are in the processor's cache.
            shortlists = list(map(self.prune, batch.passages, self.retriever.candidates(batch)))
            scores = list(map(self.score, shortlists))
            probabilities = list(map(self.calibrate, shortlists, scores, [texts[number][1] for number, _ in numbered]))
            for (number, _), found in zip(numbered, map(self.answer, shortlists, scores, probabilities), strict=True):
                answers[number] |= found
        return answers

    def find_and_link(self, text: str) -> dict[Span, Answer]:
        return self.find_and_link_all([text])[0]

    def find_and_link_all(self, texts: Sequence[str]) -> list[dict[Span, Answer]]:
        """Tentative spans that do not link are dropped, and the rest are linked again without their support."""
        waiting, final = dict(enumerate(map(self.find_mentions, texts))), dict[int, dict[Span, Answer]]()
        for _ in range(_MOST_ROUNDS):
            linked = self.link_all([(texts[number], mentions) for number, mentions in waiting.items()])
            for number, answers in zip(list(waiting), linked, strict=True):
                mentions = waiting.pop(number)
                dropped = {span for span in answers.keys() & mentions.tentative if self._is_nil(answers[span])}
                final[number] = {span: answer for span, answer in answers.items() if span not in dropped}
                if dropped:
                    waiting[number] = mentions.without(dropped)
        return list(final.values())

    def _is_nil(self, answer: Answer) -> bool:
        return answer["entity"] is None or answer["nil_probability"] > self.tentative_threshold
