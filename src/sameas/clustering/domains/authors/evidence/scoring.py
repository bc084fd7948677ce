"""The log-odds that two groups of mentions are one person: a weighted sum of what they have in common."""

import math
from typing import NamedTuple

import numpy as np

from sameas.clustering.domains.authors.evidence import tokens
from sameas.clustering.domains.authors.evidence.groups import DATED, EPOCH, SIZE, SQUARED_YEARS, YEARS, Groups
from sameas.clustering.domains.authors.evidence.tokens import (
    CIRCLE,
    COAUTHOR,
    KIND_COUNT,
    KINDS,
    RESOLVED,
    Holdings,
    Postings,
)
from sameas.clustering.domains.authors.evidence.topics import DIMENSIONS, unit
from sameas.runtime.jit import bare_kernel, inlined_subroutine

_GENERAL = (
    "prior",
    "name: how common",
    "name: how very common",
    "name: groups that it fits",
    "name: the larger group's share of its mentions",
    "name: mentions that only the vaguer one fits",
    "name: one has only an initial",
    "name: both have only an initial",
    "name: middle names agree",
    "name: one has no middle name",
    "name: spelt differently",
    "size: of the smaller group",
    "size: of the larger group",
    "size: of both",
    "years: apart",
    "years: early",
    "title topics: alike",
    "title topics: known",
    "venue topics: alike",
    "venue topics: known",
    "resolved coauthors: namesakes only",
)
FEATURES = (*_GENERAL, *(f"{kind}: {aspect}" for kind in KINDS for aspect in ("shared", "overlap", "known")))
_BY_KIND, _FEATURE_COUNT = len(_GENERAL), len(FEATURES)
_NAME, _SIZES, _YEARS, _TOPICS, _NAMESAKES = 1, 11, 14, 16, 20

SIGNS = np.array(
    [
        name.endswith(("shared", "overlap", "alike", "agree")) - name.endswith(("apart", "namesakes only"))
        for name in FEATURES
    ]
)
"""The sign that each weight must have: 1 for evidence of a match, -1 for evidence against, and 0 for either."""

INCOMPATIBLE = -100.0
"""The score of groups whose names or ORCIDs differ."""

_MOST_LOG_GROUPS = math.log(1000)  # the weights were fitted on no more groups of one name than this
_EARLY_UNTIL = 2008 - EPOCH  # before then, the earlier a paper, the fewer authors there were to confuse

# The columns of `Profiles.facts`. The first are each kind's `known`, and then the inverse root of its total weight.
_NORM = KIND_COUNT
(_LOG_SIZE, _COMMON, _VERY_COMMON, _LOG_GROUPS, _LOG_MENTIONS, _FIRST, _MIDDLE, _YEAR, _SPREAD, _EARLY, _HAS_TOPIC) = (
    range(2 * KIND_COUNT, 2 * KIND_COUNT + 11)
)


class Profiles(NamedTuple):
    """Groups, laid out for scoring. It has scratch space, so one thread uses it at a time."""

    weights: np.ndarray  # float32 [features]
    features: np.ndarray  # float32 [features]: those of the pair last scored
    facts: np.ndarray  # float32 [groups, columns]
    topics: np.ndarray  # float32 [groups, 2 * DIMENSIONS]
    orcid: np.ndarray
    name_start: np.ndarray
    names: np.ndarray
    fit_start: np.ndarray
    fits: np.ndarray
    token_start: np.ndarray
    token: np.ndarray
    strength: np.ndarray
    token_kind: np.ndarray
    token_weight: np.ndarray


