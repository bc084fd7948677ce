"""All that a KB holds, as arrays, and their files."""

import mmap
import os
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import marisa_trie
import numpy as np

from sameas.kb.store.bags import Bags, Strings, frozen
from sameas.kb.store.graph import Graph, Relations
from sameas.kb.store.names import NameIndex
from sameas.kb.store.vocabulary import Vocabulary

Stored = TypeVar("Stored")

# Each mapped file takes a descriptor, and macOS allows 256.
_LARGEST_READ = 1 << 20


@dataclass(frozen=True)
class Segment:
    """Entities are numbered as `ids` numbers them. In an updated KB the arrays and tries are those of `layers`."""

    ids: marisa_trie.Trie
    id_code: np.ndarray
    """A word code for each id, by which a model knows the entity in any KB."""
    name: Strings
    description: Strings
    wikidata: Strings
    has_text: np.ndarray
    """Whether the entity had a text beside its description."""
    type: np.ndarray
    type_names: Strings
    type_code: np.ndarray
    """A word code for each type."""
    popularity: np.ndarray
    """With the median where the tables give none; or, if they never do, the number of neighbours."""
    rated: np.ndarray
    """Whether the tables give the popularity."""
    alias_count: np.ndarray
    numbers: np.ndarray
    """(entities, further numeric columns)"""
    names: NameIndex
    prominent: Strings
    """The keys of the best known entities' names: those that are worth abbreviating."""
    graph: Graph
    relations: Relations
    relation_names: Strings
    name_words: Bags
    neighbour_words: Bags
    text_words: Bags
    """The three bags have length 1."""
    text_odds: Bags
    """p(word | entity) / p(word) in descriptions and texts."""
    neighbour_vocabulary: Vocabulary
    text_vocabulary: Vocabulary
    """What the words of an update are weighed by."""


@cache
def _fields(kind: type) -> dict[str, type]:
    return get_type_hints(kind)


def assembled(kind: type[Stored], part: Callable[[str], Any], name: str = "") -> Stored:
    """A value whose arrays and tries `part` gives, each named by its path through the fields: "graph.first"."""
    if not is_dataclass(kind):
        return part(name)
    return kind(**{field: assembled(of, part, f"{name}.{field}".lstrip(".")) for field, of in _fields(kind).items()})


def load(kind: type[Stored], folder: Path, name: str = "") -> Stored:
    return assembled(kind, partial(load_part, folder), name)


def load_part(folder: Path, name: str) -> Any:
    stem = f"{folder}{os.sep}{name}"
    try:
        size = Path(f"{stem}.npy").stat().st_size
    except FileNotFoundError:
        return _load_trie(Path(f"{stem}.marisa"))
    return frozen(np.load(f"{stem}.npy", mmap_mode="r" if size > _LARGEST_READ else None, allow_pickle=False))


class _MappedTrie(marisa_trie.Trie):
    pages: mmap.mmap
    """The library reads them without keeping them alive."""


def _load_trie(path: Path) -> marisa_trie.Trie:
    # On Windows the library cannot itself open a path with letters outside ASCII.
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size <= _LARGEST_READ:
            return marisa_trie.Trie().frombytes(file.read())
        trie = _MappedTrie()
        trie.pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return trie.map(trie.pages)


def save(value: Any, folder: Path, name: str) -> None:
    """One file for each array or trie."""
    if is_dataclass(value):
        for field in _fields(type(value)):  # type: ignore[arg-type]
            save(getattr(value, field), folder, f"{name}.{field}")
        return
    is_array = isinstance(value, np.ndarray)
    with (folder / f"{name}.{'npy' if is_array else 'marisa'}").open("wb") as file:
        if is_array:
            # np.save writes through C, where a full disk can pass unnoticed.
            array = np.ascontiguousarray(value)
            np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
            file.write(array.ravel().view(np.uint8).data)
        else:
            file.write(value.tobytes())
        file.flush()
        os.fsync(file.fileno())
