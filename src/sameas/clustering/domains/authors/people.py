"""One row for each person."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.domains.authors.encoding.collection import Collection
from sameas.clustering.domains.authors.encoding.mentions import written_names
from sameas.clustering.domains.authors.encoding.name_keys import block_of
from sameas.clustering.domains.authors.evidence.rarity import Counts
from sameas.clustering.results.representatives import listed_rows
from sameas.formats.arrays import encoded, from_numpy, string_array, string_scalar, to_numpy
from sameas.runtime.ragged import Lists, ranks
from sameas.text.cells import fold_cells
from sameas.text.languages import missing_values

_MOST_LISTED = {"spellings": 10, "venue": 3, "affiliation": 3, "orcid": 1}


def people_table(collection: Collection, clusters: np.ndarray, confidence: np.ndarray) -> pa.Table:
    """In order of `cluster`. `confidence` is the mean over a person's mentions."""
    rows, used, is_used = collection.rows, collection.columns.used, np.bincount(clusters) > 0
    person = (np.cumsum(is_used) - 1)[clusters]
    mentions = np.bincount(person)
    names = written_names(rows.table, collection.columns)
    keys = to_numpy(collection.mentions["name_key"])
    columns = {
        "cluster": from_numpy(np.flatnonzero(is_used)),
        "name": _commonest(person, names, 1, preferred=keys != block_of(keys)),
        "spellings": _commonest(person, names, _MOST_LISTED["spellings"]),
        "mentions": from_numpy(mentions),
    }
    if "year" in used:
        year = to_numpy(collection.mentions["year"]).astype(np.int64)
        first, last = np.full(len(mentions), 9999), np.zeros(len(mentions), np.int64)
        np.minimum.at(first, person[year > 0], year[year > 0])
        np.maximum.at(last, person, year)
        columns |= {"first_year": from_numpy(first, last > 0), "last_year": from_numpy(last, last > 0)}
    for role, header in (("venue", "venues"), ("affiliation", "affiliations"), ("orcid", "orcid")):
        if role in used:
            columns[header] = _commonest(person, _without_placeholders(rows.text(used[role])), _MOST_LISTED[role])
    columns["confidence"] = from_numpy((np.bincount(person, confidence) / mentions).round(3))
    return pa.table(columns | {"ids": listed_rows(rows, person)})


def _without_placeholders(texts: pa.Array) -> pa.Array:
    numbers, distinct = encoded(texts)
    cells = distinct.to_pylist()
    kept = ["" if folded in missing_values() else cell for cell, folded in zip(cells, fold_cells(cells), strict=True)]
    return string_array(kept).take(from_numpy(numbers))


def _commonest(person: np.ndarray, texts: pa.Array, most: int, preferred: np.ndarray | None = None) -> pa.Array:
    """Each person's most frequent texts, joined by " | ". Ties go to the longer."""
    numbers, distinct = encoded(pc.utf8_trim_whitespace(texts))
    length, rank = to_numpy(pc.utf8_length(distinct)), to_numpy(pc.rank(distinct))
    is_preferred = np.zeros(len(distinct), bool)
    if preferred is not None:
        is_preferred[numbers[preferred]] = True
    pairs, counts = Counts.of((person.astype(np.int64) << 32 | numbers)[length[numbers] > 0])
    owner, text = pairs >> 32, pairs & 0xFFFFFFFF
    order = np.lexsort((rank[text], -length[text], -counts, ~is_preferred[text], owner))
    order = order[ranks(owner[order]) < most]
    start = Lists.from_owners(owner[order], text, int(person.max(initial=-1)) + 1).start
    lists = pa.ListArray.from_arrays(from_numpy(start.astype(np.int32)), distinct.take(from_numpy(text[order])))
    return pc.binary_join(lists, string_scalar(" | "))
