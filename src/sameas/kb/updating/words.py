"""The bags of words of the changed entities, weighed by the base's and the update's frequencies."""

import numpy as np

from sameas.kb.building import entity_words
from sameas.kb.store.graph import MENTIONS, HalfEdges
from sameas.kb.store.layers import places
from sameas.kb.store.segment import Segment
from sameas.kb.store.vocabulary import Vocabulary
from sameas.kb.updating import edges
from sameas.kb.updating.changes import Changes
from sameas.kb.updating.edit import Edit, with_entities


def change(
    edit: Edit, changes: Changes, before: Segment, gone: np.ndarray, changed: np.ndarray, ends: np.ndarray
) -> None:
    kb = edit.kb
    named = changed[np.array(["name" in row for row in changes.entities], bool)]
    edit.overlay.set_ragged(
        "name_words", named, entity_words.name_bags([kb.name[entity] for entity in named], kb.names)
    )
    kb, entities = edit.kb, np.union1d(ends, kb.graph.stated(named)[1])
    uses = entity_words.neighbour_uses(kb.graph, kb.name_words, entities)
    vocabulary = _with_new(kb.neighbour_vocabulary, uses, entities >= len(edit.overlay.base.ids))
    size = max(edit.facts["counts"]["entities"], 1)
    edit.overlay.set_ragged(
        "neighbour_words", entities, entity_words.neighbour_bags(len(entities), uses, vocabulary, size)
    )
    _change_texts(edit, changes, before, gone, changed)


def _with_new(known: Vocabulary, uses: entity_words.Uses, is_new: np.ndarray) -> Vocabulary:
    """The base's frequencies plus the update's. An entity of the base is counted again only for words that are new."""
    owner, word, count = uses
    counted = is_new[owner] | (places(known.word, word) < 0)
    return known.including(Vocabulary.of(word[counted], count[counted]), word)


def _change_texts(edit: Edit, changes: Changes, before: Segment, gone: np.ndarray, changed: np.ndarray) -> None:
    kb, words = edit.kb, with_entities(edit.kb, changes.words, "id")
    long = {int(entity): row["text"] for entity, row in zip(changed, changes.entities, strict=True) if "text" in row}
    with_text = np.array(sorted({*long, *(entity for _, (entity,) in words)}), np.int64)
    # The KB keeps only the words of a long text, so an entity that has one is not re-weighed for a new description.
    short = changed[np.array([bool({"description", "name"} & row.keys()) for row in changes.entities], bool)]
    entities = np.unique(np.concatenate([with_text, short[~kb.has_text[short]], gone]))
    edit.overlay.set("has_text", with_text, True)
    texts = [entity_words.whole_text(kb.description[entity], long.get(entity, "")) for entity in entities.tolist()]
    known = entities[entities < len(before.ids)].tolist()
    had_text = sum(bool(before.description[entity]) or before.has_text.item(entity) for entity in known)
    edit.facts["counts"]["texts"] += (
        int((np.array(list(map(bool, texts)), bool) | np.isin(entities, with_text)).sum()) - had_text
    )

    owner, word = np.array([(entity, row["word"]) for row, (entity,) in words], np.int64).reshape(-1, 2).T
    counted = entities.searchsorted(owner), word, np.array([row["count"] for row, _ in words], float)
    uses = entity_words.text_uses(texts, counted, [kb.name[entity] for entity in entities.tolist()])
    is_new = entities >= len(edit.overlay.base.ids)
    vocabulary, total = (
        _with_new(kb.text_vocabulary, uses, is_new),
        edit.facts["text_words"] + uses[2][is_new[uses[0]]].sum(),
    )
    bags = entity_words.text_bags(len(entities), uses, vocabulary, max(edit.facts["counts"]["texts"], 1), total)
    edit.overlay.set_ragged("text_words", entities, bags[0])
    edit.overlay.set_ragged("text_odds", entities, bags[1])

    proper_names, given = edit.facts["proper_names"], edges.counted(kb, changes.mentions)
    unsearched = np.isin(entities, given[0])
    found = entity_words.mentions_in(
        edit.kb, np.where(unsearched, "", np.array(texts, object)).tolist(), entities, proper_names
    )
    earlier = [before.description[entity] for entity in known]
    stale = entity_words.mentions_in(before, earlier, np.array(known, np.int64), proper_names)
    _change_mentions(edit, edges.both_ways(MENTIONS, *stale).merged(), [found, given])


def _change_mentions(edit: Edit, stale: HalfEdges, fresh: list[edges.Counted]) -> None:
    """`stale` has the mentions in the old descriptions."""
    wanted = HalfEdges.joined([edges.both_ways(MENTIONS, *part) for part in fresh]).merged()

    def changed(halves: HalfEdges) -> HalfEdges:
        had = halves.counts[:, MENTIONS].sum()
        halves = edges.raised(edges.lowered(halves, stale, MENTIONS), wanted, MENTIONS)
        gained = (int(halves.counts[:, MENTIONS].sum()) - int(had)) // 2
        edit.tally("text_mentions", gained)
        return halves

    if len(ends := np.union1d(stale.owner, wanted.owner)):
        edges.rewrite(edit, ends, changed)
