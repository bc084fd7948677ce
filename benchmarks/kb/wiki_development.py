"""Development documents for a wiki's linker: the English Wikipedia and Reuters, labelled in a smaller wiki's ids.

Unlike a wiki's own pages, they name much that its KB lacks. Reuters also has headlines, and every later mention marked.
"""

import zlib
from pathlib import Path

from sameas.formats.corpora.reading import read_documents
from sameas.kb.sources.mediawiki import dump
from sameas.kb.sources.mediawiki.wikitext import PROSE, scan
from sameas.kb.sources.mediawiki.wikitext.lexicon import lexicon
from sameas.linking.wiki.prose import paragraphs

DUMPS = ("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2", "dbpedia-minidump-en.xml.bz2")


def pages_of(path: Path) -> list[dump.Page]:
    parts = dump.stretches(path, str(path), dump.read_site(path))
    return [page for part in parts for page in dump.read_pages(part, print) if page.namespace == 0]


def labeller(smaller: Path, kb):
    """A title is NIL unless it is an entity of `kb`, or a redirect to one in the `smaller` wiki's dump."""
    redirects = {page.title: page.redirect for page in pages_of(smaller) if page.redirect}

    def label(title: str | None) -> str | None:
        id = title and redirects.get(title.replace("_", " "), title).replace(" ", "_")
        return id if id and id in kb else None

    return label


def reuters(data: Path, label) -> list[dict]:
    """AIDA's training documents."""
    return [
        document | {"mentions": [mention | {"entity": label(mention["entity"])} for mention in document["mentions"]]}
        for document in read_documents(data / "linking" / "aida" / "train.jsonl.gz")
    ]


def english_paragraphs(data: Path, label) -> list[dict]:
    texts = [page.text.encode() for name in DUMPS for page in pages_of(data / "formats" / "mediawiki" / name)]
    found = []
    for page in scan(texts, lexicon({})).to_pylist():
        encoded, mentions = page["text"].encode(), []
        for link in page["links"]:
            if link["place"] == PROSE and link["anchor"]:
                title, start = link["target"][0].upper() + link["target"][1:], len(encoded[: link["start"]].decode())
                mentions.append({"start": start, "end": start + len(link["anchor"]), "entity": label(title)})
        found += paragraphs({"text": page["text"], "mentions": mentions})
    return sorted(found, key=lambda paragraph: zlib.crc32(paragraph["text"].encode()))[:3000]
