"""Peak memory, time and disk of `sameas kb build` on the Simple English Wikipedia, and on one many times its size.

The larger wiki is made of copies. Each copy has its own titles, anchors and words, since its letters are shifted, so
that every table grows. Memory is the sum of the resident sets of the build and its workers, read ten times a second.
"""

import bz2
import re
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
# What must stay as it is for the copy to be a wiki.
_MARKUP = re.compile(rb"""(<redirect title="|<model>\w+|<(?!redirect)[^>]*>|&#?\w+;|\{\{\w+\}\}|Category:|#REDIRECT)""")


def write_copies(dump: Path, copies: int, folder: Path) -> tuple[list[Path], int]:
    """The parts, and their bytes of XML."""
    xml = bz2.decompress(dump.read_bytes())
    start, parts = xml.index(b"<page>"), [dump]
    pieces = _MARKUP.split(xml[start:])
    for shift in range(1, copies):
        letters = "".join(case[shift:] + case[:shift] for case in (ascii_lowercase, ascii_uppercase))
        table = bytes.maketrans((ascii_lowercase + ascii_uppercase).encode(), letters.encode())
        shifted = b"".join(piece if number % 2 else piece.translate(table) for number, piece in enumerate(pieces))
        parts.append(folder / f"part{shift}.xml.bz2")
        parts[-1].write_bytes(bz2.compress(xml[:start] + shifted, 1))
    return parts, copies * len(xml)


def size_of(folder: Path) -> int:
    total = 0
    with suppress(OSError):
        for path in folder.rglob("*"):
            with suppress(OSError):
                total += path.stat().st_size
    return total


def build(parts: list[Path], folder: Path, options: list[str]) -> tuple[float, float, int, int, int, int]:
    """Seconds, seconds of CPU, peak memory, peak disk, and the KB's bytes and entities."""
    folder.mkdir()
    started, before = time.perf_counter(), psutil.Process().cpu_times()
    process = subprocess.Popen([sys.executable, "-m", "sameas", "kb", "build", *parts, "-o", folder / "kb", *options])
    memory = disk = looks = 0
    family = [parent := psutil.Process(process.pid)]
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [parent, *parent.children(recursive=True)] if looks % 10 == 0 else family
            memory = max(memory, sum(one.memory_info().rss for one in family if one.is_running()))
        disk, looks = max(disk, size_of(folder)) if looks % 50 == 0 else disk, looks + 1
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit("The build failed.")
    after, stored = psutil.Process().cpu_times(), size_of(folder)
    entities = len(KnowledgeBase(folder / "kb"))
    shutil.rmtree(folder)
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - started, cpu, memory, disk, stored, entities


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10], choices=range(1, 27), metavar="N")
    parser.add_argument("--memory", nargs="+", default=["4GB", "1GB"])
    given, is_over = parser.parse_args(), False
    print_header(
        "copies", "XML, MB", "entities", "cap", "peak memory, GiB", "seconds", "CPU seconds", "peak disk, MB", "KB, MB"
    )
    for copies in given.copies:
        with tempfile.TemporaryDirectory() as folder:
            parts, size = write_copies(given.data / DUMP, copies, Path(folder))
            for cap in given.memory:
                seconds, cpu, memory, disk, stored, entities = build(
                    parts, Path(folder, "out"), ["--memory", cap, "--quiet"]
                )
                figures = f"{memory / 2**30:.2f}", round(seconds), round(cpu), disk // 10**6, stored // 10**6
                print_row(copies, size // 10**6, f"{entities:,}", cap, *figures)
                is_over |= memory > memory_bytes(cap)
    sys.exit("A build went over its cap." if is_over else 0)


if __name__ == "__main__":
    main()
