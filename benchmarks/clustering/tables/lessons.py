"""One labelled table as a training example for the prior: its features, and the terms of its log-loss."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from benchmarks.clustering.tables.sets import RecordSet
from sameas import Clusterer
from sameas.clustering.constraints.given import Links
from sameas.clustering.domains.records.pairs import Pairs
from sameas.clustering.domains.records.problem import Problem
from sameas.clustering.model.learning import first_estimate
from sameas.clustering.model.prior import Inputs, Prior
from sameas.clustering.model.weights import WEIGHTS, Model
from sameas.runtime.ragged import distinct, starts

_MOST_ROWS_ASKED, _NON_MATCHES, _MEMBERS = 2500, 10, 4
_QUESTIONS_KEPT, _SYNTHETIC_COPIES = 700, 8
_EXCLUDED_WEIGHT = 0.15  # the weight of a non-match that a duplicate-free source would mostly rule out anyway


@dataclass(frozen=True)
class Lesson:
    name: str
    inputs: Inputs
    design: sparse.csr_array  # [questions, C * WEIGHTS]: scores are linear in the weights
    is_match: np.ndarray
    weights: np.ndarray

    def gradient(self, prior: float, weights: np.ndarray) -> tuple[float, float, np.ndarray]:
        """The log-loss, and its gradients."""
        scores = self.design @ weights.ravel() + prior
        errors = self.weights * (expit(scores) - self.is_match)
        loss = self.weights @ (np.logaddexp(0, scores) - self.is_match * scores)
        return loss, errors.sum(), (errors @ self.design).reshape(weights.shape)


def lesson(records: RecordSet, prior: Prior) -> Lesson | None:
    domain = Clusterer(**records.options, threads=1).options.domain(records.table)
    problem, entity, _ = domain.encode(Links().constraints(domain))
    if not problem.specs or not len((table := problem.observed(entity)).pairs):
        return None
    model, inputs = first_estimate(table, prior)
    pairs, start, is_match, weights = _questions(problem, records.gold)
    weights /= weights[is_match].sum() / 2 + problem.count / 10 + 2

    # Importance sampling: the questions that the model finds hard are the likeliest to be kept.
    sizes = np.diff(start)
    mean = sparse.csr_array(((1 / sizes).repeat(sizes), np.arange(len(pairs)), start), (len(sizes), len(pairs)))
    scores = mean @ pairs.scores(model.scorer())
    is_ruled = mean @ pairs.scores(replace(model, prior=0, weights=0 * model.weights).scorer()) < 0
    hardness = expit(2 - np.where(is_match, scores, -scores) / 2) ** 2 + (0.01 if prior.first else 0.1)
    chances = np.minimum(weights * hardness * _QUESTIONS_KEPT / max(weights @ hardness, 1e-9), 1) * ~is_ruled
    kept = np.flatnonzero(np.random.default_rng(0).random(len(chances)) < chances)
    design = _design(model, pairs, mean[kept])
    return Lesson(records.name, inputs, design, is_match[kept], (weights[kept] / chances[kept]).astype(np.float32))


def _design(model: Model, pairs: Pairs, mean: sparse.csr_array) -> sparse.csr_array:
    """For each question, how much of each weight its average pair gets."""
    basis, outcomes = model.basis().astype(np.float32), pairs.outcomes[mean.indices]
    by_pair = sparse.csr_array(basis[np.arange(len(basis)), outcomes].reshape(len(outcomes), len(basis) * WEIGHTS))
    mean = sparse.csr_array((mean.data, np.arange(len(outcomes)), mean.indptr), (mean.shape[0], len(outcomes)))
    design = mean @ by_pair
    compact = (design.data.astype(np.float32), design.indices.astype(np.int32), design.indptr.astype(np.int32))
    return sparse.csr_array(compact, design.shape)


def _questions(problem: Problem, gold_of_row: np.ndarray) -> tuple[Pairs, np.ndarray, np.ndarray, np.ndarray]:
    """What the sampler asks: does a row belong with a cluster? Here that is its own entity, or one near it.

    Gives the pairs of all questions and where each one's start, with its answer and its weight.
    """
    gold = np.unique(problem.per_record(gold_of_row), return_inverse=True)[1]
    generator, sizes = np.random.default_rng(0), np.bincount(gold)
    asked = np.sort(generator.permutation(problem.count)[:_MOST_ROWS_ASKED])
    near = np.column_stack([asked, problem.search.nearest(asked, _NON_MATCHES, gold)])
    row, entity = np.divmod(distinct((asked[:, None] << 32 | gold[near])[near >= 0]), 1 << 32)
    is_match = gold[row] == entity

    # A few consecutive members from a random start, without any from the row's own source, such as the row itself.
    shuffled = generator.permutation(problem.count)
    by_entity, turn = shuffled[np.argsort(gold[shuffled], kind="stable")], np.arange(_MEMBERS)
    places = (generator.integers(sizes[entity])[:, None] + turn) % sizes[entity, None]
    members = by_entity[starts(sizes)[entity, None] + places]
    is_compared = (turn < sizes[entity, None]) & (problem.sources[members] != problem.sources[row, None])
    compared = is_compared.sum(axis=1)

    # A wrong answer costs this much B³. A source without duplicates mostly rules out an entity that has a row from it.
    others, taken = sizes[entity] - is_match, gold << 32 | problem.sources
    is_excluded = np.isin(entity << 32 | problem.sources[row], taken)
    is_excluded |= np.isin(gold[row] << 32 | problem.sources[members[:, 0]], taken)
    weights = (
        others / (others + 1) * np.where(is_excluded & ~is_match, _EXCLUDED_WEIGHT, 1) * problem.count / len(asked)
    )

    # Exact copies are one record, which is asked about itself.
    stand_in = problem.per_record(np.arange(len(gold_of_row)))[problem.record_of_row]
    copies = np.flatnonzero(stand_in != np.arange(len(gold_of_row)))
    copied, is_same = problem.record_of_row[copies], gold_of_row[copies] == gold_of_row[stand_in[copies]]
    copy_weights = 1 / np.bincount(problem.record_of_row)[copied]
    if is_same.all():
        # A copy of any row would be a duplicate. Without this, a table that has none would teach "never match".
        synthetic = generator.integers(problem.count, size=_SYNTHETIC_COPIES)
        copied, is_same = np.append(copied, synthetic), np.ones(len(copied) + len(synthetic), bool)
        copy_weights = np.append(copy_weights, np.full(len(synthetic), (0.3 + problem.count / 500) / len(synthetic)))
    return (
        problem.compare(np.append(row.repeat(compared), copied), np.append(members[is_compared], copied)),
        starts(np.append(compared[compared > 0], np.ones(len(copied), int))),
        np.append(is_match[compared > 0], is_same),
        np.append(weights[compared > 0], copy_weights).astype(np.float32),
    )
