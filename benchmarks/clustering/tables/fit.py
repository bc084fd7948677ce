"""Fit the prior across tables: once without each fold, for the benchmark. With --ship, pool those fits.

The first networks see generated tables only, so all fits share them. The second ones see other generated tables, and
cuts of the labelled ones.
"""

import logging
import os
import pickle
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from benchmarks.clustering.tables.examples import LOPSIDED, SHARES, cuts, generated, lopsided
from benchmarks.clustering.tables.lessons import Lesson, lesson
from benchmarks.clustering.tables.networks import fit_network
from benchmarks.clustering.tables.sets import FITS, FOLDS, RecordSet, families, fold_file
from benchmarks.common import argument_parser
from sameas.clustering.model.prior import BUILT_IN, Network, Prior, all_tags

FIRST_TABLES, FIRST_NETWORKS, FIRST_STEPS = 35, 2, 2500
SECOND_TABLES, SECOND_NETWORKS, SECOND_STEPS = 140, 4, 7000
"""Tables are counted for a generator whose share is 1."""
LOPSIDED_TABLES = 55
CUTS_OF_A_TABLE, MOST_CUTS_OF_A_FAMILY = 36, 130


def _write_lessons(path: Path, prior: Prior, tables: Callable[..., Iterable[RecordSet]], *arguments: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    lessons = (lesson(records, prior) for records in tables(*arguments))
    path.write_bytes(pickle.dumps(list(filter(None, lessons))))


def read_lessons(folders: list[str]) -> list[Lesson]:
    files = [file for folder in folders for file in sorted((FITS / folder).glob("*.pickle"))]
    return [each for file in files for each in pickle.loads(file.read_bytes())]


def _fitted(folders: list[str], steps: int, seed: int) -> Network:
    return fit_network(read_lessons(folders), steps, seed)


def _networks(pool: Executor, folders: list[str], count: int, steps: int) -> list[Network]:
    return list(pool.map(_fitted, [folders] * count, [steps] * count, range(count)))


def prepare(pool: Executor, data: Path) -> None:
    """Fit the first networks, and write the lessons of the second."""

    def from_generators(folder: str, prior: Prior, tables: int) -> list:
        return [
            pool.submit(
                _write_lessons, FITS / folder / f"{name}.pickle", prior, generated, name, round(tables * share), folder
            )
            for name, share in sorted(SHARES.items(), key=lambda item: -item[1])
        ]

    prior = Prior(all_tags(), [], [])
    for job in from_generators("first", prior, FIRST_TABLES):
        job.result()
    prior = replace(prior, first=_networks(pool, ["first"], FIRST_NETWORKS, FIRST_STEPS))
    prior.save(FITS / "first.npz")
    jobs = from_generators("second", prior, SECOND_TABLES)
    for name in LOPSIDED:
        path = FITS / "second" / f"lopsided {name}.pickle"
        jobs.append(pool.submit(_write_lessons, path, prior, lopsided, name, LOPSIDED_TABLES))
    for fold in range(len(FOLDS)):
        for family in families(data, fold):
            count = min(CUTS_OF_A_TABLE, MOST_CUTS_OF_A_FAMILY // len(family))
            for table in family:
                jobs.append(
                    pool.submit(
                        _write_lessons, FITS / f"fold-{fold}" / f"{table.name}.pickle", prior, cuts, table, count
                    )
                )
    for job in jobs:
        job.result()


def main() -> None:
    arguments = argument_parser(__doc__)
    arguments.add_argument(
        "--ship", action="store_true", help="replace the built-in prior with all the folds' networks"
    )
    arguments.add_argument("--folds", type=int, nargs="*", default=range(len(FOLDS)))
    arguments.add_argument(
        "--reuse", action="store_true", help="keep the first networks and the lessons of the last run"
    )
    options = arguments.parse_args()
    # One job on each core is quicker than several threads on one job.
    os.environ |= {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
    }
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=logging.disable) as pool:
        if not options.reuse:
            prepare(pool, options.data)
        prior = Prior.load(FITS / "first.npz")
        for left_out in options.folds:
            folders = ["second", *(f"fold-{fold}" for fold in range(len(FOLDS)) if fold != left_out)]
            path = fold_file(left_out)
            replace(prior, second=_networks(pool, folders, SECOND_NETWORKS, SECOND_STEPS)).save(path)
            print(f"Wrote {path}.", flush=True)
    if options.ship:
        # Single fits differ much on borderline pairs, and their mean is steadier than one more fit on everything.
        second = [network for fold in range(len(FOLDS)) for network in Prior.load(fold_file(fold)).second]
        replace(prior, second=second).save(BUILT_IN)


if __name__ == "__main__":
    main()
