"""The clusters that a row may belong to."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from sameas.clustering.domains.records.reasons import weigh
from sameas.clustering.live.coincidence import highest_log_odds
from sameas.clustering.live.neighbourhood import Member, Neighbourhood
from sameas.clustering.live.reading import sources_of
from sameas.clustering.live.storage import cells
from sameas.clustering.live.storage.table import Table
from sameas.clustering.results.explanation import Evidence
from sameas.clustering.rows import Rows

LEAST_PROBABILITY = 0.01

_NEIGHBOURS = 8
_MEMBERS_COMPARED = 8


@dataclass(frozen=True)
class Match:
    """A cluster that a row may belong to."""

    cluster: int
    """Its id."""
    probability: float
    """That the row is this entity, and not another stored one or a new one."""
    id: str
    """The id of its row that is most like the one searched for."""
    row: dict[str, object]
    """That row's cells, as text."""
    evidence: tuple[Evidence, ...]
    """How the two rows compare. The one searched for is `first`."""


def search(around: Neighbourhood, given: cells.Cells, row: Rows, limit: int) -> list[Match]:
    """The model is fitted so that a row's mean score with a cluster is the log-odds that it belongs there."""
    setup, (record,) = around.setup, around.setup.records(row)
    source, terms = int(sources_of(row, setup.source_column)[0]), around.index.terms(record)
    copies = around.index.numbers(record) if record.strip() else []
    if not (near := copies + around.index.nearest(terms, source, max(_NEIGHBOURS, limit))):
        return []
    clusters: dict[int, list[Member]] = defaultdict(list)
    for member in around.clusters_of(near):
        clusters[member.cluster].append(member)
    members = [Member(0, 0, 0, 0, record)]
    for rows in clusters.values():
        if not source or all(member.source != source for member in rows):
            distinct = sorted({each.record: each for each in rows}.values(), key=lambda each: each.record not in near)
            members += distinct[:: -(-len(distinct) // _MEMBERS_COMPARED)]
    problem = around.problem(members, {} if copies else dict.fromkeys(terms.tolist(), 1))
    pairs = problem.compare(*np.broadcast_arrays(*np.split(problem.record_of_row, [1])))
    scores = pairs.scores(setup.scorer)
    ids, cluster_of = np.unique([member.cluster for member in members[1:]], return_inverse=True)
    highest = np.full(len(ids), -np.inf)
    np.maximum.at(highest, cluster_of, highest_log_odds(problem, pairs.first, pairs.second, around.index.size()))
    log_odds = np.minimum(np.bincount(cluster_of, scores) / np.bincount(cluster_of), highest)
    probabilities = np.exp(log_odds - np.logaddexp.reduce(log_odds, initial=0))

    likeliest = [
        at for at in np.argsort(-probabilities, kind="stable")[:limit] if probabilities[at] >= LEAST_PROBABILITY
    ]
    if not likeliest:
        return []
    best = [1 + int(np.where(cluster_of == at, scores, -np.inf).argmax()) for at in likeliest]
    stored = {at: Table(around.database).where("row = ?", members[at].row)[0] for at in best}
    # Only the rows that are explained need their cells.
    texts = [given, *(cells.from_json(stored[at].cells) if at in stored else {} for at in range(1, max(best) + 1))]
    shown = setup.rows(texts, [""] * len(texts), [""] * len(texts))
    return [
        Match(
            int(ids[cluster]),
            round(float(probabilities[cluster]), 3),
            stored[at].id,
            setup.values(stored[at]),
            weigh(shown, problem, setup.scorer, 0, at)[0],
        )
        for cluster, at in zip(likeliest, best, strict=True)
    ]
