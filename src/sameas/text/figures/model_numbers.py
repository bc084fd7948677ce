"""Model numbers, as in "XR-200" and "m330dw"."""

import re
from collections.abc import Iterator

from sameas.text.languages import ENGLISH

_MIXED = re.compile(r"(?<![\w@#$/.-])[A-Za-z0-9]{1,20}(?:-[A-Za-z0-9]{1,12}){0,4}(?![\w@]|\.\w)")
_SPACED = re.compile(r"\b[A-Za-z]{1,4} \d{3,}\b|^[A-Za-z]{1,4} \d+$")
_LETTERS_MEET_DIGITS = re.compile(r"(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z])", re.IGNORECASE)


def is_model_number(word: str) -> bool:
    """Letters with digits, at least three in all, that are no quantity and no standard such as MP3."""
    is_mixed = any(map(str.isdigit, word)) and any(map(str.isalpha, word)) and sum(map(str.isalnum, word)) > 2
    if not is_mixed or not _MIXED.fullmatch(word):
        return False
    return not (ENGLISH.patterns["quantity"].fullmatch(word) or ENGLISH.patterns["standard"].fullmatch(word))


def model_numbers(text: str) -> Iterator[re.Match[str]]:
    return (found for found in _MIXED.finditer(text) if not found[0].isalpha() and is_model_number(found[0]))


def has_model_number(text: str) -> bool:
    """Also one that is typed with a space, as in "xr 200"."""
    return any(model_numbers(text)) or bool(_SPACED.search(text))


def spaced(word: str) -> str:
    """As "xr 200" for "xr200"."""
    return word if word.isalpha() else _LETTERS_MEET_DIGITS.sub(" ", word)


def singular_model(word: str) -> str:
    """As "xr200" for "xr200s"."""
    return word[:-1] if word[-1] == "s" and word[-2:-1].isdigit() else word
