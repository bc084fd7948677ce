"""Joining the columns of one file that another holds in one: the parts of a name, an address or a product's title."""

from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from sameas.clustering.columns.kinds import addresses, general, people, products, publications
from sameas.clustering.columns.kinds.kind import Kind, Sample
from sameas.clustering.columns.pairing import files_with
from sameas.clustering.columns.recognition import recognise
from sameas.clustering.rows import JOINER, Rows
from sameas.formats.arrays import string_array, to_numpy
from sameas.text.cells import fold_cells

_SAMPLE = 20_000
_LEAST_OVERLAP = 0.25
_WHOLES = {people.PERSON: "name", addresses.ADDRESS: "address"}
_TITLES = (products.PRODUCT, publications.TITLE, general.TEXT, general.NAME)
_IN_TITLES = (products.BRAND, products.MODEL_NUMBER, products.VARIANT)
_ORDER = {people.GIVEN_NAME: 0, people.MIDDLE_NAME: 1, people.SURNAME: 3, people.SUFFIX: 4}
_ORDER |= {products.BRAND: 0, products.MODEL_NUMBER: 1, products.VARIANT: 3}


def joined_columns(rows: Rows, columns: list[str], fixed: Collection[str]) -> list[tuple[str, ...]]:
    """Fields such as ("contact", "first + last"). A column whose kind the user has `fixed` is left on its own."""
    files = {name: files_with(rows, name) for name in columns if name not in fixed} if len(rows.file_names) > 1 else {}
    if all(len(some) in (0, len(rows.file_names)) for some in files.values()):
        return []
    kinds = {name: _kind(rows, name) for name in files if files[name]}
    fields = list[tuple[str, ...]]()
    wholes = [*_WHOLES, *(_TITLES if {products.BRAND, products.MODEL_NUMBER} & set(kinds.values()) else ())]
    for whole in sorted((name for name in kinds if kinds[name] in wholes), key=lambda name: -_words(rows, name)):
        taken = rows.read_by(fields)
        parts = _parts_of(rows, whole, {name: kind for name, kind in kinds.items() if name not in taken}, files)
        # The files may give one header to the whole and to its first part.
        if parts and any(files[whole] & files[part] for part in parts):
            parts.insert(0, whole)
        if len(parts) > 1:
            joined = JOINER.join(sorted(parts, key=lambda part: _ORDER.get(kinds[part], 2)))
            fields.append((joined,) if whole in parts else (whole, joined))
    return fields


def _parts_of(rows: Rows, whole: str, kinds: dict[str, Kind], files: dict[str, set[str]]) -> list[str]:
    parts: list[str] = []
    for part, kind in kinds.items() if whole in kinds else ():
        without, beside = files[whole] - files[part], files[whole] & files[part]
        # A second given name is someone else's, and a second town is in another address.
        is_second = kind is not addresses.ADDRESS and kind in map(kinds.get, parts)
        if not _may_be_part(kind, kinds[whole]) or is_second or not without:
            continue
        is_held = kind in (people.GIVEN_NAME, people.SURNAME) or _is_within(rows, part, whole, without)
        if is_held and not (beside and _is_within(rows, part, whole, beside)):
            parts.append(part)
    # Two titles alone are paired as any two columns are.
    return parts if any(kinds[part] not in _TITLES for part in parts) else []


def _may_be_part(kind: Kind, whole: Kind) -> bool:
    if whole in _TITLES:
        return kind in _TITLES + _IN_TITLES
    return kind.part_of == _WHOLES[whole] and kind is not people.PERSON


def _cells(rows: Rows, column: str) -> list[str]:
    return pc.unique(rows.text(column)).sort()[:_SAMPLE].to_pylist()


def _kind(rows: Rows, column: str) -> Kind:
    cells = _cells(rows, column)
    return recognise(Sample(cells, np.ones(len(cells), np.int64)), column)


def _words(rows: Rows, column: str) -> float:
    return float(np.mean([len(cell.split()) for cell in _cells(rows, column)]))


def _is_within(rows: Rows, part: str, whole: str, files: set[str]) -> bool:
    """Whether the whole column's cells in those files hold such a part. Either list may be much the longer."""
    theirs = rows.take(np.flatnonzero(to_numpy(pc.is_in(rows.files, string_array(sorted(files))))))
    wholes, parts = _word_sets(theirs, whole), _word_sets(rows, part)
    in_wholes, in_parts = set[str]().union(*wholes), set[str]().union(*parts)
    parts_found = sum(cell <= in_wholes for cell in parts) / max(len(parts), 1)
    wholes_with_one = sum(bool(cell & in_parts) for cell in wholes) / max(len(wholes), 1)
    return max(parts_found, wholes_with_one) >= _LEAST_OVERLAP


def _word_sets(rows: Rows, column: str) -> list[set[str]]:
    return [set(cell.split()) for cell in fold_cells(_cells(rows, column)) if cell]
