"""Writing the entries that are kept, as their files had them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from sameas.errors import SameasError
from sameas.formats.bibliographies.bibtex import as_bibtex
from sameas.formats.bibliographies.bibtex_syntax import Block
from sameas.formats.bibliographies.entries import distinct_keys
from sameas.formats.bibliographies.reading import Bibliography, parse_bibliography
from sameas.formats.bibliographies.ris import as_ris, with_id
from sameas.formats.detection import BIBLIOGRAPHIES, SUFFIXES, Format, file_format
from sameas.formats.files import StrPath, atomic_output, check_destination, display_name, format_suffix, read_bytes
from sameas.formats.layout import counted, some_of
from sameas.formats.options import ReadOptions
from sameas.progress import notes

Place = tuple[int, int]
"""A source's position among the sources, and an entry's position in it."""


def check_bibliography_writable(sources: Sequence[StrPath], path: StrPath) -> None:
    """Fail before long work if `write_deduplicated` could not write these sources there."""
    check_destination(path)
    if SUFFIXES.get(format_suffix(path)) not in (Format.BIBTEX, Format.RIS):
        raise SameasError(f"{path}: a bibliography can be written as BibTeX or RIS. End the name in .bib or .ris.")
    for source in sources:
        if file_format(source) not in BIBLIOGRAPHIES:
            raise SameasError(
                f"{path}: a bibliography is copied from bibliographies saved as files, and {display_name(source)} "
                "is not one. Write a table instead, such as a .csv."
            )


def _read_again(sources: Sequence[StrPath], options: ReadOptions, target: Format) -> list[Bibliography]:
    """Without the notes, which were given when the sources were read as tables."""

    def drop(note: object) -> bool:
        return False

    notes.addFilter(drop)
    try:
        files = [parse_bibliography(read_bytes(source), display_name(source), options) for source in sources]
        # Only converting needs to know what BibTeX's entries mean.
        return [file if target == Format.BIBTEX else file.interpreted() for file in files]
    finally:
        notes.removeFilter(drop)


def _entry_blocks(files: list[Bibliography]) -> dict[Place, Block]:
    return {
        (source, row): block
        for source, file in enumerate(files)
        for row, block in enumerate(block for block in file.blocks if block.is_entry)
    }


def _parents(blocks: dict[Place, Block]) -> dict[Place, Place]:
    """The entry that each crossref names: in its own file if it is there, and otherwise in any."""
    places: dict[tuple[int | None, str], Place] = {}
    for place, block in blocks.items():
        places.setdefault((place[0], block.key.casefold()), place)
        places.setdefault((None, block.key.casefold()), place)
    parents = {}
    for place, block in blocks.items():
        if "crossref" in block.text.lower() and (crossref := block.fields.get("crossref")):
            key = "".join(text for text, _ in crossref.parts).strip().casefold()
            if key and (parent := places.get((place[0], key)) or places.get((None, key))):
                parents[place] = parent
    return parents


def _with_ancestors(kept: set[Place], parents: dict[Place, Place]) -> set[Place]:
    needed = set(kept)
    for place in kept:
        while place in parents and (place := parents[place]) not in needed:
            needed.add(place)
    return needed


def _output_keys(files: list[Bibliography], places: list[Place], target: Format) -> dict[Place, str]:
    """An entry's own key if it is still free, else its id in the table, else that with a number."""
    ids = [distinct_keys(file.keys) for file in files]
    wishes, seen = [], set()
    for source, row in places:
        key = files[source].keys[row]
        wish = ids[source][row] if key.casefold() in seen else key
        seen.add(key.casefold())
        if target == Format.BIBTEX != files[source].format:
            wish = re.sub(r"""[\s,{}()=%#"\\~]+""", "-", wish)
        wishes.append(wish)
    return dict(zip(places, distinct_keys(wishes, reserved=chain(*ids)), strict=True))