def lay_out(groups: Groups, weights: np.ndarray) -> tuple[Profiles, Holdings]:
    spellings, totals, names = groups.mentions.spellings, groups.totals, groups.names()
    name, fits = names.values[names.start[:-1]], spellings.fits

    def among_fitting(amounts: np.ndarray | None) -> np.ndarray:
        by_name = np.bincount(name, amounts, len(spellings.share))
        return np.log(np.maximum(np.bincount(fits.owners, by_name[fits.values], len(by_name)), 1))[name]

    facts = np.empty((len(groups), _HAS_TOPIC + 2), np.float32)
    facts[:, :KIND_COUNT] = np.log1p(totals[:, :KIND_COUNT])
    facts[:, _NORM : _NORM + KIND_COUNT] = (totals[:, :KIND_COUNT] + np.float32(1e-6)) ** np.float32(-0.5)
    facts[:, _LOG_SIZE] = np.log(totals[:, SIZE])
    facts[:, _COMMON] = np.log1p(spellings.share / 1e-8)[name] / 4
    facts[:, _VERY_COMMON] = np.log1p(spellings.share / 1e-5)[name] / 2
    facts[:, _LOG_GROUPS], facts[:, _LOG_MENTIONS] = among_fitting(None), among_fitting(totals[:, SIZE])
    facts[:, _FIRST], facts[:, _MIDDLE] = spellings.has_first[name], spellings.has_middle[name]
    dated = np.maximum(totals[:, DATED], 1)
    facts[:, _YEAR] = totals[:, YEARS] / dated
    variance = np.maximum(totals[:, SQUARED_YEARS] / dated - facts[:, _YEAR] ** 2, 0)
    facts[:, _SPREAD] = np.where(totals[:, DATED] > 0, variance, np.inf)
    facts[:, _EARLY] = np.log1p(np.clip(_EARLY_UNTIL - facts[:, _YEAR], 0, 40) / 4) * (totals[:, DATED] > 0)
    topics = unit(groups.topics.reshape(-1, DIMENSIONS))
    facts[:, _HAS_TOPIC:] = (topics[:, 0] != 0).reshape(-1, 2)
    postings: Postings = groups.postings
    held = tokens.holdings(postings, len(groups))
    profiles = Profiles(
        weights.astype(np.float32),
        np.zeros(_FEATURE_COUNT, np.float32),
        facts,
        topics.reshape(groups.topics.shape),
        groups.of_any_mention(groups.mentions.orcid),
        *names,
        *fits,
        *held[:3],
        postings.kind,
        postings.weight,
    )
    return profiles, held


