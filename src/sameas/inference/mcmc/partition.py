"""Clustering by Metropolis-Hastings: find the best partition, then sample around it to estimate confidence."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sameas.inference.mcmc.estimators import Estimator, Exact, choose_estimator
from sameas.inference.mcmc.partitions.chain import SamplingChain, SearchChain
from sameas.inference.mcmc.partitions.posterior import Posterior
from sameas.inference.mcmc.partitions.problem import Conflicts, Moves, Neighbours, PairFactor, PartitionModel, leaders
from sameas.inference.mcmc.report import Report, combined
from sameas.inference.mcmc.thread_pool import CancellablePool
from sameas.inference.settings import require_count, require_number
from sameas.runtime.numba_patches.structs import Float64s, Int32s, Int64s
from sameas.runtime.parallel import thread_count
from sameas.runtime.progress import task

_BATCH_ITEMS = 2048  # small parts are batched into one chain, to keep the overhead of Python low
_SEARCH_SHARE = 0.3  # of the progress bar


@dataclass(frozen=True)
class PartitionResult:
    """What `sample_partition` found."""

    labels: Int32s
    """[n] the best partition found. Clusters are numbered from 0 in order of their first item."""
    confidence: Float64s | None
    """[n] the expected overlap, 2 |R ∩ S| / (|R| + |S|), of each item's reported cluster R with its true one S."""
    posterior: Posterior | None
    """Probabilities of pairs, and alternatives."""
    report: Report
    """Counts for both phases. The trace is the search's: the score gained since `initial`."""


def sample_partition(
    factor: PairFactor,
    data: Any,
    neighbours: Neighbours,
    *,
    conflicts: Conflicts | None = None,
    initial: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    sampling: str | Estimator = "auto",
    moves: Moves = Moves(),  # noqa: B008
    temperature: float = 1.0,
    softening: float = 0.0,
    count_self: bool = True,
    samples: int = 32,
    keep_samples: bool = True,
    max_sweeps: int | None = None,
    reuse: bool = True,
    seed: int = 0,
    threads: int | None = None,
) -> PartitionResult:
    """Partition n items to maximise the sum of `factor(data, i, j)` over the pairs that share a cluster.

    factor: symmetric, roughly the log-odds that i and j are one entity; plain or Numba-compiled, with int64 items.
    data: anything for a plain factor; for a compiled one, arrays, numbers and (named) tuples of them.
    neighbours: the pairs worth proposing. Items that they do not connect are never joined.
    conflicts: tags that keep items apart.
    initial: [n] labels to start from; a negative one is a cluster of one. By default every item starts alone.
    weights: [n] how much each item counts in `confidence`.
    sampling: "auto", "exact", "uniform", "confidence", "screened", "sequential", or an estimator with its settings.
        "auto" subsamples large proposals, and samples from a sketch in which means stand for unlisted pairs.
    temperature, softening: sampling divides a factor by `temperature * size ** softening`, where `size` is the
        larger of its two items' reported clusters. Summed log-odds count the same evidence many times; this undoes it.
    count_self: False takes 1 from each `size` above 1, so that a cluster of two is not softened.
    samples: sweeps of sampling, after a quarter as many of burn-in. 0 gives neither `confidence` nor `posterior`.
    keep_samples: False saves the `4 * samples` bytes an item of `posterior`.
    max_sweeps: a limit on the search, which otherwise stops when a sweep changes nothing.
    reuse: cache factor scores and their sums.

    The result depends on `seed`, and not on `threads`.
    """
    require_number("temperature", temperature, 0, above=True)
    require_number("softening", softening, 0, 2)
    require_count("samples", samples, 0)
    require_count("seed", seed, 0)
    if max_sweeps is not None:
        require_count("max_sweeps", max_sweeps, 0)
    choose_estimator(sampling, Exact())  # a wrong name is an error even with nothing to sample
    workers = thread_count(threads)
    model = PartitionModel(
        factor, data, neighbours, conflicts=conflicts, initial=initial, weights=weights, threads=workers
    )

    labels = np.arange(model.count, dtype=np.int32)
    confidence = np.ones(model.count)
    kept = np.empty((samples if keep_samples else 0, model.count), np.int32)
    isolated = np.delete(labels, model.order)
    kept[:, isolated] = isolated
    pool = CancellablePool(workers if model.factor.compiled else 1)  # a plain factor holds the GIL

    def sample(chain: SamplingChain, numbers: range) -> None:
        burn_in = len(numbers) // 4
        for number in itertools.chain([-1] * burn_in, numbers):
            chain.sweep(tally=number >= 0)
            if keep_samples and number >= 0:
                chain.write_labels(kept[number])
            advance(len(chain.items) * (1 - _SEARCH_SHARE) * len(numbers) / samples / (burn_in + len(numbers)))

    def run(parts: tuple[int, int]) -> Report:
        search = SearchChain(
            model, moves, sampling=sampling, reuse=reuse, seed=seed, parts=parts, poll=pool.check_cancelled
        )
        converged = search.search(max_sweeps)
        search.write_labels(labels)
        advance(len(search.items) * (_SEARCH_SHARE if samples else 1))
        if not samples:
            return search.report(converged)
        chains = search.samplers(temperature, softening, count_self)
        pool.map(lambda k: sample(chains[k], range(k, samples, len(chains))), range(len(chains)))
        confidence[search.items] = np.minimum(np.sum([chain.overlap for chain in chains], axis=0) / samples, 1.0)
        searched = search.report(converged)
        return replace(combined([searched, *(chain.report() for chain in chains)]), trace=searched.trace)

    with task("Sampling clusters", len(model.order)) as advance:
        reports = pool.map(run, _batches(model.part_starts))

    leader = leaders(labels)
    labels = (np.cumsum(leader == np.arange(model.count), dtype=np.int32) - 1)[leader]
    posterior = Posterior(labels, kept) if len(kept) else None
    return PartitionResult(labels, confidence if samples else None, posterior, combined(reports))


def _batches(part_starts: Int64s) -> list[tuple[int, int]]:
    """Ranges of whole parts, the largest first so that the threads finish at about the same time."""
    size = max(_BATCH_ITEMS, min(8 * _BATCH_ITEMS, int(part_starts[-1]) // 64))
    cuts = np.searchsorted(part_starts, np.arange(0, part_starts[-1], size), "right") - 1
    large = np.flatnonzero(np.diff(part_starts) >= size)
    edges = np.unique(np.concatenate([cuts, large, large + 1, [len(part_starts) - 1]]))
    largest_first = np.argsort(-np.diff(part_starts[edges]), kind="stable")
    return [(int(edges[batch]), int(edges[batch + 1])) for batch in largest_first]
