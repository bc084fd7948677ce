"""Each command as a whole process, at a usual size and at ten times that.

    python -m benchmarks.running.tenfold [JOB...]

Growth is net of starting up, which is what the same command costs on a tiny input.
"""

import bz2
import random
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.authors.sets import dblp_files
from benchmarks.clustering.people import people
from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.kb import scale as kb_scale
from benchmarks.linking.trained_sets import SPLITS, LinkSet
from benchmarks.measuring import Cost, run_sameas
from sameas.formats.corpora.reading import read_documents
from sameas.formats.documents.io import write_documents
from sameas.formats.tables.io import write_table

TINY = 20


@dataclass(frozen=True)
class Inputs:
    """Each method writes an input of the given size, and returns its path."""

    data: Path
    folder: Path

    def documents(self, size: int, sets: tuple[str, ...] = tuple(SPLITS), spans: bool = False) -> Path:
        """Real ones, all different, so that no cache is flattered."""
        found = [
            one
            for name in sets
            for split in ("train", *filter(None, SPLITS[name]))
            for one in read_documents(LinkSet(self.data, name).file(split))
        ]
        chosen = random.Random(0).sample(found, size)
        path = self.folder / "documents.jsonl"
        write_documents((one if spans else {"id": one["id"], "text": one["text"]} for one in chosen), path)
        return path

    def people(self, size: int, rows: slice = slice(None), name: str = "people.csv") -> Path:
        table = _people(size)[0]
        write_table(table.take(np.arange(size)[rows]), self.folder / name)
        return self.folder / name

    def labels(self, size: int) -> Path:
        write_table(pa.table({"id": np.arange(size), "cluster": _people(size)[1]}), self.folder / "labels.csv")
        return self.folder / "labels.csv"

    def bibliography(self, size: int) -> Path:
        text = bz2.decompress(dblp_files(self.data)[0].read_bytes()).decode()
        path = self.folder / "papers.bib"
        path.write_text("".join(re.split(r"(?m)^(?=@)", text)[1 : size + 1]), encoding="utf-8")
        return path

    def kb_tables(self, size: int) -> Path:
        (folder := self.folder / "tables").mkdir()
        for number, (kind, table) in enumerate(kb_scale.tables(max(size, 200), 10 * size)):
            pq.write_table(table, folder / f"{kind}-{number}.parquet")
        return folder

    def out(self, suffix: str) -> list:
        return ["-o", self.folder / f"out.{suffix}"]


@cache
def _people(size: int) -> tuple[pa.Table, np.ndarray]:
    table, person = people(size)
    return table.add_column(0, "id", pa.array(np.arange(size))), person


def after(*command: object) -> Path:
    """The output of a command that only prepares."""
    run_sameas(*command)
    return command[-1]


def train_link(make: Inputs, size: int) -> list:
    kb = LinkSet(make.data, "aida")
    documents = make.documents(size, ("aida",), spans=True)
    return ["train", "link", documents, "--kb", kb.kb and kb.output("kb"), *make.out("model")]


def evaluate_links(make: Inputs, size: int) -> list:
    gold = make.documents(size, spans=True)
    return ["evaluate", gold, after("link", gold, *make.out("jsonl")), "--json"]


def add_rows(make: Inputs, size: int) -> list:
    old, state = size - max(2, size // 100), ["--state", make.folder / "state", *make.out("csv")]
    after("cluster", make.people(size, slice(old)), *state)
    return ["cluster", make.people(size, slice(old, None), "new.csv"), "--add", *state]


def match(make: Inputs, size: int) -> list:
    halves = (make.people(size, slice(start, None, 2), f"half-{start}.csv") for start in (0, 1))
    return ["match", *halves, *make.out("csv")]


def update_kb(make: Inputs, size: int) -> list:
    kb, rows = after("kb", "build", "--replace", make.kb_tables(size), *make.out("kb")), make.folder / "new.csv"
    rows.write_text("id,name\n" + "".join(f"new{n},Newtown {n}\n" for n in range(1 + size // 100)), encoding="utf-8")
    return ["kb", "update", kb, rows]


# What is counted, the usual size, and the command for a size.
JOBS: dict[str, tuple[str, int, Callable[[Inputs, int], list]]] = {
    "link": ("documents", 250, lambda make, n: ["link", make.documents(n), *make.out("jsonl")]),
    "link --cluster-nil": (
        "documents",
        250,
        lambda make, n: ["link", make.documents(n), "--cluster-nil", *make.out("jsonl")],
    ),
    "train link": ("documents", 80, train_link),
    "evaluate, links": ("documents", 250, evaluate_links),
    "convert": ("documents", 250, lambda make, n: ["convert", make.documents(n, spans=True), *make.out("ttl")]),
    "cluster": ("rows", 20_000, lambda make, n: ["cluster", make.people(n), *make.out("csv")]),
    "cluster, workbooks": (
        "rows",
        5_000,
        lambda make, n: ["cluster", make.people(n, name="people.xlsx"), *make.out("xlsx")],
    ),
    "cluster --state, 1% new": ("rows", 20_000, add_rows),
    "match": ("rows", 20_000, match),
    "train cluster": (
        "rows",
        20_000,
        lambda make, n: ["train", "cluster", make.people(n), "--labels", make.labels(n), *make.out("json")],
    ),
    "evaluate, clusters": (
        "rows",
        20_000,
        lambda make, n: ["evaluate", make.labels(n), after("cluster", make.people(n), *make.out("csv")), "--json"],
    ),
    "cluster, bibliography": ("entries", 7_000, lambda make, n: ["cluster", make.bibliography(n), *make.out("bib")]),
    "cluster --as authors": (
        "entries",
        7_000,
        lambda make, n: ["cluster", make.bibliography(n), "--as", "authors", *make.out("csv")],
    ),
    "kb build": ("entities", 30_000, lambda make, n: ["kb", "build", "--replace", make.kb_tables(n), *make.out("kb")]),
    "kb update, 1% new": ("entities", 30_000, update_kb),
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), metavar="JOB", help="; ".join(JOBS).replace("%", "%%"))
    options = parser.parse_args()

    def at(name: str, size: int) -> Cost:
        with tempfile.TemporaryDirectory() as folder:
            return run_sameas(*JOBS[name][2](Inputs(options.data, Path(folder)), size))

    print_header("command", "usual size", "CPU s: tiny, usual, tenfold", "growth", "GB: the same", "wall s, tenfold")
    for name in options.jobs:
        unit, usual, _ = JOBS[name]
        at(name, TINY)  # compiles
        costs = [at(name, size) for size in (TINY, usual, 10 * usual)]
        tiny, small, large = (cost.cpu_seconds for cost in costs)
        # The tiny input is not nothing, so scale by the sizes that remain.
        growth = (large - tiny) / max(small - tiny, 0.01) * 10 * (usual - TINY) / (10 * usual - TINY)
        print_row(
            f"`{name.partition(',')[0]}`{''.join(name.partition(',')[1:])}",
            f"{usual:,} {unit}",
            f"{tiny:.1f}, {small:.1f}, {large:.1f}",
            f"{growth:.1f}" if small - tiny >= 0.3 else "",
            ", ".join(f"{cost.gigabytes:.2f}" for cost in costs),
            f"{costs[-1].seconds:.1f}",
        )


if __name__ == "__main__":
    main()
