"""BibTeX as batches of papers. Only values with markup pass through Python on their way from the scanner to Arrow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats import limits
from sameas.formats.arrays import from_numpy, string_array, string_scalar, to_numpy
from sameas.formats.bibliographies.bibtex import scanner as at
from sameas.formats.bibliographies.bibtex.entries import SOURCES, Macros, people
from sameas.formats.bibliographies.bibtex.scanner import Scan, scan
from sameas.formats.bibliographies.bibtex.syntax import NOT_ENTRIES
from sameas.formats.bibliographies.entries import NAME_SEPARATOR, orcid_in, shared_out, year_in
from sameas.formats.bibliographies.latex import plain_words
from sameas.formats.bibliographies.paper_batches import PAPER_SCHEMA, string_lists
from sameas.formats.encodings import line_count
from sameas.runtime.jit import bare_kernel

_FIELDS = {
    **{column: SOURCES[column] for column in ("title", "venue", "year")},
    **{column: (column,) for column in ("author", "subtitle", "crossref", "xdata")},
    "container": ("journal", "journaltitle", "booktitle"),
    **{"affiliation": ("affiliation", "affiliations"), "orcid": ("orcid-numbers", "orcid")},
}
_XData = dict[str, dict[str, str]]
"""The fields of each @xdata block, by its key."""
_WANTED = list(dict.fromkeys(field for fields in _FIELDS.values() for field in fields))
_PAPERS = ("article", "inproceedings", "incollection", "conference")
# Only text that matches this needs decoding. Unicode normalisation changes nothing below U+0300.
_MARKUP = r"[^\x20-\x7e\x{a1}-\x{2ff}]|[\\{}$~]|--|``|''"
_MARKUP_IN_NAMES = (
    _MARKUP
    + r"|=|, ?[^ ,]* ?,"  # biblatex's extended names, and a suffix between commas
    + r"|[;0]|^,|,$|, and | and ,|others|(?i:et\.? al|No author name)| and and |^and | and$| (A[nN][dD]|aN[dD]|anD) "
)


@bare_kernel
def _copy_spans(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, offsets: np.ndarray, text: np.ndarray) -> None:
    size = 0
    for row in range(len(starts)):
        first, gap = size, False
        for position in range(starts[row], ends[row]):
            byte = data[position]
            if byte == 32 or 9 <= byte <= 13:
                gap = size > first
            else:
                if gap:
                    text[size], size, gap = 32, size + 1, False
                text[size], size = byte, size + 1
        offsets[row + 1] = size


def _texts(data: bytes, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    """The spans of `data` as strings, with white space collapsed."""
    offsets, text = np.zeros(len(starts) + 1, np.int32), np.empty((ends - starts).sum(), np.uint8)
    _copy_spans(np.frombuffer(data, np.uint8), np.ascontiguousarray(starts), np.ascontiguousarray(ends), offsets, text)
    return pa.Array.from_buffers(pa.string(), len(starts), [None, pa.py_buffer(offsets), pa.py_buffer(text)])


def _places(texts: pa.Array, among: Sequence[str]) -> np.ndarray:
    """The index in `among` of each text in lower case, or `len(among)` if it is not there."""
    distinct = pc.dictionary_encode(texts)
    lowered = (text.lower() for text in distinct.dictionary.to_pylist())
    places = np.array([among.index(text) if text in among else len(among) for text in lowered], np.int64)
    return places[to_numpy(distinct.indices)]


def _replaced(column: pa.Array, rows: np.ndarray, values: pa.Array) -> pa.Array:
    if not len(rows):
        return column
    order = np.arange(len(column))
    order[rows] = len(column) + np.arange(len(rows))
    return pa.concat_arrays([column, values]).take(from_numpy(order))


def _filled(column: pa.Array) -> np.ndarray:
    return to_numpy(pc.list_value_length(column) if pa.types.is_list(column.type) else pc.binary_length(column)) > 0


def _sizes(column: pa.Array) -> np.ndarray:
    is_list = pa.types.is_list(column.type)
    return to_numpy(pc.binary_length(pc.binary_join(column, string_scalar("    ")) if is_list else column))


def _decoded(latex: pa.Array, plain: pa.Array, markup: str, decode: Callable[[str], str]) -> pa.Array:
    marked = pc.match_substring_regex(latex, markup)
    distinct = pc.dictionary_encode(latex.filter(marked))
    texts = string_array([decode(text) for text in distinct.dictionary.to_pylist()])
    return _replaced(plain, np.flatnonzero(to_numpy(marked)), texts.take(distinct.indices))


def _latex_columns(found: Scan, kinds: np.ndarray, macros: Macros) -> dict[str, pa.Array]:
    """Each block's value for each of _FIELDS, with macros expanded."""
    fields = found.fields[:-1]
    owners = np.repeat(np.arange(len(kinds)), np.diff(found.blocks[:, at.FIRST_FIELD]))
    names = _texts(found.data, fields[:, at.NAME], fields[:, at.NAME_END])
    places = _places(names, _WANTED)
    parts = found.parts[fields[:, at.FIRST_PART]]
    defining, wanted = kinds[owners] == NOT_ENTRIES.index("string"), places < len(_WANTED)
    composed = (np.diff(found.fields[:, at.FIRST_PART]) > 1) | (parts[:, at.IS_MACRO] > 0)
    expanded = {}
    for field in np.flatnonzero(defining | (wanted & composed)).tolist():
        if defining[field]:
            macros.define(names[field].as_py(), found.value(field))
        else:
            expanded[field] = " ".join(macros.expand(found.value(field)).split())
    # The last value is empty, for the blocks that lack a field.
    ends = np.where(wanted, parts[:, at.END], parts[:, at.START])
    values = _texts(found.data, np.append(parts[:, at.START], 0), np.append(ends, 0))
    values = _replaced(values, np.array(list(expanded), np.int64), string_array(list(expanded.values())))
    places[~_filled(values)[:-1]] = len(_WANTED)
    columns = {}
    for column, sources in _FIELDS.items():
        chosen = np.full(len(kinds), len(fields))
        for source in reversed(sources):
            rows = np.flatnonzero(places == _WANTED.index(source))
            blocks, firsts = np.unique(owners[rows], return_index=True)
            chosen[blocks] = rows[firsts]
        columns[column] = values.take(from_numpy(chosen))
    return columns


