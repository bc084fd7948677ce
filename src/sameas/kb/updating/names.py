"""Adding and removing aliases, and following the entities' names and popularity."""

from collections import Counter, defaultdict

import numpy as np

from sameas.kb.sources.tables.catalogues import BRAND_SOURCE
from sameas.kb.store.layers import Patched
from sameas.kb.store.names import OWN_NAME, Postings, key_words, own_names, source_bits
from sameas.kb.store.segment import Segment
from sameas.kb.store.spelling import SpellingIndex
from sameas.kb.updating.changes import Changes, place
from sameas.kb.updating.edit import Edit, report_absent, with_entities
from sameas.runtime.parallel import spans
from sameas.runtime.progress import notes
from sameas.runtime.ragged import gather, offsets, sizes
from sameas.text.words import fold, spelling_code

Filed = dict[tuple[int, int], dict[int, tuple[float, int]]]
"""For a key and an entity: the count and the sources of each spelling."""


def change(
    edit: Edit, changes: Changes, before: Segment, gone: np.ndarray, changed: np.ndarray, rated: np.ndarray
) -> None:
    kb, keys = edit.kb, edit.overlay.keys("names.keys")
    renamed = {int(entity): row["name"] for entity, row in zip(changed, changes.entities, strict=True) if "name" in row}
    given = [(name, entity, None, True, "names") for entity, full in renamed.items() for name in own_names(full)]
    given += [
        (row["alias"], e, row["count"], bool(row.get("place")), row["source"])
        for row, (e,) in with_entities(kb, changes.aliases, "id")
    ]
    given = [alias for alias in given if fold(alias[0])]
    sources = edit.facts["alias_sources"]
    sources += sorted({source for *_, source in given} - set(sources))
    bits = source_bits(sources)

    new_keys = sorted({key for name, *_ in given if keys.number_ever(key := fold(name)) is None})
    numbers = {key: number for number, key in enumerate(new_keys, len(keys))}
    numbered = [numbers[key] if (key := fold(name)) in numbers else keys.number_ever(key) for name, *_ in given]
    unwanted = with_entities(before, changes.removed_aliases, "id", removing=True)
    unwanted_keys = [keys.get(fold(row["alias"] or ""), -1) for row, _ in unwanted]
    touched = np.unique(np.array([*numbered, *unwanted_keys, *_keys_of(edit, np.union1d(gone, rated))], np.int64))
    touched = touched[touched >= 0]

    filed = _filed(kb, touched[touched < len(keys)])
    had = {(*pair, spelling) for pair, spellings in filed.items() for spelling in spellings}
    report_absent(
        [row for (row, (e,)), key in zip(unwanted, unwanted_keys, strict=True) if (key, e) not in filed], "alias"
    )
    _strip(filed, set(gone.tolist()), renamed, OWN_NAME | bits.get(BRAND_SOURCE, 0))
    for (row, (entity,)), key in zip(unwanted, unwanted_keys, strict=True):
        own = {spelling: (0.0, OWN_NAME) for spelling, (_, bit) in filed[key, entity].items() if bit & OWN_NAME}
        filed[key, entity] = own
        if own:
            notes.warning(f"{place(row)}: {row['alias']!r} is the entity's name, and stays. Give it another name.")
    counts = Counter[tuple[int, int, int]]()
    for (name, entity, count, in_table, source), number in zip(given, numbered, strict=True):
        assert number is not None
        spelling = spelling_code(name)
        uses, bit = filed[number, entity].get(spelling, (0.0, 0))
        # The counts of one update add up. A table's replace the KB's; those in a few pages of a dump only raise it.
        if count is not None:
            counts[number, entity, spelling] += count
            uses = max(counts[number, entity, spelling], 0 if in_table else uses)
        filed[number, entity][spelling] = uses, bit | bits[source]

    rows = [(*pair, uses, spelling, bit) for pair, found in filed.items() for spelling, (uses, bit) in found.items()]
    has = {(key, entity, spelling) for key, entity, _, spelling, _ in rows}
    edit.count("aliases", len(has - had), len(had - has))
    gained = Counter(entity for _, entity, _ in has)
    gained.subtract(entity for _, entity, _ in had)
    entities = np.array([entity for entity, count in gained.items() if count], np.int64)
    edit.overlay.set("alias_count", entities, kb.alias_count[entities] + [gained[e] for e in entities.tolist()])
    _store(edit, touched, np.array(rows, float).reshape(-1, 5), new_keys)
    _count_occurrences(edit, changes)


def _keys_of(edit: Edit, entities: np.ndarray) -> list[int]:
    """Every key that these entities have or had. No index goes that way, so all postings are read."""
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


def _filed(kb: Segment, keys: np.ndarray) -> Filed:
    filed: Filed = defaultdict(dict)
    which, position = gather(kb.names.first, keys)
    columns = (
        part[position].tolist() for part in (kb.names.entity, kb.names.spelling, kb.names.count, kb.names.sources)
    )
    for key, entity, spelling, count, sources in zip(keys[which].tolist(), *columns, strict=True):
        filed[key, entity][spelling] = count, sources
    return filed


def _strip(filed: Filed, gone: set[int], renamed: dict[int, str], of_name: int) -> None:
    """Take out the removed entities, and the old names of the renamed unless another source gives them too.

    `of_name` are the bits of the sources that follow from an entity's name.
    """
    for (key, entity), found in filed.items():
        if entity in gone:
            found.clear()
        elif entity in renamed:
            filed[key, entity] = {s: (uses, bit & ~of_name) for s, (uses, bit) in found.items() if bit & ~of_name}


def _store(edit: Edit, touched: np.ndarray, rows: np.ndarray, new_keys: list[str]) -> None:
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
    """A source's counts are of its own few pages, so they are taken only for keys that have none."""
    names, totals = edit.kb.names, defaultdict[int, np.ndarray](lambda: np.zeros(2))
    for row in changes.occurrences:
        if (key := names.keys.get(fold(row["alias"] or ""))) is not None and not names.occurrences.item(key):
            totals[key] += (row["occurrences"] or 0, row["linked"] or 0)
    if totals:
        for name, values in zip(("occurrences", "linked"), np.array(list(totals.values())).T, strict=True):
            edit.overlay.set(f"names.{name}", np.array(list(totals)), values)
