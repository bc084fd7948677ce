"""The sets of features that a model can be trained with. Stages ask a model's set what to do, not which it is."""

from collections.abc import Sequence

import numpy as np

from sameas.linking.coherence.edges import EDGE_FEATURES, MENTIONED, Edges
from sameas.linking.features.table import Candidates, local_names
from sameas.linking.model.weights import Coherence, Weights, built_in

DERIVED_FEATURES = ("log_p", "log_not_p", "p_is_0", "p_is_1")
_EDGE_SOURCES, _LARGEST_COUNT = ("relations", "links", "mentions"), 5


def derived_features(log_p: np.ndarray) -> np.ndarray:
    """The four of section 6.2.2, with its convention that log 0 = 0."""
    p = np.exp(log_p)
    never, always = p == 0, p == 1
    return np.array([np.where(never, 0, log_p), np.log1p(-np.where(always, 0, p)), never, always], np.float32).T.copy()


class FeatureSet:
    """The default set, which has every feature. Another set overrides what it does differently."""

    name = "rich"
    merges_repeats = True
    """Whether mentions that are typed alike are decided once."""
    adds_context = True
    """Whether a few mentions may attend to the text's other names."""
    matches_loosely = True
    """Whether candidates come from variants of a name, as well as from the name itself."""
    most_candidates = 600
    """In a passage, after pruning."""
    centres_support = True
    """Whether each name's best local score is shifted to 0, so that attention follows edges and not certainty."""
    learns_local_model = True
    fixed_features: Sequence[str] = DERIVED_FEATURES[1:]
    """These keep the weight 0 in the star model. Beside the other features, they only cost accuracy."""
    edge_names: Sequence[str] = EDGE_FEATURES

    def local_names(self, numeric_columns: Sequence[str]) -> Sequence[str]:
        return (*DERIVED_FEATURES, *local_names(numeric_columns))

    def local_features(self, log_p: np.ndarray, candidates: Candidates) -> np.ndarray:
        """What the star model sees of each candidate, given the local model's log-probabilities."""
        return np.hstack([derived_features(log_p), candidates.features])

    def kept_edges(self, edges: Edges) -> Edges:
        return edges

    def edge_features(self, edges: Edges) -> np.ndarray:
        return edges.features

    def starting_local(self) -> Weights:
        """Where training starts. A name that only the labels give earns about what an alias of the KB does."""
        return built_in().local | {"taught_only": 5.0}

    def starting_attention(self) -> Coherence:
        return built_in().attention


class PaperFeatures(FeatureSet):
    """Only those of section 6.2.2 of the paper, with each mention decided on its own."""

    name = "paper"
    merges_repeats = adds_context = matches_loosely = centres_support = learns_local_model = False
    most_candidates = 3000
    fixed_features = ()
    edge_names = (
        "same",
        *(f"log_{source}" for source in _EDGE_SOURCES),
        *(f"{source}_{count}" for source in _EDGE_SOURCES for count in range(1, _LARGEST_COUNT + 1)),
    )

    def local_names(self, numeric_columns: Sequence[str]) -> Sequence[str]:
        return DERIVED_FEATURES

    def local_features(self, log_p: np.ndarray, candidates: Candidates) -> np.ndarray:
        return derived_features(log_p)

    def kept_edges(self, edges: Edges) -> Edges:
        return edges.subset(edges.features[:, : MENTIONED + 1].sum(1) > 0)

    def edge_features(self, edges: Edges) -> np.ndarray:
        is_count = np.minimum(edges.counts(), _LARGEST_COUNT)[:, :, None] == np.arange(1, _LARGEST_COUNT + 1)
        indicators = is_count.reshape(-1, len(_EDGE_SOURCES) * _LARGEST_COUNT)
        return np.hstack([edges.features[:, : MENTIONED + 1], indicators], dtype=np.float32)

    def starting_local(self) -> Weights:
        return {"prior": 1.0, "selective": 1.0, "taught_prior": 1.0}

    def starting_attention(self) -> Coherence:
        return Coherence({"log_p": 0.5}, {}, 6, None)


RICH, PAPER = FeatureSet(), PaperFeatures()
FEATURE_SETS = {features.name: features for features in (RICH, PAPER)}
