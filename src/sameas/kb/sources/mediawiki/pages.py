"""The first pass: from a stretch of a dump to its scanned pages."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from sameas.kb.sources.mediawiki.dump import Page, Site, Stretch, read_pages
from sameas.kb.sources.mediawiki.wikitext import scan
from sameas.kb.sources.mediawiki.wikitext.lexicon import lexicon
from sameas.kb.workspace import Step

_TEMPLATES = 10
_BATCH_CHARACTERS, _BATCH_PAGES = 2 << 20, 5000
_LONGEST_DESCRIPTION = 240
_REDIRECT = re.compile(r"\s*#REDIRECT\s*+:?\s*\[\[", re.IGNORECASE)
_SHORT_DESCRIPTION = re.compile(r"\{\{[Ss]hort description\|(?:1=)?(?![Nn]one\b)([^{}|\[<]+)[|}]")
_SENTENCE = re.compile(r".{30,}?(?:[^\sA-Z.]{3}[.!?](?= [^a-z])|[。।])")
# Empty brackets and stray punctuation, left where templates for pronunciations and dates were dropped.
_EMPTIED = re.compile(r" ?[(（][\s,;:–-]*[)）]|(?<=[(（])[\s,;:]+")
_NOT_INCLUDED = re.compile(r"<noinclude>.*?(?:</noinclude>|\Z)|<!--.*?(?:-->|\Z)|</?includeonly>", re.DOTALL)
_TRANSCLUDED = re.compile(r"(?<!\{)\{\{\s*+([^{}|#\n]++)\s*+[|}]")
# The switch that marks a disambiguation page, and its translations.
_SWITCH = re.compile("__(?:DISAMBIG|BEGRIFFSKLÄRUNG|HOMONYMIE|DESAMBIGUACION|НЕОДНОЗНАЧНОСТЬ)__")


def scan_stretch(stretch: Stretch, number: int, step: Step) -> None:
    """Write `wiki_pages` and `wiki_templates`. A page's `page` is unique, and grows in the order of the files."""
    words, first = lexicon(stretch.site.namespaces), number << 32

    def articles() -> Iterator[Page]:
        for page in read_pages(stretch, step.skip):
            if page.namespace == 0:
                yield page
            elif page.namespace == _TEMPLATES:
                _add_template(page, step)

    def tables() -> Iterator[pa.RecordBatch]:
        count = 0
        for batch in _batches(articles()):
            yield from page_table(batch, stretch.site, words, first + count).to_batches()
            count += len(batch)

    step.write("wiki_pages", tables())


def _batches(pages: Iterable[Page]) -> Iterator[list[Page]]:
    batch, size = [], 0
    for page in pages:
        batch.append(page)
        size += len(page.text)
        if size > _BATCH_CHARACTERS or len(batch) == _BATCH_PAGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def page_table(pages: list[Page], site: Site, words: np.ndarray, first: int) -> pa.Table:
    scanned = scan([page.text.encode() for page in pages], words)
    texts, leads = scanned["text"].cast(pa.binary()).to_pylist(), scanned["lead"].to_pylist()
    redirects = [_redirect(page, scanned["links"], row) for row, page in enumerate(pages)]
    descriptions = [
        None if redirect is not None else _description(page.text, text, lead)
        for page, redirect, text, lead in zip(pages, redirects, texts, leads, strict=True)
    ]
    return pa.table(
        {
            "page": np.arange(first, first + len(pages)),
            "page_id": pa.array([page.id for page in pages], pa.int64()),
            "title": [page.title for page in pages],
            "redirect": pa.array(redirects, pa.string()),
            "description": pa.array(descriptions, pa.string()),
            "dbname": pa.array([site.dbname] * len(pages), pa.string()),
            "language": pa.array([site.language] * len(pages), pa.string()),
            **{name: scanned[name] for name in ("text", "templates", "links")},
        }
    )


def _redirect(page: Page, links: pa.ChunkedArray, row: int) -> str | None:
    """The target, which is empty if it is no article. Old dumps name it only in the text."""
    if page.redirect:
        return page.redirect.partition("#")[0].strip()
    if page.redirect is None and not _REDIRECT.match(page.text):
        return None
    return next((link["target"] for link in links[row].as_py()), "")


def _description(wikitext: str, text: bytes, lead: int) -> str | None:
    if short := _SHORT_DESCRIPTION.search(wikitext, 0, 1000):
        return short[1].strip()
    if lead < 0:
        return None
    paragraph = text[lead : lead + 4 * _LONGEST_DESCRIPTION].partition(b"\n")[0].decode(errors="ignore")
    paragraph = _EMPTIED.sub("", " ".join(paragraph[: 2 * _LONGEST_DESCRIPTION].split()))
    if sentence := _SENTENCE.match(paragraph, 0, _LONGEST_DESCRIPTION):
        return sentence[0]
    return (
        paragraph
        if len(paragraph) <= _LONGEST_DESCRIPTION
        else paragraph[:_LONGEST_DESCRIPTION].rsplit(" ", 1)[0] + "…"
    )


def _add_template(page: Page, step: Step) -> None:
    """Record what a template transcludes: other templates, and the switch that marks a disambiguation page."""
    included = _NOT_INCLUDED.sub("", page.text)
    used = [page.redirect.partition(":")[2]] if page.redirect else _TRANSCLUDED.findall(included)
    brought = set(map(str.rstrip, used))
    if _SWITCH.search(included):
        brought.add("DISAMBIG")
    for other in brought:
        step.add("wiki_templates", template=page.title.partition(":")[2], brings=other.replace("_", " "))
