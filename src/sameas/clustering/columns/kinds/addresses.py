"""Kinds that say where something is."""

import re

from sameas.clustering.columns.kinds.general import code_forms, holds_codes, is_numeric, is_short, number_forms
from sameas.clustering.columns.kinds.kind import Kind, Sample, Trait
from sameas.clustering.comparisons.sizes import SIZES
from sameas.clustering.comparisons.spellings import SPELLINGS
from sameas.clustering.comparisons.words import WORDS
from sameas.text.languages import any_of

_STREET = re.compile(
    rf"^\d+\w? (?!.*\b{any_of('not_street')}\b)(\w+ )*[^\W\d]{{3}}"
    rf"|{any_of('street_before_number')} \d|\b{any_of('street')}\b"
)
_DEGREES = re.compile(r"-?(1[0-7]\d|\d?\d)[.,]\d{4,}")
_LETTERED_POSTCODE = re.compile(r"[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|\d{4} [a-z]{2}")


def _holds_streets(sample: Sample) -> bool:
    return sample.words < 10 and sample.share(_STREET.search, sample.folded) > 0.5


ADDRESS = Kind("address", WORDS, Trait.FEW | Trait.SINGLE, shows=_holds_streets, part_of="address")
HOUSE_NUMBER = Kind("house_number", SPELLINGS, Trait.MANY | Trait.SINGLE, code_forms, holds_codes, part_of="address")
POSTCODE = Kind(
    "postcode",
    SPELLINGS,
    Trait.MANY | Trait.SINGLE,
    code_forms,
    holds_codes,
    lambda sample: sample.share(_LETTERED_POSTCODE.fullmatch, sample.folded) > 0.6,
    "address",
)
CITY = Kind("city", WORDS, Trait.MANY | Trait.SINGLE, fits=is_short, part_of="address")
REGION = Kind("region", WORDS, Trait.MANY | Trait.SINGLE, fits=is_short, part_of="address")
COUNTRY = Kind("country", WORDS, Trait.MANY | Trait.SINGLE, fits=is_short, part_of="address")
COORDINATE = Kind(
    "coordinate",
    SIZES,
    Trait.FEW | Trait.SINGLE,
    number_forms,
    is_numeric,
    lambda sample: sample.share(_DEGREES.fullmatch) > 0.5 and sample.is_numeric,
    "address",
    reads_whole_column=True,
)