@inlined_subroutine
def _lower_bound(values: np.ndarray, wanted: int, low: int, high: int) -> int:
    """The first place in a sorted run whose value is not less than `wanted`."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inlined_subroutine
def names_fit(profiles: Profiles, name: int, other: int) -> bool:
    end = profiles.fit_start[name + 1]
    place = _lower_bound(profiles.fits, other, profiles.fit_start[name], end)
    return place < end and profiles.fits[place] == other


@inlined_subroutine
def may_join(profiles: Profiles, a: int, b: int) -> bool:
    if profiles.orcid[a] != profiles.orcid[b] and profiles.orcid[a] != 0 and profiles.orcid[b] != 0:
        return False
    for one in range(profiles.name_start[a], profiles.name_start[a + 1]):
        for other in range(profiles.name_start[b], profiles.name_start[b + 1]):
            if not names_fit(profiles, profiles.names[one], profiles.names[other]):
                return False
    return True


@inlined_subroutine
def _compare_tokens(profiles: Profiles, a: int, b: int) -> None:
    x, token, start, facts = profiles.features, profiles.token, profiles.token_start, profiles.facts
    for kind in range(KIND_COUNT):
        x[_BY_KIND + 3 * kind] = x[_BY_KIND + 3 * kind + 1] = 0
    if start[a + 1] - start[a] > start[b + 1] - start[b]:
        a, b = b, a
    one, other, one_end, other_end = start[a], start[b], start[a + 1], start[b + 1]
    lopsided = other_end - other > 8 * (one_end - one)
    while one < one_end and other < other_end:
        if lopsided:
            other = _lower_bound(token, token[one], other, other_end - 1)
        left, right = token[one], token[other]
        if left == right and profiles.strength[one] + profiles.strength[other] > 0:
            column, weight = _BY_KIND + 3 * profiles.token_kind[left], profiles.token_weight[left]
            x[column] += weight
            x[column + 1] += weight * max(profiles.strength[one] * profiles.strength[other], np.float32(1))
        one += left <= right
        other += left >= right
    for kind in range(KIND_COUNT):
        column = _BY_KIND + 3 * kind
        if x[column] > 0:
            x[column] = math.log(np.float32(1) + np.float32(2) * x[column])
            x[column + 1] = math.sqrt(x[column + 1] * (facts[a, _NORM + kind] * facts[b, _NORM + kind]))
        x[column + 2] = min(facts[a, kind], facts[b, kind])
    by_name, as_people = x[_BY_KIND + 3 * COAUTHOR], x[_BY_KIND + 3 * RESOLVED]
    x[_NAMESAKES] = by_name if as_people == 0 and x[_BY_KIND + 3 * RESOLVED + 2] > 0 else 0
    if by_name + as_people > 0:  # a shared coauthor is in both circles, and would count twice
        x[_BY_KIND + 3 * CIRCLE] = x[_BY_KIND + 3 * CIRCLE + 1] = 0


@inlined_subroutine
def _cosine(topics: np.ndarray, a: int, b: int, first: int) -> float:
    """In four running sums, which the processor can overlap."""
    one = two = three = four = np.float32(0)
    for column in range(first, first + DIMENSIONS, 4):
        at = np.uint64(column)
        one += topics[a, at] * topics[b, at]
        two += topics[a, at + np.uint64(1)] * topics[b, at + np.uint64(1)]
        three += topics[a, at + np.uint64(2)] * topics[b, at + np.uint64(2)]
        four += topics[a, at + np.uint64(3)] * topics[b, at + np.uint64(3)]
    return float((one + two) + (three + four))


@inlined_subroutine
def score(profiles: Profiles, a: int, b: int) -> float:
    """Of two groups that `may_join`. Leaves their features in `profiles.features`."""
    x, facts = profiles.features, profiles.facts
    small, large = min(facts[a, _LOG_SIZE], facts[b, _LOG_SIZE]), max(facts[a, _LOG_SIZE], facts[b, _LOG_SIZE])
    firsts, middles = facts[a, _FIRST] + facts[b, _FIRST], facts[a, _MIDDLE] + facts[b, _MIDDLE]
    same_name = profiles.names[profiles.name_start[a]] == profiles.names[profiles.name_start[b]]
    x[0] = 1
    x[_NAME] = max(facts[a, _COMMON], facts[b, _COMMON])
    x[_NAME + 1] = max(facts[a, _VERY_COMMON], facts[b, _VERY_COMMON])
    x[_NAME + 2] = min(facts[a, _LOG_GROUPS], facts[b, _LOG_GROUPS], _MOST_LOG_GROUPS)
    x[_NAME + 3] = math.exp(min(0, large - min(facts[a, _LOG_MENTIONS], facts[b, _LOG_MENTIONS])))
    x[_NAME + 4] = abs(facts[a, _LOG_MENTIONS] - facts[b, _LOG_MENTIONS])
    x[_NAME + 5], x[_NAME + 6] = firsts == 1, firsts == 0
    x[_NAME + 7], x[_NAME + 8] = middles == 2, middles == 1
    x[_NAME + 9] = firsts == 2 and middles == 0 and not same_name
    x[_SIZES], x[_SIZES + 1], x[_SIZES + 2] = small, large, small * large / 4
    apart = facts[a, _YEAR] - facts[b, _YEAR]
    x[_YEARS] = math.log(np.float32(1) + apart * apart / (np.float32(16) + (facts[a, _SPREAD] + facts[b, _SPREAD])))
    x[_YEARS + 1] = max(facts[a, _EARLY], facts[b, _EARLY])
    for side in range(2):
        x[_TOPICS + 2 * side] = _cosine(profiles.topics, a, b, side * DIMENSIONS)
        x[_TOPICS + 2 * side + 1] = facts[a, _HAS_TOPIC + side] * facts[b, _HAS_TOPIC + side]
    _compare_tokens(profiles, a, b)
    total = np.float32(0)
    for feature in range(_FEATURE_COUNT):
        total += profiles.weights[feature] * x[feature]
    return float(total)


@bare_kernel
def log_odds(profiles: Profiles, a: int, b: int) -> float:
    return score(profiles, a, b) if may_join(profiles, a, b) else INCOMPATIBLE


@bare_kernel
def write_features(profiles: Profiles, first: np.ndarray, second: np.ndarray, features: np.ndarray) -> None:
    for pair in range(len(first)):
        log_odds(profiles, first[pair], second[pair])
        for feature in range(_FEATURE_COUNT):
            features[pair, feature] = profiles.features[feature]
