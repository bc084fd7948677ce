"""Model numbers, which are names in any case."""

import re
from collections.abc import Iterator

from sameas.linking.mentions import Span
from sameas.text.model_numbers import model_numbers

# "Plus" and "max" are also ordinary words.
_EDITION = re.compile(r" (?:(?i:pro|mini|lite|ultra|xl|se)|Plus|PLUS|Max|MAX|II+)\b")
_PAPERWORK = r"order|invoice|ticket|rma|serial|tracking|account|reference|ref"
# "Order XR-500" may ask for a product, so without a word such as "number" it takes five digits to make a reference.
_REFERENCE = re.compile(
    rf"(?i)\b(?:(?:{_PAPERWORK})\b(?:(?: (?:number|no|id)\b\.?(?: is)?:? ?#?| ?#) ?|:? (?=(?:[a-z-]{{0,9}}\d){{5}}))"
    r"|error(?: code)?:? )[a-z-]{0,9}\d[\w-]*"
)


def models(text: str) -> Iterator[Span]:
    """Each with its edition, since "XR-200 Pro" is another product than "XR-200"."""
    for found in model_numbers(text):
        yield found.start(), (_EDITION.match(text, found.end()) or found).end()


def references(text: str) -> list[Span]:
    """Order numbers, error codes and the like, with the words that introduce them."""
    return [found.span() for found in _REFERENCE.finditer(text)]
