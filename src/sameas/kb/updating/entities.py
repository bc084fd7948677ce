"""Adding, changing and removing entities."""

import numpy as np

from sameas.errors import SameasError
from sameas.kb.building.indexing.entities import MOST_POPULAR
from sameas.kb.store.segment import ENTITY_BAGS, ENTITY_STRINGS, id_code, type_code
from sameas.kb.updating.changes import Changes, Row, place
from sameas.kb.updating.edit import Edit, with_entities
from sameas.runtime.progress import notes
from sameas.runtime.ragged import gather
from sameas.text.words import fold


def change(edit: Edit, changes: Changes) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the removed entities, and of those in `changes.entities`, in their order.

    Removing comes first, so an entity that is in both starts afresh.
    """
    kb, ids = edit.kb, edit.overlay.keys("ids")
    gone = {number for _, (number,) in with_entities(kb, changes.removed_entities, "id", removing=True)}
    added, numbers, fresh = ids.added_keys(), [], set()
    for row in list(changes.entities):
        number = ids.lasting_number(row["id"])
        is_new = number is None or number in ids.removed or number in gone
        if is_new and "name" not in row:
            if row.get("place"):
                raise SameasError(
                    f"{place(row)}: the KB has no entity {row['id']!r}. Correct the id, or give a name to add it."
                )
            changes.entities.remove(row)
            continue
        if number is None:
            number = len(ids.base) + len(added)
            added.append(row["id"])
        if not is_new and not row.get("place") and kb.rated.item(number):
            row.pop("popularity", None)  # a count from a few pages of a dump would be far too low
        numbers.append(number)
        if is_new:
            fresh.add(number)
    if gone or fresh:
        edit.overlay.set_keys("ids", added, (ids.removed | gone) - fresh)
        _blank(edit, np.array(sorted(gone | fresh)), np.array(sorted(fresh - gone), np.int64))
    changed = np.array(numbers, np.int64)
    if numbers:
        _fill(edit, changes.entities, changed)
    edit.count("entities", len(fresh), len(gone))
    edit.done["entities_changed"] = len(numbers) - len(fresh)
    return np.array(sorted(gone), np.int64), changed


def _blank(edit: Edit, entities: np.ndarray, new: np.ndarray) -> None:
    """Reset the entities. `new` ones also get empty bags and edges; those of removed ones are emptied later."""
    for name in ENTITY_STRINGS:
        edit.set_strings(name, entities, [""] * len(entities))
    untyped = _type_numbers(edit, [""])[0]
    for name, value in {"type": untyped, "popularity": 0, "rated": False, "has_text": False, "numbers": np.nan}.items():
        edit.overlay.set(name, entities, value)
    for name in ("alias_count", "graph.searched"):
        edit.overlay.set(name, new, 0)
    for name in (*ENTITY_BAGS, "relations", "graph"):
        edit.overlay.clear_rows(f"{name}.first", new)


def _type_numbers(edit: Edit, types: list[str]) -> list[int]:
    numbers, distinct = edit.labels("type_names", types), sorted(set(types))
    rows = np.array([numbers[name] for name in distinct])
    edit.overlay.set("type_code", rows, [type_code(name) for name in distinct])
    return [numbers[name] for name in types]


def _given(rows: list[Row], entities: np.ndarray, column: str) -> tuple[np.ndarray, list]:
    chosen = [number for number, row in enumerate(rows) if column in row]
    return entities[chosen], [rows[number][column] for number in chosen]


def _fill(edit: Edit, rows: list[Row], entities: np.ndarray) -> None:
    edit.overlay.set("id_code", entities, [id_code(row["id"]) for row in rows])
    for name in ENTITY_STRINGS:
        edit.set_strings(name, *_given(rows, entities, name))
    typed, types = _given(rows, entities, "type")
    edit.overlay.set("type", typed, _type_numbers(edit, types))
    rated, popularity = _given(rows, entities, "popularity")
    edit.overlay.set("rated", rated, True)
    edit.overlay.set("popularity", rated, np.minimum(np.array(popularity) / edit.facts["popularity"]["unit"], 1e38))
    columns, numbers = edit.facts["numeric_columns"], edit.kb.numbers[entities].copy()
    for values, row in zip(numbers, rows, strict=True):
        values[: len(columns)] = [row["numbers"].get(name, old) for name, old in zip(columns, values, strict=False)]
    edit.overlay.set("numbers", entities, numbers)
    if unused := sorted({name for row in rows for name in row["numbers"]} - set(columns)):
        notes.info(f"Not used: {', '.join(map(repr, unused))}. Only a build can give a KB new numeric columns.")


def fill_popularity(edit: Edit, changed: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Give entities without a popularity the one that a build would. Returns all whose popularity may have changed."""
    kb, scale = edit.kb, edit.facts["popularity"]
    entities = np.union1d(changed, ends) if scale["usual"] is None else changed
    unrated = entities[~kb.rated[entities]]
    if scale["usual"] is None:
        which, position = gather(kb.graph.first, unrated)
        edit.overlay.set("popularity", unrated, np.bincount(which, kb.graph.is_stated(position), len(unrated)))
    else:
        edit.overlay.set("popularity", unrated, scale["usual"] / scale["unit"])
    kb = edit.kb
    if len(notable := changed[kb.popularity[changed] >= scale["prominent"]]):
        prominent = {*kb.prominent[0].split("\n"), *(fold(kb.name[entity]) for entity in notable[:MOST_POPULAR])}
        edit.set_strings("prominent", np.zeros(1), ["\n".join(sorted(prominent - {""}))])
    return entities
