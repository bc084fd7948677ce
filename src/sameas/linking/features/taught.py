"""Features from the training documents' labels: the names that they gave an entity, and the contexts they saw it in."""

import numpy as np

from sameas.kb.store.names import alias_prior
from sameas.linking.candidates.routes import Route
from sameas.linking.features.pairs import Columns, Pairs, features


@features(
    *("taught", "taught_only", "taught_prior", "taught_count", "taught_similar"),
    *("taught_antecedent", "taught_short_form", "seen", "seen_count", "seen_overlap"),
)
def label_counts(pairs: Pairs) -> Columns:
    if not (taught := pairs.resources.taught):
        return {}
    entity, counts = pairs.entity, pairs.matches.counts
    in_kb, in_labels = pairs.matches.routes[:, 0], pairs.matches.routes[:, 1]
    place = taught.places(entity)
    uses = taught.uses(entity, place)
    overlap = np.sqrt(pairs.overlap(taught.memory.words, place) / 4)
    return {
        "taught": in_labels[:, Route.NAMED],
        "taught_only": in_labels[:, Route.NAMED] * (pairs.total(in_kb[:, Route.NAMED]) == 0),
        "taught_prior": np.log(alias_prior(pairs.owner, counts.sum(1), pairs.kb.popularity[entity])) - pairs.log_prior,
        "taught_count": np.log1p(counts[:, 1]),
        "taught_similar": np.maximum(in_labels[:, Route.NAMED], in_labels[:, Route.SIMILAR]) ** 2,
        "taught_antecedent": in_labels[:, Route.ANTECEDENT],
        "taught_short_form": in_labels[:, Route.SHORT_FORM],
        "seen": uses > 0,
        "seen_count": np.log1p(uses),
        # An entity that was added after training has no labelled contexts, so its text stands in for them.
        "seen_overlap": np.where(taught.are_new(entity), pairs.text_overlap, overlap),
    }
