"""Markov chains over the partitions of some whole parts, a sweep at a time: one to search, and others to sample."""

from collections.abc import Callable

import numpy as np

from sameas.inference.mcmc.acceptance import tighten
from sameas.inference.mcmc.estimators import Estimator, Screened, Sequential, choose_estimator
from sameas.inference.mcmc.partitions.clusters import singletons
from sameas.inference.mcmc.partitions.conflicts import index_tags
from sameas.inference.mcmc.partitions.graph import two_sided
from sameas.inference.mcmc.partitions.moves import Guide, weigh_neighbours
from sameas.inference.mcmc.partitions.pairs import new_handover, new_pairs, remember_neighbours, score_neighbours
from sameas.inference.mcmc.partitions.problem import Moves, PartitionModel, leaders, not_a_number
from sameas.inference.mcmc.partitions.proposals import State, new_state
from sameas.inference.mcmc.partitions.sampling import Reported, add_overlap, sample_sweep, write_labels
from sameas.inference.mcmc.partitions.search import new_agenda, search_sweep, start_from
from sameas.inference.mcmc.partitions.sketch import blank_sketch, finish_sketch, sketch_inside
from sameas.inference.mcmc.partitions.sweeps import Sweep
from sameas.inference.mcmc.report import Report
from sameas.parallel import spans
from sameas.runtime.numba_patches.structs import Float64s, Int32s

# Small proposals are quicker to score than to subsample; large ones must not cost as much as their clusters.
_AUTO_SEARCH = Sequential(errors_to_accept=8.0, errors_to_reject=2.0, minimum=1, exact_up_to=16)
_AUTO_SAMPLING = Sequential(minimum=4, exact_up_to=128, limit=256)

_MOST_SWEEPS = 60  # a noisy estimator may go on accepting moves for ever
_REPLICA_ITEMS = 16_384  # a chain this large is sampled twice over, so that it can use two threads


class _Chain:
    def __init__(self, model: PartitionModel, items: np.ndarray, state: State, moves: Moves, pause: Callable[[], None]):
        self.items = items
        """The model's items that this chain covers. Every array of the chain follows their order."""
        self._model, self._state, self._moves, self._pause = model, state, moves, pause
        self._sweep = Sweep(**vars(moves), evaluations_per_call=50_000 if model.factor.compiled else 2_000)
        self._trace = [0.0]

    def write_labels(self, labels: Int32s) -> None:
        """Put the current partition in the model's [n] labels. A label is an item of the same part, maybe no member."""
        write_labels(self._state.clusters, self.items, labels)

    def report(self, converged: bool = True) -> Report:
        trial, pairs = self._state.trial, self._state.pairs
        counts = trial.proposals, trial.acceptances, trial.early_rejections, pairs.examined, pairs.evaluations
        return Report(*counts, np.array(self._trace), converged)

    def _run(self, kernel: Callable[..., bool], *arguments: object) -> int:
        trial, complete = self._state.trial, False
        before, self._sweep.step = trial.acceptances, 0
        while not complete:
            complete = kernel(self._state, self._sweep, *arguments)
            self._check()
        self._trace.append(trial.score)
        if trial.tightening:
            tighten(trial)
        return trial.acceptances - before

    def _check(self) -> None:
        pair = self._state.pairs.failed_first, self._state.pairs.failed_second
        if pair[0] >= 0:
            raise self._model.factor.fail(not_a_number(*pair), *pair)
        self._pause()


