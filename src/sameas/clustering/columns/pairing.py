"""Pairing the columns that files call by different names."""

import math
from collections import Counter
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from sameas.clustering.columns.fields import Field
from sameas.clustering.columns.kinds.kind import Kind, Sample, Trait
from sameas.clustering.columns.recognition import recognise
from sameas.clustering.comparisons.dates import DATES
from sameas.clustering.rows import Rows, is_filled
from sameas.formats.arrays import from_numpy, string_scalar, to_numpy
from sameas.text.cells import fold_cells
from sameas.text.scripts import in_one_script

_SAMPLE = 20_000
_ALIKE = 0.25
_SHARED_WORDS = 0.1


def paired_columns(rows: Rows, columns: list[str], are_all: bool) -> list[tuple[str, ...]]:
    """Columns that no file has together are one field if they use the same words, the most alike first.

    are_all: there is no other evidence. Files with no field in common are then compared by what they call things.
    """
    if len(rows.file_names) < 2:
        return [(name,) for name in columns]
    files = {name: files_with(rows, name) for name in columns}
    profiles = {name: _profile(rows, name) for name in columns if 0 < len(files[name]) < len(rows.file_names)}
    likeness = {
        (a, b): _likeness(profiles[a], profiles[b]) for a, b in combinations(profiles, 2) if not files[a] & files[b]
    }
    group_of: dict[str, tuple[str, ...]] = {name: (name,) for name in columns}
    for a, b in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if likeness[a, b] >= _ALIKE and not any(files[x] & files[y] for x in group_of[a] for y in group_of[b]):
            group = tuple(sorted(group_of[a] + group_of[b], key=columns.index))
            group_of.update(dict.fromkeys(group, group))
    names = [pair for pair in likeness if all(Trait.NAMING in profiles[name].kind.traits for name in pair)]
    if are_all and names and all(len(group) == 1 and len(files[group[0]]) < 2 for group in group_of.values()):
        group = max(names, key=likeness.__getitem__)
        group_of.update(dict.fromkeys(group, group))
    return list(dict.fromkeys(group_of.values()))


def files_with(rows: Rows, *columns: str) -> set[str]:
    return set(pc.unique(rows.files.filter(from_numpy(is_filled(rows.text(*columns))))).to_pylist())


def in_one_file_only(rows: Rows, field: Field, groups: list[tuple[str, ...]]) -> bool:
    """Whether only one file has this field. A surname that is within another file's full names is in both."""
    files = files_with(rows, *field.columns)
    if len(files) != 1 or not field.kind.comparison.by_words:
        return len(files) == 1
    others = rows.take(np.flatnonzero(~to_numpy(pc.equal(rows.files, string_scalar(files.pop())))))
    elsewhere = {word for group in groups for name in group for word in _profile(others, name).words}
    words = _profile(rows, field.columns[0]).words
    shared = [word for word in words if word in elsewhere and not word.isdigit()]
    return len(shared) < _SHARED_WORDS * min(len(words), len(others))


class _Profile(NamedTuple):
    kind: Kind
    words: dict[str, float]
    """A vector of length 1."""


def _profile(rows: Rows, column: str) -> _Profile:
    """From the first values in sorted order, so that two large files sample the same ones.

    A date or an amount is one word, since any two such columns share their pieces.
    """
    values = pc.unique(rows.text(column)).sort()[:_SAMPLE].to_pylist()
    once = np.ones(len(values), np.int64)
    kind = recognise(Sample(values, once), column)
    forms = kind.forms(values, once)[0] if kind.reads_whole_column else in_one_script(fold_cells(values), once.tolist())
    counts = Counter(word for value in forms for word in value.split())
    return _Profile(kind, {word: math.sqrt(count / counts.total()) for word, count in counts.items()})


def _likeness(a: _Profile, b: _Profile) -> float:
    """From 0 to 1. A short list's dates can all be among a long list's, though they are few of those."""
    shared = [word for word in a.words if word in b.words]
    if a.kind.comparison is b.kind.comparison is DATES:
        return len(shared) / max(min(len(a.words), len(b.words)), 1)
    return sum(a.words[word] * b.words[word] for word in shared)
