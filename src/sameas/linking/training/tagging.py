"""Teaching the mention tagger, by AdaGrad on the likelihood of the marked spans."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sameas.formats.documents.io import Document
from sameas.inference.segments import span_probabilities
from sameas.linking.mentions import Span, windows, with_others
from sameas.linking.mentions.rules import Rules
from sameas.linking.mentions.tagger.decoding import likeliest
from sameas.linking.mentions.tagger.lattice import ANY_SPAN, Lattice, Lattices, slots
from sameas.linking.mentions.tagger.span_features import RULED
from sameas.linking.mentions.tagger.tokens import LONGEST
from sameas.linking.model.weights import TAGGER_SLOTS
from sameas.linking.training.folds import FOLDS
from sameas.linking.training.labels import in_fixed_order, spans_of
from sameas.runtime.jit import bare_kernel
from sameas.runtime.progress import notes, task

_EPOCHS, _RATE, _DAMPING, _DROPOUT = 8, 0.2, 5.0, 0.2
# The tagger starts out agreeing with the rules.
_START_SLOTS, _START_WEIGHTS = slots(np.array([ANY_SPAN, RULED])), (-5.0, 5.5)
_LEAST_MENTIONS = 100
# Documents that mark every mention mark at least this share of a marked name's repeats.
_LEAST_MARKED_REPEATS, _ENOUGH_REPEATS = 0.5, 20


@dataclass(frozen=True)
class Marked:
    lattice: Lattice
    spans: list[Span]
    gold: np.ndarray
    """(spans, 2), as in `Lattice.proposed`."""


def train_tagger(
    rules: Rules, linked: Callable[[str], list[Span]], documents: Sequence[Document], seed: int
) -> tuple[np.ndarray | None, dict[str, Any]]:
    """The weights, unless the rules do as well, and the held-out F1 of both.

    Documents may mark every name, or only those of the KB's kind. So the rules are judged by all that they find or by
    the spans that are `linked` without a tagger, whichever is better.
    """
    documents = in_fixed_order(document for document in documents if "mentions" in document)
    if sum(len(document["mentions"]) for document in documents) < _LEAST_MENTIONS:
        notes.info(f"With under {_LEAST_MENTIONS} mentions to learn from, raw text will be searched by the rules.")
        return None, {}
    if _are_partly_marked(rules, documents):
        notes.info("The documents leave most repeats of a name unmarked, so raw text will be searched by the rules.")
        return None, {}
    lattices = Lattices(rules)
    with task("Learning to find mentions", 3) as advance:
        marked = [list(marked_windows(lattices, document)) for document in documents]
        advance(1)
        judging = [window for parts in marked[::FOLDS] for window in parts]
        weights = fit([window for number, parts in enumerate(marked) if number % FOLDS for window in parts], seed)
        advance(1)
        texts = [window.lattice.text for window in judging]
        scores = {
            "rules": max(_f1(judging, [rules.names(text) for text in texts]), _f1(judging, list(map(linked, texts)))),
            "tagger": _f1(judging, [likeliest(window.lattice, weights) for window in judging]),
        }
        if scores["tagger"] <= scores["rules"]:
            return None, {"held_out_span_f1": scores}
        weights = fit([window for parts in marked for window in parts], seed)
    return weights, {"held_out_span_f1": scores, "kb_names": len(rules.kb.names.keys)}


def _are_partly_marked(rules: Rules, documents: Sequence[Document]) -> bool:
    """A wiki, say, links each name only once. A tagger would learn from it to skip most mentions."""
    marked = unmarked = 0
    for document in documents:
        text, spans = document["text"], spans_of(document)
        names = {text[start:end] for start, end in spans}
        repeats = [(start, end) for start, end in rules.names(text) if text[start:end] in names]
        marked += len(spans) - len(names)
        unmarked += len(with_others(spans, repeats)) - len(spans)
    return unmarked >= _ENOUGH_REPEATS and marked < _LEAST_MARKED_REPEATS * (marked + unmarked)


def _f1(examples: Sequence[Marked], found: Sequence[list[Span]]) -> float:
    pairs = [(set(example.spans), set(spans)) for example, spans in zip(examples, found, strict=True)]
    return round(2 * sum(len(a & b) for a, b in pairs) / max(1, sum(len(a) + len(b) for a, b in pairs)), 4)


def marked_windows(lattices: Lattices, document: Document) -> Iterator[Marked]:
    """Of nested spans the longest is kept. One that cuts a token stands for the whole tokens."""
    text = document["text"]
    given = set(spans_of(document))
    spans = with_others([], sorted(given, key=lambda span: (span[0] - span[1], span)))
    for offset, stop in windows(text):
        lattice = lattices(text[offset:stop])
        if len(lattice.starts):
            inside = [(start - offset, end - offset) for start, end in spans if offset <= start and end <= stop]
            starts, ends = np.array(inside, np.int64).reshape(-1, 2).T
            first, last = lattice.ends.searchsorted(starts, "right"), lattice.starts.searchsorted(ends) - 1
            fits = (first <= last) & (last - first < LONGEST) & (first > np.append(-1, last[:-1]))
            yield Marked(lattice, inside, np.stack([first, last - first], 1)[fits])


def fit(examples: Sequence[Marked], seed: int) -> np.ndarray:
    """The mean of the weights over the later epochs."""
    weights, total = np.zeros((2, TAGGER_SLOTS), np.float32)
    squares, random = np.full(TAGGER_SLOTS, _DAMPING, np.float32), np.random.default_rng(seed)
    weights[_START_SLOTS] = _START_WEIGHTS
    # Dropout keeps the features of particular words from crowding out the general ones.
    chance_shown = np.full(TAGGER_SLOTS, 1 - _DROPOUT, np.float32)
    chance_shown[_START_SLOTS] = 1
    for epoch in range(_EPOCHS):
        for number in random.permutation(len(examples)):
            lattice, gold = examples[number].lattice, examples[number].gold
            shown = random.random(len(lattice.slots), np.float32) < chance_shown[lattice.slots]
            slopes = span_probabilities(lattice.scores(weights[lattice.slots] * shown))
            slopes[gold[:, 0], gold[:, 1]] -= 1
            _learn(lattice.first, lattice.slots, shown, lattice.row_slopes(slopes), _RATE, weights, squares)
        if epoch >= _EPOCHS // 2:
            total += weights
    return total * chance_shown / (_EPOCHS - _EPOCHS // 2)


@bare_kernel
def _learn(
    first: np.ndarray,
    slots: np.ndarray,
    shown: np.ndarray,
    slopes: np.ndarray,
    rate: float,
    weights: np.ndarray,
    squares: np.ndarray,
) -> None:
    for row in range(len(slopes)):
        if abs(slopes[row]) < 1e-2:
            continue
        for n in range(first[row], first[row + 1]):
            if shown[n]:
                squares[slots[n]] += slopes[row] ** 2
                weights[slots[n]] -= rate * slopes[row] / squares[slots[n]] ** 0.5
