"""Amounts in a text, such as a product's title, brought to one unit."""

import re
from decimal import Decimal

from sameas.text.languages import meanings

_MULTIPLES = {
    "tb": (1000, "gb"),
    "kg": (1000, "g"),
    "l": (1000, "ml"),
    "cl": (10, "ml"),
    "m": (1000, "mm"),
    "cm": (10, "mm"),
}
_UNITS = {spelling: _MULTIPLES[unit] for spelling, unit in meanings("units").items() if unit in _MULTIPLES}
_UNITS["m"] = _MULTIPLES["m"]
_NOT_METRES = re.compile(r".*[0-9 ]M|[0-9]{3} ?m")  # the brand 3M, or the model 520m
# Not the end of a code, a range or a fraction. Three digits after a separator may be thousands, so they stay as typed.
_AMOUNT = re.compile(rf"(?<![\w.,/-])([0-9]{{1,3}}(?:[.,][0-9]{{1,2}})?) ?((?ai:{'|'.join(_UNITS)}))(?![\w-])")


def in_small_units(text: str) -> str:
    """With "1000 gb" for "1 TB", and "500 ml" for "0,5l"."""
    return _AMOUNT.sub(_converted, text)


def _converted(found: re.Match[str]) -> str:
    if _NOT_METRES.fullmatch(found[0]):
        return found[0]
    factor, unit = _UNITS[found[2].lower()]
    return f"{(Decimal(found[1].replace(',', '.')) * factor).normalize():f} {unit}"
