"""The fixed, supervised pair model of the sampling experiments: author, title and venue similarity.

Each similarity is the cosine of two bags of words under TF-IDF. A logistic regression, fitted on half of the gold
clusters, turns them into log-odds. Its intercept is then shifted to where that half clusters best.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np

from sameas.evaluation.clusters import b_cubed
from sameas.formats.tables.io import read_table
from sameas.inference import Neighbours, sample_partition

# The columns to compare, and the one whose values must be equal, if any.
SETS = {"cora": (("author", "title", "venue"), None), "authors_han": (("authors", "title", "venue"), "name")}
FIELDS = 3
NEIGHBOURS = 20
COMMON = 200  # a word in more records of a block than this finds no neighbours


class Bags(NamedTuple):
    offsets: np.ndarray  # [record * FIELDS + field]
    words: np.ndarray  # rising within a bag; no two fields or blocks share a number
    values: np.ndarray
    coefficients: np.ndarray  # [FIELDS + 1], the intercept last


@numba.njit(nogil=True)
def cosine(bags, i, j, field):
    a, a_end = bags.offsets[i * FIELDS + field], bags.offsets[i * FIELDS + field + 1]
    b, b_end = bags.offsets[j * FIELDS + field], bags.offsets[j * FIELDS + field + 1]
    total = 0.0
    while a < a_end and b < b_end:
        first, second = bags.words[a], bags.words[b]
        if first == second:
            total += bags.values[a] * bags.values[b]
        a += first <= second
        b += second <= first
    return total


@numba.njit(nogil=True)
def factor(bags, i, j):
    score = bags.coefficients[FIELDS]
    for field in range(FIELDS):
        score += bags.coefficients[field] * cosine(bags, i, j, field)
    return score


@dataclass
class Task:
    bags: Bags
    gold: np.ndarray
    block: np.ndarray

    def blocks_only(self):
        """Neighbour lists that say no more than which records share a block, for proposals that need no guide."""
        first = np.unique(self.block, return_index=True)[1]
        return Neighbours(np.arange(len(self.block) + 1), first[self.block].astype(np.int32))

    def neighbours(self):
        """The records that share the most weight of words with each, from an inverted index."""
        return Neighbours(*_nearest(self.bags))


@numba.njit
def _nearest(bags):
    records = (len(bags.offsets) - 1) // FIELDS
    starts = np.zeros(bags.words.max() + 2, np.int64)
    for word in bags.words:
        starts[word + 1] += 1
    starts = starts.cumsum()
    fill, holders, weights = starts.copy(), np.empty(len(bags.words), np.int32), np.empty(len(bags.words), np.float32)
    for bag in range(records * FIELDS):
        for entry in range(bags.offsets[bag], bags.offsets[bag + 1]):
            place = fill[bags.words[entry]]
            holders[place], weights[place] = bag // FIELDS, bags.values[entry] * abs(bags.coefficients[bag % FIELDS])
            fill[bags.words[entry]] += 1
    offsets, items = np.zeros(records + 1, np.int64), np.empty(records * NEIGHBOURS, np.int32)
    shared, met, best = np.zeros(records, np.float32), np.empty(records + 1, np.int32), np.empty(NEIGHBOURS, np.float32)
    for record in range(records):
        count = 0
        for entry in range(bags.offsets[record * FIELDS], bags.offsets[(record + 1) * FIELDS]):
            first, last = starts[bags.words[entry]], starts[bags.words[entry] + 1]
            for place in range(first, last if last - first <= COMMON else first):
                met[count] = holders[place]
                count += shared[holders[place]] == 0
                shared[holders[place]] += bags.values[entry] * weights[place]
        start, kept = offsets[record], 0
        for other in met[:count]:
            if other != record and (kept < NEIGHBOURS or shared[other] > best[-1]):
                kept = min(kept + 1, NEIGHBOURS)
                place = kept - 1
                while place > 0 and best[place - 1] < shared[other]:
                    best[place], items[start + place] = best[place - 1], items[start + place - 1]
                    place -= 1
                best[place], items[start + place] = shared[other], other
            shared[other] = 0
        offsets[record + 1] = start + kept
    return offsets, items[: offsets[-1]]


def load_task(data: Path, name: str) -> Task:
    columns, blocking = SETS[name]
    records = read_table(data / "records" / name / "records.csv.gz").to_pydict()
    labelled = read_table(data / "records" / name / "gold.csv").to_pydict()
    cluster_of = dict(zip(labelled["id"], labelled["cluster"], strict=True))
    gold = np.unique([cluster_of[row] for row in records["id"]], return_inverse=True)[1]
    block = np.unique(records[blocking], return_inverse=True)[1] if blocking else np.zeros(len(gold), np.int64)
    rows = []
    for record in range(len(gold)):
        own_name = _words(records[blocking][record]) if blocking else set()  # the whole block shares it
        rows += [_words(records[column][record]) - own_name for column in columns]
    return _fitted(Task(_bags(rows, block), gold, block))


def _words(text):
    return set(re.findall(r"\w\w+", (text or "").lower()))


def _bags(rows, block):
    numbers = {}
    bags = [
        sorted(numbers.setdefault((block[bag // FIELDS], bag % FIELDS, word), len(numbers)) for word in sorted(words))
        for bag, words in enumerate(rows)
    ]
    sizes = np.array([len(bag) for bag in bags])
    words, owner = np.array([word for bag in bags for word in bag], np.int32), np.repeat(np.arange(len(bags)), sizes)
    values = np.log(1 + np.bincount(block)[block[owner // FIELDS]] / np.bincount(words)[words])
    values /= np.sqrt(np.bincount(owner, values**2))[owner]
    return Bags(np.append(0, sizes.cumsum()), words, values.astype(np.float32), np.zeros(FIELDS + 1))


@numba.njit
def _features(bags, first, second):
    features = np.ones((len(first), FIELDS + 1))
    for pair in range(len(first)):
        for field in range(FIELDS):
            features[pair, field] = cosine(bags, first[pair], second[pair], field)
    return features


def _fitted(task):
    random = np.random.default_rng(0)
    clusters = task.gold.max() + 1
    training = np.flatnonzero(np.isin(task.gold, random.permutation(clusters)[: clusters // 2]))
    first, second = random.choice(training, (2, 2_000_000))
    usable = np.flatnonzero((first != second) & (task.block[first] == task.block[second]))[:200_000]
    first, second = first[usable], second[usable]
    features, same = _features(task.bags, first, second), task.gold[first] == task.gold[second]
    coefficients = np.zeros(FIELDS + 1)
    for _ in range(25):  # Newton's method, with a unit Gaussian prior
        chance = 1 / (1 + np.exp(-features @ coefficients))
        curvature = (features.T * (chance * (1 - chance))) @ features + np.eye(FIELDS + 1)
        coefficients += np.linalg.solve(curvature, features.T @ (same - chance) - coefficients)

    def shifted(share):
        return replace(task, bags=task.bags._replace(coefficients=coefficients * ([1] * FIELDS + [share])))

    neighbours = shifted(1.0).neighbours()

    def training_score(candidate):
        labels = sample_partition(factor, candidate.bags, neighbours, samples=0, threads=1).labels
        return b_cubed(task.gold[training], labels[training]).f1

    return max(map(shifted, (1.2, 1.0, 0.85, 0.7, 0.55, 0.45, 0.35, 0.28, 0.22, 0.17, 0.13)), key=training_score)
