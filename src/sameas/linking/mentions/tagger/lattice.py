"""Every short span of a text, described for the tagger by hashed features."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sameas.linking.mentions import Span
from sameas.linking.mentions.capitals import Capitals
from sameas.linking.mentions.rules import Rules
from sameas.linking.mentions.tagger.span_features import SpanFeatures
from sameas.linking.mentions.tagger.tokens import CACHED, LONGEST, Stretch, Tokens, feature_code, kind, shape
from sameas.linking.model.weights import TAGGER_SLOTS
from sameas.runtime.ragged import flatten
from sameas.text.words import code, fold_word, stem

ANY_SPAN = feature_code("any span")

# A token's attributes. The last three depend on the text around it.
_ATTRIBUTES = range(10)
_WORD, _SHAPE, _KIND, _ENDING, _SHORT_ENDING, _BEGINNING, _RARITY, _CASE, _RULED, _IN_KB = _ATTRIBUTES
_OWN = [(0, attribute) for attribute in _ATTRIBUTES]
_BESIDE = (_WORD, _SHAPE, _KIND, _RULED, _IN_KB)
# For a span's first token, its last, and each of them: at what distance which attribute counts.
_TEMPLATES = (
    np.array([*_OWN, *((-1, attribute) for attribute in _BESIDE), (-2, _WORD), (-2, _KIND), (1, _SHAPE)]),
    np.array([*_OWN, *((1, attribute) for attribute in _BESIDE), (2, _WORD), (2, _KIND), (-1, _SHAPE)]),
    np.array(_OWN),
)
_MARGIN = 2
_LENGTHS = [[ANY_SPAN, feature_code(("length", length))] for length in range(LONGEST)]


def slots(codes: np.ndarray) -> np.ndarray:
    """Where the weights of these features are."""
    return codes >> 1 & TAGGER_SLOTS - 1


@dataclass(frozen=True)
class Lattice:
    """A span's score is a sum over ragged rows of features.

    There is a row for each token as a span's first, as its last and as any; then one for each length; then one for each
    span that the KB or the rules propose.
    """

    text: str
    starts: np.ndarray
    ends: np.ndarray
    proposed: np.ndarray
    """(proposed spans, 2): the first token, and the number of further ones."""
    first: np.ndarray
    slots: np.ndarray
    named: list[Span]
    """The rules' spans."""
    overlong: list[Span]
    """Those of them that have too many tokens to be scored."""

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """(tokens, LONGEST), given the weight in each of `slots`."""
        rows, size = np.add.reduceat(weights, self.first[:-1], dtype=np.float64), len(self.starts)
        begin, end, within = rows[: 3 * size].reshape(3, size)
        running = within.cumsum()
        closing = sliding_window_view(np.append(end + running, np.zeros(LONGEST - 1)), LONGEST)
        scores = (begin + within - running)[:, None] + closing + rows[3 * size : 3 * size + LONGEST]
        scores[self.proposed[:, 0], self.proposed[:, 1]] += rows[3 * size + LONGEST :]
        return scores

    def row_slopes(self, slopes: np.ndarray) -> np.ndarray:
        """The gradient for each row's score, given that for `scores`."""
        size, begin = len(self.starts), slopes.sum(1)
        end = np.bincount((np.arange(size)[:, None] + np.arange(LONGEST)).ravel(), slopes.ravel())[:size]
        within = (begin - end).cumsum() + end
        return np.concatenate([begin, end, within, slopes.sum(0), slopes[self.proposed[:, 0], self.proposed[:, 1]]])


class Lattices:
    def __init__(self, rules: Rules) -> None:
        self._rules, self._span_features = rules, SpanFeatures(rules)
        self._of_token = lru_cache(CACHED)(self._describe)

    def __call__(self, text: str) -> Lattice:
        capitals, tokens = Capitals(text), Tokens(text)
        named = tokens.stretches(spans := self._rules.for_tagger(capitals))
        ruled = [(a, b) for a, b in named if b - a < LONGEST]
        in_kb = [(a, b) for a, b in tokens.stretches(self._span_features.in_kb(capitals)) if b - a < LONGEST]
        attributes, proposed = (
            self._attributes(capitals, tokens, ruled, in_kb),
            self._span_features(tokens, ruled, in_kb),
        )
        parts = [_token_rows(attributes, role) for role in range(len(_TEMPLATES))]
        sizes = np.repeat([part.shape[1] for part in parts], len(tokens.starts))
        first, codes = flatten([*_LENGTHS, *proposed.values()])
        return Lattice(
            text,
            np.array(tokens.starts, np.int64),
            np.array(tokens.ends, np.int64),
            np.array([(a, b - a) for a, b in proposed], np.int64).reshape(-1, 2),
            np.concatenate([sizes.cumsum() - sizes, first + sizes.sum()]),
            np.concatenate([*(part.ravel() for part in parts), slots(codes)]).astype(np.int32),
            spans,
            [(tokens.starts[a], tokens.ends[b]) for a, b in named if b - a >= LONGEST],
        )

    def _attributes(self, capitals: Capitals, tokens: Tokens, ruled: list[Stretch], in_kb: list[Stretch]) -> np.ndarray:
        padded = np.zeros((len(tokens.starts) + 2 * _MARGIN, len(_ATTRIBUTES)), np.int64)
        own = padded[_MARGIN:-_MARGIN]
        own[:, :_CASE] = np.array([self._of_token(token) for token in tokens.typed]).reshape(-1, _CASE)
        for word, opens, in_title in zip(capitals.words, capitals.opens, capitals.in_headline, strict=True):
            lower = word[0].lower()
            case = (word[0][0].isupper(), opens, in_title, lower in capitals.marked, lower in capitals.lower_case)
            own[tokens.starting_at[word.start()], _CASE] = feature_code(case)
        # Whether the token is inside such a span, first in it and last in it. Longer spans overwrite shorter ones.
        for column, stretches in ((_RULED, ruled), (_IN_KB, sorted(in_kb, key=lambda pair: pair[1] - pair[0]))):
            for a, b in stretches:
                own[a : b + 1, column] = 1
                own[a, column] += 2
                own[b, column] += 4
        return padded

    def _describe(self, token: str) -> tuple[int, ...]:
        word, look = fold_word(token) or token, shape(token)
        rarity = round(self._rules.kb.names.rarity(np.array([code(stem(word))])).item())
        return tuple(
            map(feature_code, (word, look, kind(token), word[-3:], (look, word[-2:]), word[:5], (look, rarity)))
        )


def _token_rows(attributes: np.ndarray, role: int) -> np.ndarray:
    distance, attribute = _TEMPLATES[role].T
    values = attributes[np.arange(_MARGIN, len(attributes) - _MARGIN)[:, None] + distance, attribute]
    return slots((values + 1) * 40503 + (np.arange(len(distance)) + 100 * role + 1) * 2654435761 >> 3)
