"""Kinds that describe a product."""

from sameas.clustering.columns.kinds.general import code_forms, holds_codes, is_numeric, is_short, number_forms
from sameas.clustering.columns.kinds.kind import Kind, Sample, Trait, anything, folded_forms
from sameas.clustering.comparisons.sizes import SIZES
from sameas.clustering.comparisons.spellings import SPELLINGS
from sameas.clustering.comparisons.words import WORDS
from sameas.text.figures.units import in_small_units
from sameas.text.languages import meanings


def _holds_variants(sample: Sample) -> bool:
    variants = meanings("sizes") | meanings("colours")
    return sample.distinct > 1 and sample.share(variants.__contains__, sample.folded) > 0.7


PRODUCT = Kind(
    "product",
    WORDS,
    Trait.FEW | Trait.NAMING,
    lambda cells, counts: folded_forms(list(map(in_small_units, cells)), counts),
    fits=lambda sample: sample.is_worded and not holds_codes(sample),
    tells_apart=("alike but for a number",),
)
BRAND = Kind("brand", WORDS, Trait.MANY | Trait.LASTING, fits=is_short)
MODEL_NUMBER = Kind("model_number", SPELLINGS, Trait.OWN | Trait.LASTING, code_forms, holds_codes)
VARIANT = Kind("variant", WORDS, Trait.MANY | Trait.LASTING, fits=anything, shows=_holds_variants)
"""A size or a colour."""
PRICE = Kind("price", SIZES, Trait.MANY, number_forms, is_numeric, reads_whole_column=True)
