"""What the boosted scorer sees of a candidate: its own features, and its edges as linear attention weighs them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sameas.kb.store.segment import Segment
from sameas.linking.coherence.edges import EDGE_FEATURES
from sameas.linking.coherence.scoring import Scored
from sameas.linking.features.table import COLUMN, local_names
from sameas.linking.model.trees import Trees
from sameas.linking.passages import Name
from sameas.linking.shortlist import Shortlist
from sameas.runtime.jit import bare_kernel

_WIDTH = len(EDGE_FEATURES)
_POOLS = ("attended", "expected", "strongest")
_COMPARED = (
    "similar",
    "popularity",
    "degree",
    "text_overlap",
    "neighbour_overlap",
    "seen_overlap",
    "selective",
    "taught_similar",
    "taught_count",
    "seen_count",
    "cues_nearby",
    "cues_of_topic",
    "cues_of_wording",
)
_COMPARED_COLUMNS = np.array([COLUMN[name] for name in _COMPARED])
_SCORES = ("log_p", "log_p_attended", "support", "support_behind")
_OF_NAME = ("candidates", "names", "words", "upper_case", "qualified", "has_antecedent", "defined", "same_type_close")


def tree_feature_names(numeric_columns: Sequence[str], types: Sequence[str]) -> list[str]:
    pooled = [f"{pool} {name}" for pool in _POOLS for name in EDGE_FEATURES]
    behind = [f"{name} behind" for name in (*_COMPARED, *(f"expected {name}" for name in EDGE_FEATURES))]
    return [*_SCORES, *local_names(numeric_columns), *pooled, *behind, *_OF_NAME, *(f"type {name}" for name in types)]


def type_numbers(kb: Segment, types: Sequence[str]) -> np.ndarray:
    numbers = {kb.type_names[number]: number for number in range(len(kb.type_names))} if types else {}
    return np.array([numbers.get(name, -1) for name in types], np.int64)


def tree_features(shortlist: Shortlist, linear: Scored, types: np.ndarray) -> np.ndarray:
    """In the order of `tree_feature_names`. Features "behind" are relative to the best among the name's candidates."""
    candidates, edges, passage, stars = shortlist.candidates, shortlist.edges, shortlist.passage, linear.stars
    assert stars is not None
    owner = candidates.owner
    attended = candidates.log_softmax(2 * linear.scores)
    belief = np.exp(attended)
    pooled = np.zeros((len(owner), len(_POOLS), len(EDGE_FEATURES)), np.float32)
    _pool(
        edges.graph.first_edge, edges.graph.target, owner, edges.features, stars.edge, stars.attention, belief, pooled
    )
    compared = np.hstack([candidates.features[:, _COMPARED_COLUMNS], pooled[:, 1]])

    is_type = shortlist.kb.type[candidates.entity][:, None] == types
    type_beliefs = np.zeros((len(passage.names), len(types)))
    typed, type = is_type.nonzero()
    np.add.at(type_beliefs, (owner[typed], type), belief[typed])
    close = passage.closeness * (1 - np.eye(len(passage.names)))
    same_type = np.zeros(len(owner))
    same_type[typed] = (close @ type_beliefs / (close.sum(1, keepdims=True) + 0.1))[owner[typed], type]
    of_name = [
        (size, len(passage.names), *_traits(name))
        for name, size in zip(passage.names, candidates.sizes.tolist(), strict=True)
    ]
    scores = np.stack([shortlist.log_p, attended, linear.support, linear.support - candidates.peak(linear.support)], 1)
    parts = (scores, candidates.features, *pooled.swapaxes(0, 1), compared - candidates.peak(compared))
    return np.hstack([*parts, np.array(of_name)[owner], same_type[:, None], is_type], dtype=np.float32)


def _traits(name: Name) -> tuple[int, ...]:
    return name.key.count(" "), name.text.isupper(), name.qualifier >= 0, len(name.antecedents), bool(name.definition)


def starting_scores(features: np.ndarray) -> np.ndarray:
    """The trees correct linear attention, so that with little to learn from they do no harm."""
    return 0.5 * features[:, _SCORES.index("log_p_attended")].astype(np.float64)


def boosted(shortlist: Shortlist, linear: Scored, trees: Trees, types: np.ndarray) -> Scored:
    features = tree_features(shortlist, linear, types)
    ambiguous = shortlist.candidates.sizes[shortlist.candidates.owner] > 1
    scores = starting_scores(features)
    scores[ambiguous] += trees.scores(features[ambiguous])
    return replace(linear, scores=scores)


@bare_kernel
def _pool(
    first: np.ndarray,
    target: np.ndarray,
    owner: np.ndarray,
    features: np.ndarray,
    chosen: np.ndarray,
    attention: np.ndarray,
    belief: np.ndarray,
    pooled: np.ndarray,
) -> None:
    for a in range(len(owner)):
        for e in range(first[a], first[a + 1]):
            b = target[e]
            weight = np.float32(attention[a, owner[b]] if chosen[a, owner[b]] == e else 0.0)
            likelihood = np.float32(belief[b])
            if weight == 0 and likelihood < 1e-3:
                continue
            edge, attended, expected, strongest = features[np.uint64(e)], pooled[a, 0], pooled[a, 1], pooled[a, 2]
            for column in range(_WIDTH if weight else 0):
                attended[column] += weight * edge[column]
            for column in range(_WIDTH):
                expected[column] += likelihood * edge[column]
                strongest[column] = max(strongest[column], likelihood * edge[column])
