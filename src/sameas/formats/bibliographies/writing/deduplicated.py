"""Writing the entries that are kept, as their files had them, with what they gain from those dropped."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from sameas.errors import SameasError
from sameas.formats.bibliographies.bibtex.entries import as_bibtex
from sameas.formats.bibliographies.bibtex.syntax import Block, split_blocks
from sameas.formats.bibliographies.entries import Entry, distinct_keys
from sameas.formats.bibliographies.reading import Bibliography, parse_bibliography
from sameas.formats.bibliographies.ris import as_ris, with_id
from sameas.formats.bibliographies.writing.merging import Edit, bibtex_gains, field_edits, merged_ris
from sameas.formats.detection import BIBLIOGRAPHIES, SUFFIXES, Format, file_format
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import (
    StrPath,
    atomic_output,
    check_destination,
    display_name,
    format_suffix,
    read_bytes,
)
from sameas.runtime.progress import notes
from sameas.text.messages import counted, some_of

Place = tuple[int, int]
"""A source's position among the sources, and an entry's position in it."""
Duplicates = Mapping[Place, list[Entry]]
"""The entries that are dropped in favour of each kept one."""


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


def _read_again(sources: Sequence[StrPath], options: ReadOptions) -> list[Bibliography]:
    """Parse the sources with logging muted, since their warnings were given when they were read as tables."""

    def drop(note: object) -> bool:
        return False

    notes.addFilter(drop)
    try:
        return [parse_bibliography(read_bytes(source), display_name(source), options) for source in sources]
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
        if crossref := block.fields.get("crossref"):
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


def _edited(block: Block, key: str, crossref: str | None, gains: dict[str, str]) -> str:
    start, end = block.key_span
    lacks_comma = not block.key and not block.text[end:].lstrip().startswith(",")
    edits: list[Edit] = [(start, end, key + "," * lacks_comma), *field_edits(block, gains)]
    if crossref is not None:
        edits.append((*block.fields["crossref"].span, f"{{{crossref}}}"))
    text = block.text
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2])[::-1]:
        text = text[:start] + replacement + text[end:]
    return text


def _converted_to_bibtex(entries: list[tuple[Entry, str, list[Entry]]]) -> Iterator[str]:
    """Each entry comes with its key and its dropped duplicates."""
    blocks = split_blocks("\n".join(as_bibtex(entry, key) for entry, key, _ in entries), "the converted entries")
    for block, (entry, key, duplicates) in zip(blocks, entries, strict=True):
        yield _edited(block, key, None, bibtex_gains(entry, duplicates, is_converted=True))


def _check_xdata(files: list[Bibliography]) -> None:
    """Entries name an @xdata by its key, so two of one key cannot share a file."""
    first: dict[str, tuple[str, str]] = {}
    for file in files:
        for block in file.blocks:
            if block.kind == "xdata":
                name, text = first.setdefault(block.key, (file.name, block.text))
                if text != block.text:
                    raise SameasError(f"{file.name}: @xdata {block.key!r} differs from that in {name}. Rename one.")


def _bibtex_texts(
    files: list[Bibliography], keys: dict[Place, str], parents: dict[Place, Place], duplicates: Duplicates
) -> Iterator[str]:
    _check_xdata(files)
    renamed = {place: key for place, key in keys.items() if key != files[place[0]].keys[place[1]]}
    pieces: list[tuple[str, Block | None]] = []
    shared: set[str] = set()
    for source, file in enumerate(files):
        rows = iter(range(len(file.keys)))
        for block in file.blocks:
            if block.is_entry:
                if (place := (source, next(rows))) in keys:
                    crossref = renamed.get(parents[place]) if place in parents else None
                    dropped = duplicates.get(place)
                    gains = bibtex_gains(file.entries[place[1]], dropped, is_converted=False) if dropped else {}
                    pieces.append((_edited(block, keys[place], crossref, gains), block))
            elif block.kind == "string" or block.text not in shared:
                shared.add(block.text)
                pieces.append((block.text, block))
        if file.format != Format.BIBTEX:
            places = (place for row in rows if (place := (source, row)) in keys)
            entries = [(file.entries[place[1]], keys[place], duplicates.get(place, [])) for place in places]
            pieces += [(text, None) for text in _converted_to_bibtex(entries)]
    if not any(origin and origin.kind == "string" for _, origin in pieces):
        return (text for text, _ in pieces)
    # Drop unused @string blocks. A macro refers to its latest earlier definition, so walk backwards.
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


def _ris_texts(files: list[Bibliography], keys: dict[Place, str], duplicates: Duplicates) -> Iterator[str]:
    for (source, row), key in keys.items():
        entry, is_converted = files[source].entries[row], files[source].format != Format.RIS
        if is_converted:
            text = as_ris(entry, key)
        else:
            text = with_id(entry.source, key) if entry.key not in ("", key) else entry.source
        yield merged_ris(text, entry, duplicates.get((source, row), []), is_converted)


def write_deduplicated(
    sources: Sequence[StrPath],
    keep: Sequence[Iterable[int]],
    path: StrPath,
    options: ReadOptions | None = None,
    dropped: Mapping[Place, Place] | None = None,
) -> list[dict[int, str]]:
    """Write the entries at the row positions `keep` (one collection a source) as BibTeX or RIS, in their order.

    `dropped` maps each duplicate to the kept entry that takes over its notes, files and keywords.
    Returns, for each source, the key in the output of each row written. It differs from the entry's own if an earlier
    entry has that. An entry that a kept one names in `crossref` is written too, whether kept or not.
    """
    check_bibliography_writable(sources, path)
    target = SUFFIXES[format_suffix(path)]
    dropped = dropped or {}
    files = _read_again(sources, options or ReadOptions())
    kept = {(source, int(row)) for source, (_, rows) in enumerate(zip(files, keep, strict=True)) for row in rows}
    if any(not 0 <= row < len(files[source].keys) for source, row in chain(kept, dropped)):
        raise SameasError(f"{path}: a source has fewer entries than when it was read. Run the command again.")
    parents = _parents(_entry_blocks(files)) if target == Format.BIBTEX else {}
    places = sorted(_with_ancestors(kept, parents))
    keys = _output_keys(files, places, target)
    if extra := [keys[place] for place in places if place not in kept]:
        notes.info(f"{path}: also wrote {some_of(extra)}, which kept entries name in crossref.")
    if converted := sum(files[source].format != target for source, _ in places):
        notes.warning(
            f"{path}: converting to {target} kept only the main fields, notes, files and keywords of "
            f"{counted(converted, 'entry', 'entries')}."
        )
    duplicates: dict[Place, list[Entry]] = defaultdict(list)
    for source, row in sorted(dropped.keys() - keys.keys()):
        duplicates[dropped[source, row]].append(files[source].entries[row])
    if target == Format.BIBTEX:
        texts = list(_bibtex_texts(files, keys, parents, duplicates))
    else:
        texts = list(_ris_texts(files, keys, duplicates))
    line_end = "\r\n" if texts and "\r\n" in texts[0] else "\n"
    with atomic_output(path) as stream:
        for text in texts:
            stream.write(re.sub(r"\r\n?|\n", line_end, f"{text}\n\n").encode())
    return [{row: key for (owner, row), key in keys.items() if owner == source} for source in range(len(files))]
