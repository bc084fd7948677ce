"""The default sampler on generated problems of several shapes, on one thread and two; exits 1 if the floor is missed.

The factor costs a few nanoseconds, so the times are the sampler's own. They cover search and sampling.
"""

import argparse
import sys
import time

import numba
import numpy as np

from sameas.evaluation.clusters import b_cubed
from sameas.inference import Neighbours, sample_partition

# items, cluster size, part size, neighbours an item
SHAPES = {
    "clusters of 10": (50_000, 10, 100, 20),
    "many parts": (500_000, 10, 100, 20),
    "pairs": (1_000_000, 2, 2, 1),
    "clusters of 1,000": (100_000, 1000, 10_000, 20),
    "one giant part": (200_000, 10, 200_000, 20),
}
FLOOR_SHAPE, FLOOR = "many parts", 1.6
STRANGERS = 0.25  # the share of neighbours drawn from the whole part rather than the cluster


@numba.njit(nogil=True)
def factor(truth, i, j):
    mixed = (min(i, j) * 1_000_003 + max(i, j)) * 0x1E3779B97F4A7C15
    noise = ((mixed >> 40) & 0xFFFF) / 0x8000 - 1
    return (5.0 if truth[i] == truth[j] else -7.0) + 8.0 * noise


@numba.njit
def _scores(truth, neighbours):
    each = neighbours.shape[1]
    return np.array([factor(truth, i, neighbours[i, k]) for i in range(len(truth)) for k in range(each)], np.float32)


def generate(items, size, part, each):
    random = np.random.default_rng(0)
    place = random.permutation(items)[:, None]
    near = place // size * size + (place + random.integers(1, size, (items, each))) % size
    far = place // part * part + random.integers(0, part, (items, each))
    chosen = np.where((random.random((items, each)) < STRANGERS) & (part > size), far, near)
    truth, lists = place[:, 0] // size, np.argsort(place[:, 0])[chosen]
    return truth, Neighbours(np.arange(items + 1) * each, lists.ravel().astype(np.int32), _scores(truth, lists))


def timed(truth, neighbours, threads):
    started = time.perf_counter()
    result = sample_partition(factor, truth, neighbours, temperature=2, softening=0.5, threads=threads)
    return time.perf_counter() - started, result


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("shapes", nargs="*", default=list(SHAPES))
    arguments.add_argument("--repeats", type=int, default=3, help="the quickest of so many runs is reported")
    options = arguments.parse_args()
    timed(*generate(100, 10, 100, 5), threads=1)  # compile
    print(f"{'shape':18}     items     B³  calls an item  one thread  two threads  speed-up")
    passed = True
    for shape in options.shapes:
        truth, neighbours = generate(*SHAPES[shape])
        seconds = np.full(2, np.inf)
        for _ in range(options.repeats):
            (one, result), (two, again) = (timed(truth, neighbours, threads) for threads in (1, 2))
            seconds = np.minimum(seconds, (one, two))
            passed &= np.array_equal(result.labels, again.labels) and np.array_equal(
                result.confidence, again.confidence
            )
        passed &= shape != FLOOR_SHAPE or seconds[0] / seconds[1] >= FLOOR
        print(
            f"{shape:18} {len(truth):9,} {b_cubed(truth, result.labels).f1:6.3f} "
            f"{result.report.evaluations / len(truth):14.1f} {seconds[0]:9.2f} s {seconds[1]:10.2f} s "
            f"{seconds[0] / seconds[1]:9.2f}"
        )
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
