"""Features for a KB that has counted the anchors of linked text, as a wiki's has. For any other they are 0."""

import numpy as np

from sameas.kb.baseline.local_model import selective_context
from sameas.kb.store.bags import Bags, WordSets, frozen
from sameas.linking.candidates.routes import Route
from sameas.linking.features.pairs import Columns, Pairs, features
from sameas.linking.passages import Name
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
    kb, batch, matches, owner = pairs.kb, pairs.batch, pairs.matches, pairs.owner
    counts, routes, names = matches.counts[:, 0], matches.routes[:, 0], batch.names
    keys = np.array([kb.names.keys.get(name.key, -1) for name in names])
    linked, occurrences = (
        np.where(keys < 0, 0, column[np.maximum(keys, 0)]) for column in (kb.names.linked, kb.names.occurrences)
    )
    in_headline, spelt_counts, spelt_prior = as_spelt(pairs)
    total, capitalised = pairs.total(counts), np.array([name.text[0].isupper() for name in names])[owner]
    rows = zip(owner.tolist(), pairs.entity.tolist(), strict=True)
    return {
        "count": np.log1p(counts) / 2,
        "spelt_count": np.log1p(spelt_counts) / 2,
        "spelt_prior": spelt_prior,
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
        "text_length": np.log1p(pairs.context_words) / 2,
    }


def as_spelt(pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether the name is in a headline; its uses for the candidate as it is typed; and the log prior by those."""
    # A headline's capitals say nothing of how its names are otherwise typed.
    in_headline = np.array(list(map(_is_in_headline, pairs.batch.texts, pairs.batch.names)))[pairs.owner]
    in_headline &= pairs.total(pairs.matches.spelt) == 0
    counts = np.where(in_headline, pairs.matches.counts[:, 0], pairs.matches.spelt_counts)
    return in_headline, counts, np.log((counts + np.exp(pairs.log_prior)) / (pairs.total(counts) + 1))


@features("near_overlap", "near_selective", "near_name")
def near_context(pairs: Pairs) -> Columns:
    """The context features again, over only the words around an ambiguous name."""
    if not pairs.resources.title_sources:
        return {}
    kb, batch, owner = pairs.kb, pairs.batch, pairs.owner
    is_ambiguous = np.bincount(owner, minlength=len(batch.names)) > 1
    named = zip(batch.texts, batch.names, is_ambiguous.tolist(), strict=True)
    words = WordSets([_words_around(text, name) if is_wanted else [] for text, name, is_wanted in named])
    extra = Bags(frozen(pairs.first_extra), frozen(pairs.extra_word, np.int32), frozen(pairs.extra_weight, np.float32))
    rows, entity = np.where(is_ambiguous[owner], [np.arange(len(owner)), pairs.entity], -1)
    selective = selective_context(kb.text_odds.overlap(entity, words, owner), words.sizes[owner])
    return {
        "near_overlap": np.sqrt(kb.text_words.overlap(entity, words, owner)),
        "near_selective": selective * is_ambiguous[owner],
        "near_name": extra.overlap(rows, words, owner),
    }


def _words_around(text: str, name: Name) -> list[int]:
    return content_codes(" ".join([text[max(0, start - _NEAR) : end + _NEAR] for start, end in name.spans[:3]]))


def _is_in_headline(text: str, name: Name) -> bool:
    """Whether it is in capitals, and either too long for most acronyms or among other capitals."""
    start, end = name.spans[0]
    return name.text.isupper() and (len(name.key) > 4 or text[max(0, start - 12) : end + 12].isupper())


def _is_first_word(name: Name, title: str) -> bool:
    """Whether the name is only the first word of an entity's title, which many others may share."""
    first, _, rest = title.partition(" ")
    return first.lower() == name.text.lower() and rest[:1].isalnum()