class SearchChain(_Chain):
    """Climbs towards the best partition.

    `parts` is the range of the model's parts to cover, all by default. `pause` is called between shares of work, and
    may raise to stop the chain.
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
        pause: Callable[[], None] = lambda: None,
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
        state.reuse_bonds = reuse
        super().__init__(model, items, state, moves, pause)
        self._agenda = new_agenda(len(items))
        if np.any(model.leader[items] != items):
            start_from(state, (model.position[model.leader[items]] - starts[0]).astype(np.int32))
        self._guided = moves.neighbour + moves.merge_split > 0
        if self._guided:
            self._learn_neighbours()

    def sweep(self) -> int:
        """One sweep at temperature 0. Gives the number of changes made."""
        return self._run(search_sweep, self._agenda)

    def search(self, max_sweeps: int | None = None) -> bool:
        """Sweep until nothing changes, and say whether that happened within `max_sweeps`."""
        # Blind proposals find a given cluster once in as many sweeps as the part has clusters.
        patience = 1 if self._guided else 8 * int(self._state.clusters.occupied.max(initial=1))
        quiet = 0
        for _ in range(_MOST_SWEEPS * patience if max_sweeps is None else max_sweeps):
            quiet = 0 if self.sweep() else quiet + 1
            if quiet >= patience:
                return True
        return False

    def samplers(self, temperature: float, softening: float, count_self: bool = True) -> list["SamplingChain"]:
        """Chains that start from the current partition, taking it as the reported one.

        A pair's factor is divided by `temperature * size ** softening`, for the larger of its reported clusters.
        """
        state, clusters, graph = self._state, self._state.clusters, self._state.graph
        if not self._guided:
            self._learn_neighbours()
        sizes = clusters.size[clusters.label]
        counted = np.maximum(sizes - (not count_self), 1).astype(np.float32)
        sketch = blank_sketch(graph, clusters.label.copy(), counted ** np.float32(-softening))
        for first, last in spans(graph.count, self._sweep.evaluations_per_call // 4):
            sketch_inside(sketch, clusters, graph, state.pairs, first, last)
            self._check()
        finish_sketch(sketch, clusters, graph, state.pairs, state.random)
        self._check()
        guide = Guide(appeal=np.empty(graph.offsets[-1], np.float32), total=np.zeros(graph.count))
        weigh_neighbours(guide, graph, float(temperature))

        estimator, sketched = choose_estimator(self._sampling, _AUTO_SAMPLING), self._sampling == "auto"
        chains = []
        # Replicas share the remembered scores, which is safe only because a sketch never touches them.
        for replica in range(2 if sketched and graph.count >= _REPLICA_ITEMS else 1):
            pairs = state.pairs.replace(examined=0, evaluations=0)
            seeds = (*self._seeds, 1 + replica)
            own = new_state(singletons(clusters.part), graph, state.tags, pairs, sketch, estimator, seeds)
            own.sketched, own.trial.temperature = sketched, temperature
            # Screening is exact only if a move and its reverse subsample the same factors.
            own.reuse_bonds = state.reuse_bonds and not isinstance(estimator, Screened)
            chains.append(SamplingChain(self, own, guide, sizes))
        return chains

    def _learn_neighbours(self) -> None:
        graph, pairs = self._state.graph, self._state.pairs
        handover = None if graph.scored else new_handover(graph)
        items_per_call = 1 + self._sweep.evaluations_per_call * graph.count // (1 + int(graph.offsets[-1]))
        for first, last in spans(graph.count, items_per_call):
            if handover is None:
                remember_neighbours(pairs, graph, first, last)
            else:
                score_neighbours(pairs, graph, handover, first, last)
            self._check()
        graph.scored = True


class SamplingChain(_Chain):
    """The reversible chain, and the overlap of its samples with the reported partition."""

    def __init__(self, search: SearchChain, state: State, guide: Guide, sizes: Int32s) -> None:
        super().__init__(search._model, search.items, state, search._moves, search._pause)
        label, weight = state.sketch.reported, self._model.weights[self.items]
        start_from(state, leaders(label))
        self._guide = guide
        self._reported = Reported(
            label=label,
            size=sizes,
            weight=weight,
            cluster_weight=np.bincount(label, weight).astype(np.float64),
            shared=np.zeros(len(label)),
            overlap=np.zeros(len(label)),
        )

    def sweep(self, *, tally: bool) -> None:
        self._run(sample_sweep, self._guide, self._reported)
        if tally:
            add_overlap(self._reported, self._state.clusters)

    @property
    def overlap(self) -> Float64s:
        """[items] summed over the sweeps that were tallied."""
        return self._reported.overlap
