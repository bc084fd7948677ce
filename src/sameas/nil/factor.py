"""The log-odds that two referents are one thing, and the pairs that are worth proposing to the sampler."""

from typing import NamedTuple

import numpy as np

from sameas.runtime.jit import bare_kernel, kernel

NEVER = -12.0
"""For names that cannot be one thing. It is finite, so that one misread name does not split a large cluster."""

PARTNERS = 10
_TRIED = 48


class ContextOdds(NamedTuple):
    """The weights, in log-odds, of what the words around two names say."""

    likeness: float = 1.8
    """The weight of the logarithm of the two contexts' cosine."""
    usual: float = 0.04
    """The cosine that is no evidence either way."""
    smoothing: float = 0.015
    """Added to a cosine before the logarithm, since smaller ones are noise."""
    most: float = 2.5
    """The highest score that contexts can give."""
    half_weight_words: float = 10.0
    """Short contexts often share nothing by chance. With so many words, a low cosine counts half."""
    separate_namesakes: float = 5.0
    """The penalty for two people whose contexts are each like a third namesake's, but unlike each other."""
    close: float = 0.15
    """The penalty is in full once the cosine with that namesake is this high."""
    apart: float = 0.4
    """The two are unlike if their cosine is below this share of the one with the namesake."""
    closest: float = 0.3
    """A cap on the cosine with the namesake, which reprinted stories would inflate."""
    other_kind: float = 2.5
    same_region: float = 2.0


class Evidence(NamedTuple):
    name: np.ndarray  # int32 [referents], sorted
    wording: np.ndarray  # int32 [referents], sorted: equal for names that differ only in what they are known to name
    kind: np.ndarray  # int8 [referents]
    is_personal: np.ndarray  # bool [referents]: whether it is probably a person
    region: np.ndarray  # int32 [referents]: 0 for none; odd for a country, even for a state
    context: np.ndarray  # int64 [referents, 2]: start and stop in `words`
    length: np.ndarray  # float32 [referents]: of the context as a vector
    closest: np.ndarray  # float32 [referents]: the highest cosine with a namesake
    words: np.ndarray  # int32: each context's codes, sorted
    squared_idf: np.ndarray  # float32 [a power of 2]: a word's squared weight, by its code's low bits
    first_related: np.ndarray  # int64 [names + 1]
    related: np.ndarray  # int32: the names that each can share a cluster with, sorted
    name_odds: np.ndarray  # float32: for each of `related`
    odds: ContextOdds


@bare_kernel
def _cosine(data: Evidence, i: int, j: int) -> float:
    a, a_stop, b, b_stop = data.context[i, 0], data.context[i, 1], data.context[j, 0], data.context[j, 1]
    words, mask, total = data.words, len(data.squared_idf) - 1, 0.0
    while a < a_stop and b < b_stop:
        left, right = words[a] >> 1, words[b] >> 1
        if left == right:
            total += data.squared_idf[left & mask] * (1 + (words[a] & 1)) * (1 + (words[b] & 1))
        a += left <= right
        b += right <= left
    return total / (data.length[i] * data.length[j]) if total else 0.0


@bare_kernel
def _name_odds(data: Evidence, one: int, other: int) -> float:
    low, high = data.first_related[one], data.first_related[one + 1]
    while low < high:
        middle = (low + high) // 2
        if data.related[middle] == other:
            return data.name_odds[middle]
        if data.related[middle] < other:
            low = middle + 1
        else:
            high = middle
    return NEVER


@bare_kernel
def same_thing(data: Evidence, i: int, j: int) -> float:
    score, odds = _name_odds(data, data.name[i], data.name[j]), data.odds
    if score == NEVER:
        return NEVER
    if data.region[i] and data.region[j]:
        if data.region[i] == data.region[j]:
            score += odds.same_region
        elif (data.region[i] ^ data.region[j]) & 1 == 0:
            return NEVER
    if data.kind[i] and data.kind[j] and data.kind[i] != data.kind[j]:
        score -= odds.other_kind

    cosine = _cosine(data, i, j)
    likeness = odds.likeness * np.log((cosine + odds.smoothing) / (odds.usual + odds.smoothing))
    if likeness < 0:
        words = min(data.context[i, 1] - data.context[i, 0], data.context[j, 1] - data.context[j, 0])
        likeness *= words / (words + odds.half_weight_words)
    score += min(likeness, odds.most)

    if data.is_personal[i] and data.is_personal[j]:
        for closest in (data.closest[i], data.closest[j]):
            expected = odds.apart * min(closest, odds.closest)
            if cosine < expected:
                score -= odds.separate_namesakes / 2 * min(closest / odds.close, 1) * (1 - cosine / expected)
    return score


@kernel
def measure_contexts(data: Evidence) -> None:
    """Fills in `length` and `closest`."""
    for i in range(len(data.name)):
        total = 0.0
        for word in data.words[data.context[i, 0] : data.context[i, 1]]:
            total += data.squared_idf[word >> 1 & len(data.squared_idf) - 1] * (1 + (word & 1)) ** 2
        data.length[i] = np.sqrt(total)
    for i in range(len(data.name)):
        for j in range(i + 1, min(i + _TRIED // 2, len(data.name))):
            if data.wording[j] != data.wording[i]:
                break
            cosine = _cosine(data, i, j)
            data.closest[i], data.closest[j] = max(data.closest[i], cosine), max(data.closest[j], cosine)


@kernel
def find_partners(data: Evidence, first_bearer: np.ndarray, start: int, stop: int, partners: np.ndarray) -> None:
    """Blocking: tries a bounded number of partners for each referent, and writes the best into its row. -1 is none.

    Name n's referents start at `first_bearer[n]`.
    """
    scores = np.empty(PARTNERS)
    for i in range(start, stop):
        own, row = data.name[i], partners[i]
        scores[:] = NEVER / 3
        # Always propose the next namesake. Otherwise near copies would list only each other, and stay a group apart.
        if i + 1 < first_bearer[own + 1]:
            row[0], scores[0] = i + 1, np.inf
        names = data.first_related[own + 1] - data.first_related[own]
        for turn in range(min(names, _TRIED)):
            name = data.related[data.first_related[own] + (i + turn) % names]
            bearers = first_bearer[name + 1] - first_bearer[name]
            tried = _TRIED if name == own else _TRIED // names + 1
            for step in range(min(bearers, tried)):
                j = first_bearer[name] + (i - first_bearer[own] + 2 + step) % bearers
                worst, score = scores.argmin(), same_thing(data, i, j)
                if j != i and j != row[0] and score > scores[worst]:
                    row[worst], scores[worst] = j, score
