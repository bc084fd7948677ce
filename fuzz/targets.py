"""How to hand bytes to each parser. Imports come late, so that atheris can instrument them."""

import asyncio
import atexit
import io
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from fuzz import seeds


class Target(NamedTuple):
    read: Callable[[bytes], object]
    samples: list
    uncompiled: bool = False

    @property
    def seeds(self) -> list[bytes]:
        return [sample.encode() if isinstance(sample, str) else sample for sample in self.samples]


class _Step:
    """A stand-in for a step of a KB build, which discards the rows that a source gives it."""

    def write(self, table: str, rows: Any) -> None:
        list(rows)

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *given, **row: None


@cache
def _folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="sameas-fuzz-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (folder / "source_documents").mkdir()
    (folder / "source_documents" / "all").write_bytes(seeds.SOURCE.encode())
    (folder / "queries.xml").write_bytes(seeds.QUERIES[0].encode())
    return folder


def _saved(data: bytes, name: str = "input") -> Path:
    (path := _folder() / name).write_bytes(data)
    return path


def _text(data: bytes) -> str:
    return data.decode(errors="ignore")


def table(name: str, data: bytes) -> None:
    from sameas.formats.tables.cells import object_parts, text_column
    from sameas.formats.tables.delimited.writing import write_delimited
    from sameas.formats.tables.io import read_table
    from sameas.formats.tables.json_lines import write_json_lines

    found = read_table(_saved(data, name)).slice(0, 100)
    found = found.select(range(min(found.num_columns, 20)))
    for column in found.columns:
        text_column(column), object_parts("a", column)
    write_delimited(found, io.BytesIO(), ",", guard_formulas=False)
    write_json_lines(found, io.BytesIO())


def encodings(data: bytes) -> None:
    from sameas.formats.detection import detect_format
    from sameas.formats.encodings import decode, utf8_pieces, xml_encoding

    detect_format(data, "input")
    for piece in utf8_pieces(filter(None, [data[:64], data[64:]]), "input", xml_encoding(data)):
        piece.decode()
    decode(data, "input", xml_encoding(data)).encode()


def number_format(data: bytes) -> None:
    from openpyxl.utils.datetime import from_excel

    from sameas.formats.tables.workbooks.number_formats import shown

    text, _, pattern = _text(data).partition("|")
    values: list[Any] = []
    for make in (
        float,
        int,
        lambda text: from_excel(float(text)),
        lambda text: from_excel(float(text), timedelta=True),
    ):
        with suppress(ValueError, OverflowError):
            values.append(make(text))
    for value in values:
        shown(value, pattern or "General")


