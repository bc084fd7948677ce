"""Features that any KB gives without labels."""

import numpy as np

from sameas.kb.baseline.local_model import selective_context
from sameas.linking.candidates.routes import Route
from sameas.linking.features.pairs import Columns, Pairs, features

ROUTE_FEATURES = tuple(route.name.lower() for route in Route)


@features(
    *ROUTE_FEATURES,
    *("similar_cubed", "reworded", "spelt", "own_name", "similar_aliases"),
    *("unsaid", "unmatched", "in_no_alias", "numbers_differ"),
)
def name_match(pairs: Pairs) -> Columns:
    """How the name led to the candidate, and how well it fits the candidate's aliases."""
    matches, routes = pairs.matches, pairs.matches.routes[:, 0]
    similar = np.maximum(routes[:, Route.NAMED], routes[:, Route.SIMILAR])
    return dict(zip(ROUTE_FEATURES, routes.T, strict=True)) | {
        "similar": similar,
        "similar_cubed": similar**3,
        "reworded": similar > 0.999,
        "spelt": matches.spelt,
        "own_name": matches.own_name,
        "similar_aliases": np.log1p(matches.similar_aliases),
        "unsaid": matches.word_fit[:, 0],
        "unmatched": matches.word_fit[:, 1],
        "in_no_alias": matches.word_fit[:, 2],
        "numbers_differ": np.minimum(matches.word_fit[:, 3], 2),
    }


@features("prior", "counted_prior", "unrated", "plain", "aliases", "described")
def prior(pairs: Pairs) -> Columns:
    """The alias prior, and how much the KB says of the entity."""
    kb, entity = pairs.kb, pairs.entity
    return {
        "prior": pairs.log_prior,
        "counted_prior": pairs.log_prior * (pairs.total(pairs.matches.counts[:, 0]) > 0),
        "unrated": ~kb.rated[entity],
        "plain": np.diff(pairs.first_extra) == 0,
        "aliases": np.log(kb.alias_count[entity]),
        "described": kb.text_words.sizes(entity) > 0,
    }


@features("text_overlap", "name_overlap", "neighbour_overlap", "selective", "rival_overlap", "rival_selective")
def context(pairs: Pairs) -> Columns:
    """The words that the passage shares with the entity's text, its name and its neighbours' names."""
    kb, entity = pairs.kb, pairs.entity
    odds = pairs.overlap(kb.text_odds, entity)
    if taught := pairs.resources.taught:
        odds += pairs.overlap(taught.memory.odds, taught.places(entity))
    selective = selective_context(odds, pairs.context_words)
    in_text = pairs.batch.words.contain(pairs.passage[pairs.extra_row], pairs.extra_word)
    # A rival is a loose match for a name that also has an exact one. Its description often holds the name's own
    # words, so its overlap gets a weight of its own.
    named = pairs.matches.routes[:, 0, Route.NAMED]
    is_rival = (named == 0) & (pairs.total(named) > 0)
    return {
        "text_overlap": pairs.text_overlap,
        "name_overlap": np.bincount(pairs.extra_row, pairs.extra_weight * in_text, len(entity)),
        "neighbour_overlap": np.sqrt(pairs.overlap(kb.neighbour_words, entity) / 4),
        "selective": selective,
        "rival_overlap": is_rival * pairs.text_overlap,
        "rival_selective": is_rival * selective,
    }


@features("popularity", "degree", "aliased")
def prominence(pairs: Pairs) -> Columns:
    """These have another scale in each KB, so only training gives them weights."""
    return {
        "popularity": np.log1p(pairs.kb.popularity[pairs.entity]) / 4,
        "degree": np.log1p(pairs.kb.graph.degree(pairs.entity)) / 2,
        "aliased": pairs.matches.sources > 1,
    }
