"""Kinds that describe an event: an order, a trip or a measurement."""

from sameas.clustering.columns.kinds.general import code_forms, holds_codes, is_numeric, number_forms
from sameas.clustering.columns.kinds.kind import Kind, Trait
from sameas.clustering.comparisons.sizes import SIZES
from sameas.clustering.comparisons.spellings import SPELLINGS

EVENT_NUMBER = Kind("event_number", SPELLINGS, Trait.OWN | Trait.LASTING, code_forms, holds_codes)
AMOUNT = Kind(
    "amount",
    SIZES,
    Trait.MANY | Trait.LASTING,
    number_forms,
    is_numeric,
    tells_apart=("different", "within 30%", "within 10%"),
    reads_whole_column=True,
)
QUANTITY = Kind("quantity", SIZES, Trait.MANY | Trait.LASTING, number_forms, is_numeric, reads_whole_column=True)
MEASUREMENT = Kind("measurement", SIZES, Trait.MANY | Trait.SINGLE, number_forms, is_numeric, reads_whole_column=True)
