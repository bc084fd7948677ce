"""Finding the rows of one version of a table in another: by their ids and their cells, never by position alone."""

import re
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from sameas.clustering.rows import Rows
from sameas.errors import SameasError
from sameas.formats.arrays import encoded
from sameas.formats.tables.layout import find_column

_NOT_A_LETTER = re.compile(r"[\W_]+")
_MOST_RENUMBERED = 0.1
_RANDOM_PAIRS, _FEWEST_PAIRS = 300, 3
_LEAST_LEAD = 0.4  # how much more often a decided pair beats a random one than loses to it


def named_by(rows: Rows, column: str | None) -> Rows:
    """The rows with this column's values as their ids, if they have it."""
    found = column and find_column(rows.columns, column)
    return replace(rows, ids=pc.utf8_trim_whitespace(rows.text(found))) if found and found != rows.id_column else rows


def fingerprints(rows: Rows, columns: Sequence[str]) -> list[str]:
    """For each row, eight hex digits a cell."""
    return [row.tobytes().hex() for row in _hashes(rows, columns).astype(">u4")]


def _hashes(rows: Rows, columns: Sequence[str]) -> np.ndarray:
    """[rows, columns], 0 where empty. Case, punctuation and leading zeros do not count, as spreadsheets change them."""
    hashes = np.zeros((len(rows), len(columns)), np.uint32)
    for place, column in enumerate(columns):
        numbers, distinct = encoded(rows.text(column))
        plain = (_NOT_A_LETTER.sub("", text.casefold()).lstrip("0") for text in distinct.to_pylist())
        hashes[:, place] = np.array([zlib.crc32(text.encode()) for text in plain], np.uint32)[numbers]
    return hashes


def by_id(rows: Rows, names: Sequence[str]) -> dict[str, int]:
    """The row of each name that just one row has."""
    rows, found = rows.knowing(names), {}
    for name in filter(rows.has, names):
        with suppress(SameasError):
            found[name] = rows.find(name, "")
    return found


def recognise(rows: Rows, columns: Sequence[str], known: Mapping[str, str], has_ids: bool) -> dict[str, int]:
    """The present row of each name in `known`, which holds fingerprints of `columns`.

    That is the row with its name and cells; or else one with its cells; or else one with its id and most of its cells.
    """
    present = [find_column(rows.columns, column) for column in columns]
    is_present, shared = np.array(list(map(bool, present)), bool), list(filter(None, present))
    if 2 * len(shared) < len(columns):
        return {}
    stored = {name: np.frombuffer(bytes.fromhex(digits), ">u4").astype(np.uint32) for name, digits in known.items()}
    namesakes = by_id(rows, list(known))
    if fingerprints(rows.take(np.array(list(namesakes.values()), int)), shared) == list(known.values()):
        return namesakes

    hashes, holders = _hashes(rows, shared), defaultdict(list)
    wanted = {name: cells[is_present].tobytes() for name, cells in stored.items()}
    for row, cells in enumerate(hashes):
        holders[cells.tobytes()].append(row)
    # Rows that are equal only because a column has gone are not copies of one another.
    copies = {name: holders[key] for name, key in wanted.items() if is_present.all() or len(holders[key]) == 1}
    found = {name: row for name, row in namesakes.items() if row in copies.get(name, ())}
    taken, unmoved = set(found.values()), len(found)
    for name in copies:
        free = [] if name in found or not stored[name].any() else [row for row in copies[name] if row not in taken]
        if free:
            found[name] = next((row for row in free if name.startswith(f"{rows.files[row].as_py()}:")), free[0])
            taken.add(found[name])
    if has_ids and len(found) - unmoved <= _MOST_RENUMBERED * unmoved:
        for name, row in namesakes.items():
            if name not in found and row not in taken and _is_edited(stored[name], is_present, hashes, row):
                found[name] = row
    return found


def _is_edited(cells: np.ndarray, is_present: np.ndarray, hashes: np.ndarray, row: int) -> bool:
    """Whether a row still has over half of these cells by IDF, so that a shared town or status counts for little."""
    counts, agrees = np.ones(len(cells)), np.zeros(len(cells), bool)
    counts[is_present] = np.maximum((hashes == cells[is_present]).sum(axis=0), 1)
    agrees[is_present] = hashes[row] == cells[is_present]
    idf = np.log((len(hashes) + 1) / counts) * (cells != 0)
    return bool(2 * idf[agrees].sum() > idf.sum())


def are_strangers(rows: Rows, columns: Sequence[str], pairs: np.ndarray) -> bool:
    """Whether these pairs of rows share hardly more words than random pairs do."""
    if len(pairs) < _FEWEST_PAIRS:
        return False

    def overlaps(some: np.ndarray) -> np.ndarray:
        taken = rows.take(some.ravel())
        cells = zip(*(taken.text(column).to_pylist() for column in columns), [""] * some.size, strict=True)
        words = [set(_NOT_A_LETTER.split(" ".join(row).casefold())) - {""} for row in cells]
        return np.array([len(a & b) / max(len(a | b), 1) for a, b in zip(words[::2], words[1::2], strict=True)])

    chance = overlaps(np.random.default_rng(0).integers(len(rows), size=(_RANDOM_PAIRS, 2)))
    return bool(np.sign(overlaps(pairs[:_RANDOM_PAIRS])[:, None] - chance).mean() < _LEAST_LEAD)