def _rekeyed(block: Block, key: str, crossref: str | None) -> str:
    text = block.text
    if crossref is not None:
        start, end = block.fields["crossref"].span
        text = f"{text[:start]}{{{crossref}}}{text[end:]}"
    start, end = block.key_span
    lacks_comma = not block.key and not text[end:].lstrip().startswith(",")
    return f"{text[:start]}{key}{',' * lacks_comma}{text[end:]}"


def _bibtex_texts(files: list[Bibliography], keys: dict[Place, str], parents: dict[Place, Place]) -> Iterator[str]:
    renamed = {place: key for place, key in keys.items() if key != files[place[0]].keys[place[1]]}
    pieces: list[tuple[str, Block | None]] = []
    shared: set[str] = set()
    for source, file in enumerate(files):
        rows = iter(range(len(file.keys)))
        for block in file.blocks:
            if block.is_entry:
                if (place := (source, next(rows))) in keys:
                    crossref = renamed.get(parents[place]) if place in parents else None
                    pieces.append((_rekeyed(block, keys[place], crossref), block))
            elif block.kind == "string" or block.text not in shared:
                shared.add(block.text)
                pieces.append((block.text, block))
        if file.format != Format.BIBTEX:
            for row, entry in enumerate(file.entries):
                if (source, row) in keys:
                    pieces.append((as_bibtex(entry.fields, keys[source, row], entry.organisations), None))
    if not any(origin and origin.kind == "string" for _, origin in pieces):
        return (text for text, _ in pieces)
    # A macro means its latest definition above, so walking upwards finds the definitions in use.
    wanted: set[str] = set()
    texts = []
    for text, origin in reversed(pieces):
        if origin and origin.kind == "string":
            if wanted.isdisjoint(origin.fields):
                continue
            wanted -= origin.fields.keys()
        wanted |= origin.macros() if origin else set()
        texts.append(text)
    return reversed(texts)


def _ris_texts(files: list[Bibliography], keys: dict[Place, str]) -> Iterator[str]:
    for (source, row), key in keys.items():
        entry = files[source].entries[row]
        if files[source].format != Format.RIS:
            yield as_ris(entry.fields, key)
        else:
            yield with_id(entry.source, key) if entry.key not in ("", key) else entry.source


def write_deduplicated(
    sources: Sequence[StrPath], keep: Sequence[Iterable[int]], path: StrPath, options: ReadOptions | None = None
) -> list[dict[int, str]]:
    """Write the entries at the row positions `keep` (one collection a source) as BibTeX or RIS, in their order.

    Returns, for each source, the key in the output of each row written. It differs from the entry's own if an earlier
    entry has that. An entry that a kept one names in `crossref` is written too, whether kept or not.
    """
    check_bibliography_writable(sources, path)
    target = SUFFIXES[format_suffix(path)]
    files = _read_again(sources, options or ReadOptions(), target)
    kept = {(source, int(row)) for source, (_, rows) in enumerate(zip(files, keep, strict=True)) for row in rows}
    if any(not 0 <= row < len(files[source].keys) for source, row in kept):
        raise SameasError(f"{path}: a source has fewer entries than when it was read. Run the command again.")
    parents = _parents(_entry_blocks(files)) if target == Format.BIBTEX else {}
    places = sorted(_with_ancestors(kept, parents))
    keys = _output_keys(files, places, target)
    if extra := [keys[place] for place in places if place not in kept]:
        notes.info(f"{path}: also wrote {some_of(extra)}, which kept entries name in crossref.")
    if converted := sum(files[source].format != target for source, _ in places):
        notes.warning(
            f"{path}: converting to {target} kept only the main fields of {counted(converted, 'entry', 'entries')}."
        )
    texts = list(_bibtex_texts(files, keys, parents) if target == Format.BIBTEX else _ris_texts(files, keys))
    line_end = "\r\n" if texts and "\r\n" in texts[0] else "\n"
    with atomic_output(path) as stream:
        for text in texts:
            stream.write(re.sub(r"\r\n?|\n", line_end, f"{text}\n\n").encode())
    return [{row: key for (owner, row), key in keys.items() if owner == source} for source in range(len(files))]
