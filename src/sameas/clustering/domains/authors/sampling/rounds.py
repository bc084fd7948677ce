"""Merging groups in rounds, with a threshold that falls from round to round.

Most pairs of one author's papers share nothing, and are connected only through other papers. So the clusters of each
round become the next round's items, and are compared by the pooled evidence of their mentions.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sameas.clustering.domains.authors.blocking import Candidates, find_candidates
from sameas.clustering.domains.authors.evidence.groups import SIZE, Groups
from sameas.clustering.domains.authors.evidence.model import BUILT_IN, Weights
from sameas.clustering.domains.authors.evidence.scoring import INCOMPATIBLE, Profiles, lay_out, log_odds, may_join
from sameas.clustering.settings import Settings
from sameas.inference.mcmc.partition import Neighbours
from sameas.inference.mcmc.report import Report
from sameas.runtime.factorizing import factorized
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import Lists

THRESHOLDS = (3.0, 2.0, 1.2, 0.6, 0.0, 0.0)
"""The log-odds that a merge needs in each round."""
_STRICT_ROUNDS = 2  # their merges count as certain; later ones are sampled again to give the confidence
_PLAUSIBLE = -5.0  # pairs with lower log-odds are not proposed in sampling the confidence
_TEMPERATURE = 1.3  # calibrated on the development halves of the benchmark sets

Observer = Callable[[Groups, Profiles, Candidates], None]


@dataclass(frozen=True)
class AuthorSettings(Settings):
    weights: Weights = BUILT_IN

    @property
    def strict_weights(self) -> np.ndarray:
        return np.array([self.weights[0] - self.strictness, *self.weights[1:]])


class Merged(NamedTuple):
    people: Groups
    cores: Groups
    """The groups after the strict rounds. Each person consists of some of them."""
    reports: list[Report]


class _Round(NamedTuple):
    profiles: Profiles
    size: np.ndarray
    threshold: float


@bare_kernel
def _gain(at: _Round, a: int, b: int) -> float:
    """What joining two groups is expected to add: right pairs of mentions minus wrong ones."""
    score = log_odds(at.profiles, a, b)
    return at.size[a] * at.size[b] * (score if score == INCOMPATIBLE else math.tanh((score - at.threshold) / 2))


def merge_in_rounds(groups: Groups, settings: AuthorSettings, observe: Observer | None = None) -> Merged:
    cores, reports, block_count = groups, [], int(groups.mentions.block.max(initial=-1)) + 1
    best = np.full(block_count, np.inf)  # [blocks]: the highest score, or infinity if it must be found anew
    for number, threshold in enumerate(THRESHOLDS):
        block = groups.of_any_mention(groups.mentions.block)
        is_open = (best > threshold) & (np.bincount(block, minlength=block_count) > 1)
        if is_open.any():
            profiles, held = lay_out(groups, settings.strict_weights)
            candidates = find_candidates(groups, profiles, held, is_open[block])
            if observe:
                observe(groups, profiles, candidates)
            best[is_open] = -np.inf
            np.maximum.at(best, block[candidates.first], candidates.log_odds.astype(np.float64))
            labels, report = _sample_round(groups, profiles, candidates, threshold, settings)
            best[block[np.bincount(labels)[labels] > 1]] = np.inf
            groups = groups.merged(labels)
            reports.append(report)
        if number < _STRICT_ROUNDS:
            cores = groups
    return Merged(groups, cores, reports)


def _sample_round(
    groups: Groups, profiles: Profiles, candidates: Candidates, threshold: float, settings: AuthorSettings
) -> tuple[np.ndarray, Report]:
    first, second, scores = (column[candidates.log_odds > threshold] for column in candidates)
    size = groups.totals[:, SIZE].astype(np.float64)
    gains = size[first] * size[second] * np.tanh((scores - threshold) / 2)
    result = settings.sample(
        _gain,
        _Round(profiles, size, threshold),
        Neighbours(*Lists.from_owners(first, second, len(groups)), gains),
        conflicts=groups.conflicts(),
        samples=0,
        threads=1,
    )
    return keep_compatible(profiles, result.labels, size), result.report


def keep_compatible(profiles: Profiles, labels: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Split off each group that cannot join a larger one of its cluster: a subsample of factors can miss a veto."""
    kept = labels.astype(np.int64)
    joined = np.flatnonzero(np.bincount(labels)[labels] > 1)
    _split_off(profiles, joined[np.lexsort((-size[joined], labels[joined]))], kept, np.empty(len(joined), np.int64))
    return factorized(kept)[0]


@bare_kernel
def _split_off(profiles: Profiles, order: np.ndarray, labels: np.ndarray, checked: np.ndarray) -> None:
    """`checked` is scratch space for the cluster's groups so far. A group that adds no name or ORCID is left out."""
    names, start, cluster, count = profiles.names, profiles.name_start, -1, 0
    for group in order:
        if labels[group] != cluster:
            cluster, count = labels[group], 0
        fits, is_new = True, True
        for place in range(count):
            fits &= may_join(profiles, group, checked[place])
            is_new &= names[start[group]] != names[start[checked[place]]]
        if not fits:
            labels[group] = len(labels) + group
        elif is_new or start[group + 1] - start[group] > 1 or profiles.orcid[group] != 0:
            checked[count] = group
            count += 1


class _Regrouping(NamedTuple):
    profiles: Profiles
    size: np.ndarray
    person: np.ndarray
    person_size: np.ndarray


@bare_kernel
def _scaled_log_odds(at: _Regrouping, a: int, b: int) -> float:
    """Log-odds, scaled down so that a core's factors with all of a person add up to about one comparison."""
    score = log_odds(at.profiles, a, b)
    if score == INCOMPATIBLE:
        return score
    if at.person[a] == at.person[b]:
        score = max(score + 1.0, 0.0)  # two cores of one person may be connected only through others
    return score * math.sqrt(max(at.size[a], at.size[b]) / max(at.person_size[a], at.person_size[b]))


def sample_confidence(merged: Merged, settings: AuthorSettings) -> tuple[np.ndarray, Report]:
    """Each mention's confidence, from samples of how the cores are grouped into people."""
    groups = merged.cores
    profiles, held = lay_out(groups, settings.strict_weights)
    block = groups.of_any_mention(groups.mentions.block)
    candidates = find_candidates(groups, profiles, held, np.bincount(block)[block] > 1)
    first, second, _ = (column[candidates.log_odds > _PLAUSIBLE] for column in candidates)
    size, person = groups.totals[:, SIZE].astype(np.float64), groups.of_any_mention(merged.people.of_mention)
    result = settings.sample(
        _scaled_log_odds,
        _Regrouping(profiles, size, person.astype(np.int64), np.bincount(person, size)[person]),
        Neighbours(*Lists.from_owners(first, second, len(groups))),
        conflicts=groups.conflicts(),
        initial=person,
        weights=size,
        temperature=_TEMPERATURE,
        max_sweeps=0,
        keep_samples=False,
        threads=1,
    )
    assert result.confidence is not None
    return result.confidence[groups.of_mention], result.report
