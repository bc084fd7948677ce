"""The entities that each name of a passage could mean, and how well each fits the name."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sameas.kb.names import OWN_NAME, NameIndex
from sameas.kb.ragged import flatten, gather, offsets, owners_of, starts_row
from sameas.linking.candidates.variants import Variants, is_slip
from sameas.linking.mentions.products import Products
from sameas.linking.passages import Name
from sameas.text.abbreviations import looks_abbreviated
from sameas.text.model_numbers import is_model_number
from sameas.text.words import code, fold, spelling_code, stems

_CACHED_FORMS = 1 << 15
_BEARERS, _LOOSE_BEARERS = 150, 40
_SIMILAR_TERMS, _LEAST_SIMILAR_TERM = 24, 0.2
_SIMILAR_NAMES, _LEAST_SIMILAR_NAME = 4, 0.5


class Route(IntEnum):
    """How a name led to a key."""

    NAMED = 0
    SIMILAR = 1
    RESPELT = 2
    CLIPPED = 3
    ACRONYM = 4
    ADJECTIVE = 5
    LONGER = 6
    SHORTER = 7
    ANTECEDENT = 8
    SHORT_FORM = 9
    """The key of an abbreviation that the text defines, perhaps otherwise."""


@dataclass(frozen=True)
class Wording:
    """How each candidate's closest alias differs from the name. Both are ragged rows of word codes."""

    unsaid: tuple[np.ndarray, np.ndarray]
    unmatched: tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Matches:
    """One row for each candidate of each name, sorted by name."""

    owner: np.ndarray
    entity: np.ndarray
    routes: np.ndarray
    """(rows, 2, routes): the strength of each route through the KB's aliases and through those taught by training."""
    counts: np.ndarray
    """(rows, 2): uses of the name itself."""
    sources: np.ndarray
    """The alias sources that give the name itself."""
    spelt: np.ndarray
    spelt_counts: np.ndarray
    """Uses in the KB of the name as it is typed."""
    own_name: np.ndarray
    similar_aliases: np.ndarray
    word_fit: np.ndarray
    """(rows, 4): the rarity of words only in the alias, only in the name, and in no alias; and numbers that differ."""
    wording: Wording


class _Form(NamedTuple):
    """A way of writing a name, and all that depends on it alone."""

    hits: list[int]
    """Flat triples of an index, a key in it and the route there."""
    key: str
    spelling: int
    words: list[int]
    query: str | None
    """For the spelling search, if that is needed."""


