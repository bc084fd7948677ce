"""B³ with no labels on the two tables of authors, and on DBLP's rare names cut to initials; exits 1 under a floor.

For the rare names only the blocks that hold them are clustered, after the first pass over their coauthors' blocks.
"""

import sys

from benchmarks.authors import sets as author_sets
from benchmarks.common import argument_parser
from sameas import AuthorClusterer
from sameas.clustering.domains.authors.sampling.partition import cluster_partition

FLOORS = {"authors_aminer": 0.85, "authors_han": 0.70, "initials": 0.85}


def on_table(data, name):
    table, _, gold = author_sets.load_table(data, name)
    result = AuthorClusterer().run(table)
    return gold, result.clusters, result.confidence


def on_initials(data):
    passes, _, gold = author_sets.load_dblp(data)
    rows, notes = passes.blocks_of(gold.half >= 0)
    given = notes.of(passes.mentions["paper"].to_numpy()[rows])
    result = cluster_partition(passes.mentions.take(rows), passes.statistics, notes=given)
    return gold.take(rows), result["person"].to_numpy(), result["confidence"].to_numpy()


def main():
    arguments = argument_parser(__doc__)
    arguments.add_argument("sets", nargs="*", default=list(FLOORS))
    options, passed = arguments.parse_args(), True
    for name in options.sets:
        gold, people, confidence = on_initials(options.data) if name == "initials" else on_table(options.data, name)
        print(gold.line(name, people), gold.calibration(people, confidence), sep="\n", flush=True)
        passed &= gold.scores(people)[2].f1 >= FLOORS[name]
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
