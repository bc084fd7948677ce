"""Model numbers, which are names in any case; and what else in a customer's message names no product."""

import re
from collections.abc import Iterator

from sameas.linking.mentions import Span
from sameas.text.english_vocabulary import LEGAL_FORMS, TITLES
from sameas.text.given_names import GIVEN_NAMES
from sameas.text.model_numbers import model_numbers
from sameas.text.words import fold

# "Plus" and "max" are also ordinary words.
_EDITION = re.compile(r" (?:(?i:pro|mini|lite|ultra|xl|se)|Plus|PLUS|Max|MAX|II+)\b")
_GREETS = re.compile(r"(?i)\b(?:hi|hello|dear|thanks|thank you|regards|cheers|sincerely|wishes),?\s+$")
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


def is_correspondent(text: str, start: int, end: int) -> bool:
    """Whether a name is that of a person or a firm, as those of greetings and signatures are."""
    words, before = fold(text[start:end]).split() or [""], text[max(0, start - 24) : start]
    is_person = words[0] in GIVEN_NAMES or _GREETS.search(before) or TITLES.intersection(fold(before).split()[-1:])
    return bool(is_person) or words[-1] in LEGAL_FORMS
