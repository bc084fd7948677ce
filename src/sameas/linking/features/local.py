"""The features of a candidate that do not depend on what the other names mean."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sameas.kb.store.bags import Bags, WordSet, frozen
from sameas.kb.store.baseline import alias_prior, selective_context
from sameas.kb.store.segment import Segment
from sameas.linking.candidates.finder import Matches
from sameas.linking.candidates.routes import Route
from sameas.linking.features.cues import CROSSINGS, Crossing, crossings
from sameas.linking.memory import Recall
from sameas.linking.passages import Name, Passage
from sameas.runtime.ragged import flatten, gather, offsets, owners_of
from sameas.text.words import code, content_codes, stems

NAME_FEATURES = (
    *(route.name.lower() for route in Route),
    "similar_cubed",
    "reworded",
    "spelt",
    "own_name",
    "similar_aliases",
    "unsaid",
    "unmatched",
    "in_no_alias",
    "numbers_differ",
    "prior",
    "counted_prior",
    "unrated",
    "plain",
    "aliases",
    "described",
    "text_overlap",
    "name_overlap",
    "neighbour_overlap",
    "selective",
    "rival_overlap",
    "rival_selective",
)
"""What needs no training, and so has built-in weights."""

COUNTED_FEATURES = (
    "count",
    "spelt_count",
    "spelt_prior",
    "name_count",
    "link_odds",
    "case_differs",
    "capitalised",
    "titled",
    "new_sense",
    "inflected",
    "whole_name",
    "senses",
    "numeral",
    "opens_name",
    "text_length",
    "near_overlap",
    "near_selective",
    "near_name",
)
"""For a KB that was counted in linked text, and 0 for any other."""

TAUGHT_FEATURES = (
    *COUNTED_FEATURES,
    "popularity",
    "degree",
    "aliased",
    "taught",
    "taught_only",
    "taught_prior",
    "taught_count",
    "taught_similar",
    "taught_antecedent",
    "taught_short_form",
    "seen",
    "seen_count",
    "seen_overlap",
    *CROSSINGS,
)
FEATURES = (*NAME_FEATURES, *TAUGHT_FEATURES)
_NEWCOMER_WEIGHT = 3.0
COLUMN = {name: column for column, name in enumerate(FEATURES)}
REMEMBERED_COLUMNS = slice(COLUMN["taught"], len(FEATURES))
CROSSING_COLUMNS = slice(COLUMN[CROSSINGS[0]], COLUMN[CROSSINGS[-1]] + 1)

_NEAR = 80
"""Characters on each side of a mention."""


@dataclass(frozen=True)
class Candidates:
    """One row for each candidate of each of a passage's names, sorted by name."""

    first: np.ndarray
    owner: np.ndarray
    entity: np.ndarray
    sources: np.ndarray
    features: np.ndarray
    """(rows, FEATURES and then the KB's numeric columns)"""
    said: tuple[np.ndarray, np.ndarray]
    """The word codes of each name."""

    def __getitem__(self, feature: str) -> np.ndarray:
        return self.features[:, COLUMN[feature]]

    def take(self, rows: np.ndarray) -> "Candidates":
        owner = self.owner[rows]
        kept = {"entity": self.entity[rows], "sources": self.sources[rows], "features": self.features[rows]}
        return replace(self, first=offsets(owner, len(self.first) - 1), owner=owner, **kept)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.first[1:] - self.first[:-1]

    @cached_property
    def _groups(self) -> tuple[np.ndarray, np.ndarray]:
        return self.first[:-1][self.sizes > 0], self.sizes[self.sizes > 0]

    def peak(self, values: np.ndarray) -> np.ndarray:
        """For each row, the largest of `values` among the candidates of its name."""
        starts, sizes = self._groups
        return np.maximum.reduceat(values, starts).repeat(sizes, axis=0)

    def log_softmax(self, scores: np.ndarray) -> np.ndarray:
        shifted = scores - self.peak(scores)
        return shifted - np.log(np.bincount(self.owner, np.exp(shifted))[self.owner])

    def best(self, scores: np.ndarray) -> np.ndarray:
        """The best row of each name that has any."""
        return self.ranked(scores)[self._groups[0]]

    def ranked(self, scores: np.ndarray) -> np.ndarray:
        """The rows by name, the best first."""
        return np.lexsort((-scores, self.owner))


