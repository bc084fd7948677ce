"""Markov chains over a batch of parts: one searches for the best partition, and others then sample around it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sameas.inference.mcmc.acceptance import tighten
from sameas.inference.mcmc.estimators import Estimator, Screened, Sequential, choose_estimator
from sameas.inference.mcmc.partitions.clusters import singletons
from sameas.inference.mcmc.partitions.conflicts import index_tags
from sameas.inference.mcmc.partitions.graph import two_sided
from sameas.inference.mcmc.partitions.moves import NeighbourWeights, weigh_neighbours
from sameas.inference.mcmc.partitions.pairs import cache_neighbours, new_pairs, new_parked_scores, score_neighbours
from sameas.inference.mcmc.partitions.problem import Moves, PartitionModel, leaders, not_a_number
from sameas.inference.mcmc.partitions.proposals import State, new_state
from sameas.inference.mcmc.partitions.sampling import Reported, add_overlap, sample_sweep, write_labels
from sameas.inference.mcmc.partitions.search import new_worklist, search_sweep, start_from
from sameas.inference.mcmc.partitions.sketch import blank_sketch, finish_sketch, sketch_inside
from sameas.inference.mcmc.partitions.sweeps import Sweep
from sameas.inference.mcmc.report import Report
from sameas.runtime.numba_patches.structs import Float64s, Int32s
from sameas.runtime.parallel import spans

# Small proposals are faster to score in full. Large ones are subsampled, so their cost does not grow with the clusters.
_AUTO_SEARCH = Sequential(errors_to_accept=8.0, errors_to_reject=2.0, minimum=1, exact_up_to=16)
_AUTO_SAMPLING = Sequential(minimum=4, exact_up_to=128, limit=256)

_MOST_SWEEPS = 60  # a noisy estimator may go on accepting moves for ever
_REPLICA_ITEMS = 16_384  # a batch this large is sampled by two chains, so that it can use two threads


class _Batch(NamedTuple):
    """What a search shares with the sampling chains that follow it."""

    model: PartitionModel
    items: np.ndarray
    moves: Moves
    poll: Callable[[], None]


class _Chain:
    def __init__(self, batch: _Batch, state: State) -> None:
        self.items = batch.items
        """The model's items that this chain covers. Every array of the chain follows their order."""
        self._batch, self._state = batch, state
        self._sweep = Sweep(**vars(batch.moves), evaluations_per_call=50_000 if batch.model.factor.compiled else 2_000)
        self._trace = [0.0]

    def write_labels(self, labels: Int32s) -> None:
        """Write the partition into the model's [n] labels. A label is some item of the part, not always a member."""
        write_labels(self._state.clusters, self.items, labels)

    def report(self, converged: bool = True) -> Report:
        test, pairs = self._state.test, self._state.pairs
        counts = test.proposals, test.acceptances, test.early_rejections, pairs.examined, pairs.evaluations
        return Report(*counts, np.array(self._trace), converged)

    def _run(self, kernel: Callable[..., bool], *arguments: object) -> int:
        test, complete = self._state.test, False
        before, self._sweep.step = test.acceptances, 0
        while not complete:
            complete = kernel(self._state, self._sweep, *arguments)
            self._check()
        self._trace.append(test.score)
        if test.tightening:
            tighten(test)
        return test.acceptances - before

    def _check(self) -> None:
        pair = self._state.pairs.failed_first, self._state.pairs.failed_second
        if pair[0] >= 0:
            raise self._batch.model.factor.fail(not_a_number(*pair), *pair)
        self._batch.poll()


