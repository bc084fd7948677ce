"""Features for a KB that has counted the anchors of linked text, as a wiki's has. For any other they are 0."""

import numpy as np

from sameas.kb.baseline.local_model import selective_context
from sameas.kb.store.bags import Bags, WordSet, frozen
from sameas.linking.candidates.routes import Route
from sameas.linking.features.pairs import Columns, Pairs, features
from sameas.linking.passages import Name
from sameas.runtime.ragged import offsets
from sameas.text.words import content_codes

_NEAR = 80
"""Characters on each side of a mention."""


@features(
    *("count", "spelt_count", "spelt_prior", "name_count", "link_odds", "case_differs", "capitalised", "titled"),
    *("new_sense", "inflected", "whole_name", "senses", "numeral", "opens_name", "text_length"),
)
def anchor_counts(pairs: Pairs) -> Columns:
    if not (title_sources := pairs.resources.title_sources):
        return {}
    kb, passage, matches, owner = pairs.kb, pairs.passage, pairs.matches, pairs.owner
    counts, routes, names = matches.counts[:, 0], matches.routes[:, 0], passage.names
    keys = np.array([kb.names.keys.get(name.key, -1) for name in names])
    linked, occurrences = (
        np.where(keys < 0, 0, column[np.maximum(keys, 0)]) for column in (kb.names.linked, kb.names.occurrences)
    )
    # A headline's capitals say nothing of how its names are otherwise typed.
    in_headline = np.array([_is_in_headline(passage.text, name) for name in names])[owner]
    in_headline &= pairs.total(matches.spelt) == 0
    spelt_counts = np.where(in_headline, counts, matches.spelt_counts)
    total, capitalised = pairs.total(counts), np.array([name.text[0].isupper() for name in names])[owner]
    rows = zip(owner.tolist(), pairs.entity.tolist(), strict=True)
    return {
        "count": np.log1p(counts) / 2,
        "spelt_count": np.log1p(spelt_counts) / 2,
        "spelt_prior": np.log((spelt_counts + np.exp(pairs.log_prior)) / (pairs.total(spelt_counts) + 1)),
        "name_count": np.log1p(total) / 2,
        "link_odds": np.log((linked + 1) / (np.maximum(occurrences - linked, 0) + 1))[owner] / 2,
        "case_differs": capitalised & ~matches.spelt & ~in_headline & (counts > 0),
        "capitalised": capitalised,
        "titled": matches.sources & title_sources > 0,
        # The Good-Turing estimate of the chance that the name has a sense that was never counted.
        "new_sense": np.log((pairs.total((counts > 0) & (counts < 1.5)) + 0.5) / (total + 1)) * (total > 0),
        "inflected": (routes[:, Route.SIMILAR] > 0.999) & (total == 0),
        "whole_name": (routes[:, [Route.NAMED, Route.SIMILAR]].max(1) > 0.999) & (np.diff(pairs.first_extra) == 0),
        "senses": np.log1p(pairs.total(counts > 0)),
        "numeral": np.array([name.text[0].isdigit() for name in names])[owner],
        "opens_name": np.array([" " not in names[n].key and _is_first_word(names[n], kb.name[e]) for n, e in rows]),
        "text_length": np.full(len(owner), np.log1p(len(passage.words.words)) / 2),
    }


@features("near_overlap", "near_selective", "near_name")
def near_context(pairs: Pairs) -> Columns:
    """The context features again, over only the words around an ambiguous name."""
    if not pairs.resources.title_sources:
        return {}
    kb, passage, entity = pairs.kb, pairs.passage, pairs.entity
    (overlap, selective, in_name), first = np.zeros((3, len(entity))), offsets(pairs.owner, len(passage.names))
    extra = Bags(frozen(pairs.first_extra), frozen(pairs.extra_word, np.int32), frozen(pairs.extra_weight, np.float32))
    for number in np.flatnonzero(np.diff(first) > 1).tolist():
        rows = slice(first[number], first[number + 1])
        around = (passage.text[max(0, start - _NEAR) : end + _NEAR] for start, end in passage.names[number].spans[:3])
        words = WordSet(content_codes(" ".join(around)))
        overlap[rows] = np.sqrt(kb.text_words.overlap(entity[rows], words))
        selective[rows] = selective_context(kb.text_odds.overlap(entity[rows], words), len(words.words))
        in_name[rows] = extra.overlap(np.arange(rows.start, rows.stop), words)
    return {"near_overlap": overlap, "near_selective": selective, "near_name": in_name}


def _is_in_headline(text: str, name: Name) -> bool:
    """Whether it is in capitals, and either too long for most acronyms or among other capitals."""
    start, end = name.spans[0]
    return name.text.isupper() and (len(name.key) > 4 or text[max(0, start - 12) : end + 12].isupper())


def _is_first_word(name: Name, title: str) -> bool:
    """Whether the name is only the first word of an entity's title, which many others may share."""
    first, _, rest = title.partition(" ")
    return first.lower() == name.text.lower() and rest[:1].isalnum()
