"""What the other names of a passage say for or against each name's best candidate."""

import numpy as np

from sameas.linking.coherence.edges import EDGE_FEATURES, SAME
from sameas.linking.passages import Passage
from sameas.linking.shortlist import Shortlist
from sameas.runtime.ragged import owners_of
from sameas.text.languages import ENGLISH
from sameas.text.lexicon import lexicon

_EDGES = ("relations", "links", "mentions", "inside", "inherited", "few_siblings", "cousins", "shared_share", "close")
SUPPORT_FEATURES = (
    *("listed_with_known", "listed_with_unknown", "listed_with_people"),
    *(f"with {edge}" for edge in _EDGES),
    *("supporters", "same_entity", "qualified", "qualifier_fits", "qualifier_above", "qualifier_misfits", "qualifies"),
)
_EDGE_COLUMNS = [EDGE_FEATURES.index(edge) for edge in _EDGES]


def list_support(passage: Passage, owners: np.ndarray, is_exact: np.ndarray) -> dict[str, np.ndarray]:
    """Names in one list are mostly of one kind: beside Hyundai and Yamaha, Honda is no town."""
    is_known = np.zeros(len(passage.names), bool)
    is_known[owners] = is_exact
    totals, spans, members = np.zeros((3, len(passage.names))), passage.spans, list[int]()
    for number, name in enumerate(passage.name_of):
        members.append(name)
        if number + 1 < len(spans) and ENGLISH.patterns["between_listed"].fullmatch(
            passage.text, spans[number][1], spans[number + 1][0]
        ):
            continue
        if len(members) > 1:
            is_given = [lexicon().word(passage.names[one].key.partition(" ")[0]).given > 1 for one in members]
            own = np.array([is_known[members], ~is_known[members], is_given], float)
            totals[:, members] = np.maximum(totals[:, members], (own.sum(1, keepdims=True) - own) / (len(members) - 1))
        members = []
    return dict(zip(("listed_with_known", "listed_with_unknown", "listed_with_people"), totals[:, owners], strict=True))


def edge_support(
    shortlist: Shortlist, best: np.ndarray, reliability: np.ndarray, degree: np.ndarray
) -> dict[str, np.ndarray]:
    """From the edges between the names' best candidates. Each supporter counts by its `reliability`."""
    candidates, edges, names = shortlist.candidates, shortlist.edges, shortlist.passage.names
    place = np.full(len(candidates.owner), -1)
    place[best] = np.arange(len(best))
    source, target = place[owners_of(edges.graph.first_edge)], place[edges.graph.target]
    kept = (source >= 0) & (target >= 0)
    source, target, features = source[kept], target[kept], edges.features[kept]
    strongest, is_direct = np.zeros((len(best), len(_EDGES))), features[:, _EDGE_COLUMNS[:3]].any(1)
    np.maximum.at(strongest, source, features[:, _EDGE_COLUMNS] * reliability[target, None])

    # A town's stated region must hold it: "Paris, Ontario" is not the Paris that the KB has.
    row_of = {name: row for row, name in enumerate(candidates.owner[best].tolist())}
    qualifier = np.array([row_of.get(names[name].qualifier, -1) for name in row_of])
    is_fit = features[:, EDGE_FEATURES.index("qualifies")] > 0
    fits = np.bincount(source, is_fit & (qualifier[source] == target), len(best)) > 0
    above = np.where(qualifier >= 0, degree[qualifier] - degree, 0)
    types = shortlist.kb.type[candidates.entity[best]]
    return {f"with {edge}": column for edge, column in zip(_EDGES, strongest.T, strict=True)} | {
        "supporters": np.bincount(source, is_direct * reliability[target], len(best)),
        "same_entity": np.bincount(source, features[:, SAME] * reliability[target], len(best)),
        "qualified": qualifier >= 0,
        "qualifier_fits": fits,
        "qualifier_above": above,
        "qualifier_misfits": (qualifier >= 0) & ~fits & (types != types[qualifier]) & (reliability[qualifier] == 1),
        "qualifies": np.bincount(source, is_fit & (qualifier[target] == source), len(best)) > 0,
    }
