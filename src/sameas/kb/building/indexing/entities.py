"""Numbering the entities, merging their rows, and settling their popularity."""

from collections import defaultdict
from contextlib import ExitStack
from itertools import count as counter

import numpy as np
import pyarrow as pa

from sameas.formats.arrays import floats, from_numpy, string_array, to_numpy
from sameas.kb.building.entity_words import whole_text
from sameas.kb.building.indexing.draft import Draft, chunks, numbered, spans_of, trie_of
from sameas.kb.store.bags import Strings
from sameas.kb.store.segment import ENTITY_STRINGS, array_writer, id_code, ragged_writer, save, type_code
from sameas.kb.workspace import Step, feature_columns
from sameas.runtime.progress import task
from sameas.runtime.ragged import opens_run, starts
from sameas.text.words import fold

MOST_POPULAR, _BEST_CONNECTED = 3000, 1500
_TEXT_BYTES = 1 << 20


def assign_numbers(draft: Draft, step: Step) -> None:
    with task("Numbering the entities"):
        named = "SELECT id FROM given_entities WHERE id <> '' AND NOT contains(id, chr(0)) AND name <> ''"
        ids = trie_of(draft, f"{named} EXCEPT SELECT id FROM given_dropped")
        draft.save("ids", ids)
        step.write("ids", numbered(ids.iteritems()))
    step.facts["entities"] = len(ids)


def first_values(owner: np.ndarray, column: pa.ChunkedArray, size: int) -> pa.ChunkedArray:
    """Each owner's first value that is not null, given sorted owners."""
    given = np.flatnonzero(to_numpy(column.is_valid()))
    given = given[opens_run(owner[given])]
    chosen = np.full(size, -1)
    chosen[owner[given]] = given
    return column.take(from_numpy(chosen, chosen >= 0))


def merge_rows(draft: Draft, step: Step) -> None:
    """Merge the rows of each id, each column taking its first value, and write the entities' arrays."""
    size = draft.facts["entities"]
    type_numbers: dict[str, int] = defaultdict(counter().__next__)
    types, popularity, described = np.zeros(size, np.int32), np.zeros(size), np.zeros(size, bool)
    word_counts = np.load(draft.work.step_folder("words.sort_counted_words") / "sizes.npy")
    has_text = word_counts > 0
    with draft.connect("ids") as database, ExitStack() as stack:
        features = feature_columns(database, "given_entities")
        words = [f"nullif(e.{name}, '') AS {name}" for name in ("id", "type", "text", *ENTITY_STRINGS)]
        amounts = [f"e.{column} AS feature_{n}" for n, column in enumerate(features.values())]
        query = f"""
            SELECT ids.number, {", ".join(words + amounts)}, e.popularity FROM given_entities e
            JOIN own_ids ids ON ids.text = e.id
            JOIN (SELECT origin, row_number() OVER (ORDER BY origin) AS file
                  FROM (SELECT DISTINCT origin FROM given_entities)) files ON files.origin IS NOT DISTINCT FROM e.origin
            ORDER BY ids.number, files.file, e.file_row_number"""
        write = {n: stack.enter_context(ragged_writer(draft.folder, n, utf8=np.uint8)) for n in ENTITY_STRINGS}
        write_codes = stack.enter_context(array_writer(draft.folder, "id_code", np.int32))
        # The stored array has at least one column, which is NaN if there are no features.
        write_numbers = stack.enter_context(array_writer(draft.folder, "numbers", np.float32, (max(len(features), 1),)))
        for start, stop, rows in chunks(database, query, size, "Merging the entities", 1024):
            owner = to_numpy(rows["number"]) - start
            merged = {name: first_values(owner, rows[name], stop - start) for name in rows.column_names[1:]}
            cells = {n: [cell or "" for cell in merged[n].to_pylist()] for n in ("id", "type", "text", *ENTITY_STRINGS)}
            for name in ENTITY_STRINGS:
                write[name](*vars(Strings.of(cells[name])).values())
            write_codes(np.array([id_code(id) for id in cells["id"]]))
            columns = [floats(merged[f"feature_{n}"]) for n in range(len(features))]
            write_numbers(np.stack(columns or [np.full(stop - start, np.nan)], 1))
            types[start:stop] = [type_numbers[name] for name in cells["type"]]
            popularity[start:stop] = floats(merged["popularity"])
            has_text[start:stop] |= list(map(bool, cells["text"]))
            described[start:stop] = list(map(bool, cells["description"]))
            _write_texts(step, start, list(map(whole_text, cells["description"], cells["text"])), word_counts)
    draft.save("has_text", has_text)
    type_names = sorted(type_numbers)
    draft.save("type", np.argsort([type_numbers[name] for name in type_names]).astype(np.int32)[types])
    draft.save("type_names", Strings.of(type_names))
    draft.save("type_code", np.array([type_code(name) for name in type_names], np.int32))
    save(popularity, step.folder, "popularity")
    step.facts |= {"texts": int((described | has_text).sum()), "numeric_columns": list(features)}


def _write_texts(step: Step, start: int, texts: list[str], word_counts: np.ndarray) -> None:
    """Write a row for every entity, in files of about equal work. Each file is one job for a later stage."""
    work = [len(text) + 20 for text in texts] + 2 * word_counts[start : start + len(texts)].astype(np.int64)
    for begin, end in spans_of(starts(work), _TEXT_BYTES):
        entities = from_numpy(np.arange(start + begin, start + end, dtype=np.int32))
        step.write("texts", pa.Table.from_arrays([entities, string_array(texts[begin:end])], ["entity", "text"]))


def write_popularity(draft: Draft, step: Step) -> None:
    """A missing popularity is the median of the given ones; or, if none is given, the number of neighbours."""
    given = np.load(draft.work.step_folder("entities.merge_rows") / "popularity.npy")
    degree, rated = np.diff(draft.array("graph.first")), ~np.isnan(given)
    popularity, usual, unit = degree.astype(float), None, 1.0
    if rated.any():
        usual = float(np.median(given[rated]))
        popularity = np.where(rated, given, usual)
        # The alias prior adds 1 to each popularity. That would swamp fractions, so they are scaled up.
        if 0 < popularity.max() <= 1:
            unit = max(float(popularity[popularity > 0].min()), 1e-12)
            popularity /= unit
    draft.save("popularity", popularity.astype(np.float32))
    draft.save("rated", rated)
    popular = np.argsort(-popularity, kind="stable")[:MOST_POPULAR].copy()
    prominent = {*popular.tolist(), *np.argsort(-degree, kind="stable")[:_BEST_CONNECTED].tolist()}
    names = draft.load(Strings, "name")
    draft.save("prominent", Strings.of(["\n".join(sorted({fold(names[entity]) for entity in prominent}))]))
    least = float(popularity[popular[-1]]) if len(popular) == MOST_POPULAR else 0.0
    step.facts["popularity"] = {"usual": usual, "unit": unit, "prominent": least}