def describe(
    kb: Segment, recall: Recall | None, passage: Passage, matches: Matches, numeric: list[int], titles: int = 0
) -> tuple[Candidates, list[Crossing]]:
    """All features but the crossings' scores. `numeric` picks the KB's columns; -1 is one that it lacks.

    `titles` is for a KB that has counted anchors: the bits of the alias sources that give names outright.
    """
    owner, entity, words = matches.owner, matches.entity, passage.words
    size = len(entity)
    table = np.zeros((len(FEATURES) + len(numeric), size), np.float32)
    said = flatten([list({code(word) for word in stems(name.key)}) for name in passage.names])

    known, taught = matches.routes[:, 0], matches.routes[:, 1]
    table[: len(Route)] = known.T
    similar = np.maximum(known[:, Route.NAMED], known[:, Route.SIMILAR])
    *of_names, is_extra = extra_words(kb, entity, owner, said)
    extra_owner, extra, extra_weights = (values[is_extra] for values in of_names)
    extra_first = offsets(extra_owner, size)
    in_text = words.words.searchsorted(extra) < words.words.searchsorted(extra, "right")
    odds = kb.text_odds.overlap(entity, words)
    prior = np.log(alias_prior(owner, matches.counts[:, 0], kb.popularity[entity]))
    values = {
        "similar": similar,
        "similar_cubed": similar**3,
        "reworded": similar > 0.999,
        "spelt": matches.spelt,
        "own_name": matches.own_name,
        "similar_aliases": np.log1p(matches.similar_aliases),
        "unsaid": matches.word_fit[:, 0],
        "unmatched": matches.word_fit[:, 1],
        "in_no_alias": matches.word_fit[:, 2],
        "numbers_differ": np.minimum(matches.word_fit[:, 3], 2),
        "prior": prior,
        "counted_prior": prior * (np.bincount(owner, matches.counts[:, 0]) > 0)[owner],
        "unrated": ~kb.rated[entity],
        "plain": extra_first[1:] == extra_first[:-1],
        "aliases": np.log(kb.alias_count[entity]),
        "described": kb.text_words.sizes(entity) > 0,
        "text_overlap": np.sqrt(kb.text_words.overlap(entity, words) / 4),
        "name_overlap": np.bincount(extra_owner, extra_weights * in_text, size),
        "neighbour_overlap": np.sqrt(kb.neighbour_words.overlap(entity, words) / 4),
        "popularity": np.log1p(kb.popularity[entity]) / 4,
        "degree": np.log1p(kb.graph.degree(entity)) / 2,
        "aliased": matches.sources > 1,
    }
    if titles:
        values |= _counted(kb, passage, matches, titles, np.exp(prior), (extra_first, extra, extra_weights))
    crossed = []
    if recall:
        place = recall.places(entity)
        uses = recall.uses(entity, place)
        odds += recall.memory.odds.overlap(place, words)
        values |= {
            "taught": taught[:, Route.NAMED],
            "taught_only": taught[:, Route.NAMED] * (np.bincount(owner, known[:, Route.NAMED]) == 0)[owner],
            "taught_prior": np.log(alias_prior(owner, matches.counts.sum(1), kb.popularity[entity])) - prior,
            "taught_count": np.log1p(matches.counts[:, 1]),
            "taught_similar": np.maximum(taught[:, Route.NAMED], taught[:, Route.SIMILAR]) ** 2,
            "taught_antecedent": taught[:, Route.ANTECEDENT],
            "taught_short_form": taught[:, Route.SHORT_FORM],
            "seen": uses > 0,
            "seen_count": np.log1p(uses),
            "seen_overlap": np.where(
                recall.are_gained(entity),
                values["text_overlap"],
                np.sqrt(recall.memory.words.overlap(place, words) / 4),
            ),
        }
        crossed = crossings(kb, passage, matches, (extra_first, extra), bool(titles))
    values["selective"] = selective_context(odds, len(words.words))
    # A narrower term's description has the name's own words, which are no reason to prefer it to the term of that name.
    is_rival = (known[:, Route.NAMED] == 0) & (np.bincount(owner, known[:, Route.NAMED]) > 0)[owner]
    values |= {"rival_overlap": is_rival * values["text_overlap"], "rival_selective": is_rival * values["selective"]}
    for name, column in values.items():
        table[COLUMN[name]] = column
    for column, source in enumerate(numeric, len(FEATURES)):
        if source >= 0:
            numbers = kb.numbers[entity, source]
            table[column] = np.copysign(np.log1p(np.fmax(np.abs(numbers), 0)), numbers)
    first = offsets(owner, len(passage.names))
    return Candidates(first, owner, entity, matches.sources, np.ascontiguousarray(table.T), said), crossed


