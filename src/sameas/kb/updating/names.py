"""Adding and removing aliases, and keeping the name index in step with the entities."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from sameas.kb.store.layers import Keys, Patched
from sameas.kb.store.names import BRAND_SOURCE, OWN_NAME, Postings, key_words, own_names, source_bits
from sameas.kb.store.segment import Segment
from sameas.kb.store.spelling import SpellingIndex
from sameas.kb.updating.changes import Changes, Row, place
from sameas.kb.updating.edit import Edit, report_absent, with_entities
from sameas.runtime.parallel import spans
from sameas.runtime.progress import notes
from sameas.runtime.ragged import gather, offsets, sizes
from sameas.text.words import fold, spelling_code

PostingMap = dict[tuple[int, int], dict[int, tuple[float, int]]]
"""For a key and an entity: the count and the sources of each spelling."""


class _Alias(NamedTuple):
    name: str
    entity: int
    uses: float | None
    is_from_table: bool
    source: str


def change(
    edit: Edit, changes: Changes, before: Segment, gone: np.ndarray, changed: np.ndarray, rated: np.ndarray
) -> None:
    """Read the postings of every key that the update touches, change them, and store them again."""
    kb, keys = edit.kb, edit.overlay.keys("names.keys")
    renamed = {int(entity): row["name"] for entity, row in zip(changed, changes.entities, strict=True) if "name" in row}
    added = _added_aliases(kb, changes, renamed)
    sources = edit.facts["alias_sources"]
    sources += sorted({alias.source for alias in added} - set(sources))
    bits = source_bits(sources)

    added_keys, new_keys = _number_keys(keys, [fold(alias.name) for alias in added])
    removed = [
        (row, keys.get(fold(row["alias"] or ""), -1), entity)
        for row, (entity,) in with_entities(before, changes.removed_aliases, "id", removing=True)
    ]
    named = [*added_keys, *(key for _, key, _ in removed if key >= 0)]
    touched = np.unique(np.array(named + _keys_of(edit, np.union1d(gone, rated)), np.int64))

    postings = _read_postings(kb, touched[touched < len(keys)])
    had = _triples(postings)
    report_absent([row for row, key, entity in removed if (key, entity) not in postings], "alias")
    _strip(postings, set(gone.tolist()), renamed, OWN_NAME | bits.get(BRAND_SOURCE, 0))
    _remove(postings, removed)
    _add(postings, added, added_keys, bits)
    _recount(edit, had, _triples(postings))
    _store(edit, touched, postings, new_keys)
    _count_occurrences(edit, changes)


def _added_aliases(kb: Segment, changes: Changes, renamed: dict[int, str]) -> list[_Alias]:
    aliases = [
        _Alias(name, entity, None, True, "names") for entity, full in renamed.items() for name in own_names(full)
    ]
    aliases += [
        _Alias(row["alias"], entity, row["count"], bool(row.get("place")), row["source"])
        for row, (entity,) in with_entities(kb, changes.aliases, "id")
    ]
    return [alias for alias in aliases if fold(alias.name)]


def _number_keys(keys: Keys, wanted: list[str]) -> tuple[list[int], list[str]]:
    """The number of each wanted key; and the new keys among them, in the order of their numbers."""
    known = {key: number for key in wanted if (number := keys.lasting_number(key)) is not None}
    new = sorted(set(wanted) - known.keys())
    numbers = known | {key: number for number, key in enumerate(new, len(keys))}
    return [numbers[key] for key in wanted], new


def _keys_of(edit: Edit, entities: np.ndarray) -> list[int]:
    """Every key that these entities have or had. There is no index from entities to keys, so all postings are read."""
    kb, base, found = edit.kb, edit.overlay.base.names, []
    wanted = np.zeros(len(kb.ids), bool)
    wanted[entities] = True
    if wanted[: len(edit.overlay.base.ids)].any():
        for start, stop in spans(len(base.entity), 1 << 22):
            found += (
                base.first.searchsorted(start + wanted[base.entity[start:stop]].nonzero()[0], "right") - 1
            ).tolist()
    if isinstance(kb.names.entity, Patched):
        moved = edit.overlay.parts["names.first.rows"]
        which, position = gather(kb.names.first, moved)
        found += moved[which[wanted[kb.names.entity[position]]]].tolist()
    return found


def _read_postings(kb: Segment, keys: np.ndarray) -> PostingMap:
    postings: PostingMap = defaultdict(dict)
    which, position = gather(kb.names.first, keys)
    columns = (
        part[position].tolist() for part in (kb.names.entity, kb.names.spelling, kb.names.count, kb.names.sources)
    )
    for key, entity, spelling, count, sources in zip(keys[which].tolist(), *columns, strict=True):
        postings[key, entity][spelling] = count, sources
    return postings


def _strip(postings: PostingMap, gone: set[int], renamed: dict[int, str], of_name: int) -> None:
    """Take out the removed entities, and the old names of the renamed unless another source gives them too.

    `of_name` are the bits of the sources that follow from an entity's name.
    """
    for (key, entity), found in postings.items():
        if entity in gone:
            found.clear()
        elif entity in renamed:
            postings[key, entity] = {s: (uses, bit & ~of_name) for s, (uses, bit) in found.items() if bit & ~of_name}


def _remove(postings: PostingMap, removed: list[tuple[Row, int, int]]) -> None:
    for row, key, entity in removed:
        own = {spelling: (0.0, OWN_NAME) for spelling, (_, bit) in postings[key, entity].items() if bit & OWN_NAME}
        postings[key, entity] = own
        if own:
            notes.warning(f"{place(row)}: {row['alias']!r} is the entity's name, and stays. Give it another name.")


def _add(postings: PostingMap, aliases: list[_Alias], keys: list[int], bits: dict[str, int]) -> None:
    totals = defaultdict[tuple[int, int, int], float](float)
    for alias, key in zip(aliases, keys, strict=True):
        spellings, spelling = postings[key, alias.entity], spelling_code(alias.name)
        uses, bit = spellings.get(spelling, (0.0, 0))
        # Counts within one update add up. A table's count replaces the KB's, but a dump's can only raise it.
        if alias.uses is not None:
            totals[key, alias.entity, spelling] += alias.uses
            uses = max(totals[key, alias.entity, spelling], 0 if alias.is_from_table else uses)
        spellings[spelling] = uses, bit | bits[alias.source]


def _triples(postings: PostingMap) -> set[tuple[int, int, int]]:
    return {(key, entity, spelling) for (key, entity), spellings in postings.items() for spelling in spellings}


def _recount(edit: Edit, had: set[tuple[int, int, int]], has: set[tuple[int, int, int]]) -> None:
    edit.count("aliases", len(has - had), len(had - has))
    gained = Counter(entity for _, entity, _ in has)
    gained.subtract(entity for _, entity, _ in had)
    entities = np.array([entity for entity, count in gained.items() if count], np.int64)
    edit.overlay.set("alias_count", entities, edit.kb.alias_count[entities] + [gained[e] for e in entities.tolist()])


def _store(edit: Edit, touched: np.ndarray, changed: PostingMap, new_keys: list[str]) -> None:
    listed = [
        (*pair, uses, spelling, bit) for pair, found in changed.items() for spelling, (uses, bit) in found.items()
    ]
    rows = np.array(listed, float).reshape(-1, 5)
    kb, overlay, keys = edit.kb, edit.overlay, edit.overlay.keys("names.keys")
    key, entity, spelling, sources = rows[:, [0, 1, 3, 4]].astype(np.int64).T
    postings, popularity = Postings(key, entity, rows[:, 2], spelling, sources).ranked(kb.popularity[entity])
    which = touched.searchsorted(postings.key)
    first, standing = offsets(which, len(touched)), np.zeros(len(touched))
    np.maximum.at(standing, which, popularity)
    overlay.set_rows(
        "names.first", touched, first, postings.entity, postings.count, postings.spelling, postings.sources
    )
    overlay.set("names.standing", touched, standing)

    empty = touched[sizes(first, np.arange(len(touched))) == 0]
    removed = keys.removed.difference(touched.tolist()).union(empty.tolist())
    if new_keys or removed != keys.removed:
        added = keys.added_keys() + new_keys
        first_word, word, stemmed = key_words(added)
        overlay.set_keys("names.keys", added, removed)
        overlay.set_spellings(SpellingIndex.of(stemmed, like=overlay.base.names.spellings))
        overlay.set_rows("names.first_word", len(keys.base) + np.arange(len(added)), first_word, word)
        for name in ("names.occurrences", "names.linked"):
            overlay.set(name, len(keys) + np.arange(len(new_keys)), 0)


def _count_occurrences(edit: Edit, changes: Changes) -> None:
    """An update counts occurrences in only its own few pages, so they are used only for keys that have no counts."""
    names, totals = edit.kb.names, defaultdict[int, np.ndarray](lambda: np.zeros(2))
    for row in changes.occurrences:
        if (key := names.keys.get(fold(row["alias"] or ""))) is not None and not names.occurrences.item(key):
            totals[key] += (row["occurrences"] or 0, row["linked"] or 0)
    if totals:
        for name, values in zip(("occurrences", "linked"), np.array(list(totals.values())).T, strict=True):
            edit.overlay.set(f"names.{name}", np.array(list(totals)), values)
