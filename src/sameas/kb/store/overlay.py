"""The rows in which an updated KB differs from its base, and the KB that the two make together."""

from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, cast

import marisa_trie
import numpy as np

from sameas.kb.store import segment
from sameas.kb.store.bags import Bags, Strings
from sameas.kb.store.layers import Keys, Moved, Patched, places
from sameas.kb.store.segment import ENTITY_BAGS, ENTITY_STRINGS, Segment
from sameas.kb.store.spelling import Query, SpellingIndex
from sameas.runtime.ragged import gather, offsets, ranks

_TRIES = ("ids", "names.keys")
_SPELLINGS = "names.spellings"
_STRINGS = (*ENTITY_STRINGS, "type_names", "relation_names", "prominent")
# The arrays that each array of offsets cuts into rows.
_RAGGED = {
    **{f"{name}.first": [f"{name}.utf8"] for name in _STRINGS},
    **{f"{name}.first": [f"{name}.word", f"{name}.weight"] for name in ENTITY_BAGS},
    "names.first": ["names.entity", "names.count", "names.spelling", "names.sources"],
    "names.first_word": ["names.word"],
    "graph.first": ["graph.neighbour", "graph.counts", "graph.kind", "graph.relation"],
    "relations.first": ["relations.relation", "relations.target"],
}


class Overlay:
    """A changed array has the parts NAME and NAME.rows. A ragged row that changes is held whole."""

    def __init__(self, base: Segment, parts: dict[str, Any]) -> None:
        self.base, self.parts = base, dict(parts)

    def segment(self) -> Segment:
        if not self.parts:
            return self.base
        kb = segment.assembled(Segment, self._layered)
        if "names.keys" not in self.parts:
            return kb
        keys, added = cast(Keys, kb.names.keys), segment.assembled(SpellingIndex, self.parts.__getitem__, _SPELLINGS)
        removed = self.parts["names.keys.removed"]
        spellings = _Spellings(**vars(kb.names.spellings), added=added, base_keys=len(keys.base), removed=removed)
        return replace(kb, names=replace(kb.names, spellings=spellings))

    def _in_base(self, name: str) -> Any:
        return reduce(getattr, name.split("."), self.base)

    def _layered(self, name: str) -> Any:
        base, parts = self._in_base(name), self.parts
        if name not in parts or name.startswith(_SPELLINGS):
            return base
        if name in _TRIES:
            return Keys(base, parts[name], parts[f"{name}.order"], parts[f"{name}.removed"])
        if name in _RAGGED:
            return Moved(base, parts[name], parts[f"{name}.rows"])
        return Patched(base, parts[name], parts.get(f"{name}.rows"))

    def set(self, name: str, rows: np.ndarray, values: Any) -> None:
        """Give distinct `rows` of a plain array these values."""
        base = self._in_base(name)
        values = np.broadcast_to(np.asarray(values, base.dtype), (len(rows), *base.shape[1:]))
        rows = np.concatenate([rows, self.parts.get(f"{name}.rows", rows[:0])]).astype(np.int64)
        self.parts[f"{name}.rows"], newest = np.unique(rows, return_index=True)
        self.parts[name] = np.concatenate([values, self.parts.get(name, values[:0])])[newest]

    def set_rows(self, name: str, rows: np.ndarray, first: np.ndarray, *values: np.ndarray) -> None:
        """Replace distinct `rows` of the ragged arrays whose offsets are `name`."""
        rows = np.concatenate([rows, self.parts.get(f"{name}.rows", rows[:0])]).astype(np.int64)
        first = np.concatenate([first, first[-1] + self.parts.get(name, first[:1])[1:]])
        self.parts[f"{name}.rows"], newest = np.unique(rows, return_index=True)
        which, position = gather(first, newest)
        self.parts[name] = offsets(which, len(newest))
        for part, given in zip(_RAGGED[name], values, strict=True):
            new = np.asarray(given, self._in_base(part).dtype)
            self.parts[part] = np.concatenate([new, self.parts.get(part, new[:0])])[position]

    def set_ragged(self, name: str, rows: np.ndarray, values: Strings | Bags) -> None:
        self.set_rows(f"{name}.first", rows, *vars(values).values())

    def clear_rows(self, name: str, rows: np.ndarray) -> None:
        """Empty distinct `rows` of the ragged arrays whose offsets are `name`."""
        self.set_rows(
            name, rows, np.zeros(len(rows) + 1, np.int64), *(self._in_base(part)[:0] for part in _RAGGED[name])
        )

    def keys(self, name: str) -> Keys:
        if name not in self.parts:
            return Keys(self._in_base(name), marisa_trie.Trie([]), *np.zeros((2, 0), np.int64))
        return self._layered(name)

    def set_keys(self, name: str, added: list[str], removed: frozenset[int]) -> None:
        """All the keys that a trie has gained, in order, and the numbers of all that are gone."""
        self.parts[name] = trie = marisa_trie.Trie(added)
        self.parts[f"{name}.order"] = np.array([trie[key] for key in added], np.int64)
        self.parts[f"{name}.removed"] = np.array(sorted(removed), np.int64)

    def set_spellings(self, added: SpellingIndex) -> None:
        self.parts |= {f"{_SPELLINGS}.{name}": array for name, array in vars(added).items()}

    def save(self, folder: Path) -> None:
        for name, part in self.parts.items():
            segment.save(part, folder, name)


@dataclass(frozen=True)
class _Spellings(SpellingIndex):
    """Searches the base's index and that of the added keys, and leaves out the removed keys."""

    added: SpellingIndex
    base_keys: int
    removed: np.ndarray

    def sharing(self, word: str, grams: int) -> np.ndarray:
        keys = np.concatenate([super().sharing(word, grams), self.added.sharing(word, grams) + self.base_keys])
        return keys[places(self.removed, keys) < 0]

    def nearest(self, query: Query, keep: int, least: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        spare = min(len(self.removed), keep)
        old, new = super().nearest(query, keep + spare, least), self.added.nearest(query, keep + spare, least)
        which, keys, cosines = map(np.concatenate, zip(old, (new[0], new[1] + self.base_keys, new[2]), strict=True))
        order = np.lexsort((-cosines, which))
        order = order[places(self.removed, keys[order]) < 0]
        order = order[ranks(which[order]) < keep]
        return which[order], keys[order], cosines[order]
