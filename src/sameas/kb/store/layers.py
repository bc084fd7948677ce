"""A base's arrays and tries with an overlay's changes on top. They are read like the originals, and copy nothing."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, Literal

import marisa_trie
import numpy as np


def places(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each of `wanted` is in the sorted `known`, or -1."""
    if not len(known):
        return np.full(np.shape(wanted), -1)
    # Cast `wanted`, or NumPy would copy all of `known` to a common type.
    found = np.minimum(known.searchsorted(np.asarray(wanted).astype(known.dtype)), len(known) - 1)
    return np.where(known[found] == wanted, found, -1)


class Patched:
    """`base`, with `values` at the sorted `rows`, which may lie past its end. Without `rows`, they are appended."""

    def __init__(self, base: np.ndarray, values: np.ndarray, rows: np.ndarray | None = None) -> None:
        self.base, self.values, self._rows, self.dtype = base, values, rows, base.dtype
        length = len(base) + len(values) if rows is None else max(len(base), int(rows[-1]) + 1 if len(rows) else 0)
        self.shape = (length, *base.shape[1:])

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            rows, columns = index
            return self[rows][..., columns]
        if isinstance(index, slice):
            start, stop, step = index.indices(len(self))
            if self._rows is None and stop <= len(self.base):
                return self.base[start:stop:step]
            index = np.arange(start, stop, step)
        if not np.ndim(index):
            source, row = self._locate(index)
            return source[row]
        index = np.asarray(index)
        if index.dtype == bool:
            index = np.flatnonzero(index)
        place = index - len(self.base) if self._rows is None else places(self._rows, index)
        changed = place >= 0
        if len(self.base) and not changed.any():
            return self.base[index]
        found = np.empty(index.shape + self.shape[1:], self.dtype)
        found[changed], found[~changed] = self.values[place[changed]], self.base[index[~changed]]
        return found

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        whole = np.empty(self.shape, dtype or self.dtype)
        whole[: len(self.base)] = self.base
        whole[slice(len(self.base), None) if self._rows is None else self._rows] = self.values
        return whole

    def take(self, rows: np.ndarray, axis: Literal[0]) -> np.ndarray:
        return self[rows]

    def item(self, row: int) -> Any:
        source, row = self._locate(row)
        return source.item(row)

    def _locate(self, row: int) -> tuple[np.ndarray, int]:
        place = row - len(self.base) if self._rows is None else _place(self._rows, row)
        return (self.values, place) if place >= 0 else (self.base, row)


def _place(known: np.ndarray, wanted: int) -> int:
    found = int(known.searchsorted(wanted))
    return found if found < len(known) and known.item(found) == wanted else -1


class Moved:
    """The offsets of ragged rows after an update. The sorted `rows` were appended to the values, at offsets `first`.

    A row's end is no longer the next one's start, so this cannot be indexed: see `ragged.bounds`.
    """

    def __init__(self, base: np.ndarray, first: np.ndarray, rows: np.ndarray) -> None:
        self.base, self.first, self.rows = base, first, rows
        self._last, self._end = len(base) - 1, base.item(-1)

    def __len__(self) -> int:
        return max(self._last, self.rows.item(-1) + 1 if len(self.rows) else 0) + 1

    def bounds(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts, stops = self.base[np.minimum(rows, self._last)], self.base[np.minimum(rows + 1, self._last)]
        place = places(self.rows, rows)
        if (moved := place >= 0).any():
            starts[moved], stops[moved] = self._end + self.first[place[moved]], self._end + self.first[place[moved] + 1]
        return starts, stops

    def span(self, row: int) -> slice:
        if (place := _place(self.rows, row)) >= 0:
            return slice(self._end + self.first.item(place), self._end + self.first.item(place + 1))
        return slice(self.base.item(min(row, self._last)), self.base.item(min(row + 1, self._last)))


class Keys:
    """A trie with keys added and removed. A key keeps its number for good, and `len` counts the removed ones too."""

    def __init__(self, base: marisa_trie.Trie, added: marisa_trie.Trie, order: np.ndarray, removed: np.ndarray) -> None:
        """`order` gives the number in `added` of each key, in the order of adding."""
        self.base, self.added, self.order, self.removed = base, added, order, frozenset(removed.tolist())
        self._numbers = len(base) + order.argsort()

    def __len__(self) -> int:
        return len(self.base) + len(self.added)

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __getitem__(self, key: str) -> int:
        if (number := self.get(key)) is None:
            raise KeyError(key)
        return number

    def __iter__(self) -> Iterator[str]:
        return self.iterkeys()

    def added_keys(self) -> list[str]:
        return [self.added.restore_key(number) for number in self.order.tolist()]

    def lasting_number(self, key: str) -> int | None:
        """The key's number, even if the key was removed."""
        if (number := self.base.get(key)) is None and (place := self.added.get(key)) is not None:
            return self._numbers.item(place)
        return number

    def get(self, key: str, default: Any = None) -> Any:
        number = self.lasting_number(key)
        return default if number is None or number in self.removed else number

    def restore_key(self, number: int) -> str:
        if number < len(self.base):
            return self.base.restore_key(number)
        return self.added.restore_key(self.order.item(number - len(self.base)))

    def prefixes(self, text: str) -> list[str]:
        found = self.base.prefixes(text)
        if added := self.added.prefixes(text):
            found = sorted(found + added, key=len)
        return [key for key in found if key in self] if self.removed else found

    def iteritems(self, prefix: str = "") -> Iterator[tuple[str, int]]:
        """The added keys come first, so that a reader who stops early sees them."""
        added = ((key, self._numbers.item(number)) for key, number in self.added.iteritems(prefix))
        return (item for item in chain(added, self.base.iteritems(prefix)) if item[1] not in self.removed)

    def iterkeys(self, prefix: str = "") -> Iterator[str]:
        return (key for key, _ in self.iteritems(prefix))
