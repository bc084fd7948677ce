"""The entities that each name of some passages could mean, and how well each fits the name."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from sameas.kb.store.bags import WordSets
from sameas.kb.store.names import OWN_NAME, NameIndex
from sameas.linking.candidates.derived import is_about
from sameas.linking.candidates.matcher import FULL_STRENGTH, Form, NameMatcher
from sameas.linking.candidates.meaning import MeaningSearch
from sameas.linking.candidates.routes import Route
from sameas.linking.passages import Batch
from sameas.runtime.ragged import flatten, gather, offsets, opens_run, owners_of, ranks
from sameas.text.typos import is_typo
from sameas.text.words import stem_codes

# How many entities a key gives, if it is the name itself and if it is a loose match.
_BEARERS, _LOOSE_BEARERS = 150, 40
# A common name also gives the 20 that share most words with the passage, out of its first 50,000.
_FITTING_BEARERS, _BEARERS_READ = 20, 50_000
_SIMILAR_TERMS, _LEAST_SIMILAR_TERM = 24, 0.2
_SIMILAR_NAMES, _LEAST_SIMILAR_NAME = 4, 0.5
_IS_WORDED = np.isin(list(Route), [Route.SIMILAR, Route.SHORTER, Route.LONGER, Route.DERIVED])

Ragged = tuple[np.ndarray, np.ndarray]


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
    """Whether an alias is typed exactly as the name is."""
    spelt_counts: np.ndarray
    """Uses in the KB of the name as it is typed."""
    own_name: np.ndarray
    similar_aliases: np.ndarray
    near_aliases: np.ndarray
    """These two are soft counts of the aliases that are like the name: in spelling, and in meaning."""
    word_fit: np.ndarray
    """(rows, 4): the IDF of words only in the alias, only in the name, and in no alias; and numbers that differ."""
    unsaid_words: Ragged
    """The codes of the words that the candidate's closest alias has and the name lacks."""
    unmatched_words: Ragged
    """The reverse."""


