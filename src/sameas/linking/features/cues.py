"""The discriminative context model: a hashed weight for each product of a candidate's trait and a cue in the text.

It learns that "national football team" goes with a score after the name, or that "tumour" may stand for "neoplasm".
"""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sameas.kb.store.graph import OUTWARD
from sameas.linking.features.pairs import Columns, Pairs, features
from sameas.linking.passages import Batch, Name
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import flatten, gather, offsets, owners_of
from sameas.text.languages import ENGLISH
from sameas.text.words import code

TABLE_SIZE = 1 << 20

_OCCURRENCES, _WINDOW, _WINDOW_CHARACTERS, _HEAD_WORDS = 4, 4, 36, 6
_PARENTS = 2
_MEMO = 4096
_PLAIN, _ALWAYS = code("plain name"), code("any context")
_TOKEN = re.compile(r"\w+|\S|\n")

Rows = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Crossing:
    """A feature cross: every trait of a candidate is paired with every cue in the row that `group` gives it."""

    traits: Rows
    cues: Rows
    group: np.ndarray

    def scores(self, table: np.ndarray) -> np.ndarray:
        totals = np.zeros(len(self.group))
        _score(*self.traits, *self.cues, self.group, table, np.full(_MEMO, -1), np.empty(_MEMO, np.float32), totals)
        return totals

    def of_rows(self, rows: slice) -> "Crossing":
        return Crossing((self.traits[0][rows.start : rows.stop + 1], self.traits[1]), self.cues, self.group[rows])

    def learn(self, slopes: np.ndarray, rate: float, table: np.ndarray, squares: np.ndarray) -> None:
        """One step of AdaGrad."""
        _learn(*self.traits, *self.cues, self.group, slopes, rate, table, squares)


@features("cues_nearby", "cues_of_topic", "cues_of_wording")
def cue_scores(pairs: Pairs) -> Columns:
    weights = pairs.resources.cue_weights
    return {} if weights is None else scores_of(crossings(pairs), weights)


def scores_of(crossings: list[Crossing], weights: np.ndarray) -> Columns:
    return {name: crossing.scores(weights) for name, crossing in zip(cue_scores.names, crossings, strict=True)}


def crossings(pairs: Pairs) -> list[Crossing]:
    """One for each feature of `cue_scores`."""
    kb, batch, matches, entity = pairs.kb, pairs.batch, pairs.matches, pairs.entity
    # Only linked text has examples enough to learn from the kinds of the neighbouring words too.
    with_grammar = bool(pairs.resources.title_sources)
    size, extra_sizes = len(entity), np.diff(pairs.first_extra)
    rows = np.arange(size)
    plain = rows[extra_sizes == 0]
    child, position = gather(kb.graph.first, entity, _PARENTS)
    is_parent = kb.graph.kind[position] & OUTWARD > 0
    parents = kb.id_code[kb.graph.neighbour[position[is_parent]]] ^ 1 << 16
    owners = np.concatenate([rows.repeat(extra_sizes), rows, rows, plain, child[is_parent]])
    own = (kb.type_code[kb.type[entity]], kb.id_code[entity], np.full(len(plain), _PLAIN))
    words = np.concatenate([pairs.extra_word, *own, parents])
    traits = offsets(owners, size), words[owners.argsort(kind="stable")].astype(np.int32)

    sizes = np.bincount(matches.owner, minlength=len(batch.names))
    named = zip(batch.texts, batch.names, sizes.tolist(), strict=True)
    nearby = flatten([_nearby(text, name, with_grammar) if size > 1 else [] for text, name, size in named])
    is_ambiguous = sizes[matches.owner] > 1
    unsaid, unmatched = (_with_constant(words) for words in (matches.unsaid_words, matches.unmatched_words))
    return [
        Crossing(traits, nearby, matches.owner),
        Crossing(traits, _topics(batch), is_ambiguous * (pairs.passage + 1)),
        Crossing(unsaid, unmatched, rows),
    ]


def _topics(batch: Batch) -> Rows:
    """An empty row, and then one for each passage: its first words three times, and each of its words."""
    first, head = flatten([passage.word_list[:_HEAD_WORDS] * 3 for passage in batch.passages])
    order = np.concatenate([owners_of(first), owners_of(batch.words.first)]).argsort(kind="stable")
    return np.append(0, first + batch.words.first), np.concatenate([head ^ 2, batch.words.word])[order]


