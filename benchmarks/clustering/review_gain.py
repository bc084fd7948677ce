"""What reviewing the most doubtful clusters gains: at once, after running again, and after retraining.

    python -m benchmarks.clustering.review_gain

The gold labels stand in for a reviewer, who is therefore never wrong. Scores are B³ F1 over all rows, reviewed or not.
"""

import numpy as np
import pyarrow as pa

from benchmarks.clustering.tables.sets import OPTIONS, load
from benchmarks.common import argument_parser, print_header, print_row
from sameas import Clusterer, evaluate
from sameas.clustering.constraints.decisions import Decisions
from sameas.errors import SameasError
from sameas.server.review.clusters import ReviewedClusters

SETS = ("cora", "childcare", "patent_applicants", "dblp_acm", "abt_buy")


def review(clusters: ReviewedClusters, gold: np.ndarray, count: int) -> Decisions:
    decisions = Decisions.about(clusters.rows)
    for row in clusters.overview.first_row[clusters.overview.is_waiting][:count].tolist():
        members = clusters.members(row)
        entities, sizes = np.unique(gold[members], return_counts=True)
        entity = entities[sizes.argmax()]
        row, nearby = members[gold[members] == entity][0], clusters.nearby(members, 3)
        alike = [other for other in nearby if (gold[clusters.members(other)] == entity).all()]
        steps = [("split", members[gold[members] == other].tolist()) for other in entities if other != entity]
        steps += [("merge", alike)] if alike else []
        for action, chosen in [*steps, ("confirm", [other for other in nearby if gold[other] != entity])]:
            try:
                decisions.made.append(clusters.decision(action, row, chosen))
            except SameasError:  # the page would refuse it too: two rows of a source that has no duplicates
                continue
            clusters.apply(decisions.made[-1])
    return decisions


def b_cubed(gold: np.ndarray, clusters: np.ndarray) -> str:
    tables = (pa.table({"id": np.arange(len(gold)), "cluster": labels}) for labels in (gold, clusters))
    return f"{evaluate(*tables)['b_cubed']['f1']:.3f}"


def main() -> None:
    arguments = argument_parser(__doc__)
    arguments.add_argument("--clusters", type=int, default=50)
    arguments.add_argument("sets", nargs="*", default=SETS)
    options = arguments.parse_args()
    print_header("table", "rows", "before", "reviewed", "run again", "retrained")
    for name in options.sets:
        data, clusterer = load(options.data, name), Clusterer(**OPTIONS.get(name, {}))
        clusters = ReviewedClusters(clusterer.run(data.table), [], 0)
        decisions = review(clusters, data.gold, options.clusters)
        again = clusterer.run(data.table, decisions=decisions)
        retrained = clusterer.fit(data.table, decisions).run(data.table, decisions=decisions)
        stages = (clusters.run.clusters, clusters.numbers, again.clusters, retrained.clusters)
        print_row(name, f"{len(data.gold):,}", *(b_cubed(data.gold, stage) for stage in stages))


if __name__ == "__main__":
    main()
