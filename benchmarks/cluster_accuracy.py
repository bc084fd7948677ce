"""B³ of `sameas cluster` with its defaults and no labels; exits 1 if a floor is missed."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.common import argument_parser
from benchmarks.record_sets import CUTS, FLOORS, OPTIONS, RecordSet, load
from sameas import Clusterer
from sameas.evaluation.clusters import b_cubed, b_cubed_by_row

ERROR_SHARE_FLOOR = 0.35
TRAINED_FLOOR = 0.90


def error_in_least_confident_tenth(gold: np.ndarray, clusters: np.ndarray, confidence: np.ndarray) -> float:
    """A row's error is 1 minus the mean of its B³ precision and recall. Rows tied at the cut share the room left."""
    error = 1 - np.mean(b_cubed_by_row(gold, clusters), axis=0)
    if not error.any():
        return np.nan
    tenth = len(error) // 10
    cut = np.sort(confidence)[tenth]
    below = confidence < cut
    return (error[below].sum() + (tenth - below.sum()) * error[confidence == cut].mean()) / error.sum()


def untrained(data: Path, names: list[str]) -> bool:
    print(f"{'set':20} precision recall     F1  floor  error in the least confident tenth")
    shares, passed = [], True
    for name in names:
        records = load(data, name)
        result = Clusterer(**OPTIONS.get(name, {})).run(records.table)
        score = b_cubed(records.gold, result.clusters)
        shares.append(error_in_least_confident_tenth(records.gold, result.clusters, result.confidence))
        passed &= score.f1 >= FLOORS[name]
        print(
            f"{name:20} {score.precision:9.3f} {score.recall:6.3f} {score.f1:6.3f}",
            f"{FLOORS[name]:6.3f}  {shares[-1]:.0%}",
        )
    print(f"mean share of the error, over sets with any: {np.nanmean(shares):.0%} (floor {ERROR_SHARE_FLOOR:.0%})")
    return passed and np.nanmean(shares) >= ERROR_SHARE_FLOOR


def trained_on_half(records: RecordSet) -> bool:
    """Train on the rows of half of the gold clusters, then cluster the other rows on their own."""
    scores = []
    for split in range(5):
        clusters = np.random.default_rng(split).permutation(np.unique(records.gold))
        known = np.isin(records.gold, clusters[: len(clusters) // 2])
        training, test = records.take(np.flatnonzero(known)), records.take(np.flatnonzero(~known))
        labels = pa.table({"id": training.table["id"], "cluster": training.gold})
        clusterers = (Clusterer().fit(training.table, labels), Clusterer())
        scores.append([b_cubed(test.gold, clusterer.run(test.table).clusters).f1 for clusterer in clusterers])
    trained, plain = np.transpose(scores)
    print(
        f"{records.name}, trained on half, 5 splits: {trained.mean():.3f} ({trained.min():.3f} to {trained.max():.3f}; "
        f"floor {TRAINED_FLOOR}); the same halves with no labels: {plain.mean():.3f}"
    )
    return trained.mean() >= TRAINED_FLOOR


def cuts(data: Path, names: list[str]) -> None:
    print(f"{'F1':20}" + "".join(f"{how:>17}" for how in CUTS))
    for name in names:
        tables = [load(data, name).cut(how) for how in CUTS]
        scores = [b_cubed(cut.gold, Clusterer().run(cut.table).clusters).f1 for cut in tables]
        print(f"{name:20}" + "".join(f"{score:17.3f}" for score in scores))


def main() -> None:
    arguments = argument_parser(__doc__)
    arguments.add_argument("sets", nargs="*", default=list(FLOORS))
    arguments.add_argument("--cuts", action="store_true", help="score harder and smaller tables cut from the sets")
    options = arguments.parse_args()
    if options.cuts:
        cuts(options.data, options.sets)
        return
    passed = untrained(options.data, options.sets)
    if "cora" in options.sets:
        passed &= trained_on_half(load(options.data, "cora"))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
