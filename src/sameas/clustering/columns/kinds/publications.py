"""Kinds that describe a publication."""

import numpy as np

from sameas.clustering.columns.kinds.general import holds_codes
from sameas.clustering.columns.kinds.kind import Forms, Kind, Trait, anything, folded_forms
from sameas.clustering.comparisons.choices import CHOICES
from sameas.clustering.comparisons.words import WORDS
from sameas.text.languages import number_words


def _edition_forms(cells: list[str], counts: np.ndarray) -> Forms:
    """Third, "3rd ed." and 3 are one edition."""
    texts = folded_forms(cells, counts)[0]
    numbers = [next(filter(None, map(number_words().get, text.split())), None) for text in texts]
    return [str(number or text.replace(" ", "")) for number, text in zip(numbers, texts, strict=True)], None


TITLE = Kind(
    "title",
    WORDS,
    Trait.FEW | Trait.LASTING | Trait.NAMING,
    fits=lambda sample: sample.distinct > 0.05 * sample.filled,
    tells_apart=("alike but for a number",),
)
AUTHORS = Kind("authors", WORDS, Trait.FEW | Trait.FIXED)
VENUE = Kind("venue", WORDS, Trait.MANY | Trait.LASTING)
LOCATOR = Kind(
    "locator", WORDS, Trait.MANY | Trait.LASTING, fits=lambda sample: holds_codes(sample) or sample.words < 4
)
"""A place within a series: a volume, an issue, pages, a track or an episode."""
EDITION = Kind("edition", CHOICES, Trait.MANY | Trait.LASTING, _edition_forms, anything)
