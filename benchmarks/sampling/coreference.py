"""B³ against factors examined and CPU seconds, for each estimator; exits 1 if a floor is missed.

Every run starts from singletons and searches at temperature 0. `blind` proposals are the slides': one record to a
random cluster of its block, with nothing remembered. `guided` ones are the default, with scores remembered.
"""

import json
import sys
import time

import numpy as np
from matplotlib import pyplot

from benchmarks.common import OUT, argument_parser
from benchmarks.sampling.common import SEEDS, line_styles, save
from benchmarks.sampling.pair_model import SETS, factor, load_task
from sameas.evaluation.clusters import b_cubed
from sameas.inference import Confidence, Moves, Screened, Sequential, Uniform
from sameas.inference.mcmc.partitions.chain import SearchChain
from sameas.inference.mcmc.partitions.problem import PartitionModel

BLIND = {
    "exact": "exact",
    "uniform p=0.5": Uniform(0.5),
    "uniform p=0.2": Uniform(0.2),
    "uniform p=0.05": Uniform(0.05),
    "uniform p=0.05, tightening": Uniform(0.05, tightening=0.002),
    "confidence i=1": Confidence(1),
    "confidence i=2": Confidence(2),
    "confidence i=8": Confidence(8),
    "screened": Screened(proportion=0, minimum=1, mercy=0.001),
    "sequential, 0.5": Sequential(errors_to_accept=5, errors_to_reject=0.5, minimum=1, gains_first=False),
    "sequential, gains first, 1": Sequential(errors_to_accept=5, errors_to_reject=1, minimum=1),
    "sequential, gains first, 0.5": Sequential(errors_to_accept=5, errors_to_reject=0.5, minimum=1),
}
GUIDED = {
    "exact": "exact",
    "screened, unselected": Screened(neighbours_first=False),
    "screened": Screened(),
    "default": "auto",
}
# An estimator that has not finished by this share of the factors that exact scoring took to the target is stopped.
BUDGET = {"cora": 1.0, "authors_han": 0.2}
TOO_SLOW_FOR_BUDGET = {"authors_han": ("uniform p=0.5", "uniform p=0.05, tightening", "confidence i=1")}
_GUIDED_LIMITS = {"most_sweeps": 60}
TARGET, SLIDES_TARGET, TOLERANCE = 0.98, 0.90, 0.01
FLOORS = {"factors": 4, "CPU": 2, "default": 20}
SWEEP, FACTORS, CALLS, SECONDS, F1 = range(5)