class SearchChain(_Chain):
    """Greedy search for the best partition.

    `parts` is the range of the model's parts to cover, all by default. `poll` is called after each call of a kernel,
    and may raise to stop the chain.
    """

    def __init__(
        self,
        model: PartitionModel,
        moves: Moves,
        *,
        sampling: str | Estimator = "auto",
        reuse: bool = True,
        seed: int = 0,
        parts: tuple[int, int] | None = None,
        poll: Callable[[], None] = lambda: None,
    ) -> None:
        first, last = parts or (0, len(model.part_starts) - 1)
        starts = model.part_starts[first : last + 1]
        items, sizes = model.order[starts[0] : starts[-1]], np.diff(starts)
        part = np.repeat(starts[:-1] - starts[0], sizes).astype(np.int32)
        graph = two_sided(model.graph, items, model.position)
        self._sampling, self._seeds = sampling, (seed, first)
        state = new_state(
            singletons(part),
            graph,
            index_tags(*model.tag_entries(items), part),
            new_pairs(model.factor.callback, items, graph, sizes if reuse else None),
            blank_sketch(graph, part, np.ones(len(items), np.float32)),
            choose_estimator(sampling, _AUTO_SEARCH),
            self._seeds,
        )
        state.reuse_sums = reuse
        super().__init__(_Batch(model, items, moves, poll), state)
        self._agenda = new_worklist(len(items))
        if np.any(model.leader[items] != items):
            start_from(state, (model.position[model.leader[items]] - starts[0]).astype(np.int32))
        self._guided = moves.neighbour + moves.merge_split > 0
        if self._guided:
            self._score_neighbours()

    def sweep(self) -> int:
        """One sweep at temperature 0. Gives the number of changes made."""
        return self._run(search_sweep, self._agenda)

    def search(self, max_sweeps: int | None = None) -> bool:
        """Sweep until nothing changes, and say whether that happened within `max_sweeps`."""
        # With k clusters in a part, random moves propose a given one only about once in k sweeps.
        patience = 1 if self._guided else 8 * int(self._state.clusters.occupied.max(initial=1))
        unchanged = 0
        for _ in range(_MOST_SWEEPS * patience if max_sweeps is None else max_sweeps):
            unchanged = 0 if self.sweep() else unchanged + 1
            if unchanged >= patience:
                return True
        return False

    def samplers(self, temperature: float, softening: float, count_self: bool) -> list["SamplingChain"]:
        """Chains that start from the current partition, taking it as the reported one.

        A pair's factor is divided by `temperature * size ** softening`, for the larger of its reported clusters.
        """
        state, clusters, graph = self._state, self._state.clusters, self._state.graph
        if not self._guided:
            self._score_neighbours()
        sizes = clusters.size[clusters.label]
        counted = np.maximum(sizes - (not count_self), 1).astype(np.float32)
        sketch = blank_sketch(graph, clusters.label.copy(), counted ** np.float32(-softening))
        for first, last in spans(graph.count, self._sweep.evaluations_per_call // 4):
            sketch_inside(sketch, clusters, graph, state.pairs, first, last)
            self._check()
        finish_sketch(sketch, clusters, graph, state.pairs, state.random)
        self._check()
        weights = NeighbourWeights(
            weight=np.empty(graph.offsets[-1], np.float32), total=np.zeros(graph.count), leave=np.zeros(graph.count)
        )
        weigh_neighbours(weights, graph, sketch, sizes, float(temperature))

        estimator, sketched = choose_estimator(self._sampling, _AUTO_SAMPLING), self._sampling == "auto"
        chains = []
        # Replicas share the cache of scores. That is safe only on a sketch, which never reads or writes the cache.
        for replica in range(2 if sketched and graph.count >= _REPLICA_ITEMS else 1):
            pairs = state.pairs.replace(examined=0, evaluations=0)
            seeds = (*self._seeds, 1 + replica)
            own = new_state(singletons(clusters.part), graph, state.tags, pairs, sketch, estimator, seeds)
            own.sketched, own.test.temperature = sketched, temperature
            # Screening is exact only if a move and its reverse subsample the same factors.
            own.reuse_sums = state.reuse_sums and not isinstance(estimator, Screened)
            chains.append(SamplingChain(self._batch, own, weights, sizes))
        return chains

    def _score_neighbours(self) -> None:
        graph, pairs = self._state.graph, self._state.pairs
        parked = None if graph.scored else new_parked_scores(graph)
        items_per_call = 1 + self._sweep.evaluations_per_call * graph.count // (1 + int(graph.offsets[-1]))
        for first, last in spans(graph.count, items_per_call):
            if parked is None:
                cache_neighbours(pairs, graph, first, last)
            else:
                score_neighbours(pairs, graph, parked, first, last)
            self._check()
        graph.scored = True


class SamplingChain(_Chain):
    """A reversible chain that also sums the overlap of its samples with the reported partition."""

    def __init__(self, batch: _Batch, state: State, weights: NeighbourWeights, sizes: Int32s) -> None:
        super().__init__(batch, state)
        label, weight = state.sketch.reported, self._batch.model.weights[self.items]
        start_from(state, leaders(label))
        self._weights = weights
        self._reported = Reported(
            label=label,
            size=sizes,
            weight=weight,
            cluster_weight=np.bincount(label, weight).astype(np.float64),
            shared=np.zeros(len(label)),
            overlap=np.zeros(len(label)),
        )

    def sweep(self, *, tally: bool) -> None:
        self._run(sample_sweep, self._weights, self._reported)
        if tally:
            add_overlap(self._reported, self._state.clusters)

    @property
    def overlap(self) -> Float64s:
        """[items] summed over the sweeps that were tallied."""
        return self._reported.overlap
