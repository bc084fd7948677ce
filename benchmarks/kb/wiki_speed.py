"""Reading and counting real English wikitext on one core, beside mwparserfromhell's `parse` and `strip_code`.

Times are of the CPU, and the best of a few runs. Each of our runs starts with empty caches of words.
"""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import mwparserfromhell
import pyarrow as pa

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.kb.wiki_memory import DUMP, ENGLISH
from sameas.formats.storage.files import read_bytes
from sameas.kb.sources import mediawiki
from sameas.kb.sources.mediawiki import dump
from sameas.kb.sources.mediawiki.counting import tokens
from sameas.kb.sources.mediawiki.counting.counts import count_pages
from sameas.kb.sources.mediawiki.pages import page_table
from sameas.kb.sources.mediawiki.wikitext.lexicon import lexicon
from sameas.kb.sources.options import Options
from sameas.kb.workspace import Workspace
from sameas.text import words


def seconds(work, runs):
    spent = []
    for _ in range(runs):
        tokens._cache.clear()
        for cached in vars(words).values():
            getattr(cached, "cache_clear", lambda: None)()
        started = time.process_time()
        work()
        spent.append(time.process_time() - started)
    return min(spent)


def main():
    data = argument_parser(__doc__).parse_args().data
    packed = data / ENGLISH
    pa.set_cpu_count(1)
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "dump.xml")
        plain.write_bytes(read_bytes(packed))
        site = dump.read_site(plain)

        def read(path):
            pages = (page for part in dump.stretches(path, "", site) for page in dump.read_pages(part, print))
            return [page for page in pages if page.namespace == 0]

        def extract():
            mediawiki.extract([packed], Workspace(Path(tempfile.mkdtemp(dir=folder))), Options())

        def scan(pages):
            return page_table(pages, site, lexicon(site.namespaces), 0)

        def count(pages):
            return [count_pages(batch, phrases) for batch in scan(pages).to_batches()]

        with patch.object(mediawiki, "_delete"):
            mediawiki.extract([packed], kept := Workspace(Path(folder, "kept")), Options())
        pages, phrases = read(plain), mediawiki.phrase_table(kept)
        megabytes = sum(len(page.text.encode()) for page in pages) / 1e6
        peer = seconds(lambda: [mwparserfromhell.parse(page.text).strip_code() for page in pages], 2)
        print(f"{len(pages)} pages, {megabytes:.1f} MB of wikitext")
        print_header("work", "MB/s", "times mwparserfromhell's speed")
        print_row(f"mwparserfromhell {mwparserfromhell.__version__}", f"{megabytes / peer:.1f}", 1)
        for name, work in {
            "wikitext to prose and links": lambda: scan(pages),
            "and counting words, aliases and contexts": lambda: count(pages),
            "and reading the XML": lambda: count(read(plain)),
            "from bzip2 to the KB's finished tables": extract,
        }.items():
            spent = seconds(work, 4)
            print_row(name, f"{megabytes / spent:.1f}", f"{peer / spent:.1f}")
        print()
        print_header("in 1 MB of XML", "kB of prose", "links")
        for name, path in (("English", packed), ("Simple English", data / DUMP)):
            scanned, size = scan(read(path)), len(read_bytes(path))
            prose, links = scanned["text"].nbytes, len(scanned["links"].combine_chunks().flatten())
            print_row(name, round(1e3 * prose / size), f"{round(1e6 * links / size):,}")


if __name__ == "__main__":
    main()
