"""Peak memory, time and disk of `sameas kb build` on the Simple English Wikipedia, and on copies of it.

The larger wiki is made of copies. Each copy has its own titles, anchors and words, since its letters are shifted, so
that every table grows. Memory is the sum of the resident sets of the build and its workers, read ten times a second.
The baseline is the CPU time of `bzcat` on the real dump, at its quickest, times the number of copies.
"""

import bz2
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

import psutil

from benchmarks.common import argument_parser, print_header, print_row
from sameas import KnowledgeBase
from sameas.kb.building.inputs import memory_bytes

DUMP = "wiki/simplewiki-2007-pages-articles-multistream.xml.bz2"
ENGLISH = "formats/mediawiki/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
# What must stay as it is for the copy to be a wiki.
_MARKUP = re.compile(rb"""(<redirect title="|<model>\w+|<(?!redirect)[^>]*>|&#?\w+;|\{\{\w+\}\}|Category:|#REDIRECT)""")


def write_copies(dump: Path, copies: int, folder: Path) -> tuple[list[Path], int]:
    """The parts, and their bytes of XML."""
    xml = bz2.decompress(dump.read_bytes())
    start, parts = xml.index(b"<page>"), [dump]
    pieces = _MARKUP.split(xml[start:])
    for shift in range(1, copies):
        # Past 26 shifts, the alphabet is also reversed.
        cases = (case if shift < 26 else case[::-1] for case in (ascii_lowercase, ascii_uppercase))
        letters = "".join(case[shift % 26 :] + case[: shift % 26] for case in cases)
        table = bytes.maketrans((ascii_lowercase + ascii_uppercase).encode(), letters.encode())
        shifted = b"".join(piece if number % 2 else piece.translate(table) for number, piece in enumerate(pieces))
        parts.append(folder / f"part{shift}.xml.bz2")
        parts[-1].write_bytes(bz2.compress(xml[:start] + shifted, 1))
    return parts, copies * len(xml)


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).stat().st_size
    return total


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def bzcat_seconds(dump: Path) -> float:
    before = children_cpu()
    subprocess.run(["bzcat", dump], stdout=subprocess.DEVNULL, check=True)
    return children_cpu() - before


def build(parts: list[Path], folder: Path, options: list[str]) -> tuple[float, int, int, int, int]:
    """Seconds of CPU, peak memory, peak disk, and the KB's bytes and entities."""
    folder.mkdir()
    before = children_cpu()
    process = subprocess.Popen([sys.executable, "-m", "sameas", "kb", "build", *parts, "-o", folder / "kb", *options])
    memory = disk = looks = 0
    family = [parent := psutil.Process(process.pid)]
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [parent, *parent.children(recursive=True)] if looks % 10 == 0 else family
            memory = max(memory, sum(one.memory_info().rss for one in family if one.is_running()))
        disk, looks = max(disk, size_of(folder)) if looks % 2 == 0 else disk, looks + 1
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit("The build failed.")
    cpu, stored, entities = children_cpu() - before, size_of(folder), len(KnowledgeBase(folder / "kb"))
    shutil.rmtree(folder)
    return cpu, memory, max(disk, stored), stored, entities


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10], choices=range(1, 53), metavar="N")
    parser.add_argument("--memory", nargs="+", default=["4GB"])
    parser.add_argument("--most-linked", metavar="N")
    parser.add_argument("--english", action="store_true", help="use the sample of the English Wikipedia")
    given, is_over = parser.parse_args(), False
    dump = given.data / (ENGLISH if given.english else DUMP)
    options = ["--quiet", *(["--most-linked", given.most_linked] if given.most_linked else [])]
    baseline = min(bzcat_seconds(dump) for _ in range(3))
    print_header(
        *("copies", "XML, MB", "entities", "cap", "peak memory, GiB", "CPU seconds", "times bzcat"),
        *("peak disk, MB", "times the XML", "KB, MB"),
    )
    for copies in given.copies:
        with tempfile.TemporaryDirectory() as folder:
            parts, size = write_copies(dump, copies, Path(folder))
            for cap in given.memory:
                cpu, memory, disk, stored, entities = build(parts, Path(folder, "out"), ["--memory", cap, *options])
                times = f"{cpu:.1f}", f"{cpu / baseline / copies:.1f}"
                room = round(disk / 1e6), f"{disk / size:.2f}", round(stored / 1e6)
                print_row(copies, round(size / 1e6), f"{entities:,}", cap, f"{memory / 2**30:.2f}", *times, *room)
                is_over |= memory > memory_bytes(cap)
    sys.exit("A build went over its cap." if is_over else 0)


if __name__ == "__main__":
    main()
