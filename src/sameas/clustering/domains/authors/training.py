"""Learning the weights from mentions whose people are known.

The features depend on the groups that earlier rounds made. So the labelled blocks are clustered, the weights are
fitted to the candidate pairs of groups, and this is repeated.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sameas.clustering.domains.authors.blocking import Candidates
from sameas.clustering.domains.authors.evidence.groups import Groups
from sameas.clustering.domains.authors.evidence.model import Weights
from sameas.clustering.domains.authors.evidence.rarity import Counts
from sameas.clustering.domains.authors.evidence.scoring import FEATURES, SIGNS, Profiles, write_features
from sameas.clustering.domains.authors.sampling.partition import arrange
from sameas.clustering.domains.authors.sampling.passes import Passes
from sameas.clustering.domains.authors.sampling.rounds import AuthorSettings, merge_in_rounds
from sameas.clustering.model.regression import signed_regression
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.runtime.progress import silently, task
from sameas.runtime.ragged import Lists, gather

_REPEATS = 3
_PENALTY = 3.0  # draws each weight towards the starting model's
_MOST_PAIRS = 200_000  # of one round in one partition


class Labelled(NamedTuple):
    """A partition, and each of its mentions' person, or -1."""

    groups: Groups
    person: np.ndarray


class Examples(NamedTuple):
    features: np.ndarray  # float32 [pairs of groups, features]
    same: np.ndarray  # the share of their labelled pairs of mentions that are one person
    importance: np.ndarray


def train(passes: Passes, person: np.ndarray, labels_name: str) -> Weights:
    """`person` numbers each labelled mention's person from 0, and is -1 for the others."""
    partitions = labelled_partitions(passes, person)

    def gather_examples(weights: Weights) -> list[Examples]:
        found = examples(partitions, replace(passes.settings, weights=weights))
        advance(1)
        if not len(found.same):
            raise SameasError(
                f"{labels_name}: no two labelled mentions have names that one person could write, so there is nothing "
                "to learn from. Label several mentions of each of some names."
            )
        return [found]

    with task("Learning", _REPEATS) as advance:
        return fitted(gather_examples, passes.settings.weights, _PENALTY, _REPEATS)


def fitted(
    gather_examples: Callable[[Weights], list[Examples]], start: Weights, penalty: float, repeats: int
) -> Weights:
    weights = start
    seen: list[list[Examples]] = []
    for _ in range(repeats):
        seen = [*seen[-1:], gather_examples(weights)]  # the last two sets, or the weights would swing between them
        features, same, importance = map(np.concatenate, zip(*(one for some in seen for one in some), strict=True))
        # Features are correlated, so a fit without `SIGNS` may set one against another.
        penalties, counts = np.full(len(FEATURES), penalty), importance / len(seen)
        weights = tuple(signed_regression(features, same, np.array(start), penalties, counts, SIGNS).tolist())
    return weights


def labelled_partitions(passes: Passes, person: np.ndarray) -> list[Labelled]:
    """The blocks that hold labels, with their coauthors resolved."""
    rows, notes = passes.blocks_of(person >= 0)
    partitions, paper = [], to_numpy(passes.mentions["paper"])
    for part in passes.partitions(rows):
        arranged = arrange(passes.mentions.take(from_numpy(part)), passes.statistics, notes and notes.of(paper[part]))
        partitions.append(Labelled(arranged.groups, person[part][arranged.order]))
    return partitions


def examples(partitions: Sequence[Labelled], settings: AuthorSettings) -> Examples:
    found = [Examples(np.zeros((0, len(FEATURES)), np.float32), np.zeros(0), np.zeros(0))]
    for partition in partitions:
        with silently():
            merge_in_rounds(
                partition.groups, settings, lambda *at, person=partition.person: found.append(_examples(person, *at))
            )
    return Examples(*map(np.concatenate, zip(*found, strict=True)))


def _examples(person: np.ndarray, groups: Groups, profiles: Profiles, candidates: Candidates) -> Examples:
    known = np.flatnonzero(person >= 0)
    cells = Counts.of(groups.of_mention[known].astype(np.int64) << 32 | person[known])
    labelled = np.bincount(groups.of_mention[known], minlength=len(groups))
    both = np.flatnonzero((labelled[candidates.first] > 0) & (labelled[candidates.second] > 0))
    stride = len(both) // _MOST_PAIRS + 1
    first, second = candidates.first[both[::stride]], candidates.second[both[::stride]]

    pair, places = gather(Lists.from_owners(cells.keys >> 32, cells.keys, len(groups)).start, first)
    matches = cells.counts[places].astype(float) * cells.at(second[pair] << 32 | cells.keys[places] & 0xFFFFFFFF)
    same = np.bincount(pair, matches, len(first)) / (labelled[first] * labelled[second])
    features = np.empty((len(first), len(FEATURES)), np.float32)
    write_features(profiles, first, second, features)
    # A wrong decision costs B³ about as many mentions as the smaller group has, and a group decides once a round.
    degree = np.bincount(np.append(first, second), minlength=len(groups))
    importance = np.minimum(labelled[first], labelled[second]) / np.minimum(degree[first], degree[second])
    return Examples(features, same, importance)
