"""The edge kernels against plain versions."""

import itertools
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from sameas import KnowledgeBase
from sameas.linking.coherence.edges import EDGE_FEATURES, find_edges
from sameas.linking.feature_sets import PAPER, derived_features
from sameas.linking.passages import Batch
from sameas.linking.retrieval import Retriever


def edges_of(kb, text):
    retriever = Retriever(kb)
    (passage,) = retriever.passages(text, retriever.rules(text))
    candidates = retriever.candidates(Batch([passage]))[0]
    edges = find_edges(retriever.kb, passage, candidates)
    ends = [
        (name, retriever.kb.ids.restore_key(entity))
        for name, entity in zip(candidates.owner, candidates.entity, strict=True)
    ]
    sources = np.arange(len(ends)).repeat(np.diff(edges.graph.first_edge))
    return (
        ends,
        edges,
        {(ends[a], ends[b]): row for row, (a, b) in enumerate(zip(sources, edges.graph.target, strict=True))},
    )


@pytest.mark.parametrize("seed", range(3))
def test_every_pair_gets_the_papers_features(seed):
    random, names = np.random.default_rng(seed), ["Kappa", "Lambda", "Sigma", "Omega"]
    ids = [f"e{number}" for number in range(12)]
    links = [(*random.choice(ids, 2, replace=False).tolist(), int(random.integers(1, 5))) for _ in range(25)]
    relations = {(*random.choice(ids, 2, replace=False).tolist(), f"r{number}") for number in range(12)}
    kb = KnowledgeBase.build(
        pa.table({"id": ids, "name": names * 3, "aliases": ["Lambda"] + [""] * 11}),
        pa.table(list(zip(*links, strict=True)), names=["source", "target", "count"]),
        pa.table(list(zip(*relations, strict=True)), names=["source", "target", "relation"]),
    )
    counts = {"links": Counter(), "relations": Counter(frozenset(row[:2]) for row in relations)}
    for source, target, count in links:
        counts["links"][frozenset((source, target))] += count
    ends, edges, rows = edges_of(kb, " and ".join(names))
    features = PAPER.edge_features(edges)
    for a, b in itertools.permutations(ends, 2):
        expected = dict.fromkeys(PAPER.edge_names, 0.0)
        if a[0] != b[0]:
            expected["same"] = a[1] == b[1]
            for source, table in counts.items():
                if count := table[frozenset((a[1], b[1]))]:
                    expected |= {f"log_{source}": np.log(1 + count), f"{source}_{min(count, 5)}": 1}
        got = features[rows[a, b]] if (a, b) in rows else np.zeros(len(expected))
        assert got == pytest.approx(np.array(list(expected.values()), float))


def test_a_hubs_edges_and_shared_neighbours_are_found():
    towns = [f"town {number}" for number in range(500)]
    kb = KnowledgeBase.build(
        pa.table({"id": [*towns, "state", "land"], "name": ["Alpha", *towns[1:-1], "Omega", "Statia", "Landia"]}),
        pa.table({"source": [*towns, "state"], "relation": ["in"] * 501, "target": ["state"] * 500 + ["land"]}),
    )
    _, edges, rows = edges_of(kb, "Alpha and Omega and Statia and Landia")

    def feature(a, b, name):
        return edges.features[rows[a, b], EDGE_FEATURES.index(name)]

    alpha, omega, state, land = enumerate(["town 0", "town 499", "state", "land"])
    assert all(feature(*pair, "relations") > 0 for town in (alpha, omega) for pair in ((town, state), (state, town)))
    assert (feature(alpha, omega, "siblings"), feature(alpha, omega, "relations")) == (1, 0)
    assert (feature(alpha, land, "inherited"), feature(alpha, state, "inside"), feature(state, alpha, "inside")) == (
        1,
        1,
        0,
    )


def test_the_four_derived_features():
    expected = [[0, 0, 1, 0], [np.log(0.25), np.log(0.75), 0, 0], [0, 0, 0, 1]]
    assert derived_features(np.array([-np.inf, np.log(0.25), 0])) == pytest.approx(np.array(expected))