def _counted(
    kb: Segment, passage: Passage, matches: Matches, titles: int, prior: np.ndarray, extra: tuple[np.ndarray, ...]
) -> dict[str, np.ndarray]:
    owner, entity, counts, names = matches.owner, matches.entity, matches.counts[:, 0], passage.names
    keys = np.array([kb.names.keys.get(name.key, -1) for name in names])
    linked, occurrences = (
        np.where(keys < 0, 0, column[np.maximum(keys, 0)]) for column in (kb.names.linked, kb.names.occurrences)
    )
    # A headline's capitals say nothing of how its names are otherwise typed.
    is_shouted = np.array([_is_shouted(passage.text, name) for name in names])[owner]
    is_shouted &= np.bincount(owner, matches.spelt)[owner] == 0
    spelt_counts = np.where(is_shouted, counts, matches.spelt_counts)
    total, spelt_total = np.bincount(owner, counts)[owner], np.bincount(owner, spelt_counts)[owner]
    capitalised = np.array([name.text[0].isupper() for name in names])[owner]
    near, first = np.zeros((3, len(owner))), offsets(owner, len(names))
    extra_bags = Bags(frozen(extra[0]), frozen(extra[1], np.int32), frozen(extra[2], np.float32))
    for number in np.flatnonzero(np.diff(first) > 1).tolist():
        rows = slice(first[number], first[number + 1])
        around = (passage.text[max(0, start - _NEAR) : end + _NEAR] for start, end in names[number].spans[:3])
        words = WordSet(content_codes(" ".join(around)))
        near[0, rows] = np.sqrt(kb.text_words.overlap(entity[rows], words))
        near[1, rows] = selective_context(kb.text_odds.overlap(entity[rows], words), len(words.words))
        near[2, rows] = extra_bags.overlap(np.arange(rows.start, rows.stop), words)
    return {
        "count": np.log1p(counts) / 2,
        "spelt_count": np.log1p(spelt_counts) / 2,
        "spelt_prior": np.log((spelt_counts + prior) / (spelt_total + 1)),
        "name_count": np.log1p(total) / 2,
        "link_odds": np.log((linked + 1) / (np.maximum(occurrences - linked, 0) + 1))[owner] / 2,
        "case_differs": capitalised & ~matches.spelt & ~is_shouted & (counts > 0),
        "capitalised": capitalised,
        "titled": matches.sources & titles > 0,
        # Good and Turing's estimate of the chance that the name means something that it never has before.
        "new_sense": np.log((np.bincount(owner, (counts > 0) & (counts < 1.5))[owner] + 0.5) / (total + 1))
        * (total > 0),
        "inflected": (matches.routes[:, 0, Route.SIMILAR] > 0.999) & (total == 0),
        "whole_name": (matches.routes[:, 0, [Route.NAMED, Route.SIMILAR]].max(1) > 0.999) & (np.diff(extra[0]) == 0),
        "senses": np.log1p(np.bincount(owner, counts > 0))[owner],
        "numeral": np.array([name.text[0].isdigit() for name in names])[owner],
        "opens_name": np.array([_opens(names[n], kb, e) for n, e in zip(owner.tolist(), entity.tolist(), strict=True)]),
        "text_length": np.full(len(owner), np.log1p(len(passage.words.words)) / 2),
        "near_overlap": near[0],
        "near_selective": near[1],
        "near_name": near[2],
    }


def _is_shouted(text: str, name: Name) -> bool:
    """Whether it is in capitals, and either too long for most acronyms or among other capitals."""
    start, end = name.spans[0]
    return name.text.isupper() and (len(name.key) > 4 or text[max(0, start - 12) : end + 12].isupper())


def _opens(name: Name, kb: Segment, entity: int) -> bool:
    """Whether the name is only the first word of the entity's, which many others may share."""
    if " " in name.key:
        return False
    first, _, rest = kb.name[entity].partition(" ")
    return first.lower() == name.text.lower() and rest[:1].isalnum()


def newcomer_scores(candidates: Candidates, recall: Recall) -> np.ndarray:
    """What an entity added since training gains by the NIL labels of its name, each of which rejected its rivals.

    No weight can be learnt for this, and a new entity lacks the links and popularity that the others are judged by.
    """
    is_new = recall.are_gained(candidates.entity)
    if not is_new.any():
        return np.zeros(len(is_new))
    labels = candidates["taught_count"]
    return _NEWCOMER_WEIGHT * is_new * np.maximum(labels - candidates.peak(labels * ~is_new), 0)


def extra_words(
    kb: Segment, entity: np.ndarray, owner: np.ndarray, said: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, ...]:
    """The words of each candidate's name: their rows, codes and weights, and whether the mention leaves them out."""
    row, position = gather(kb.name_words.first, entity)
    words = kb.name_words.word[position]
    spoken = np.sort(owners_of(said[0]) << 31 | said[1])
    asked = owner[row] << 31 | words
    extra = spoken.searchsorted(asked) == spoken.searchsorted(asked, "right")
    return row, words, kb.name_words.weight[position], extra