def search(task, sampling, seed, guided, most_factors=np.inf, most_sweeps=np.inf):
    """[checkpoint, 5]. The clock covers set-up, the search for neighbours included, and stops for scoring."""
    started = time.thread_time()
    model = PartitionModel(factor, task.bags, task.neighbours() if guided else task.blocks_only())
    moves = Moves() if guided else Moves(random=1, neighbour=0, merge_split=0, swap=0)
    chain = SearchChain(model, moves, sampling=sampling, reuse=guided, seed=seed)
    labels, curve, sweeps, seconds, finished = np.arange(len(task.gold), dtype=np.int32), [], 0, 0.0, False
    while not finished:
        batch = max(1, sweeps // 50)
        changes = sum(chain.sweep() for _ in range(batch))
        sweeps += batch
        seconds += time.thread_time() - started
        report = chain.report()
        chain.write_labels(labels)
        curve.append((sweeps, report.factors, report.evaluations, seconds, b_cubed(task.gold, labels).f1))
        levelled = sweeps >= 100 and report.trace[sweeps * 4 // 5] > 0.998 * report.trace[-1]
        finished = (changes == 0 if guided else levelled) or report.factors >= most_factors or sweeps >= most_sweeps
        started = time.thread_time()
    return np.array(curve)


def first_at(curve, target):
    reached = np.flatnonzero(curve[:, F1] >= target)
    return curve[reached[0]] if len(reached) else np.full(5, np.nan)


def run_all(task, name, resume):
    """{(proposals, estimator): a curve for each seed}. A seed's runs follow its baseline, to share its conditions."""
    path = OUT / f"sampling-{name}.json"
    OUT.mkdir(exist_ok=True)
    done = json.loads(path.read_text()) if resume and path.exists() else {}
    search(task, "auto", 0, guided=True, most_sweeps=1)  # compile
    runs = {}
    for seed in SEEDS:
        limits = {}
        for proposals, estimators in ("blind", BLIND), ("guided", GUIDED):
            for label, sampling in estimators.items():
                if label in TOO_SLOW_FOR_BUDGET.get(name, ()):
                    continue
                key, guided = f"{proposals} {label} {seed}", proposals == "guided"
                if key not in done:
                    done[key] = search(task, sampling, seed, guided, **_GUIDED_LIMITS if guided else limits).tolist()
                    path.write_text(json.dumps(done))
                curve = np.array(done[key])
                runs.setdefault((proposals, label), []).append(curve)
                if not limits:
                    needed = first_at(curve, TARGET * curve[-1, F1])[FACTORS]
                    limits = {"most_factors": BUDGET[name] * needed, "most_sweeps": 2.5 * curve[-1, SWEEP]}
    return runs


def blind_labels(runs):
    return [label for proposals, label in runs if proposals == "blind"]


def cost(curves, target):
    """The mean first checkpoint at the target; NaN unless every seed got there."""
    return np.mean([first_at(curve, target) for curve in curves], axis=0)


def summarise(name, runs):
    final = {key: np.mean([curve[-1] for curve in curves], axis=0) for key, curves in runs.items()}
    baseline = runs["blind", "exact"]
    target = TARGET * final["blind", "exact"][F1]
    exact = cost(baseline, target)
    print(f"\n{name}: exact scoring reaches B³ {target:.3f} in {exact[FACTORS]:,.0f} factors, {exact[SECONDS]:.2f} s")
    print(f"{'blind proposals':28} final B³  seeds there  speed-up in factors  in CPU (by seed)")
    best = np.zeros(5)
    for label in blind_labels(runs):
        curves = runs["blind", label]
        gain = exact / cost(curves, target)
        by_seed = [
            first_at(b, target)[SECONDS] / first_at(c, target)[SECONDS] for b, c in zip(baseline, curves, strict=True)
        ]
        print(
            f"{label:28} {final['blind', label][F1]:8.3f} {np.isfinite(by_seed).sum():12} {gain[FACTORS]:20.1f} "
            f"{gain[SECONDS]:7.1f} ({np.min(by_seed):.1f} to {np.max(by_seed):.1f})"
        )
        if final["blind", label][F1] >= final["blind", "exact"][F1] - TOLERANCE and gain[SECONDS] > best[SECONDS]:
            best = gain
        at_slides = cost(baseline, SLIDES_TARGET) / cost(curves, SLIDES_TARGET)
        if np.isfinite(at_slides[FACTORS]):
            print(
                f"{'':28} at B³ {SLIDES_TARGET}: {at_slides[FACTORS]:.1f} in factors, {at_slides[SECONDS]:.1f} in CPU"
            )
    if np.isnan(cost(baseline, SLIDES_TARGET)[F1]):
        print(f"This model does not reach the slides' B³ of {SLIDES_TARGET}.")
    print(f"{'guided proposals':28} final B³  to the end: calls of the factor   CPU s  to the target: CPU s  speed-up")
    for label in GUIDED:
        end, there = final["guided", label], cost(runs["guided", label], target)
        print(
            f"{label:28} {end[F1]:8.3f} {end[CALLS]:32,.0f} {end[SECONDS]:7.3f} {there[SECONDS]:21.3f} "
            f"{exact[SECONDS] / there[SECONDS]:9.0f}"
        )
    default = exact[SECONDS] / cost(runs["guided", "default"], target)[SECONDS]
    measured = {"factors": best[FACTORS], "CPU": best[SECONDS], "default": default}
    print("; ".join(f"{what} {measured[what]:.1f} times (floor {floor})" for what, floor in FLOORS.items()))
    return all(measured[what] >= floor for what, floor in FLOORS.items())


def plot(name, runs):
    shown = {label: runs["blind", label] for label in blind_labels(runs)} | {
        "default, guided proposals": runs["guided", "default"]
    }
    styles = line_styles(list(shown))
    figure, axes = pyplot.subplots(1, 2, figsize=(12, 4.2), sharey=True, layout="constrained")
    for axis, column, title in zip(axes, (FACTORS, SECONDS), ("factors examined", "CPU seconds"), strict=True):
        for label, curves in shown.items():
            spent = np.geomspace(max(c[0, column] for c in curves), max(c[-1, column] for c in curves), 200)
            scores = np.mean([np.interp(spent, curve[:, column], curve[:, F1]) for curve in curves], axis=0)
            axis.plot(
                spent, scores, label=label, marker="o" if "default" in label else "", markevery=[0], **styles[label]
            )
        axis.axhline(TARGET * np.mean([curve[-1, F1] for curve in shown["exact"]]), color="0.7", linewidth=0.7)
        axis.set(xscale="log", xlabel=title)
    axes[0].set(ylabel=f"B³ F1 on {name}, mean of {len(SEEDS)} seeds")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    save(figure, f"sampling-{name}")


def main():
    arguments = argument_parser(__doc__)
    arguments.add_argument("sets", nargs="*", default=list(SETS))
    arguments.add_argument("--resume", action="store_true", help="keep the runs that an interrupted command finished")
    options = arguments.parse_args()
    passed = True
    for name in options.sets:
        runs = run_all(load_task(options.data, name), name, options.resume)
        passed &= summarise(name, runs)
        plot(name, runs)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
