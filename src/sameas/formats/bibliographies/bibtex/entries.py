"""What BibTeX and biblatex entries mean: macros, cross-references, names and markup."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.bibliographies import names
from sameas.formats.bibliographies.bibtex.syntax import Block
from sameas.formats.bibliographies.entries import Entry, first_of, joined_names, split_names, tidy
from sameas.formats.bibliographies.latex import as_latex, plain_text, split_outside_braces
from sameas.runtime.progress import notes
from sameas.text.messages import some_of

_MONTHS = {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}
_TYPES = {
    **dict.fromkeys(["phdthesis", "mastersthesis"], "thesis"),
    **dict.fromkeys(["online", "electronic", "www"], "misc"),
    **{"conference": "inproceedings", "report": "techreport", "inbook": "incollection", "collection": "book"},
}
SOURCES = {
    "year": ("year", "date"),
    "venue": ("journal", "journaltitle", "booktitle", "howpublished", "series"),
    "number": ("number", "issue"),
    "pages": ("pages", "eid"),
    "publisher": ("publisher", "institution", "school", "organization"),
    **{column: (column,) for column in ("title", "volume", "edition", "isbn", "issn", "abstract")},
}
_INHERITED = {"author", "editor"}.union(*SOURCES.values()) - {"title", "pages", "abstract"}


def _listed(latex: str) -> list[str]:
    return split_outside_braces(latex, r"(?<=\s)(?i:and)(?=\s)")


def people(latex: str) -> str:
    return joined_names(map(names.from_bibtex, _listed(latex)))


def _organisations(latex: dict[str, str]) -> list[str]:
    lists = (text for column in ("author", "editor") if "{" in (text := latex.get(column, "")))
    return [people(name) for text in lists for name in _listed(text) if names.is_braced(name)]


def _fields(kind: str, latex: dict[str, str]) -> dict[str, str]:
    fields = {column: plain_text(first_of(latex, *sources)) for column, sources in SOURCES.items()}
    if subtitle := latex.get("subtitle"):
        fields["title"] += f": {plain_text(subtitle)}"
    fields |= {column: people(latex.get(column, "")) for column in ("author", "editor")}
    fields |= {column: re.sub(r"\\url|[\\{}]", "", latex.get(column, "")) for column in ("doi", "url")}
    return tidy(fields | {"type": _TYPES.get(kind, kind)})


class Macros:
    """The @string definitions met so far in one file."""

    def __init__(self, name: str, file_size: int = 0) -> None:
        self.growth = limits.abbreviating(name, "macros and cross-references", file_size)
        self._name = name
        self._texts: dict[str, str] = {}
        self._undefined: dict[str, None] = {}

    def define(self, macro: str, parts: list[tuple[str, bool]]) -> None:
        self._texts[macro.lower()] = self.expand(parts)

    def expand(self, parts: list[tuple[str, bool]]) -> str:
        used = [text for text, is_macro in parts if is_macro]
        unknown = (text for text in used if text.lower() not in self._texts and text.lower() not in _MONTHS)
        self._undefined.update(dict.fromkeys(unknown))
        size = sum(len(self._texts.get(text.lower(), "")) for text in used)
        self.growth.add(size)
        if size > limits.LONGEST_MACRO:
            raise SameasError(
                f"{self._name}: {some_of(used)} expand to over {limits.LONGEST_MACRO:,} characters. Shorten them."
            )
        return "".join(self._texts.get(text.lower(), f"{text} ") if is_macro else text for text, is_macro in parts)

    def warn_of_undefined(self) -> None:
        if self._undefined:
            notes.warning(
                f"{self._name}: the macros {some_of(list(self._undefined))} are not defined, and were read as their "
                "names. Put their @string lines at the top of the file."
            )


def _expanded(blocks: Iterable[Block], macros: Macros) -> Iterator[tuple[Block, dict[str, str]]]:
    for block in blocks:
        if block.kind == "string":
            for macro, value in block.fields.items():
                macros.define(macro, value.parts)
        elif block.is_entry or block.kind == "xdata":
            values = {field: macros.expand(value.parts) for field, value in block.fields.items()}
            yield block, {field: text for field, text in values.items() if text.strip()}
    macros.warn_of_undefined()


def _entry(block: Block, latex: dict[str, str]) -> Entry:
    # A repeated field has a number after its name. Zotero writes an `annote` for each note.
    raw = [(field.partition(" ")[0], text) for field, text in latex.items()]
    return Entry(block.key, _fields(block.kind, latex), block.text, organisations=_organisations(latex), raw=raw)


def bibtex_entries(blocks: Sequence[Block], name: str) -> list[Entry]:
    macros = Macros(name, sum(len(block.text) for block in blocks))
    expanded = list(_expanded(blocks, macros))
    by_key = {block.key.casefold(): latex for block, latex in reversed(expanded)}
    for row, (block, latex) in enumerate(expanded):
        inherited: dict[str, str] = {}
        if "crossref" in latex and (parent := by_key.get(latex["crossref"].strip().casefold())):
            inherited = {"booktitle": parent.get("title", "")} | {f: parent[f] for f in _INHERITED if f in parent}
        for key in latex.get("xdata", "").replace(",", " ").split():
            shared = by_key.get(key.casefold(), {})
            inherited |= {field: shared[field] for field in _INHERITED if field in shared}
        macros.growth.add(sum(map(len, inherited.values())))
        expanded[row] = block, inherited | latex
    return [_entry(block, latex) for block, latex in expanded if block.is_entry]


def field_value(column: str, text: str) -> str:
    """A cell of the table as the value of a BibTeX field, without the braces around it."""
    if column in ("doi", "url"):
        return text.replace("{", "%7B").replace("}", "%7D")
    return as_latex(text).replace("-", "--") if column == "pages" else as_latex(text)


def as_bibtex(entry: Entry, key: str) -> str:
    """The main fields of an entry that came from another format."""
    kind = {"thesis": "phdthesis"}.get(entry.fields["type"], entry.fields["type"])
    labels = {
        "venue": {"article": "journal", "book": "series", "misc": "howpublished"}.get(kind, "booktitle"),
        "publisher": {"phdthesis": "school", "techreport": "institution"}.get(kind, "publisher"),
    }
    values = {column: field_value(column, text) for column, text in entry.fields.items() if column != "type"}
    whole = set(entry.organisations)
    for column in ("author", "editor"):
        values[column] = " and ".join(names.for_bibtex(name, whole) for name in split_names(entry.fields[column]))
    lines = "".join(f"  {labels.get(column, column)} = {{{text}}},\n" for column, text in values.items() if text)
    return f"@{kind}{{{key},\n{lines}}}"