def _with_xdata(
    latex: dict[str, pa.Array], keys: pa.Array, kinds: np.ndarray, xdata: _XData, growth: limits.Growth
) -> dict[str, pa.Array]:
    """Fill empty fields from the @xdata that each block names. This scan's own @xdata are added to `xdata`."""
    for row in np.flatnonzero(kinds == NOT_ENTRIES.index("xdata")):
        xdata.setdefault(keys[row].as_py().casefold(), {column: latex[column][row].as_py() for column in latex})
    filled = {}
    for column in ("author", "venue", "container", "year"):
        rows = np.flatnonzero(_filled(latex["xdata"]) & ~_filled(latex[column]))
        texts = []
        for row in rows:
            named = latex["xdata"][row].as_py().casefold().replace(",", " ").split()
            texts.append(next(filter(None, (xdata[key][column] for key in reversed(named) if key in xdata)), ""))
            growth.add(len(texts[-1]))
        filled[column] = _replaced(latex[column], rows, string_array(texts))
    return latex | filled


def _author_lists(latex: pa.Array) -> pa.Array:
    joined = _decoded(latex, pc.replace_substring(latex, " and ", NAME_SEPARATOR), _MARKUP_IN_NAMES, people)
    nobody = np.flatnonzero(~_filled(joined))
    return _replaced(pc.split_pattern(joined, NAME_SEPARATOR), nobody, string_lists([[]] * len(nobody)))


def _affiliations(text: str, authors: list[str]) -> list[str]:
    return shared_out(text.split(";"), len(authors))


def _orcids(text: str, authors: list[str]) -> list[str]:
    """Web of Science lists "Name/ORCID" for some authors. Bare ones must be as many as the authors."""
    listed: list[tuple[str, str]] = []
    name: list[str] = []
    for word in text.replace(";", " ").split():
        if orcid := orcid_in(word):
            listed.append((" ".join([*name, word.partition("/")[0]]).strip(" ,").casefold(), orcid))
            name.clear()
        else:
            name.append(word)
    known = dict(listed)
    by_name = [known.get(author.casefold(), "") for author in authors]
    return by_name if any(by_name) or len(listed) != len(authors) else [orcid for _, orcid in listed]


def _per_author(latex: pa.Array, authors: pa.Array, share: Callable[[str, list[str]], list[str]]) -> pa.Array:
    blank = pa.ListArray.from_arrays(authors.offsets, pa.repeat(string_scalar(""), len(authors.values)))
    rows = np.flatnonzero(_filled(latex))
    given = zip(latex.take(from_numpy(rows)).to_pylist(), authors.take(from_numpy(rows)).to_pylist(), strict=True)
    return _replaced(
        blank, rows, string_lists([share(plain_words(text), names) or [""] * len(names) for text, names in given])
    )


@dataclass(frozen=True)
class _Scanned:
    papers: pa.RecordBatch
    crossrefs: pa.Array
    contained: np.ndarray
    """Which entries name their own journal or book. For the others, a crossref's title replaces any series."""
    volumes: np.ndarray
    """Which entries are not papers, and so are likely to be named in a crossref."""

    def lacks(self, column: str) -> np.ndarray:
        return _filled(self.crossrefs) & ~(self.contained if column == "venue" else _filled(self.papers[column]))