def bzip2(data: bytes) -> None:
    import bz2

    from sameas.formats.storage.bzip2 import read_blocks

    path = _saved(data)
    whole = b"".join(content for _, content in read_blocks(path))
    with suppress(OSError, ValueError):
        assert whole.startswith(bz2.decompress(data))
    list(read_blocks(path, len(data) // 2))


def bibliography(name: str, data: bytes) -> None:
    from sameas.formats.bibliographies.papers import read_papers

    table(name, data)
    for _, batch in read_papers([_folder() / name], threads=1):
        batch.validate(full=True)


def latex(data: bytes) -> None:
    from sameas.formats.bibliographies.bibtex.entries import people

    people(_text(data))


def corpus(data: bytes) -> None:
    from sameas.formats.corpora.neleval import neleval_lines
    from sameas.formats.corpora.nif import nif_parts
    from sameas.formats.corpora.options import CorpusOptions
    from sameas.formats.corpora.reading import read_documents
    from sameas.formats.corpora.tac.writing import link_lines

    path = _saved(data)
    list(read_documents(path, CorpusOptions(texts=False)))
    documents = list(read_documents(path))
    for write in (nif_parts, neleval_lines, link_lines):
        "".join(write(documents)).encode()


def tac_links(data: bytes) -> None:
    from sameas.formats.corpora.options import CorpusOptions
    from sameas.formats.corpora.reading import read_documents

    list(read_documents(_saved(data), CorpusOptions(texts=False)))


def _source(kind: str, data: bytes) -> Path:
    from sameas.errors import SameasError
    from sameas.kb.sources.kinds import kind_of

    if kind_of(path := _saved(data)) != kind:
        raise SameasError("It would not reach this reader.")
    return path


def tac_kb(data: bytes) -> None:
    from sameas.kb.sources import tac
    from sameas.kb.sources.options import Options

    tac.read_entities(_source("tac", data), _Step(), Options())


def obo(data: bytes) -> None:
    from sameas.kb.sources import obo

    obo._read(_source("obo", data), _Step(), None)


def rdf(data: bytes) -> None:
    from sameas.kb.sources import rdf
    from sameas.kb.sources.options import Options

    list(rdf._batches(rdf._rows(_source("rdf", data), 0, Options())))


def wikidata(data: bytes) -> None:
    from sameas.kb.sources.wikidata.items import entity_blocks, read_block

    for block in entity_blocks(_source("wikidata", data), 1 << 13, None):
        read_block(block, ("en",), "enwiki")


def page_props(data: bytes) -> None:
    from sameas.kb.sources.wikidata.page_props import read_page_props

    read_page_props(_source("wikidata", data), _Step(), "enwiki")


def dump(data: bytes) -> None:
    from dataclasses import replace

    from sameas.kb.sources.mediawiki.dump import read_site, stretches
    from sameas.kb.sources.mediawiki.pages import scan_stretch

    path = _source("mediawiki", data)
    (whole,) = stretches(path, "input", read_site(path))
    for half in (replace(whole, stop=len(data) // 2), replace(whole, start=len(data) // 2)):
        scan_stretch(half, 0, _Step())


@cache
def _wiki_words() -> Any:
    from sameas.kb.sources.mediawiki.wikitext.lexicon import lexicon

    return lexicon({})


def wikitext(data: bytes) -> None:
    from sameas.kb.sources.mediawiki.counting.tokens import tokenise
    from sameas.kb.sources.mediawiki.wikitext import scan

    pages = scan([_text(data).replace("\0", "").encode()], _wiki_words())  # XML has no zero bytes
    pages.validate(full=True)
    tokenise(pages["text"].chunk(0))


def person_names(data: bytes) -> None:
    from sameas.text.person_names import compatible, namesake_keys, parse_name, split_names

    whole = parse_name(_text(data))
    for name in map(parse_name, split_names(_text(data))[:20]):
        compatible(name, whole), name.block, name.first and namesake_keys(name)


def values(data: bytes) -> None:
    from sameas.text.figures.dates import parse_dates
    from sameas.text.figures.numbers import parse_numbers

    cells = _text(data).split("\n")
    assert len(parse_numbers(cells)[0]) == len(parse_dates(cells)[0]) == len(cells)


@cache
def _server() -> tuple[Any, asyncio.AbstractEventLoop]:
    from sameas.server.access import Access
    from sameas.server.app import make_app
    from sameas.server.services import Services

    return make_app(Services(None, None, None, _folder() / "reviews", Access(), 1)), asyncio.new_event_loop()


def request(data: bytes) -> None:
    """A request line, headers and a body, handed to the application itself. No socket is opened."""
    head, _, body = data.partition(b"\n\n")
    line, *headers = head.split(b"\n")
    method, _, address = line.decode("ascii", "ignore").partition(" ")
    path, _, query = address.partition("?")
    scope = {"type": "http", "method": method, "scheme": "http", "path": unquote(path), "query_string": query.encode()}
    scope["headers"] = [header.partition(b": ")[::2] for header in headers]

    # As from a server, the body comes once, and a further call waits.
    messages: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
    messages.put_nowait({"type": "http.request", "body": body})

    async def send(message: dict[str, Any]) -> None:
        assert message.get("status", 200) < 500

    app, loop = _server()
    loop.run_until_complete(app(scope, messages.get, send))


TARGETS = {
    "delimited": Target(partial(table, "input.csv"), seeds.DELIMITED),
    "encodings": Target(encodings, seeds.ENCODED),
    "json-rows": Target(partial(table, "input.jsonl"), seeds.JSON_ROWS),
    "documents": Target(corpus, seeds.DOCUMENTS),
    "number-formats": Target(number_format, seeds.NUMBER_FORMATS),
    "bzip2": Target(bzip2, seeds.BZIP2, uncompiled=True),
    "bibtex": Target(partial(bibliography, "input.bib"), seeds.BIBTEX, uncompiled=True),
    "latex": Target(latex, seeds.LATEX),
    "ris": Target(partial(bibliography, "input.ris"), seeds.RIS + seeds.PUBMED),
    "endnote": Target(partial(bibliography, "input.xml"), seeds.ENDNOTE),
    "dblp": Target(partial(bibliography, "input.xml"), seeds.DBLP),
    "aida": Target(corpus, seeds.AIDA),
    "nif": Target(corpus, seeds.NIF),
    "tac-queries": Target(corpus, seeds.QUERIES),
    "tac-links": Target(tac_links, seeds.LINKS),
    "neleval": Target(corpus, seeds.NELEVAL),
    "tac-kb": Target(tac_kb, seeds.TAC_KB),
    "obo": Target(obo, seeds.OBO),
    "rdf": Target(rdf, seeds.RDF),
    "wikidata": Target(wikidata, seeds.WIKIDATA),
    "page-props": Target(page_props, seeds.PAGE_PROPS),
    "dump": Target(dump, seeds.DUMP),
    "wikitext": Target(wikitext, seeds.WIKITEXT, uncompiled=True),
    "person-names": Target(person_names, seeds.NAMES),
    "values": Target(values, seeds.VALUES),
    "requests": Target(request, seeds.REQUESTS),
}


def run(name: str, data: bytes) -> None:
    """Any exception but `SameasError` comes through, and is a finding."""
    from sameas.errors import SameasError

    with suppress(SameasError):
        TARGETS[name].read(data)
