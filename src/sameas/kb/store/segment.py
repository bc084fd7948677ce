"""All that a KB holds, as arrays, and their files. A field's name is also its file's name."""

import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, is_dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_type_hints

import marisa_trie
import numpy as np

from sameas.kb.store.bags import Bags, Strings, frozen
from sameas.kb.store.graph import Graph, Relations
from sameas.kb.store.names import NameIndex
from sameas.kb.store.vocabulary import Vocabulary
from sameas.text.words import code

Stored = TypeVar("Stored")
Append = Callable[..., None]

ENTITY_STRINGS = ("name", "description", "wikidata")
ENTITY_BAGS = ("name_words", "neighbour_words", "text_words", "text_odds")

# Smaller files are read, not mapped, since each mapping takes a file descriptor and macOS allows only 256.
_LARGEST_READ = 1 << 20


@dataclass(frozen=True)
class Segment:
    """Entities are numbered as `ids` numbers them. In an updated KB the arrays and tries are those of `layers`."""

    ids: marisa_trie.Trie
    id_code: np.ndarray
    """A hash of each id. Models refer to entities by it, since their numbers differ between KBs."""
    name: Strings
    description: Strings
    wikidata: Strings
    has_text: np.ndarray
    """Whether the entity had a text beside its description."""
    type: np.ndarray
    type_names: Strings
    type_code: np.ndarray
    """A hash of each type's name."""
    popularity: np.ndarray
    """Where the sources give none, it is their median; or, if they give none at all, the number of neighbours."""
    rated: np.ndarray
    """Whether the sources gave the popularity."""
    alias_count: np.ndarray
    numbers: np.ndarray
    """(entities, further numeric columns)"""
    names: NameIndex
    prominent: Strings
    """One string of the best known entities' folded names, a line each. Linking derives abbreviations from them."""
    graph: Graph
    relations: Relations
    relation_names: Strings
    name_words: Bags
    neighbour_words: Bags
    text_words: Bags
    """These three are TF-IDF vectors of unit length."""
    text_odds: Bags
    """p(word | entity) / p(word) in descriptions and texts."""
    neighbour_vocabulary: Vocabulary
    text_vocabulary: Vocabulary
    """The base's word frequencies, kept so that an update can weigh words as the build did."""


def id_code(id: str) -> int:
    return code(f"id {id}")


def type_code(name: str) -> int:
    return code(f"type {name}")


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
        if name == "graph.relation":  # a large graph with no relations leaves this file out
            return np.broadcast_to(np.int32(-1), len(load_part(folder, "graph.neighbour")))
        return _load_trie(Path(f"{stem}.marisa"))
    return frozen(np.load(f"{stem}.npy", mmap_mode="r" if size > _LARGEST_READ else None, allow_pickle=False))


class _MappedTrie(marisa_trie.Trie):
    pages: mmap.mmap
    """marisa_trie reads this mapping but keeps no reference to it."""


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
    elif isinstance(value, np.ndarray):
        with array_writer(folder, name, value.dtype, value.shape[1:]) as append:
            append(value)
    else:
        with _synced(folder / f"{name}.marisa") as file:
            file.write(value.tobytes())


@contextmanager
def _synced(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def array_writer(folder: Path, name: str, dtype: Any, row_shape: tuple[int, ...] = ()) -> Iterator[Append]:
    """A function that appends rows to a NumPy file. `np.save` cannot append, and can overlook a full disk."""
    rows = 0

    def write_header() -> None:
        # NumPy pads the header, so its size does not depend on the number of rows.
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (rows, *row_shape)}
        np.lib.format.write_array_header_1_0(file, header)

    def append(values: np.ndarray) -> None:
        nonlocal rows
        file.write(np.ascontiguousarray(values, dtype).ravel().view(np.uint8).data)
        rows += len(values)

    with _synced(folder / f"{name}.npy") as file:
        write_header()
        yield append
        file.seek(0)
        write_header()


@contextmanager
def ragged_writer(folder: Path, name: str, offsets: str = "first", /, **dtypes: Any) -> Iterator[Append]:
    """A function that appends ragged rows, given their offsets and then the values of each field in `dtypes`."""
    size = 0

    def append(first: np.ndarray, *fields: np.ndarray) -> None:
        nonlocal size
        append_offsets(first[1:] + size)
        for append_values, values in zip(writers, fields, strict=True):
            append_values(values)
        size += len(fields[0])

    with ExitStack() as stack:
        append_offsets, *writers = (
            stack.enter_context(array_writer(folder, f"{name}.{field}", np.dtype(kind).base, np.dtype(kind).shape))
            for field, kind in ({offsets: np.int64} | dtypes).items()
        )
        append_offsets(np.zeros(1))
        yield append
