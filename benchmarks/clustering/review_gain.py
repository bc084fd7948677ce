"""What 20 and 50 decisions in Review gain: at once, after running again, and after learning from them.

    python -m benchmarks.clustering.review_gain

The gold labels stand in for a reviewer, who is therefore never wrong. A split, merge or confirmation is one decision.
Scores are B³ F1 over all rows. "By doubt" takes the least confident clusters first, instead of Review's order.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from benchmarks.clustering.tables.sets import load
from benchmarks.common import argument_parser, print_header, print_row
from sameas import Clusterer, evaluate
from sameas.clustering.constraints.decisions import Decision, Decisions
from sameas.errors import SameasError
from sameas.server.review.clusters import ReviewedClusters

CHOSEN_ON = "cora patent_applicants abt_buy dblp_acm games tvs notebooks_x3 winkler_census wdc_phones firms_japan"
OTHERS = "cora_strings childcare birds businesses geo_settlements rldata500 febrl3 review_stroke review_cytology"
COUNTS = (20, 50)


def review(clusters: ReviewedClusters, gold: np.ndarray, by_doubt: bool) -> Iterator[Decision]:
    overview = clusters.overview
    order = np.lexsort((overview.first_row, overview.confidence)) if by_doubt else slice(None)
    for row in overview.first_row[order][overview.is_waiting[order]].tolist():
        if clusters.is_reviewed(members := clusters.members(row)):
            continue
        entities, sizes = np.unique(gold[members], return_counts=True)
        entity, *others = entities[np.argsort(-sizes, kind="stable")]
        row, nearby = members[gold[members] == entity][0], clusters.nearby(members, 3)
        shares = {other: (gold[clusters.members(other)] == entity).mean() for other in nearby}
        steps = [("split", members[gold[members] == other].tolist()) for other in others]
        steps += [("merge", alike)] if (alike := [other for other in nearby if shares[other] == 1]) else []
        for action, chosen in [*steps, ("confirm", [other for other in nearby if not shares[other]])]:
            try:
                decision = clusters.decision(action, row, chosen)
            except SameasError:  # the page would refuse it too: two rows of a source that has no duplicates
                continue
            clusters.apply(decision)
            yield decision


def b_cubed(gold: np.ndarray, clusters: np.ndarray) -> float:
    tables = (pa.table({"id": np.arange(len(gold)), "cluster": labels}) for labels in (gold, clusters))
    return evaluate(*tables)["b_cubed"]["f1"]


def main() -> None:
    arguments = argument_parser(__doc__)
    arguments.add_argument("sets", nargs="*", default=f"{CHOSEN_ON} {OTHERS}".split())
    options, scores = arguments.parse_args(), []
    stages = ("by doubt", "reviewed", "run again", "learnt")
    print_header("table", "before", *(f"{count}: {stage}" for count in COUNTS for stage in stages))
    for name in options.sets:
        data = load(options.data, name)
        run = Clusterer(**data.options).run(data.table)
        results = [run.clusters]
        for count in COUNTS:
            for by_doubt in (True, False):
                clusters = ReviewedClusters(run, [], 0)
                made = list(islice(review(clusters, data.gold, by_doubt), count))
                results.append(clusters.numbers)
            decisions = replace(Decisions.about(run.found.rows), made=made)
            for clusterer in (Clusterer(**data.options), Clusterer(**data.options).fit(data.table, decisions)):
                results.append(clusterer.run(data.table, decisions=decisions).clusters)
        scores.append([b_cubed(data.gold, result) for result in results])
        print_row(name, *(f"{score:.3f}" for score in scores[-1]))
    table = np.array(scores)
    print_row("mean", *(f"{score:.4f}" for score in table.mean(axis=0)))
    for place, stage in ((3, "running again"), (2, "the reviewed clusters")):
        print(f"\nThe worst change by learning, against {stage}: {(table[:, 4::4] - table[:, place::4]).min():+.4f}")


if __name__ == "__main__":
    main()
