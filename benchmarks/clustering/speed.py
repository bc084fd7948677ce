"""Whole-process time and peak memory of `sameas cluster`: beside Splink, and from 100,000 rows to 10 million.

Needs a POSIX system, and for the peer: pip install "splink>=5,<6" pandas. Exits 1 if a floor is missed.
"""

import compileall
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa

from benchmarks.clustering.people import people, variants
from benchmarks.clustering.tables.sets import load
from benchmarks.common import ROOT, argument_parser
from benchmarks.measuring import Cost, measure, run_sameas
from sameas.evaluation.clusters import b_cubed
from sameas.formats.tables.io import read_table, write_table
from sameas.runtime.parallel import spans

VARIANTS, PART = 30, 1_000_000
TIMES_SPLINK, GIGABYTES, TENFOLD = 4, 12, 12


def beside_splink(data: Path, peer_python: str, repeats: int, output: Path) -> bool:
    passed = True
    for name in ("historical_50k", "musicbrainz_20k"):
        records, labelled = data / "records" / name / "records.csv.gz", load(data, name)
        runs: dict[str, list[Cost]] = {"sameas": [], "Splink": []}
        scores = {}
        for _ in range(repeats):
            for tool, found in runs.items():
                peer = (peer_python, data.parent / "peers" / "splink_peer.py", records, output)
                found.append(
                    run_sameas("cluster", records, "-o", output) if tool == "sameas" else measure(*peer, silent=True)
                )
                written = read_table(output)
                cluster = dict(zip(written["id"].to_pylist(), written["cluster"].to_pylist(), strict=True))
                scores[tool] = b_cubed(
                    labelled.gold, np.array([cluster[row] for row in labelled.table["id"].to_pylist()])
                ).f1
        seconds = {tool: median(run.seconds for run in found) for tool, found in runs.items()}
        for tool, found in runs.items():
            print(
                f"{name:16} {tool:7} {seconds[tool]:6.2f} s  {max(run.gigabytes for run in found):.2f} GB",
                f" B³ F1 {scores[tool]:.3f}",
            )
        print(f"{name:16} sameas is {seconds['Splink'] / seconds['sameas']:.1f} times as fast")
        passed &= seconds["Splink"] / seconds["sameas"] >= TIMES_SPLINK
    return passed


def write_people(rows: int, path: Path) -> np.ndarray:
    """Each row's person, apart from the variants at the end."""
    sizes = [stop - start for start, stop in spans(rows - VARIANTS, PART)]
    with ProcessPoolExecutor() as pool:
        tables, persons = zip(*pool.map(people, sizes, repeat(0), range(len(sizes))), strict=True)
    write_table(pa.concat_tables([*tables, variants(VARIANTS)]), path)
    return np.concatenate([person + part * PART for part, person in enumerate(persons)])


def at_scale(output: Path, most: int) -> bool:
    runs, whole = [], True
    for rows in (most // 100, most // 10, most):
        person = write_people(rows, output.with_name("people.csv"))
        runs.append(run_sameas("cluster", output.with_name("people.csv"), "-o", output))
        clusters = read_table(output)["cluster"].cast(pa.int64()).to_numpy()
        score, pieces = b_cubed(person, clusters[:-VARIANTS]).f1, len(set(clusters[-VARIANTS:]))
        whole &= pieces == 1 and clusters[-1] not in clusters[:-VARIANTS]
        print(f"{rows:10,} people {runs[-1]}  B³ F1 {score:.4f}", end="  ")
        print(f"clusters for {VARIANTS} variants of one person: {pieces}", flush=True)
    print(f"ten times the rows take {runs[2].seconds / runs[1].seconds:.1f} times as long")
    return whole and runs[2].gigabytes < GIGABYTES and runs[2].seconds <= TENFOLD * runs[1].seconds


def main() -> None:
    arguments = argument_parser(__doc__)
    arguments.add_argument("part", choices=["splink", "scale"])
    arguments.add_argument("--peer-python", default=sys.executable, help="a Python that has Splink")
    arguments.add_argument("--repeats", type=int, default=3)
    arguments.add_argument("--rows", type=int, default=10_000_000, help="of the largest table")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.csv")
        # Compiling is not timed. pip gives the peer its bytecode, which an editable install may lack.
        compileall.compile_dir(ROOT / "src", quiet=1)
        run_sameas("cluster", ROOT / "examples" / "customers.csv")
        if options.part == "splink":
            passed = beside_splink(options.data, options.peer_python, options.repeats, output)
        else:
            passed = at_scale(output, options.rows)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