class CandidateFinder:
    def __init__(
        self,
        indexes: list[NameIndex],
        variants: Variants | None,
        proper_names: bool,
        is_counted: bool,
        products: Products | None,
    ) -> None:
        """`indexes` are the KB's and that of any taught aliases. Without `variants`, only aliases count."""
        self._indexes, self._variants, self._proper_names = indexes, variants, proper_names
        self._products, self._trusts_aliases = products, proper_names or is_counted or products is not None
        self._form = lru_cache(_CACHED_FORMS)(self._read_form)

    def __call__(self, names: list[Name]) -> Matches:
        owners, forms = [], []
        for number, name in enumerate(names):
            form = self._form(name.text)
            if self._variants and name.definition:
                form = self._form(name.definition)
                form = form._replace(hits=form.hits + self._hits(name.key, Route.SHORT_FORM))
            # "XR-200" is not short for "XR-200 Pro".
            for key in name.antecedents if self._variants and not (self._products and form.hits) else ():
                form = form._replace(hits=form.hits + self._hits(key, Route.ANTECEDENT))
            owners.append(number)
            forms.append(form)
            if self._variants and name.expansion:
                owners.append(number)
                forms.append(self._form(name.expansion))
        return self._expand(np.array(owners), forms)

    def _hits(self, key: str, route: Route) -> list[int]:
        hits: list[int] = []
        for number, index in enumerate(self._indexes):
            if (found := index.keys.get(key)) is not None:
                hits += (number, found, route)
        return hits

    def _read_form(self, text: str) -> _Form:
        key = fold(text)
        hits, stemmed = self._hits(key, Route.NAMED), stems(key)
        is_searched = self._variants is not None and not (hits and self._trusts_aliases)
        # Once "at" is set aside, "AT&T" has no spelling left to compare.
        is_searched &= not (self._proper_names and key.isascii() and max(map(len, stemmed), default=0) < 2)
        if self._products and key not in self._indexes[0].keys and (meant := self._products.meant(key)):
            hits += self._hits(meant, Route.NAMED)
        if self._products and (hits or is_model_number(text)):
            is_searched = False  # XR-500 is no slip for XR-300
        elif self._variants:
            for route, keys in self._variant_keys(self._variants, text, key, bool(hits)):
                for found in keys:
                    hits += (0, found, route)
        return _Form(
            hits, key, spelling_code(text), sorted(set(map(code, stemmed))), " ".join(stemmed) if is_searched else None
        )

    def _variant_keys(
        self, variants: Variants, text: str, key: str, is_known: bool
    ) -> Iterator[tuple[Route, list[int]]]:
        is_one_word = " " not in key
        if text.endswith(".") and not text[0].islower():
            yield Route.CLIPPED, variants.clipped(key)
        if len(key) <= 6 and looks_abbreviated(text) and (not is_known or "." in text):
            yield Route.ACRONYM, variants.acronym(key, "&" in text)
        if not is_known or (self._proper_names and is_one_word):
            yield Route.ADJECTIVE, variants.adjective(key)
        if not is_known or self._proper_names:
            yield Route.LONGER, variants.longer(key)
        if not is_one_word:
            yield Route.RESPELT, variants.respelt(key)
        if not is_known:
            yield (Route.RESPELT, variants.mistyped(key)) if is_one_word else (Route.SHORTER, variants.shorter(key))

    def _expand(self, owners: np.ndarray, forms: list[_Form]) -> Matches:
        """From keys to their postings, and from those to one row for each name and entity."""
        first, flat = flatten([form.hits for form in forms])
        hit_form, (hit_index, hit_key, hit_route) = owners_of(first // 3), flat.reshape(-1, 3).T.astype(np.int64)
        searched = np.array([number for number, form in enumerate(forms) if form.query is not None])
        # Every index has the KB's weights, so one query serves them all.
        query = (
            self._indexes[0].spellings.query([form.query for form in forms if form.query is not None])
            if len(searched)
            else None
        )
        limits = (
            (_SIMILAR_NAMES, _LEAST_SIMILAR_NAME) if self._trusts_aliases else (_SIMILAR_TERMS, _LEAST_SIMILAR_TERM)
        )
        parts = []
        for number, index in enumerate(self._indexes):
            here = hit_index == number
            form, key, route = hit_form[here], hit_key[here], hit_route[here]
            strength = np.ones(len(form))
            if query:
                which, near, cosines = index.spellings.nearest(query, *limits)
                found = zip(searched[which].tolist(), near.tolist(), strict=True)
                slips = np.flatnonzero([is_slip(forms[f].key, index.keys.restore_key(k)) for f, k in found])
                form = np.concatenate([form, searched[which], searched[which[slips]]])
                key = np.concatenate([key, near, near[slips]])
                route = np.concatenate([route, np.repeat([Route.SIMILAR, Route.RESPELT], [len(near), len(slips)])])
                strength = np.concatenate([strength, cosines, np.ones(len(slips))])
            hit, position = gather(index.first, key, np.where(route == Route.NAMED.value, _BEARERS, _LOOSE_BEARERS))
            postings = (index.entity, index.count, index.spelling, index.sources)
            parts.append(
                (
                    np.full(len(hit), number),
                    form[hit],
                    key[hit],
                    route[hit],
                    strength[hit],
                    *(p[position] for p in postings),
                )
            )
        taught, form, key, route, strength, entity, count, spelling, sources = map(
            np.concatenate, zip(*parts, strict=True)
        )

        pairs, row = np.unique(owners[form] << 31 | entity, return_inverse=True)
        size, named = len(pairs), route == Route.NAMED.value
        routes = np.zeros(size * 2 * len(Route))
        np.maximum.at(routes, (row * 2 + taught) * len(Route) + route, strength)
        given = np.zeros(size, np.uint32)
        np.bitwise_or.at(given, row, sources * (named | (route == Route.SHORT_FORM.value)))
        typed = np.array([written.spelling for written in forms], np.uint32)[form]
        # A candidate's wording is that of its closest alias, unless the name itself is one.
        worded = (route == Route.SIMILAR.value) | (route == Route.SHORTER.value) | (route == Route.LONGER.value)
        worded &= np.bincount(row, named, size)[row] == 0
        closeness = np.where(route == Route.SIMILAR.value, strength, 0)
        compared = (values[worded] for values in (row, taught, form, key, closeness))
        return Matches(
            pairs >> 31,
            pairs & 0x7FFFFFFF,
            routes.reshape(size, 2, len(Route)),
            np.bincount(row * 2 + taught, count * named, 2 * size).reshape(size, 2),
            given,
            np.bincount(row, named & (spelling == typed), size) > 0,
            np.bincount(row, count * (named & (spelling == typed) & (taught == 0)), size),
            np.bincount(row, (sources & OWN_NAME > 0) * np.where(named, 1, closeness > 0.999), size) > 0,
            np.bincount(row, closeness**3, size),
            *self._wording(size, forms, *compared),
        )

    def _wording(
        self,
        size: int,
        forms: list[_Form],
        row: np.ndarray,
        taught: np.ndarray,
        form: np.ndarray,
        key: np.ndarray,
        closeness: np.ndarray,
    ) -> tuple[np.ndarray, Wording]:
        if not len(row):
            nothing = np.zeros(size + 1, np.int64), np.zeros(0, np.int32)
            return np.zeros((size, 4)), Wording(nothing, nothing)
        order = np.lexsort((-closeness, row))
        is_closest = np.zeros(len(row), bool)
        is_closest[order[starts_row(row[order])]] = True
        in_any, in_closest = [], []
        for number, index in enumerate(self._indexes):
            chosen = (taught == number).nonzero()[0]
            which, position = gather(index.first_word, key[chosen])
            words = row[chosen][which] << 31 | index.word[position]
            in_any.append(words)
            in_closest.append(words[is_closest[chosen][which]])
        first, codes = flatten([written.words for written in forms])
        which, position = gather(first, form[is_closest])
        said, alias = np.sort(row[is_closest][which] << 31 | codes[position]), np.sort(np.concatenate(in_closest))
        unsaid, unmatched = _without(alias, said), _without(said, alias)
        nowhere = _without(unmatched, np.sort(np.concatenate(in_any)))
        rarity = self._indexes[0].rarity
        fit = [np.bincount(words >> 31, rarity(words), size) / 10 for words in (unsaid, unmatched, nowhere)]
        numbers = np.bincount(unsaid >> 31, unsaid & 1, size) + np.bincount(unmatched >> 31, unmatched & 1, size)
        rows = [(offsets(words >> 31, size), (words & 0x7FFFFFFF).astype(np.int32)) for words in (unsaid, unmatched)]
        return np.stack([*fit, numbers], 1), Wording(*rows)


def _without(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`others` is sorted."""
    return values[others.searchsorted(values) == others.searchsorted(values, "right")]
