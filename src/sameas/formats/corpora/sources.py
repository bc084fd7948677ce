"""Finding the texts that TAC queries and neleval lines point into."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

from sameas.errors import SameasError
from sameas.formats.corpora.offsets import Span
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.encodings import head_text
from sameas.formats.storage.files import read_bytes, read_text
from sameas.text.messages import some_of

_SUFFIXES = re.compile(r"(\.(sgml?|xml|txt|html?|nw|df))?(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_CATALOGUE_NUMBER = re.compile(r"\.LDC\d{4}[A-Z]\d+$")
_MARKED_UP = re.compile(r"\s*(<\?xml[^>]*>\s*)?<DOC[\s>]", re.IGNORECASE)
_DOCUMENT = re.compile(r"(<DOC[\s>].*?</DOC>)|<DOC[\s>].*", re.IGNORECASE | re.DOTALL)
_ID = re.compile(r'<DOC\s[^<>]*?\bid="([^"]+)"|<DOC(?:ID|NO)>\s*([^<\s]+)', re.IGNORECASE)
_MARKUP = re.compile(r"<(DOCID|DOCNO|DOCTYPE|DATETIME)\b[^<>]*>[^<]*</\1>|<[/?]?[A-Za-z][^<>]*>", re.IGNORECASE)


def _files(folder: Path) -> Iterator[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def _candidates(beside: Path, sources: Path | None) -> list[Path]:
    if sources is None:
        near = [path for path in beside.parent.iterdir() if path != beside] if beside.is_file() else []
        folders = [path for path in near if path.is_dir() and re.search("source|doc", path.name, re.IGNORECASE)]
        return sorted([*filter(Path.is_file, near), *(file for folder in folders for file in _files(folder))])
    if not sources.exists():
        raise SameasError(f"{sources}: there is no such folder. Give the folder of the source documents.")
    return sorted(_files(sources)) if sources.is_dir() else [sources]


def _short(name: str) -> str:
    """Drop the catalogue number, which only some of LDC's releases add to a document's name."""
    return _CATALOGUE_NUMBER.sub("", name)


def _by_file_name(ids: Collection[str], files: list[Path]) -> dict[str, list[Path]]:
    whole, stems = defaultdict(list), defaultdict(list)
    for file in files:
        whole[file.name].append(file)
        stems[_short(unquote(_SUFFIXES.sub("", file.name, count=1)))].append(file)
    # The id of a text file that was linked is its path.
    found = {name: stems.get(_short(name)) or whole.get(re.split(r"[/\\]", name)[-1]) for name in ids}
    return {name: paths for name, paths in found.items() if paths}


def _from_collections(ids: Collection[str], files: list[Path], encoding: str | None) -> dict[str, str]:
    """The texts of `ids`, from files that hold many <DOC> elements. Offsets count from the start of each."""
    wanted, texts = {_short(name): name for name in ids}, {}
    for file in files:
        if not wanted:
            break
        if not _MARKED_UP.match(head_text(read_bytes(file, 1024))):
            continue
        for document in _DOCUMENT.findall(read_text(file, encoding)):
            if (found := _ID.search(document)) and (name := wanted.pop(_short(found[1] or found[2]), None)):
                texts[name] = document
    return texts


def source_texts(ids: Collection[str], beside: Path, name: str, options: CorpusOptions) -> Iterator[str]:
    """The text of each id in turn, as its file has it. An id is looked up among the files, never opened as a path."""
    files = _candidates(beside, options.sources)
    own = _by_file_name(ids, files)
    unused = sorted(set(files).difference(*own.values()))
    collected = _from_collections([one for one in ids if one not in own], unused, options.encoding)
    if missing := [one for one in ids if one not in own and one not in collected]:
        raise SameasError(
            f"{name}: the texts of {len(missing):,} of its {len(ids):,} documents are not "
            f"{f'in {options.sources}' if options.sources else 'beside it'}: {some_of(missing)}. Each is a file named "
            "by its id. Put them in a folder source_documents beside it, or name their folder with --sources."
        )
    for one in ids:
        texts = {collected[one]} if one in collected else {read_text(file, options.encoding) for file in own[one]}
        if len(texts) > 1:
            raise SameasError(
                f"{name}: the document {one!r} could be any of {some_of(list(map(str, own[one])))}, which differ. "
                "Name the right folder with --sources."
            )
        yield texts.pop()


def without_markup(text: str, kept: Collection[Span] = ()) -> str:
    """Replace LDC's tags and headers by spaces, so that offsets hold. Markup that overlaps a `kept` span stays."""

    def blank(markup: re.Match[str]) -> str:
        is_kept = any(start < markup.end() and markup.start() < end for start, end in kept)
        return markup[0] if is_kept else re.sub(r"[^\r\n]", " ", markup[0])

    return _MARKUP.sub(blank, text) if _MARKED_UP.match(text) else text
