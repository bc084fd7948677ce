"""Comparing two web addresses. Their standard form has no scheme and no "www.", as in shop.example.co.uk/about."""

from typing import NamedTuple

import numpy as np

from sameas.clustering.comparisons.edits import common_prefix, edit_distance, is_digit, same_letters
from sameas.clustering.comparisons.levels import Comparison
from sameas.clustering.domains.records.encoding.records import Records, are_usual_values, spelling_of
from sameas.runtime.jit import inlined_subroutine, subroutine

WEBSITES = Comparison("websites")
PAGE_OMITTED = WEBSITES.similar("one leaves the page out", "one leaves a little out")
OTHER_SUBDOMAIN = WEBSITES.similar("another subdomain", "half alike")
OTHER_ENDING = WEBSITES.similar("another ending", "mostly alike")
OTHER_PAGE = WEBSITES.similar("another page of one site", "half alike")
MISTYPED = WEBSITES.similar("nearly the same")
DIFFERENT = WEBSITES.conflict("different")
SWAPPED = WEBSITES.conflict("another usual value", "different")

_DOT, _BEFORE_PAGE = ord("."), tuple(b"/?#&")
# Before a country's two letters, these are part of the ending, as in .co.uk and .com.au.
_SECOND_LEVELS = tuple(int.from_bytes(label) for label in b"ac co com edu go gob gouv gov ne net or org sch".split())


class _Address(NamedTuple):
    """Where each part begins among the letters: shop. | example | .co.uk | /about."""

    host: int
    name: int
    ending: int
    page: int
    stop: int


@subroutine
def _is_among(number: int, numbers: tuple[int, ...]) -> bool:
    """Inside a kernel, `in` would load Numba's lists in every run."""
    found = False
    for each in numbers:
        found |= each == number
    return found


@inlined_subroutine
def _label_start(letters: np.ndarray, host: int, stop: int) -> int:
    while stop > host and letters[stop - 1] != _DOT:
        stop -= 1
    return stop


@subroutine
def _address(letters: np.ndarray, spelling: tuple[int, int]) -> _Address:
    host, stop = spelling
    page = host
    while page < stop and not _is_among(letters[page], _BEFORE_PAGE):
        page += 1
    ending = max(_label_start(letters, host, page) - 1, host)
    name, label = _label_start(letters, host, ending), 0
    for position in range(name, min(ending, name + 5)):
        label = label << 8 | letters[position]
    if page - ending == 3 and name > host and _is_among(label, _SECOND_LEVELS):
        name, ending = _label_start(letters, host, name - 1), name - 1
    return _Address(host, name, ending, page, stop)


@WEBSITES.when_unequal
def website_level(records: Records, value_a: int, value_b: int) -> int:
    letters = records.words.letters
    a, b = _address(letters, spelling_of(records, value_a)), _address(letters, spelling_of(records, value_b))
    shared = common_prefix(letters, a.page, a.stop, b.page, b.stop)
    # The pages fit if they are equal, or if one goes on from the other, as /shop/hats does from /shop.
    a_rest, b_rest = a.stop - a.page - shared, b.stop - b.page - shared
    rest = (a.page if a_rest else b.page) + shared
    pages_fit = a_rest == b_rest == 0 or (min(a_rest, b_rest) == 0 and _is_among(letters[rest], _BEFORE_PAGE))
    if same_letters(letters, a.name, a.page, b.name, b.page):
        same_host = same_letters(letters, a.host, a.name, b.host, b.name)
        return OTHER_PAGE if not pages_fit else PAGE_OMITTED if same_host else OTHER_SUBDOMAIN
    if a.ending > a.name and same_letters(letters, a.name, a.ending, b.name, b.ending):
        return OTHER_ENDING
    if are_usual_values(records, value_a, value_b):
        return SWAPPED
    # Short names are often one letter apart, and so are numbered ones such as school41 and school42.
    is_long = max(a.ending - a.name, b.ending - b.name) > 4
    alike = common_prefix(letters, a.host, a.page - 1, b.host, b.page - 1)
    is_renumbered = is_digit(letters[a.host + alike]) and is_digit(letters[b.host + alike])
    is_typo = is_long and not is_renumbered and edit_distance(letters, a.host, a.page, b.host, b.page) == 1
    return MISTYPED if is_typo else DIFFERENT
