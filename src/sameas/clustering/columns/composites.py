"""Which columns are parts of one value, as a street and a town are of an address."""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from sameas.clustering.columns.kinds.addresses import ADDRESS, CITY, HOUSE_NUMBER, POSTCODE
from sameas.clustering.columns.kinds.contacts import PHONE
from sameas.clustering.columns.kinds.events import AMOUNT, MEASUREMENT, QUANTITY
from sameas.clustering.columns.kinds.general import CATEGORY, IDENTIFIER, LIST, NAME, NUMBER, RUNNING_NUMBER, TEXT
from sameas.clustering.columns.kinds.kind import Kind
from sameas.clustering.columns.kinds.people import BIRTH_YEAR
from sameas.clustering.columns.kinds.products import PRICE
from sameas.clustering.columns.kinds.publications import LOCATOR, VENUE
from sameas.clustering.columns.kinds.registry import KINDS
from sameas.clustering.columns.kinds.times import YEAR
from sameas.text.languages import header_kinds, header_phrases, header_words, meanings


class Heading(NamedTuple):
    header: str
    kind: Kind
    is_sparse: bool


class Composites(NamedTuple):
    """Columns by their places. Those in neither list stand alone."""

    groups: list[list[int]]
    """The columns of each composite value, with addresses first."""
    unknown: list[int]
    """Their meaning is unknown, so they too may belong together."""


class _Part(NamedTuple):
    whole: str
    name: str


_OF_KIND = {
    **dict.fromkeys([YEAR, BIRTH_YEAR], _Part("date", "year")),
    **dict.fromkeys([AMOUNT, PRICE, QUANTITY, MEASUREMENT, NUMBER], _Part("figure", "number")),
    PHONE: _Part("phone", "number"),
    VENUE: _Part("citation", "venue"),
    LOCATOR: _Part("citation", "locator"),
}
_GENERIC = {NAME, TEXT, LIST, CATEGORY, IDENTIFIER, NUMBER, RUNNING_NUMBER}
"""These kinds say only how values look."""
_STREET, _UNIT = _Part("address", ADDRESS.name), _Part("figure", "unit")
_LOCALITIES = {_Part("address", CITY.name), _Part("address", POSTCODE.name)}
_FEWEST_KNOWN = 1 / 3
"""With a smaller share of known headers, a table is in a language that is not known, or its headers say nothing."""


def find_composites(headings: Sequence[Heading]) -> Composites:
    """Grouping too much can leave a gap in a merged record, but grouping too little can invent a value."""
    parts = {place: part for place, heading in enumerate(headings) if (part := _part(heading))}
    unlisted = {place for place, heading in enumerate(headings) if not _is_known(heading.header)}
    vague = {place for place, heading in enumerate(headings) if heading.kind in _GENERIC}
    unknown = {place for place in unlisted if place in vague or place in parts}

    def join(places: set[int], part: _Part) -> None:
        parts.update(
            {place: part for place in places if place not in parts or parts[place].whole in ("figure", "date")}
        )

    def places_of(whole: str) -> list[int]:
        return sorted(place for place, part in parts.items() if part.whole == whole)

    filled = {place for place in unknown if not headings[place].is_sparse}
    if len(headings) - len(unlisted) < _FEWEST_KNOWN * len(headings):
        join(filled, _Part("address", "other"))
    for place in unlisted.intersection(places_of("address")):  # one part was found by its values, and the others not
        join(_run_around(place, filled), _Part("address", "other"))
    for whole in ("address", "citation"):  # such as a flat between a street and its town
        for before, after in pairwise(places_of(whole)):
            if vague.issuperset(between := range(before + 1, after)) and len(between) <= 2:
                join(set(between), _Part(whole, "other"))
    for place in [place for place, part in parts.items() if part == _UNIT]:
        join({place - 1, place + 1} & vague - parts.keys(), _Part("figure", "number"))

    groups = []
    for whole in sorted({part.whole for part in parts.values()}):
        own = {place: parts[place] for place in places_of(whole)}
        if len(set(own.values())) > 1 or (whole in ("address", "citation") and len(own) > 1):
            groups += _by_qualifier(own, headings)
    return Composites(groups, sorted((unlisted & vague).difference(*groups)))


def _listed_part(header: str) -> _Part | None:
    listed = next(filter(None, map(meanings("parts").get, header_phrases(header))), None)
    return _Part(*listed.split("_")) if listed else None


def _is_known(header: str) -> bool:
    return bool(header_kinds(header) or _listed_part(header))


def _part(heading: Heading) -> _Part | None:
    """The header decides even if the values do not fit it, since those of a nearly empty column may not."""
    if heading.kind is not HOUSE_NUMBER and (listed := _listed_part(heading.header)):
        return listed
    named = header_kinds(heading.header)[:1] if heading.kind in _GENERIC else []
    for kind in [heading.kind, *(KINDS[name] for name in named)]:
        if kind.part_of or kind in _OF_KIND:
            return _Part(kind.part_of, kind.name) if kind.part_of else _OF_KIND[kind]
    return None


def _run_around(place: int, among: set[int]) -> set[int]:
    before, after = range(place - 1, -1, -1), range(place + 1, max(among, default=0) + 1)
    return {*takewhile(among.__contains__, before), *takewhile(among.__contains__, after)}


def _by_qualifier(parts: dict[int, _Part], headings: Sequence[Heading]) -> list[list[int]]:
    """One group; or several, if words such as "billing" and "shipping" divide the columns into sets of like parts."""
    words = {place: header_words(headings[place].header) for place in parts}

    def is_complete(found: set[_Part]) -> bool:
        is_address = any(part.whole == "address" for part in found)
        return (_STREET in found and not found.isdisjoint(_LOCALITIES)) if is_address else len(found) > 1

    def qualifies(word: str) -> bool:
        return is_complete({part for place, part in parts.items() if word in words[place]})

    groups: dict[frozenset[str], list[int]] = {}
    for place in parts:
        groups.setdefault(frozenset(filter(qualifies, words[place])), []).append(place)
    shared = set.intersection(*({parts[place] for place in group} for group in groups.values()))
    return list(groups.values()) if is_complete(shared) else [list(parts)]
