"""`sameas.Resolver`: its speed with 100,000 and 1,000,000 stored rows, and its clusters beside a batch run's.

speed: generated people. The states are made in --keep unless they are there already. Added rows are removed again.
accuracy: nine tenths of a table in a batch run, and then the rest one row at a time.
Exits 1 if a floor is missed.
"""

import json
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pyarrow as pa

import sameas
from benchmarks.clustering.people import people
from benchmarks.clustering.tables.sets import load
from benchmarks.common import GB, argument_parser, print_header, print_row
from benchmarks.measuring import run_sameas
from sameas.evaluation.clusters import b_cubed
from sameas.formats.tables.io import write_table

QUERIES = 600
FLOORS = {"open": 2000, "search": 10, "add": 25}  # ms
MOST_GROWTH, MOST_LOSS = 2, 0.005
TABLES = [
    *("febrl3", "historical_50k", "childcare", "patent_applicants", "firms_japan"),
    *("cora", "dblp_acm", "musicbrainz_20k", "abt_buy", "geo_settlements", "nyc_funding"),
]
_OPENING = """
import json, sys, time
start = time.perf_counter()
import sameas
sameas.Resolver(sys.argv[1]).search(json.loads(sys.argv[2]))
print(1000 * (time.perf_counter() - start))
"""


def build(folder: Path, rows: int) -> None:
    """A state, and further rows from the same population. Some are duplicates of stored ones."""
    table, person = people(rows + QUERIES)
    folder.mkdir(parents=True, exist_ok=True)
    write_table(table[:rows].append_column("id", pa.array(np.arange(rows))), folder / "people.csv")
    cost = run_sameas("cluster", folder / "people.csv", "--state", folder / "state", "-o", folder / "out.csv")
    size = (folder / "state" / "state.sqlite").stat().st_size / GB
    print(f"{rows:,} rows: the first run took {cost}, and left a state of {size:.2f} GB", flush=True)
    is_known = np.isin(person[rows:], person[:rows]).tolist()
    (folder / "queries.json").write_text(json.dumps(list(zip(table[rows:].to_pylist(), is_known, strict=True))))


def timings(folder: Path, clock: Callable[[], float]) -> dict[str, list[float]]:
    """In ms. Opening is in a new process, with the imports and a first search."""
    queries, batch = json.loads((folder / "queries.json").read_text()), uuid.uuid4().hex
    opening = [sys.executable, "-c", _OPENING, folder / "state", json.dumps(queries[0][0])]
    times = {"open": [float(subprocess.run(opening, capture_output=True, check=True).stdout) for _ in range(3)]}

    def timed(name: str, call: Callable[[object], object], argument: object) -> Any:
        start = clock()
        answer = call(argument)
        times.setdefault(name, []).append(1000 * (clock() - start))
        return answer

    with sameas.Resolver(folder / "state") as resolver:
        # Each row is searched for or added, never both, so that no call finds its pages read by another.
        right = 0
        for row, is_known in queries[::2]:
            matches = timed(f"search, {'a duplicate' if is_known else 'a stranger'}", resolver.search, row)
            right += is_known == (sum(match.probability for match in matches) > 0.5)
        print(f"{folder.name} rows: {right} of {len(queries[::2])} searches rightly say whether the person is stored")
        added = {f"{batch}-{number}": query for number, query in enumerate(queries[1::2])}
        for row_id, (row, is_known) in added.items():
            timed(f"add, {'a duplicate' if is_known else 'a stranger'}", resolver.add, row | {"id": row_id})
        for row_id in added:
            timed("remove", resolver.remove, row_id)
    for name in ("search", "add"):
        times[name] = times[f"{name}, a duplicate"] + times[f"{name}, a stranger"]
    return times


def speed(keep: Path, sizes: list[int], clock: Callable[[], float]) -> bool:
    for rows in sizes:
        if not (keep / str(rows) / "queries.json").exists():
            build(keep / str(rows), rows)
    runs = [timings(keep / str(rows), clock) for rows in sizes]
    print_header("ms: median (95th percentile)", *(f"{rows:,} rows" for rows in sizes), "ratio of medians")
    passed = True
    for name in sorted(runs[0]):
        first, last = median(runs[0][name]), median(runs[-1][name])
        cells = [f"{median(run[name]):.1f} ({np.quantile(run[name], 0.95):.1f})" for run in runs]
        print_row(name, *cells, f"{last / first:.2f}")
        passed &= name not in FLOORS or (last <= FLOORS[name] and last <= MOST_GROWTH * first)
    return passed


def accuracy(data: Path, names: list[str]) -> bool:
    print_header("table", "rows", "B³ F1, batch", "a tenth added live", "difference")
    passed = True
    for name in names:
        labelled = load(data, name)
        table, clusterer = labelled.table, sameas.Clusterer(**labelled.options)
        late, early = np.split(np.random.default_rng(0).permutation(len(table)), [len(table) // 10])
        with tempfile.TemporaryDirectory() as state:
            clusterer.run(table.take(early), state=state)
            with sameas.Resolver(state) as resolver:
                for row in table.take(late).to_pylist():
                    resolver.add(row)
                clusters = np.array([resolver.find(row_id).cluster for row_id in table["id"].to_pylist()])
        batch, live = (b_cubed(labelled.gold, each).f1 for each in (clusterer.run(table).clusters, clusters))
        print_row(name, f"{len(table):,}", f"{batch:.4f}", f"{live:.4f}", f"{live - batch:+.4f}")
        passed &= batch - live <= MOST_LOSS
    return passed


def main() -> None:
    arguments = argument_parser(__doc__)
    arguments.add_argument("part", choices=["speed", "accuracy"])
    arguments.add_argument("tables", nargs="*", default=TABLES)
    arguments.add_argument("--keep", type=Path, help="a folder for the states, so that a later run need not make them")
    arguments.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    arguments.add_argument("--cpu", action="store_true", help="time calls by CPU, which leaves out waits for the disk")
    options = arguments.parse_args()
    if options.part == "accuracy":
        sys.exit(0 if accuracy(options.data, options.tables) else 1)
    with tempfile.TemporaryDirectory() as folder:
        clock = time.process_time if options.cpu else time.perf_counter
        sys.exit(0 if speed(options.keep or Path(folder), options.rows, clock) else 1)


if __name__ == "__main__":
    main()
