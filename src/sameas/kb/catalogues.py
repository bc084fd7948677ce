"""Product catalogues. Nobody types a product's whole title, so its short forms become aliases."""

import re
from collections.abc import Collection, Iterator

from sameas.text.english import COMMON_WORDS
from sameas.text.model_numbers import EDITIONS, is_model_number, model_numbers
from sameas.text.words import fold

SHORT_SOURCE, CODE_SOURCE = "product titles", "product codes"
"""Sources of aliases. A KB that has either is a catalogue."""

BRAND_COLUMNS = ("brand", "manufacturer")
CODE_COLUMNS = ("sku", "model", "mpn", "ean", "upc", "gtin")

_LONGEST_BEGINNING, _SHORTEST_NUMBER = 5, 5
# What follows these is another product, or one of the parts.
_FITS = re.compile(r"(?i) \(?(?:for|fits|compatible|replaces|with|w/|includes|including) ")
_DETAILS = re.compile(r" [-–—|/] |[,;:] | [(\[]")


def is_catalogue(columns: Collection[str]) -> bool:
    return "sku" in columns or "brand" in columns


def reads_as_products(names: list[str]) -> bool:
    return 4 * sum(any(model_numbers(name)) for name in names) > max(len(names), 8)


def is_code(cell: str, is_id: bool) -> bool:
    """Whether a text that has it would mean the product. An id of digits alone may be only the row's number."""
    return is_model_number(cell) if is_id else len(cell) >= (_SHORTEST_NUMBER if cell.isdigit() else 3)


def short_forms(title: str, brand: str) -> list[str]:
    """For "Aurio Pebble X20 Speaker - Black": "Aurio Pebble", "Pebble Speaker", "X20", "Aurio Speaker" and so on."""
    own = _FITS.split(title, 1)[0]
    words, maker = _DETAILS.split(own, 1)[0].split(), brand.split()
    if maker and fold(" ".join(words[: len(maker)])) == fold(brand):
        words = words[len(maker) :]
    parts = [*_parts(words), *_models(re.sub(r"[,;:()\[\]]", " ", own).split(), words[-1:])] if words else []
    forms = [part for part in parts if _stands_alone(part) or (part == words and not maker)]
    forms += [maker + part for part in (*parts, _kind(words)) if maker and part]
    distinct = {fold(name): name for name in map(" ".join, forms)}
    distinct.pop(fold(title), None)
    return list(distinct.values())


def _is_edition(word: str) -> bool:
    return word.lower() in EDITIONS or (word.isdigit() and len(word) < 3)


def _parts(words: list[str]) -> Iterator[list[str]]:
    """Its beginnings, alone and before its last word, which mostly says what kind of thing it is."""
    yield words
    for cut in range(1, min(len(words), _LONGEST_BEGINNING + 1)):
        if not _is_edition(words[cut]) and words[cut - 1].lower() not in ("and", "&", "of", "the", "to", "in"):
            yield words[:cut]
            if not _is_edition(words[-1]):
                yield [*words[:cut], words[-1]]
    if len(kind := _kind(words)) > 1 and len(kind) < len(words):
        yield [words[0], *kind]


def _kind(words: list[str]) -> list[str]:
    """The last plain word, with any edition or size after it: "Doorbell 2"."""
    return words[next((place for place in reversed(range(len(words))) if _is_kind(words[place])), 0) :]


def _is_kind(word: str) -> bool:
    return word.isalpha() and not _is_edition(word)


def _models(words: list[str], kind: list[str]) -> Iterator[list[str]]:
    """Each model number with its edition: "XR-200 Pro" is not "XR-200"."""
    for start, word in enumerate(words):
        if is_model_number(word):
            stop = start + 1
            while stop < len(words) and words[stop].lower() in EDITIONS:
                stop += 1
            yield words[start:stop]
            yield [word.replace("-", ""), *words[start + 1 : stop]]
            if kind and _is_kind(kind[0]):
                yield words[start:stop] + kind


def _stands_alone(part: list[str]) -> bool:
    """Whether it names the product without its brand."""
    if len(part) == 1:
        return is_model_number(part[0])
    return not all(word.lower() in COMMON_WORDS or word.isdigit() for word in part)
