"""Model numbers, which are names in any case; and what else in a customer's message names no product."""

from collections.abc import Iterator

from sameas.linking.mentions import Span
from sameas.linking.mentions.capitals import Capitals
from sameas.text.figures.model_numbers import model_numbers
from sameas.text.languages import given_names
from sameas.text.words import fold


def models(capitals: Capitals) -> Iterator[Span]:
    """Each with its edition, since "XR-200 Pro" is another product than "XR-200"."""
    text, edition = capitals.text, capitals.language.patterns["edition"]
    for found in model_numbers(text):
        yield found.start(), (edition.match(text, found.end()) or found).end()


def references(capitals: Capitals) -> list[Span]:
    """Order numbers, error codes and the like, with the words that introduce them."""
    return [found.span() for found in capitals.language.patterns["reference"].finditer(capitals.text)]


def is_correspondent(capitals: Capitals, start: int, end: int) -> bool:
    """Whether a name is that of a person or a firm, as those of greetings and signatures are."""
    text, language = capitals.text, capitals.language
    words, before = fold(text[start:end]).split() or [""], text[max(0, start - 24) : start]
    is_addressed = language.patterns["greeting"].search(before) or language.titles.intersection(
        fold(before).split()[-1:]
    )
    return bool(is_addressed) or words[0] in given_names() or words[-1] in language.legal_forms
