"""Fit the built-in weights for authors on the development half of each labelled set.

python -m scripts.fit_author_weights
"""

from dataclasses import replace

import numpy as np

from benchmarks.authors import sets as author_sets
from benchmarks.common import ROOT, argument_parser
from sameas.clustering.domains.authors.evidence.model import BUILT_IN, save_weights
from sameas.clustering.domains.authors.evidence.scoring import FEATURES
from sameas.clustering.domains.authors.sampling.partition import arrange
from sameas.clustering.domains.authors.sampling.rounds import AuthorSettings
from sameas.clustering.domains.authors.training import Labelled, examples, fitted

PENALTY, REPEATS = 3.0, 3
LENIENCY = 0.2  # added to the prior: on the development halves, B³ peaks a little below even odds
# The fit leaves this at 0: in DBLP a shared name is nearly always resolved to one person. ORCIDs can say otherwise.
SET = {"resolved coauthors: namesakes only": -1.0}


def labelled(passes, gold, rows, notes):
    arranged = arrange(passes.mentions.take(rows), passes.statistics, notes)
    return Labelled(arranged.groups, np.where(gold.half == 0, gold.person, -1)[rows[arranged.order]])


def table_sets(data):
    """(labelled partition, its share of the fit). Small collections have no topics, so that case is fitted too."""
    for name, share in zip(author_sets.TABLES, (0.7, 0.5), strict=True):
        _, mentions, gold = author_sets.load_table(data, name)
        passes, rows = author_sets.passes_of(mentions), np.arange(len(mentions))
        notes = passes.resolve_coauthors([rows], lambda done: None)
        whole = labelled(passes, gold, rows, notes and notes.of(mentions["paper"].to_numpy()))
        yield whole, share
        yield whole._replace(groups=replace(whole.groups, topics=whole.groups.topics * 0)), 0.4 * share


def dblp_sets(data):
    """To save time, only the labelled names and their coauthors' names are clustered, not their whole blocks."""
    passes, namesakes, rare = author_sets.load_dblp(data)
    key, block, paper = (passes.mentions[column].to_numpy() for column in ("name_key", "block", "paper"))
    common_rows = np.flatnonzero(np.isin(key, key[namesakes.half >= 0]))
    rare_rows = np.flatnonzero(np.isin(block, block[rare.half >= 0]))
    around = np.isin(key, key[np.isin(paper, paper[np.append(common_rows, rare_rows)])])
    notes = passes.resolve_coauthors(passes.partitions(np.flatnonzero(around)), lambda done: None)
    yield labelled(passes, namesakes, common_rows, None), 0.5
    yield labelled(passes, namesakes, common_rows, notes.of(paper[common_rows])), 1.0
    yield labelled(passes, rare, rare_rows, notes.of(paper[rare_rows])), 1.0


def fit(sets):
    first = [BUILT_IN]  # the first groups come from the present weights, but the fit is drawn towards 0

    def gather(weights):
        settings = AuthorSettings(weights=first.pop() if first else weights)
        found = [examples([partition], settings) for partition, _ in sets]
        scales = [1e4 * share / (partition.person >= 0).sum() for partition, share in sets]
        return [one._replace(importance=one.importance * scale) for one, scale in zip(found, scales, strict=True)]

    named = dict(zip(FEATURES, fitted(gather, (0.0,) * len(FEATURES), PENALTY, REPEATS), strict=True))
    weights = tuple((named | SET | {"prior": named["prior"] + LENIENCY}).values())
    save_weights(weights, ROOT / "src" / "sameas" / "clustering" / "authors" / "built_in.json")
    return weights


if __name__ == "__main__":
    data = argument_parser(__doc__).parse_args().data
    fit([*table_sets(data), *dblp_sets(data)])
