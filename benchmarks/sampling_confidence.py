"""How well `confidence` predicts each row's real overlap, and the grid from which its temperature was chosen."""

from unittest import mock

import numpy as np

from benchmarks.cluster_accuracy import error_in_least_confident_tenth
from benchmarks.common import argument_parser
from benchmarks.record_sets import FLOORS, OPTIONS, load
from sameas import Clusterer
from sameas.clustering import sampling
from sameas.evaluation.clusters import b_cubed_by_row

DEVELOPMENT = ("cora", "febrl3", "dblp_acm", "childcare", "musicbrainz_20k")
TEMPERATURES, SOFTENINGS = (1, 4, 7, 10), (0.0, 0.5, 0.7, 1.0)
BANDS = (0, 0.5, 0.7, 0.9, 0.99, 1.001)


def measure(records):
    """Each row's confidence and real overlap, and the share of the error in the least confident tenth."""
    result = Clusterer(**OPTIONS.get(records.name, {})).run(records.table)
    precision, recall = b_cubed_by_row(records.gold, result.clusters)
    share = error_in_least_confident_tenth(records.gold, result.clusters, result.confidence)
    return np.asarray(result.confidence), 2 * precision * recall / (precision + recall), share


def relative_error(confidence, overlap):
    """Squared error, as a share of that of always being sure. Undefined where nothing is wrong."""
    return np.sum((confidence - overlap) ** 2) / np.sum((1 - overlap) ** 2) if overlap.min() < 1 else np.nan


def grid(data):
    sets = [load(data, name) for name in DEVELOPMENT]
    print("Development sets: relative squared error / share of the error in the least confident tenth")
    print("softening    " + "".join(f"{softening:>12}" for softening in SOFTENINGS))
    for temperature in TEMPERATURES:
        print(f"temperature {temperature:2}", end="")
        for softening in SOFTENINGS:
            with mock.patch.multiple(sampling, _TEMPERATURE=temperature, _SOFTENING=softening):
                found = [measure(records) for records in sets]
            error, share = np.nanmean([(relative_error(*row[:2]), row[2]) for row in found], axis=0)
            print(f"  {error:.2f} / {share:.0%}", end="", flush=True)
        print()


def calibration(data):
    found = {name: measure(load(data, name)) for name in FLOORS}
    print(f"{'set':20} mean confidence  real overlap  relative squared error  error in the least confident tenth")
    for name, (confidence, overlap, share) in found.items():
        print(
            f"{name:20} {confidence.mean():15.3f} {overlap.mean():13.3f} {relative_error(confidence, overlap):23.2f}"
            f"  {share:.0%}{'' if name in DEVELOPMENT else '  (held out)'}"
        )
    print(f"mean share of the error: {np.nanmean([share for _, _, share in found.values()]):.0%}")
    confidence, overlap = (np.concatenate([row[column] for row in found.values()]) for column in (0, 1))
    weight = np.concatenate([np.full(len(row[0]), 1 / len(row[0]) / len(found)) for row in found.values()])
    print("confidence     share of rows  mean confidence  real overlap    (each set weighs the same)")
    for low, high in zip(BANDS, BANDS[1:], strict=False):
        band = weight * ((low <= confidence) & (confidence < high))
        print(
            f"{low:.2f} to {high:.2f} {band.sum():15.1%} {band @ confidence / band.sum():16.2f} "
            f"{band @ overlap / band.sum():13.2f}"
        )


def main():
    arguments = argument_parser(__doc__)
    arguments.add_argument("--grid", action="store_true", help="try other temperatures on the development sets")
    options = arguments.parse_args()
    (grid if options.grid else calibration)(options.data)


if __name__ == "__main__":
    main()