class CandidateFinder:
    def __init__(self, matcher: NameMatcher, by_meaning: MeaningSearch | None = None) -> None:
        self._matcher, self._kb, self._indexes, self._by_meaning = matcher, matcher.kb, matcher.indexes, by_meaning

    def __call__(self, batch: Batch) -> Matches:
        by_name = [self._matcher(name) for name in batch.names]
        owners = np.arange(len(by_name)).repeat([len(forms) for forms in by_name])
        return self._merged(owners, [form for forms in by_name for form in forms], batch)

    def _postings(self, owners: np.ndarray, forms: list[Form], batch: Batch) -> Iterator[tuple[np.ndarray, ...]]:
        """Rows of (index, form, key, route, strength, entity, count, spelling, sources), with the trigram search's."""
        first, flat = flatten([form.hits for form in forms])
        hit_form = owners_of(first // 4)
        hit_index, hit_key, hit_route, hit_strength = flat.reshape(-1, 4).T.astype(np.int64)
        searched = np.array([number for number, form in enumerate(forms) if form.query is not None])
        texts = [form.query for form in forms if form.query is not None]
        # Every index has the KB's IDF weights, so one query serves them all.
        query = self._indexes[0].spellings.query(texts) if texts else None
        trusts = self._matcher.trusts_aliases
        limits = (_SIMILAR_NAMES, _LEAST_SIMILAR_NAME) if trusts else (_SIMILAR_TERMS, _LEAST_SIMILAR_TERM)
        for number, index in enumerate(self._indexes):
            here = hit_index == number
            form, key, route = hit_form[here], hit_key[here], hit_route[here]
            strength = hit_strength[here] / FULL_STRENGTH
            if query:
                which, near, cosines = index.spellings.nearest(query, *limits)
                numbers = zip(searched[which].tolist(), near.tolist(), strict=True)
                found = [(forms[f].key, index.keys.restore_key(k)) for f, k in numbers]
                # Labels may teach that a term does mean one that is only about it.
                if self._matcher.derives and len(self._indexes) == 1:
                    kept = np.array([not is_about(other, typed) for typed, other in found], bool)
                    which, near, cosines, found = which[kept], near[kept], cosines[kept], list(compress(found, kept))
                typos = np.flatnonzero([is_typo(*pair) for pair in found])
                form = np.concatenate([form, searched[which], searched[which[typos]]])
                key = np.concatenate([key, near, near[typos]])
                route = np.concatenate([route, np.repeat([Route.SIMILAR, Route.RESPELT], [len(near), len(typos)])])
                strength = np.concatenate([strength, cosines, np.ones(len(typos))])
            if self._by_meaning and number == 0:
                hits = [(form, key, route, strength), *_meaning_hits(self._by_meaning, owners, forms, form, key)]
                form, key, route, strength = map(np.concatenate, zip(*hits, strict=True))
            hit, position = self._bearers(index, key, route, batch.words, batch.passage_of[owners[form]])
            postings = (column[position] for column in (index.entity, index.count, index.spelling, index.sources))
            yield np.full(len(hit), number), form[hit], key[hit], route[hit], strength[hit], *postings
        for number, written in enumerate(forms):
            if written.entity >= 0:
                values = (0, number, 0, Route.CODE, 1.0, written.entity, 0.0, np.uint32(0), np.uint32(0))
                yield tuple(np.array([value]) for value in values)

    def _merged(self, owners: np.ndarray, forms: list[Form], batch: Batch) -> Matches:
        """One row for each name and entity, from all the postings that lead from one to the other."""
        columns = zip(*self._postings(owners, forms, batch), strict=True)
        taught, form, key, route, strength, entity, count, spelling, sources = map(np.concatenate, columns)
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
        nearness = np.where(is_meant := route == Route.MEANING.value, strength, 0)
        worded |= is_meant & (np.bincount(row, ~is_meant, size)[row] == 0)
        compared = (values[worded] for values in (row, taught, form, key, closeness + nearness))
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
            np.bincount(row[is_meant], nearness[is_meant] ** 8, size),
            *self._wording(size, forms, *compared),
        )

    def _bearers(
        self, index: NameIndex, key: np.ndarray, route: np.ndarray, words: WordSets, passage: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The postings of each key's likeliest entities, and of those that fit the passage, as `gather` gives them."""
        limit = np.where(route == Route.NAMED.value, _BEARERS, _LOOSE_BEARERS)
        is_own = (route == Route.NAMED.value) | (route == Route.BARE.value) | (route == Route.DERIVED.value)
        hit, position = gather(index.first, key, np.where(is_own, _BEARERS_READ, limit))
        is_kept = ranks(hit) < limit[hit]
        if len(further := np.flatnonzero(~is_kept)):
            asked = index.entity[position[further]], words, passage[hit[further]]
            fit = self._kb.text_words.overlap(*asked) + self._kb.neighbour_words.overlap(*asked)
            order = np.lexsort((-fit, hit[further]))
            is_kept[further[order]] = (ranks(hit[further]) < _FITTING_BEARERS) & (fit[order] > 0)
        return hit[is_kept], position[is_kept]

    def _wording(
        self,
        size: int,
        forms: list[Form],
        row: np.ndarray,
        taught: np.ndarray,
        form: np.ndarray,
        key: np.ndarray,
        closeness: np.ndarray,
    ) -> tuple[np.ndarray, Ragged, Ragged]:
        """The last three fields of `Matches`."""
        if not len(row):
            nothing = np.zeros(size + 1, np.int64), np.zeros(0, np.int32)
            return np.zeros((size, 4)), nothing, nothing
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
        first, codes = flatten([stem_codes(written.key) for written in forms])
        which, position = gather(first, form[is_closest])
        said, alias = np.sort(row[is_closest][which] << 31 | codes[position]), np.sort(np.concatenate(in_closest))
        unsaid, unmatched = _without(alias, said), _without(said, alias)
        nowhere = _without(unmatched, np.sort(np.concatenate(in_any)))
        rarity = self._indexes[0].rarity
        fit = [np.bincount(words >> 31, rarity(words), size) / 10 for words in (unsaid, unmatched, nowhere)]
        numbers = np.bincount(unsaid >> 31, unsaid & 1, size) + np.bincount(unmatched >> 31, unmatched & 1, size)
        rows = [(offsets(words >> 31, size), (words & 0x7FFFFFFF).astype(np.int32)) for words in (unsaid, unmatched)]
        return np.stack([*fit, numbers], 1), rows[0], rows[1]


def _meaning_hits(
    search: MeaningSearch, owners: np.ndarray, forms: list[Form], hit_form: np.ndarray, hit_key: np.ndarray
) -> Iterator[tuple[np.ndarray, ...]]:
    """Rows of (form, key, route, strength) for each name's last form, which has its abbreviations spelt out."""
    for owner, (start, stop) in enumerate(pairwise(offsets(owners, owners[-1] + 1).tolist())):
        if search.is_wanted(forms[start:stop]):
            keys, similarities = search(forms[stop - 1].key, hit_key[owners[hit_form] == owner])
            yield np.full(len(keys), stop - 1), keys, np.full(len(keys), Route.MEANING.value), similarities


def _without(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`others` is sorted."""
    return values[others.searchsorted(values) == others.searchsorted(values, "right")]