def _with_constant(words: Rows) -> Rows:
    first = words[0] + np.arange(len(words[0]))
    values = np.full(first[-1], _ALWAYS, np.int32)
    values[np.arange(len(words[1])) + owners_of(words[0])] = words[1]
    return first, values


@lru_cache(1 << 16)
def _cue(token: str) -> int:
    return code("0" if token.isdigit() else token.lower())


@lru_cache(1 << 16)
def _kind(token: str) -> str:
    if not token.strip():
        return "edge"
    if not token[0].isalpha():
        return "number" if token[0].isdigit() else "sign"
    return "capital" if token[0].isupper() else "function" if token in ENGLISH.function else "word"


def _grammar(key: str, before: list[str], after: list[str]) -> list[int]:
    """These tell "French" the adjective, as in "a French town", from the noun, as in "written in French"."""
    *_, earlier, last = "", "", *before
    left, right = _kind(last), _kind(after[0] if after else "")
    cues = (
        f"> {right}",
        f"< {left}",
        f"<> {left} {right}",
        f"{last.lower()} > {right}",
        f"<< {earlier} {last}".lower(),
    )
    return [code(cue) for cue in (*cues, f"-{key[-2:]} > {right}", f"={key} > {right}")]


def _nearby(text: str, name: Name, with_grammar: bool) -> list[int]:
    shape = "upper" if name.text.isupper() else "title" if name.text[0].isupper() else "lower"
    cues = [_ALWAYS, code(f"shape {shape} {min(name.key.count(' '), 2)}"), code(f"ending {name.key[-3:]}")]
    for start, end in name.spans[:_OCCURRENCES]:
        left = _TOKEN.findall(text, max(0, start - _WINDOW_CHARACTERS), start)[-_WINDOW:]
        right = _TOKEN.findall(text, end, end + _WINDOW_CHARACTERS)[:_WINDOW]
        before, after = [_ALWAYS, _ALWAYS, *map(_cue, left)], [*map(_cue, right), _ALWAYS, _ALWAYS]
        if with_grammar:
            cues += _grammar(name.key, left, right)
        # Flipping low bits tells a word in one position from the same word in another.
        cues += (before[-1] ^ 4, before[-2] ^ 6, after[0] ^ 8, after[1] ^ 10, (before[-1] * 31 ^ after[0]) & 0x7FFFFFFF)
        cues += [cue ^ 12 for cue in before[-_WINDOW:] + after[:_WINDOW]]
    return cues


@bare_kernel
def _score(
    first: np.ndarray,
    traits: np.ndarray,
    first_cue: np.ndarray,
    cues: np.ndarray,
    group: np.ndarray,
    table: np.ndarray,
    memo_keys: np.ndarray,
    memo_sums: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Each trait's sum is memoised, since candidates share traits and each read of the table is a cache miss."""
    for row in range(len(group)):
        start, stop, total = first_cue[group[row]], first_cue[group[row] + 1], np.float32(0)
        for t in range(first[row], first[row + 1]):
            trait = traits[t] * 2654435761 >> 20
            key, place = group[row] * TABLE_SIZE + (trait & TABLE_SIZE - 1), trait & _MEMO - 1
            if memo_keys[place] != key:
                part = np.float32(0)
                for c in range(start, stop):
                    part += table[(trait + (cues[np.uint64(c)] >> 1)) & TABLE_SIZE - 1]
                memo_keys[place], memo_sums[place] = key, part
            total += memo_sums[place]
        totals[row] = total / (stop - start + 1) ** 0.5


@bare_kernel
def _learn(
    first: np.ndarray,
    traits: np.ndarray,
    first_cue: np.ndarray,
    cues: np.ndarray,
    group: np.ndarray,
    slopes: np.ndarray,
    rate: float,
    table: np.ndarray,
    squares: np.ndarray,
) -> None:
    for row in range(len(group)):
        if abs(slopes[row]) < 1e-3:
            continue
        start, stop = first_cue[group[row]], first_cue[group[row] + 1]
        slope = slopes[row] / (stop - start + 1) ** 0.5
        for t in range(first[row], first[row + 1]):
            trait = traits[t] * 2654435761 >> 20
            for c in range(start, stop):
                slot = (trait + (cues[c] >> 1)) & TABLE_SIZE - 1
                squares[slot] += slope * slope
                table[slot] -= rate * slope / squares[slot] ** 0.5
