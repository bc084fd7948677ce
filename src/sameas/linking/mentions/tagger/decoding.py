"""Finding mentions as labelled documents mark them: a conditional random field over spans."""

from collections import defaultdict

import numpy as np

from sameas.inference.segments import span_probabilities
from sameas.linking.mentions import Mentions, Span, windows, with_others
from sameas.linking.mentions.rules import Rules
from sameas.linking.mentions.tagger.lattice import Lattice, Lattices
from sameas.text.words import fold

_LEAST_CONSIDERED, _LEAST_KEPT, _MOST_CERTAIN = 0.02, 0.45, 0.99
# How much of a span's log-odds is its own, the mean for its text, and the highest for its text.
_OWN, _MEAN, _HIGHEST = 0.3, 0.35, 0.35


def likeliest(lattice: Lattice, weights: np.ndarray) -> list[Span]:
    """A text mostly uses a name in one way, so each span's log-odds are blended with its repeats'."""
    if not len(lattice.starts):
        return []
    chances = span_probabilities(lattice.scores(weights[lattice.slots]))
    first, further = (chances > _LEAST_CONSIDERED).nonzero()
    spans = list(zip(lattice.starts[first].tolist(), lattice.ends[first + further].tolist(), strict=True))
    chance = np.minimum(chances[first, further], _MOST_CERTAIN)
    uses: dict[str, dict[Span, float]] = defaultdict(dict)
    for span, log_odds in zip(spans, np.log(chance / (1 - chance)).tolist(), strict=True):
        uses[lattice.text[slice(*span)].lower()][span] = log_odds
    scores = {}
    for group in uses.values():
        shared = _MEAN * sum(group.values()) / len(group) + _HIGHEST * max(group.values())
        scores.update({span: _OWN * own + shared for span, own in group.items()})
    least = np.log(_LEAST_KEPT / (1 - _LEAST_KEPT))
    kept = sorted((span for span in spans if scores[span] > least), key=lambda span: -scores[span])
    return with_others(lattice.overlong, kept)


class Tagger:
    def __init__(self, rules: Rules, weights: np.ndarray, first_new_key: int | None = None) -> None:
        """Keys from `first_new_key` on came with an update. They are found as by the rules, whatever was learnt."""
        self._keys, self._lattice = rules.kb.names.keys, Lattices(rules)
        self._weights, self._first_new_key = weights, first_new_key

    def __call__(self, text: str) -> Mentions:
        tagged, named = [], []
        for offset, stop in windows(text):
            lattice = self._lattice(text[offset:stop])
            tagged += [(offset + start, offset + end) for start, end in likeliest(lattice, self._weights)]
            named += [(offset + start, offset + end) for start, end in lattice.named]
        if self._first_new_key is not None:
            new = [(a, b) for a, b in named if self._keys.get(fold(text[a:b]), -1) >= self._first_new_key]
            tagged = with_others(new, tagged)
        return Mentions(tagged)