def _scanned(found: Scan, macros: Macros, xdata: _XData) -> _Scanned:
    blocks = found.blocks[:-1]
    kinds = _places(_texts(found.data, blocks[:, at.KIND], blocks[:, at.KIND_END]), (*NOT_ENTRIES, *_PAPERS))
    keys, entries = _texts(found.data, blocks[:, at.KEY], blocks[:, at.KEY_END]), kinds >= len(NOT_ENTRIES)
    latex = _with_xdata(_latex_columns(found, kinds, macros), keys, kinds, xdata, macros.growth)
    if not entries.all():
        is_entry = from_numpy(entries)
        keys, latex = keys.filter(is_entry), {column: texts.filter(is_entry) for column, texts in latex.items()}
    title, venue = (_decoded(latex[column], latex[column], _MARKUP, plain_words) for column in ("title", "venue"))
    rows = np.flatnonzero(_filled(latex["subtitle"]))
    whole = [f"{title[row].as_py()}: {plain_words(latex['subtitle'][row].as_py())}" for row in rows]
    year = _decoded(latex["year"], latex["year"], r"\D|\d{5}", lambda text: year_in(plain_words(text)))
    authors = _author_lists(latex["author"])
    columns = [
        keys,
        *(_replaced(title, rows, string_array(whole)), venue, year, authors),
        *(_per_author(latex["affiliation"], authors, _affiliations), _per_author(latex["orcid"], authors, _orcids)),
    ]
    volumes = kinds[entries] == len(NOT_ENTRIES) + len(_PAPERS)
    papers = pa.RecordBatch.from_arrays(columns, schema=PAPER_SCHEMA)
    return _Scanned(papers, latex["crossref"], _filled(latex["container"]), volumes)


def _scans(pieces: Iterable[bytes], name: str) -> Iterator[Scan]:
    data, start, lines = b"", 0, 0
    for piece in pieces:
        data += piece
        if len(data) >= 2 * limits.LONGEST_ENTRY + start:
            found = scan(data, name, start, len(data) - limits.LONGEST_ENTRY, lines)
            yield found
            # Keep one byte, since the scanner looks at the byte before a position.
            lines += line_count(data[: found.end - 1])
            data, start = data[found.end - 1 :], 1
    yield scan(data, name, start, len(data), lines)


def _inheriting(scanned: _Scanned, parents: pa.RecordBatch, growth: limits.Growth) -> pa.RecordBatch:
    papers = scanned.papers
    places = pc.index_in(pc.utf8_lower(scanned.crossrefs), pc.utf8_lower(parents["key"]))
    columns = [papers["key"], papers["title"]]
    for column in PAPER_SCHEMA.names[2:]:
        rows = np.flatnonzero(to_numpy(places.is_valid()) & scanned.lacks(column))
        cited = places.take(from_numpy(rows))
        growth.add(int(_sizes(parents[column])[to_numpy(cited)].sum()) if len(rows) else 0)
        columns.append(_replaced(papers[column], rows, parents[column].take(cited)))
    return pa.RecordBatch.from_arrays(columns, schema=PAPER_SCHEMA)


def _as_parents(scanned: _Scanned, wanted: pa.Array) -> pa.RecordBatch:
    papers = scanned.papers
    venue = pc.if_else(from_numpy(scanned.contained), papers["venue"], papers["title"])
    return papers.set_column(PAPER_SCHEMA.get_field_index("venue"), "venue", venue).filter(wanted)


def bibtex_batches(pieces: Iterable[bytes], name: str) -> Iterator[pa.RecordBatch]:
    """A crossref names a later entry, so once a paper needs one, batches are held until the end of the file."""
    macros, xdata = Macros(name), _XData()
    parents: list[pa.RecordBatch] = []
    waiting: list[_Scanned] = []
    for found in _scans(pieces, name):
        macros.growth.size += found.end
        scanned = _scanned(found, macros, xdata)
        if waiting or any(scanned.lacks(column).any() for column in ("venue", "year", "authors")):
            waiting.append(scanned)
        else:
            parents.append(_as_parents(scanned, from_numpy(scanned.volumes)))
            yield scanned.papers
    if waiting:
        cited = pc.unique(pc.utf8_lower(pa.concat_arrays([scanned.crossrefs for scanned in waiting])))
        parents += [_as_parents(one, pc.is_in(pc.utf8_lower(one.papers["key"]), cited)) for one in waiting]
        every_parent = pa.concat_batches(parents)
        yield from (_inheriting(scanned, every_parent, macros.growth) for scanned in waiting)
    macros.warn_of_undefined()
