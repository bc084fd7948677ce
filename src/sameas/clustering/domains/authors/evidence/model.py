"""The weights of the evidence about authors, as JSON that a person can read and edit."""

from pathlib import Path

from sameas.clustering.domains.authors.evidence.scoring import FEATURES
from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath, display_name
from sameas.formats.storage.versions import AUTHORS_MODEL, load_editable, save_editable

_LARGEST = 50

Weights = tuple[float, ...]
"""One for each of FEATURES."""


def save_weights(weights: Weights, path: StrPath) -> None:
    named = {feature: round(weight, 4) for feature, weight in zip(FEATURES, weights, strict=True)}
    save_editable(AUTHORS_MODEL.header | {"weights": named}, path)


def load_weights(path: StrPath) -> Weights:
    """A weight that the file leaves out is 0."""
    name, document = display_name(path), load_editable(path)
    if not AUTHORS_MODEL.is_of(document):
        raise SameasError(f"{name}: this is not a model of authors. Make one with `sameas train cluster --as authors`.")
    AUTHORS_MODEL.check_version(document, name)
    weights = document.get("weights")
    if not isinstance(weights, dict):
        raise SameasError(f'{name}: "weights" must be an object, such as {{"prior": 1.5}}.')
    for feature, weight in weights.items():
        if feature not in FEATURES:
            raise SameasError(f"{name}: the weight {feature!r} is unknown. --save-model writes all that there are.")
        if isinstance(weight, bool) or not isinstance(weight, int | float) or not abs(weight) <= _LARGEST:
            raise SameasError(f"{name}: {feature!r} must be a number from -{_LARGEST} to {_LARGEST}, not {weight!r}.")
    return tuple(float(weights.get(feature, 0)) for feature in FEATURES)


BUILT_IN = load_weights(Path(__file__).with_name("built_in.json"))
