"""The entities that each name of a passage could mean, and how well each fits the name."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from sameas.kb.store.names import OWN_NAME, NameIndex
from sameas.kb.store.segment import Segment
from sameas.linking.candidates.derived import DerivedNames, is_about
from sameas.linking.candidates.routes import Route
from sameas.linking.candidates.variants import Variants, is_slip
from sameas.linking.passages import Name, Passage
from sameas.runtime.ragged import flatten, gather, offsets, opens_run, owners_of, ranks
from sameas.text.abbreviations import looks_abbreviated
from sameas.text.english import IRREGULAR_ADJECTIVES, PEOPLE
from sameas.text.model_numbers import has_model_number, spaced
from sameas.text.words import code, fold, spelling_code, stems

_CACHED_FORMS = 1 << 15
_BEARERS, _LOOSE_BEARERS = 150, 40
# Beyond those, a common name keeps this many bearers that fit the passage, of this many that are looked at.
_FITTING_BEARERS, _BEARERS_READ = 20, 50_000
_SHORTEST_CODE, _MOSTLY_SAID = 5, 0.6
_FULL_STRENGTH = 1000
_SIMILAR_TERMS, _LEAST_SIMILAR_TERM = 24, 0.2
_SIMILAR_NAMES, _LEAST_SIMILAR_NAME = 4, 0.5
_IS_WORDED = np.isin(list(Route), [Route.SIMILAR, Route.SHORTER, Route.LONGER, Route.DERIVED])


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
    """Flat fours of an index, a key in it, the route there, and its strength in thousandths."""
    key: str
    spelling: int
    words: list[int]
    query: str | None
    """For the spelling search, if that is needed."""
    entity: int = -1
    """The one whose id it is."""


class CandidateFinder:
    def __init__(
        self,
        kb: Segment,
        indexes: list[NameIndex],
        variants: Variants | None,
        derived: DerivedNames | None,
        proper_names: bool,
        is_counted: bool,
    ) -> None:
        """`indexes` are the KB's and that of any taught aliases. Without `variants`, only aliases count."""
        self._kb, self._indexes, self._variants, self._derived = kb, indexes, variants, derived
        self._proper_names, self._trusts_aliases = proper_names, proper_names or is_counted
        self._form = lru_cache(_CACHED_FORMS)(self._read_form)

    def __call__(self, passage: Passage) -> Matches:
        owners, forms = [], []
        for number, name in enumerate(passage.names):
            form = self._form(name.text)
            if self._variants and name.definition:
                form = self._form(name.definition)
                form = form._replace(hits=form.hits + self._hits(name.key, Route.SHORT_FORM))
            for key in name.antecedents if self._variants else ():
                form = form._replace(hits=form.hits + self._antecedent_hits(name, key))
            owners.append(number)
            forms.append(form)
            if self._variants and name.expansion:
                owners.append(number)
                forms.append(self._form(name.expansion))
        return self._expand(np.array(owners), forms, passage)

    def _hits(self, key: str, route: Route) -> list[int]:
        hits: list[int] = []
        for number, index in enumerate(self._indexes):
            if (found := index.keys.get(key)) is not None:
                hits += (number, found, route, _FULL_STRENGTH)
        return hits

    def _antecedent_hits(self, name: Name, longer: str) -> list[int]:
        if not self._derived:
            return self._hits(longer, Route.ANTECEDENT)
        if has_model_number(name.text):  # "XR-200" is not short for "XR-200 Pro"
            return []
        if hits := self._hits(longer, Route.ANTECEDENT):
            return hits
        whole = (key for key, derivation in self._derived(longer) if derivation[Route.SAID] > _MOSTLY_SAID)
        return [value for key in whole for value in (0, key, Route.ANTECEDENT, _FULL_STRENGTH)]

    def _read_form(self, text: str) -> _Form:
        key = fold(text)
        hits, stemmed = self._hits(key, Route.NAMED), stems(key)
        is_searched = self._variants is not None and not (hits and self._trusts_aliases)
        # Once "at" is set aside, "AT&T" has no spelling left to compare.
        is_searched &= not (self._proper_names and key.isascii() and max(map(len, stemmed), default=0) < 2)
        is_known, entity = bool(hits), -1
        variants = dict(self._variant_keys(self._variants, text, key, is_known)) if self._variants else {}
        is_people = variants.get(Route.ADJECTIVE) and (PEOPLE.fullmatch(key) or key in IRREGULAR_ADJECTIVES)
        if self._derived and self._proper_names and is_people and not is_known:
            # "Canadian" is not short for Canadian County.
            variants, is_known, is_searched = {Route.ADJECTIVE: variants[Route.ADJECTIVE]}, True, False
        for route, keys in variants.items():
            if route == Route.LONGER and self._derived:
                keys = [found for found in keys if not is_about(self._kb.names.keys.restore_key(found), key)]
            hits += [value for found in keys for value in (0, found, route, _FULL_STRENGTH)]
        if self._derived and not (is_known and (not self._derived.is_small or text.islower())):
            for found, derivation in self._derived(key):
                for route, strength in derivation.items():
                    hits += (0, found, route, round(strength * _FULL_STRENGTH)) if strength else ()
        if self._derived and sum(map(str.isalnum, text)) >= _SHORTEST_CODE and has_model_number(text):
            codes = (text, text.upper(), spaced(text).upper().replace(" ", "-"))
            entity = next((self._kb.ids[id] for id in codes if id in self._kb.ids), -1)
        query = " ".join(stemmed) if is_searched else None
        return _Form(hits, key, spelling_code(text), sorted(set(map(code, stemmed))), query, entity)

    def _variant_keys(
        self, variants: Variants, text: str, key: str, is_known: bool
    ) -> Iterator[tuple[Route, list[int]]]:
        is_one_word = " " not in key
        if text.endswith(".") and not text[0].islower():
            yield Route.CLIPPED, variants.clipped(key)
        is_initials = looks_abbreviated(text) or (text.islower() and " " not in text and self._derived is not None)
        if len(key) <= 6 and is_initials and (not is_known or "." in text):
            yield Route.ACRONYM, variants.acronym(key, "&" in text)
        if not is_known or (self._proper_names and is_one_word):
            yield Route.ADJECTIVE, variants.adjective(key)
        if not is_known or self._proper_names:
            yield Route.LONGER, variants.longer(key)
        if not is_one_word:
            yield Route.RESPELT, variants.respelt(key)
        if not is_known:
            yield (Route.RESPELT, variants.mistyped(key)) if is_one_word else (Route.SHORTER, variants.shorter(key))

    def _expand(self, owners: np.ndarray, forms: list[_Form], passage: Passage) -> Matches:
        """From keys to their postings, and from those to one row for each name and entity."""
        first, flat = flatten([form.hits for form in forms])
        hit_form = owners_of(first // 4)
        hit_index, hit_key, hit_route, hit_strength = flat.reshape(-1, 4).T.astype(np.int64)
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
            strength = hit_strength[here] / _FULL_STRENGTH
            if query:
                which, near, cosines = index.spellings.nearest(query, *limits)
                numbers = zip(searched[which].tolist(), near.tolist(), strict=True)
                found = [(forms[f].key, index.keys.restore_key(k)) for f, k in numbers]
                if self._derived and len(self._indexes) == 1:  # labels may teach otherwise
                    kept = np.array([not is_about(other, typed) for typed, other in found], bool)
                    which, near, cosines, found = which[kept], near[kept], cosines[kept], list(compress(found, kept))
                slips = np.flatnonzero([is_slip(*pair) for pair in found])
                form = np.concatenate([form, searched[which], searched[which[slips]]])
                key = np.concatenate([key, near, near[slips]])
                route = np.concatenate([route, np.repeat([Route.SIMILAR, Route.RESPELT], [len(near), len(slips)])])
                strength = np.concatenate([strength, cosines, np.ones(len(slips))])
            hit, position = self._bearers(index, key, route, passage)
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
        for number, written in enumerate(forms):
            if written.entity >= 0:
                values = (0, number, 0, Route.CODE, 1.0, written.entity, 0.0, np.uint32(0), np.uint32(0))
                parts.append(tuple(np.array([value]) for value in values))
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
        worded = _IS_WORDED[route] & (np.bincount(row, named, size)[row] == 0)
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

    def _bearers(
        self, index: NameIndex, key: np.ndarray, route: np.ndarray, passage: Passage
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `gather`: the postings of each key's likeliest bearers, and of any others that the passage points to."""
        limit = np.where(route == Route.NAMED.value, _BEARERS, _LOOSE_BEARERS)
        is_own = (route == Route.NAMED.value) | (route == Route.BARE.value) | (route == Route.DERIVED.value)
        hit, position = gather(index.first, key, np.where(is_own, _BEARERS_READ, limit))
        is_kept = ranks(hit) < limit[hit]
        if len(further := np.flatnonzero(~is_kept)):
            kb, entity = self._kb, index.entity[position[further]]
            fit = kb.text_words.overlap(entity, passage.words) + kb.neighbour_words.overlap(entity, passage.words)
            order = np.lexsort((-fit, hit[further]))
            is_kept[further[order]] = (ranks(hit[further]) < _FITTING_BEARERS) & (fit[order] > 0)
        return hit[is_kept], position[is_kept]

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
        is_closest[order[opens_run(row[order])]] = True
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
