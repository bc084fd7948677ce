"""What one run on authors leaves for the next: who had which number, and the corrections.

New papers change how rare each name is and who its coauthors are, so every mention is clustered again.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.labels import Given, as_given
from sameas.clustering.domains.authors.encoding.collection import Collection
from sameas.clustering.domains.authors.encoding.mentions import written_names
from sameas.clustering.state.ledger import Identities, text_hashes
from sameas.clustering.state.stored import Revision, Stored
from sameas.formats.arrays import encoded, to_numpy
from sameas.runtime.hashing import looked_up, mixed
from sameas.runtime.ragged import occurrence

_TEXTS = ("id", "name", "title")
# Ids alone will not do: an export without keys is numbered, and a paper added at its top renumbers the rest.
_KNOWN_BY = (_TEXTS, ("name", "title"), ("id", "name"), ("id", "title"))


def mention_texts(collection: Collection) -> pa.Table:
    """All that is stored of each mention."""
    rows, columns = collection.rows, collection.columns
    texts = (rows.ids, written_names(rows.table, columns), rows.text(columns.title or ""))
    return pa.table(dict(zip(_TEXTS, texts, strict=True)))


def compare(collection: Collection, stored: Stored) -> Revision:
    stored_row, is_changed = _recognised(mention_texts(collection), stored.table)
    place = np.full(len(stored.table) + 1, -1)  # the last is for mentions that are new
    place[stored_row] = np.arange(len(stored_row))

    def pairs(name: str) -> Given | None:
        """They are stored as places. A mention that has gone gets an empty id, which no row has."""
        listed = [[collection.rows.name_of(at) if at >= 0 else "" for at in place[pair]] for pair in links[name]]
        return as_given(listed, f"the state's {name} pairs") if listed else None

    def identities(chosen: np.ndarray) -> Identities:
        return identities_of(stored.table).take(chosen)

    links, is_replaced = stored.manifest["links"], np.zeros(len(stored_row), bool)
    return Revision(stored_row, is_changed, is_replaced, Links(pairs("must_link"), pairs("cannot_link")), identities)


def identities_of(mentions: pa.Table) -> Identities:
    """A mention that has been away is known by its name and title; or without a title, by its name and id."""
    row_id, name, title = (text_hashes(mentions[column]) for column in _TEXTS)
    keys = mixed(name, title, np.where(title == 0, row_id, 0))
    return Identities(mixed(keys, occurrence(keys)))


def _recognised(mentions: pa.Table, stored: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Each mention's place among the stored ones, or -1; and whether it was found with another name or title."""
    count = len(mentions)
    texts = {
        column: pa.chunked_array([*mentions[column].chunks, *stored[column].chunks], mentions[column].type)
        for column in _TEXTS
    }
    codes = {column: encoded(values)[0] for column, values in texts.items()}
    titled = to_numpy(pc.binary_length(texts["title"])) > 0
    stored_row, is_open = np.full(count, -1), np.ones(len(titled), bool)
    for columns in _KNOWN_BY:
        rows = np.flatnonzero(is_open if "id" in columns else is_open & titled)
        now, before = rows[rows < count], rows[rows >= count]
        wanted, keys = (mixed(*(codes[column][some] for column in columns)) for some in (now, before))
        wanted, keys = mixed(wanted, occurrence(wanted)), mixed(keys, occurrence(keys))  # equals pair off in order
        order = np.argsort(keys)
        found = looked_up(keys[order], before[order], wanted, -1)
        now, found = now[found >= 0], found[found >= 0]
        stored_row[now], is_open[now], is_open[found] = found - count, False, False
    now = np.flatnonzero(stored_row >= 0)
    name, title = (codes[column][now] != codes[column][count + stored_row[now]] for column in ("name", "title"))
    is_changed = np.zeros(count, bool)
    is_changed[now] = name | title
    return stored_row, is_changed
