"""What each estimator costs to reach B³ .80 on DBLP's namesakes; exits 1 if a floor is missed.

This is the slides' experiment: one flat model over single mentions, searched from singletons with nothing remembered.
The factor is that of the product's first round. Only the mentions that bear a labelled name are sampled, with the full
name as the block. Proposals are the default, guided ones.
"""

import sys
import time

import numpy as np
from matplotlib import pyplot

from benchmarks.authors import sets as author_sets
from benchmarks.common import argument_parser
from benchmarks.sampling.common import line_styles, save
from sameas.clustering.domains.authors.blocking import find_candidates
from sameas.clustering.domains.authors.evidence.scoring import lay_out
from sameas.clustering.domains.authors.sampling.partition import arrange
from sameas.clustering.domains.authors.sampling.rounds import AuthorSettings, _gain, _Round, merge_in_rounds
from sameas.inference import Confidence, Moves, Neighbours, Screened, Sequential, Uniform
from sameas.inference.mcmc.partitions.chain import SearchChain
from sameas.inference.mcmc.partitions.problem import PartitionModel
from sameas.runtime.ragged import Lists

TARGET = 0.80
BAR = -0.5  # the log-odds at which a pair's factor is 0; chosen on the development half
ESTIMATORS = {
    "exact": "exact",
    "uniform p=0.2": Uniform(0.2),
    "uniform p=0.05": Uniform(0.05),
    "uniform p=0.02": Uniform(0.02),
    "confidence i=4": Confidence(4),
    "screened": Screened(proportion=0, minimum=1, mercy=0.001),
    "sequential": Sequential(errors_to_accept=3, errors_to_reject=0.5, minimum=1),
    "sequential, unselected": Sequential(errors_to_accept=3, errors_to_reject=0.5, minimum=1, neighbours_first=False),
}
FLOORS = {"factors": 4, "CPU": 2}
FACTORS, SECONDS, F1 = range(3)
_MOST_SWEEPS = 4


class Task:
    def __init__(self, passes, gold, reuse, bar=BAR):
        self.reuse = reuse
        key = passes.mentions["name_key"].to_numpy()
        rows = np.flatnonzero(np.isin(key, key[gold.half >= 0]))
        arranged = arrange(passes.mentions.take(rows), passes.statistics)
        self.groups, self.gold = arranged.groups, gold.take(rows[arranged.order])
        groups, count = self.groups, len(self.groups)
        profiles, held = lay_out(groups, AuthorSettings().strict_weights)
        self.data = _Round(profiles, np.ones(count), bar)
        near = find_candidates(groups, profiles, held, np.ones(count, bool))
        self.neighbours = Neighbours(*Lists.from_owners(near.first, near.second, count))

    def search(self, sampling, seed):
        """[checkpoint, 3] until the sweep that passes the target has ended. The clock stops for scoring."""
        labels, curve, chain = np.arange(len(self.groups), dtype=np.int32), [(0, 0.0, 0.0)], None

        def look():
            nonlocal started
            if chain is not None:
                seconds = curve[-1][SECONDS] + time.thread_time() - started
                chain.write_labels(labels)
                curve.append((chain.report().factors, seconds, self.gold.scores(labels[self.groups.of_mention])[2].f1))
                started = time.thread_time()

        started = time.thread_time()
        model = PartitionModel(_gain, self.data, self.neighbours, conflicts=self.groups.conflicts())
        chain = SearchChain(model, Moves(), sampling=sampling, reuse=self.reuse, seed=seed, poll=look)
        for _ in range(_MOST_SWEEPS):
            chain.sweep()
            if curve[-1][F1] >= TARGET:
                break
        return np.array(curve[1:])


def cost(curves):
    """The mean of the first checkpoints at the target; NaN unless every seed got there."""
    reached = [curve[curve[:, F1] >= TARGET] for curve in curves]
    return np.mean([points[0] if len(points) else np.full(3, np.nan) for points in reached], axis=0)


def compare(task, seeds):
    """Each estimator's curves, and whether one of them met both floors."""
    curves, passed = {}, False
    print(f"{'to reach the target':26} last B³      factors   CPU s  speed-up in factors   in CPU")
    for label, sampling in ESTIMATORS.items():
        curves[label] = [task.search(sampling, seed) for seed in range(1, seeds + 1)]
        own, last = cost(curves[label]), np.mean([curve[-1, F1] for curve in curves[label]])
        gain = cost(curves["exact"]) / own
        print(f"{label:26} {last:7.3f} {own[FACTORS]:12,.0f} {own[SECONDS]:7.2f} {gain[0]:20.1f} {gain[1]:8.1f}")
        passed |= gain[FACTORS] >= FLOORS["factors"] and gain[SECONDS] >= FLOORS["CPU"]
    return curves, passed


def in_rounds(task):
    """The product's own search, for comparison. It also scores candidates, which the time covers and the count not."""
    for sampling in ("exact", "auto"):
        started = time.thread_time()
        merged = merge_in_rounds(task.groups, AuthorSettings(sampling=sampling))
        seconds, factors = time.thread_time() - started, sum(report.factors for report in merged.reports)
        f1 = task.gold.scores(merged.people.of_mention)[2].f1
        print(f"{'in rounds, ' + sampling:26} {f1:7.3f} {factors:12,} {seconds:7.2f}")


def plot(curves):
    styles = line_styles(list(curves))
    figure, axes = pyplot.subplots(1, 2, figsize=(12, 4.2), sharey=True, layout="constrained")
    for axis, column, title in zip(axes, (FACTORS, SECONDS), ("factors examined", "CPU seconds"), strict=True):
        for label, (curve, *_) in curves.items():
            axis.plot(curve[:, column], curve[:, F1], label=label, **styles[label])
        axis.axhline(TARGET, color="0.7", linewidth=0.7)
        axis.set(xlim=(0, None), xlabel=title)
    axes[0].set(ylabel="B³ F1 on DBLP's labelled mentions")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    save(figure, "sampling-dblp")


def main():
    arguments = argument_parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=2)
    arguments.add_argument("--reuse", action="store_true", help="remember scores on every side; no plot and no floor")
    options = arguments.parse_args()
    task = Task(*author_sets.load_dblp(options.data)[:2], options.reuse)
    print(f"{len(task.groups):,} mentions")
    task.search("auto", 0)  # compile
    in_rounds(task)
    curves, passed = compare(task, options.seeds)
    if not options.reuse:
        plot(curves)
        sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
