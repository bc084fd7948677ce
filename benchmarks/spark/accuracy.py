"""B³ on two Spark executors beside B³ on one machine; exits 1 if Spark loses over .005 with the default sample.

A set is NAME, NAME/PARTS or NAME/PARTS/SAMPLE: a task may then hold only 1/PARTS of the rows, and the model is fitted
on 1/SAMPLE of them. That makes these small tables meet what large ones do.
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.authors import sets as author_sets
from benchmarks.clustering.tables.sets import FIRST_ELEVEN, OPTIONS, load
from benchmarks.common import argument_parser
from benchmarks.spark.common import two_executors
from sameas import Clusterer, spark
from sameas.clustering.domains.authors.clusterer import AuthorClusterer
from sameas.evaluation.clusters import b_cubed

LARGEST_GAP = 0.005
SETS = [
    *(f"{name}/8" for name in FIRST_ELEVEN),
    *("historical_50k/8/4", "musicbrainz_20k/8/4"),
    *(f"{name}/{parts}" for name in author_sets.TABLES for parts in (1, 40)),
]


def compare(session, data: Path, wanted: str) -> bool:
    name, *shares = wanted.split("/")
    records, options = load(data, name), OPTIONS.get(name, {})
    size, sample = (len(records.gold) // int(share) for share in [*shares, 1, 1][:2])
    is_authors = name in author_sets.TABLES
    alone = (AuthorClusterer() if is_authors else Clusterer(**options)).run(records.table).clusters
    frame = session.createDataFrame(records.table)
    result = spark.cluster(
        frame, as_="authors" if is_authors else "records", partition_size=size, sample_size=sample, **options
    )
    clusters = result.select("cluster").toArrow()["cluster"].to_numpy()
    one, many = (b_cubed(records.gold, found).f1 for found in (alone, clusters))
    print(
        f"{name:18} {size:9,} {sample:7,} {one:11.4f} {many:7.4f} {many - one:+7.4f}",
        f"{b_cubed(np.asarray(alone), clusters).f1:9.4f}",
        flush=True,
    )
    return one - many <= LARGEST_GAP or sample < len(records.gold)


def main() -> None:
    arguments = argument_parser(__doc__)
    arguments.add_argument("sets", nargs="*", default=SETS)
    options = arguments.parse_args()
    logging.basicConfig(format="%(message)s")
    print(f"{'set':18} partition  sample one machine   Spark     gap agreement")
    with tempfile.TemporaryDirectory() as scratch, two_executors(Path(scratch), small_jobs=True) as session:
        passed = [compare(session, options.data, wanted) for wanted in options.sets]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
